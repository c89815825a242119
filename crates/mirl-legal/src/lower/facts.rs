//! Carries debug info over. Instructions inherit their origins and slots keep their numbers, so only
//! bindings need work: each goes to the block that is open when it is due, and then names machine values.

use mirl_ir::internal::{Base, Binding, Body, BodyDebugInfo, ValueLocation};

use super::Legaliser;
use super::val::Val;

impl Legaliser<'_> {
    #[inline]
    pub(super) fn place_bindings(&mut self, due: &[Binding]) {
        self.bindings.extend(due.iter().map(|&binding| (self.block, binding)));
    }

    pub(super) fn finish_debug_info(&mut self, source: &Body) {
        let Some(BodyDebugInfo { sites, calls, homes, .. }) = source.debug_info.as_deref() else {
            return;
        };
        let mut facts = BodyDebugInfo {
            sites: sites.clone(),
            calls: calls.clone(),
            homes: homes.clone(),
            ..BodyDebugInfo::default()
        };
        for &(block, binding) in &self.bindings {
            match binding.holder {
                Some(holder @ ValueLocation { base: Base::Value(value), .. }) => {
                    self.bind(&mut facts.bindings[block], binding, holder, self.vals[value])
                }
                _ => facts.bindings[block].push(binding),
            }
        }
        self.bindings.clear();
        self.out.body.debug_info = Some(Box::new(facts));
    }

    fn bind(&self, out: &mut Vec<Binding>, binding: Binding, holder: ValueLocation, val: Val) {
        let (body, is_plain) = (&self.out.body, holder.offset == 0 && !holder.is_address);
        // A debugger reads whole bytes.
        let is_clean = val.bits().is_multiple_of(8) || val.upper.zeros;
        let single = match val.ty {
            ty if ty.is_aggregate() && is_plain => {
                Some(ValueLocation { is_address: true, ..holder })
            }
            ty if ty.is_scalar() && is_clean && !val.is_wide() => Some(holder),
            _ => None,
        };
        out.push(Binding {
            holder: single.and_then(|holder| holder.based_on(body, val.value())),
            ..binding
        });
        if val.ty.is_scalar() && val.is_wide() && is_clean && is_plain {
            let (first, size) = binding.part.bytes.unwrap_or((0, val.bits().div_ceil(8)));
            for (limb, offset) in self.parts(val).into_iter().zip((0..size).step_by(8)) {
                let mut part = binding.part;
                part.bytes = Some((first.saturating_add(offset), (size - offset).min(8)));
                out.push(Binding { part, holder: holder.based_on(body, limb.value()), ..binding });
            }
        }
    }
}
