//! Finds what a debugger should know of an encoded function: its lines, and where its variables are.
//!
//! Invariant: this only reads the plan and the trace of the encoder, after the last byte is written. While
//! an instruction is the next to run, a variable is shown as the source has it at that instruction's site,
//! even if stackification has moved the instruction. Where that cannot be had, it is not shown.

mod changes;
mod flow;
mod lines;
mod spans;

use mirl_dwarf::{Function, Place, Storage};
use mirl_ir::Block;
use mirl_ir::debug::Info;
use mirl_ir::internal::{Base, BodyDebugInfo, Origin, ValueLocation};

use self::changes::Changes;
use crate::encode::{Plan, Trace};
use crate::locals::Reserved;
use crate::stackify::Step;
use crate::uses::Uses;

struct Marker<'a> {
    plan: &'a Plan<'a>,
    info: &'a Info,
    uses: &'a Uses,
    trace: &'a Trace,
    facts: &'a BodyDebugInfo,
    /// The site that each step counts for.
    sites: Vec<Origin>,
}

/// `None` for a function with no location.
pub(crate) fn function(plan: &Plan<'_>, uses: &Uses, trace: &Trace, size: u32) -> Option<Function> {
    let (info, facts) = (plan.cx.module().debug(), plan.legal.body.debug_info.as_deref()?);
    let mut locations =
        facts.calls.values().chain(facts.sites.iter().filter_map(|site| site.location.as_ref()));
    let own = locations.find(|location| location.inlined_at.is_none())?;
    let mut out = Function::new(info.function_of(own.scope), size);
    facts.calls.values().for_each(|&call| _ = out.inlined_call(call));
    if plan.frame.exists() {
        out.set_frame_base(Storage::Local(plan.locals.reserved(Reserved::FrameBase)));
    }
    let mut marker = Marker {
        plan,
        info,
        uses,
        trace,
        facts,
        sites: vec![Origin::default(); plan.schedule.steps.len()],
    };
    trace.blocks.iter().for_each(|traced| marker.find_sites(traced.block));
    marker.add_lines(&mut out);

    let changes = Changes::new(&marker);
    for home in facts.homes.iter().filter(|home| !changes.touch(home.part)) {
        marker
            .fixed_place(home.holder())
            .into_iter()
            .for_each(|place| out.locate(home.part, 0..size, place));
    }
    if !changes.parts.is_empty() {
        spans::add(&marker, &changes, &flow::solve(&marker, &changes), &mut out);
    }
    Some(out)
}

impl Marker<'_> {
    /// What takes a result counts for the instruction that gave it. Anything else without a site of its own
    /// prepares the next instruction that has one.
    fn find_sites(&mut self, block: Block) {
        let (body, span) = (&self.plan.legal.body, self.plan.schedule.spans[block].all());
        let (steps, sites) = (&self.plan.schedule.steps[span.clone()], &mut self.sites[span]);
        let mut next = body.origin(body.terminator(block));
        for (step, site) in steps.iter().zip(&mut *sites).rev() {
            next = step
                .instruction()
                .map(|inst| body.origin(inst))
                .filter(|own| own.site().is_some())
                .unwrap_or(next);
            *site = next;
        }
        for position in 1..steps.len() {
            if matches!(steps[position], Step::Set(_) | Step::Tee(_) | Step::Drop) {
                sites[position] = sites[position - 1];
            }
        }
    }

    /// The same place in terms of what the code computes, if there is one.
    fn existing(&self, holder: ValueLocation) -> Option<ValueLocation> {
        let Plan { legal, locals, .. } = self.plan;
        let exists = |value| self.uses[value].count > 0 || locals.try_of(value).is_some();
        holder.recovered(&legal.body, exists).filter(|holder| match holder.base {
            Base::Slot(slot) => self.plan.frame.holds(slot),
            Base::Zero | Base::Value(_) => true,
        })
    }

    /// The place of a holder that depends on no value.
    fn fixed_place(&self, holder: ValueLocation) -> Option<Place> {
        match self.existing(holder)?.base {
            Base::Zero => Some(place(holder, Storage::Constant(0))),
            Base::Slot(slot) => {
                Some(place(holder, Storage::Frame).plus(self.plan.frame.offset(slot) as i64))
            }
            Base::Value(_) => None,
        }
    }
}

/// The place of a holder whose base is in `storage`.
fn place(holder: ValueLocation, storage: Storage) -> Place {
    if holder.is_address { Place::memory(storage) } else { Place::value(storage) }
        .plus(holder.offset)
}
