//! Finds what a debugger should know of an encoded function: its line table, and where its variables are.
//!
//! Invariant: this only reads the plan and the trace of the encoder, after the last byte is written. While
//! an instruction is the next to run, a variable is shown as the source has it at that instruction's site,
//! even if stackification has moved the instruction. Where that cannot be had, it is not shown.

mod changes;
mod flow;
mod lines;
mod ranges;

use mirl_dwarf::{Function, Place, Storage};
use mirl_ir::Block;
use mirl_ir::debug::Info;
use mirl_ir::internal::{Base, BodyDebugInfo, Origin, ValueLocation};

use self::changes::Changes;
use crate::encode::{Plan, Trace};
use crate::locals::Reserved;
use crate::stackify::Step;
use crate::uses::Uses;

/// All that is known of one encoded function.
struct Analysis<'a> {
    plan: &'a Plan<'a>,
    info: &'a Info,
    uses: &'a Uses,
    trace: &'a Trace,
    body_info: &'a BodyDebugInfo,
    /// The site that each step counts for.
    sites: Vec<Origin>,
}

/// The debug info of a function of `size` bytes, or `None` if it has no source location.
pub(crate) fn function(plan: &Plan<'_>, uses: &Uses, trace: &Trace, size: u32) -> Option<Function> {
    let (info, body_info) = (plan.cx.module().debug(), plan.legal.body.debug_info.as_deref()?);
    let mut locations = body_info
        .calls
        .values()
        .chain(body_info.sites.iter().filter_map(|site| site.location.as_ref()));
    let own = locations.find(|location| location.inlined_at.is_none())?;
    let mut out = Function::new(info.function_of(own.scope), size);
    body_info.calls.values().for_each(|&call| _ = out.inlined_call(call));
    if plan.frame.exists() {
        out.set_frame_base(Storage::Local(plan.locals.reserved(Reserved::FrameBase)));
    }
    let mut analysis = Analysis {
        plan,
        info,
        uses,
        trace,
        body_info,
        sites: vec![Origin::default(); plan.schedule.steps.len()],
    };
    trace.blocks.iter().for_each(|traced| analysis.find_sites(traced.block));
    analysis.add_lines(&mut out);

    let changes = Changes::new(&analysis);
    for stack_location in body_info
        .stack_locations
        .iter()
        .filter(|stack_location| !changes.binds_variable_of(stack_location.part))
    {
        analysis
            .fixed_place(stack_location.location())
            .into_iter()
            .for_each(|place| out.locate(stack_location.part, 0..size, place));
    }
    if !changes.parts.is_empty() {
        ranges::add(&analysis, &changes, &flow::solve(&analysis, &changes), &mut out);
    }
    Some(out)
}

impl Analysis<'_> {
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
            if steps[position].written().is_some() || steps[position] == Step::Drop {
                sites[position] = sites[position - 1];
            }
        }
    }

    /// The same value location in terms of what the code computes, if there is one.
    fn existing(&self, location: ValueLocation) -> Option<ValueLocation> {
        let Plan { legal, locals, .. } = self.plan;
        let exists = |value| self.uses[value].count > 0 || locals.try_of(value).is_some();
        location.recovered(&legal.body, exists).filter(|location| match location.base {
            Base::Slot(slot) => self.plan.frame.holds(slot),
            Base::Zero | Base::Value(_) => true,
        })
    }

    /// The place of a value location that depends on no value.
    fn fixed_place(&self, location: ValueLocation) -> Option<Place> {
        match self.existing(location)?.base {
            Base::Zero => Some(place(location, Storage::Constant(0))),
            Base::Slot(slot) if self.body_info.address_slots.binary_search(&slot).is_ok() => {
                Some(Place::memory(Storage::InFrame(self.plan.frame.offset(slot) as u32)))
            }
            Base::Slot(slot) => {
                Some(place(location, Storage::Frame).plus(self.plan.frame.offset(slot) as i64))
            }
            Base::Value(_) => None,
        }
    }
}

/// The place of a value location whose base is in `storage`.
fn place(location: ValueLocation, storage: Storage) -> Place {
    if location.is_address { Place::memory(storage) } else { Place::value(storage) }
        .plus(location.offset)
}
