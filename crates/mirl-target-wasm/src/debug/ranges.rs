//! Turns what is known at the start of each block into ranges of code in which a variable has a place.
//!
//! In one block, a value is on the operand stack for one range and in its local for another. A part equals
//! a value for ranges too: the changes are applied and undone as the sites of the steps rise and fall.
//! Where the two meet, the part has a place. The code of edges, between blocks, shows no such variable.
//!
//! Cost: the states and the changes, and a budget for undoing those.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use mirl_dwarf::{Function, Place, Storage};
use mirl_ir::Value;
use mirl_ir::internal::{Base, Origin, ValueLocation};
use rustc_hash::FxHashMap;

use super::changes::{Change, Changes};
use super::flow::{State, States};
use super::{Analysis, place};
use crate::encode::TracedBlock;
use crate::stackify::{Source, Step, stack_operands};

/// How many changes may be applied or undone, for each step and change of a block.
const BUDGET_PER_STEP: usize = 64;

/// Where a value is in the block in hand.
#[derive(Clone, Debug, Default)]
struct ValueRanges {
    block_start: u32,
    in_local: Range<u32>,
    on_stack: Range<u32>,
    depth: u32,
}

struct Ranges<'a> {
    analysis: &'a Analysis<'a>,
    values: SecondaryMap<Value, ValueRanges>,
    block_start: u32,
    /// For each part, its value location and the offset since which it has had that.
    open: Vec<Option<(ValueLocation, u32)>>,
    /// For each part, its ranges so far.
    found: Vec<Vec<(Range<u32>, Place)>>,
}

pub(super) fn add(analysis: &Analysis<'_>, changes: &Changes, states: &States, out: &mut Function) {
    let count = changes.parts.len();
    let mut ranges = Ranges {
        analysis,
        values: SecondaryMap::new(),
        block_start: 0,
        open: vec![None; count],
        found: vec![Vec::new(); count],
    };
    let nothing = State::default();
    for traced in analysis.trace.blocks.iter().filter(|traced| traced.start < traced.end) {
        let (state, own) =
            (states[traced.block].as_ref().unwrap_or(&nothing), &changes.blocks[traced.block]);
        ranges.block_start = traced.start;
        ranges.follow_locals(traced, state);
        ranges.follow_stack(traced);
        ranges.open_parts(state);
        let end = ranges.follow_changes(traced, own);
        for part in
            state.bound.iter().map(|&(part, _)| part).chain(own.iter().map(|change| change.part))
        {
            ranges.set(part, None, end);
        }
    }
    for (&part, found) in changes.parts.iter().zip(ranges.found) {
        found.into_iter().for_each(|(code, place)| out.locate(part, code, place));
    }
}

impl Ranges<'_> {
    fn value(&mut self, value: Value) -> &mut ValueRanges {
        let own = &mut self.values[value];
        if own.block_start != self.block_start {
            *own = ValueRanges { block_start: self.block_start, ..ValueRanges::default() };
        }
        own
    }

    /// Each step of a block, with the end of its code.
    fn steps<'m>(
        analysis: &'m Analysis<'_>,
        traced: &'m TracedBlock,
    ) -> impl DoubleEndedIterator<Item = (Step, u32)> + 'm {
        let span = analysis.plan.schedule.spans[traced.block].all();
        span.clone().map(move |step| {
            (
                analysis.plan.schedule.steps[step],
                if step + 1 < span.end { analysis.trace.steps[step + 1] } else { traced.steps_end },
            )
        })
    }

    /// A value stays in its local until the next write of that has run.
    fn follow_locals(&mut self, traced: &TracedBlock, state: &State) {
        let (locals, mut next_writes) = (self.analysis.plan.locals, FxHashMap::default());
        for (step, end) in Self::steps(self.analysis, traced).rev() {
            if let Some(value) = step.written() {
                self.value(value).in_local =
                    end..next_writes.insert(locals.of(value), end).unwrap_or(traced.end);
            }
        }
        for &value in &state.held {
            self.value(value).in_local =
                traced.start..next_writes.get(&locals.of(value)).copied().unwrap_or(traced.end);
        }
    }

    fn follow_stack(&mut self, traced: &TracedBlock) {
        let (body, schedule) = (&self.analysis.plan.legal.body, self.analysis.plan.schedule);
        // A result, with the offset at which it came; or what a local or a constant gave.
        let landed = schedule.landed(body, traced.block).iter().copied();
        let arrived = schedule
            .result(traced.block)
            .or(schedule.narrowed(traced.block))
            .into_iter()
            .chain(landed);
        let mut stack: Vec<_> = arrived.map(|value| Some((value, traced.start))).collect();
        for (step, end) in Self::steps(self.analysis, traced) {
            let taken = match step {
                Step::Run(inst) | Step::RunSwapped(inst) => stack_operands(body, inst).count(),
                Step::Set(_) | Step::Drop => 1,
                Step::Push(_) | Step::Get(_) | Step::Tee(_) | Step::NonNull(..) => 0,
            };
            self.pop(&mut stack, taken, end);
            match step {
                Step::Run(inst) | Step::RunSwapped(inst) => {
                    stack.extend(body.results(inst).map(|result| Some((result, end))))
                }
                Step::Push(_) | Step::Get(_) | Step::NonNull(Source::Push | Source::Get, _) => {
                    stack.push(None)
                }
                Step::Set(_) | Step::Drop | Step::Tee(_) | Step::NonNull(Source::Tee, _) => {}
            }
        }
        self.pop(&mut stack, usize::MAX, traced.steps_end);
    }

    fn pop(&mut self, stack: &mut Vec<Option<(Value, u32)>>, count: usize, end: u32) {
        for _ in 0..count.min(stack.len()) {
            if let Some((value, start)) = stack.pop().flatten() {
                let own = self.value(value);
                (own.on_stack, own.depth) = (start..end, stack.len() as u32);
            }
        }
    }

    /// Of the value locations that a part equals, takes the one that lasts longest.
    fn open_parts(&mut self, state: &State) {
        for equal in state.bound.chunk_by(|a, b| a.0 == b.0) {
            let best = equal.iter().max_by_key(|(_, location)| match location.base {
                Base::Value(value) => self.value(value).in_local.end,
                Base::Zero | Base::Slot(_) => u32::MAX,
            });
            self.open[equal[0].0] = best.map(|&(_, location)| (location, self.block_start));
        }
    }

    /// Returns the offset up to which the parts are known: the end of the block, unless the budget ran out.
    fn follow_changes(&mut self, traced: &TracedBlock, changes: &[Change]) -> u32 {
        let (analysis, body) = (self.analysis, &self.analysis.plan.legal.body);
        let span = analysis.plan.schedule.spans[traced.block].all();
        let mut budget = BUDGET_PER_STEP * (span.len() + changes.len());
        let steps = span.map(|step| (analysis.trace.steps[step], analysis.sites[step]));
        // For each change that is applied, what it replaced.
        let mut replaced = Vec::new();
        for (offset, site) in steps.chain([(traced.steps_end, Origin::default())]) {
            let site = site.site().filter(|_| site != body.origin(body.terminator(traced.block)));
            let due = site.map_or(changes.len(), |site| {
                changes.partition_point(|change| change.since as usize <= site)
            });
            let Some(left) = budget.checked_sub(due.abs_diff(replaced.len())) else {
                return offset;
            };
            budget = left;
            for change in changes.iter().take(due).skip(replaced.len()) {
                replaced.push(self.set(change.part, change.location, offset));
            }
            for position in (due..replaced.len()).rev() {
                self.set(changes[position].part, replaced.pop().flatten(), offset);
            }
        }
        traced.end
    }

    /// Gives a part another value location from `offset` on, and returns the one that it had.
    fn set(
        &mut self,
        part: usize,
        location: Option<ValueLocation>,
        offset: u32,
    ) -> Option<ValueLocation> {
        let (old, since) =
            std::mem::replace(&mut self.open[part], location.map(|location| (location, offset)))?;
        if let Base::Value(value) = old.base {
            let ValueRanges { in_local, on_stack, depth, .. } = self.value(value).clone();
            // More debuggers can read a local.
            let stack_end =
                if in_local.is_empty() { on_stack.end } else { on_stack.end.min(in_local.start) };
            self.note(
                part,
                on_stack.start.max(since)..stack_end.min(offset),
                place(old, Storage::Stack(depth)),
            );
            if let Some(local) = self.analysis.plan.locals.try_of(value) {
                self.note(
                    part,
                    in_local.start.max(since)..in_local.end.min(offset),
                    place(old, Storage::Local(local)),
                );
            }
        } else if let Some(place) = self.analysis.fixed_place(old) {
            self.note(part, since..offset, place);
        }
        Some(old)
    }

    fn note(&mut self, part: usize, code: Range<u32>, place: Place) {
        match self.found[part].last_mut() {
            _ if code.is_empty() => {}
            Some((last, same)) if last.end == code.start && *same == place => last.end = code.end,
            _ => self.found[part].push((code, place)),
        }
    }
}
