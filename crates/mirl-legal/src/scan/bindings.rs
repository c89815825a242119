//! Carries debug info over. Instructions inherit their origins and slots keep their numbers, so only
//! bindings need work: each goes to the block that is open when it is due, and then names machine values.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::internal::{Base, Binding, Body, BodyDebugInfo, ValueLocation};
use mirl_ir::{Block, Type, TypeKind};

use super::value_map::ValueMap;
use crate::ops::Ops;
use crate::val::Val;

/// The source's bindings of debug variables so far, each with the legal block that it has come to.
#[derive(Debug, Default)]
pub(crate) struct Bindings {
    placed: Vec<(Block, Binding)>,
}

impl Bindings {
    pub(super) fn clear(&mut self) {
        self.placed.clear();
    }

    #[inline]
    pub(super) fn place(&mut self, block: Block, due: &[Binding]) {
        self.placed.extend(due.iter().map(|&binding| (block, binding)));
    }

    /// The debug info of the legal body, if the source has any.
    pub(super) fn finish(
        &self,
        ops: &Ops<'_>,
        source: &Body,
        values: &ValueMap,
    ) -> Option<Box<BodyDebugInfo>> {
        let BodyDebugInfo { sites, calls, stack_locations, address_slots, keeps_frame, .. } =
            source.debug_info.as_deref()?;
        let mut info = BodyDebugInfo {
            sites: sites.clone(),
            calls: calls.clone(),
            stack_locations: stack_locations.clone(),
            address_slots: address_slots.clone(),
            keeps_frame: *keeps_frame,
            ..BodyDebugInfo::default()
        };
        for &(block, binding) in &self.placed {
            let out = &mut info.bindings[block];
            match binding.location {
                Some(location @ ValueLocation { base: Base::Value(value), .. }) => {
                    bind(ops, out, binding, location, values.get(value));
                }
                Some(_) | None => out.push(binding),
            }
        }
        Some(Box::new(info))
    }
}

/// Appends the bindings that say where `val` is: one for the whole variable, then one for each cell or limb.
fn bind(
    ops: &Ops<'_>,
    out: &mut Vec<Binding>,
    binding: Binding,
    location: ValueLocation,
    val: Val,
) {
    let (body, is_plain) = (ops.out.body(), location.offset == 0 && !location.is_address);
    // A debugger reads whole bytes.
    let is_clean = val.bits().is_multiple_of(8) || val.upper.zeros;
    let whole = match val.ty.kind() {
        TypeKind::Aggregate => (is_plain && ops.is_in_memory(val))
            .then_some(ValueLocation { is_address: true, ..location }),
        TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Ptr | TypeKind::Root => {
            (is_clean && !val.is_wide()).then_some(location)
        }
        TypeKind::Reference { .. } => (is_plain && val.ty != Type::EXN).then_some(location),
        TypeKind::Void | TypeKind::Vector { .. } => None,
    };
    out.push(Binding {
        location: whole.and_then(|whole| whole.based_on(body, val.value())),
        ..binding
    });
    if let Some((cells, vals)) = ops.cx.abi.cells(val.ty).zip(ops.cells(val)).filter(|_| is_plain) {
        for (cell, val) in cells.iter().zip(vals) {
            if let Some(part) = binding.part.within(cell.offset, cell.size) {
                bind(ops, out, Binding { part, ..binding }, location, val);
            }
        }
    }
    if val.ty.is_scalar() && val.is_wide() && is_clean && is_plain {
        let (first, size) = binding.part.bytes.unwrap_or((0, val.bits().div_ceil(8)));
        for (limb, offset) in ops.parts.of(val).into_iter().zip((0..size).step_by(8)) {
            let mut part = binding.part;
            part.bytes = Some((first.saturating_add(offset), (size - offset).min(8)));
            out.push(Binding { part, location: location.based_on(body, limb.value()), ..binding });
        }
    }
}
