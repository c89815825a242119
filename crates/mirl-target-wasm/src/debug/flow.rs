//! Finds what is known at the start of each block, on every path to it.
//!
//! A state says which holders each part equals, and which values are still in their locals, live or not. An edge
//! adds that a part equals a parameter if it equals the argument, so a variable is followed through a merge
//! without having a parameter of its own. States only shrink, and meet by intersection.
//!
//! Cost: the blocks times their states, within a budget. Past it, nothing is known at the start of a block.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use mirl_ir::debug::InlinedCall;
use mirl_ir::internal::{Base, Body, ValueLocation};
use mirl_ir::{Block, Edge, Opcode, Value};
use mirl_legal::internal::Legal;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Marker;
use super::changes::Changes;
use crate::encode::Plan;
use crate::stackify::Step;

/// How many facts may be passed along edges, for each step and each change of the function.
const BUDGET_PER_STEP: usize = 256;

/// Both lists are sorted.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub(super) bound: Vec<(usize, ValueLocation)>,
    pub(super) held: Vec<Value>,
}

impl State {
    fn len(&self) -> usize {
        self.bound.len() + self.held.len()
    }

    fn keep_common(&mut self, other: &Self) {
        self.bound.retain(|fact| other.bound.binary_search(fact).is_ok());
        self.held.retain(|value| other.held.binary_search(value).is_ok());
    }
}

pub(super) type States = SecondaryMap<Block, Option<State>>;

struct Flow<'a> {
    marker: &'a Marker<'a>,
    changes: &'a Changes,
    /// The results that some change names. No other can matter.
    is_named: SecondaryMap<Value, bool>,
    /// The rank of the last block with code of each inlined call. Further on, its variables are dropped.
    last_ranks: SecondaryMap<InlinedCall, u32>,
}

pub(super) fn solve(marker: &Marker<'_>, changes: &Changes) -> States {
    let (body, cfg) = (&marker.plan.legal.body, &marker.plan.legal.cfg);
    let mut flow =
        Flow { marker, changes, is_named: SecondaryMap::new(), last_ranks: last_ranks(marker) };
    let mut size = marker.plan.schedule.steps.len() + cfg.order().len();
    for change in changes.blocks.values().flatten() {
        size += 1;
        if let Some(ValueLocation { base: Base::Value(value), .. }) = change.holder {
            flow.is_named[value] = true;
        }
    }
    let mut at_first = States::new();
    at_first[body.entry()] =
        Some(State { bound: Vec::new(), held: body.params(body.entry()).to_vec() });
    flow.iterate(at_first.clone(), BUDGET_PER_STEP * size).unwrap_or(at_first)
}

fn last_ranks(marker: &Marker<'_>) -> SecondaryMap<InlinedCall, u32> {
    let (legal, facts, mut ranks) = (marker.plan.legal, marker.facts, SecondaryMap::new());
    for (&block, rank) in legal.cfg.order().iter().zip(0..) {
        let calls = legal
            .body
            .insts(block)
            .iter()
            .filter_map(|&inst| facts.location(legal.body.origin(inst))?.inlined_at);
        calls.for_each(|call| ranks[call] = rank);
    }
    for (call, location) in facts.calls.iter().rev() {
        if let Some(outer) = location.inlined_at {
            ranks[outer] = u32::max(ranks[outer], ranks[call]);
        }
    }
    ranks
}

impl Flow<'_> {
    fn iterate(&self, mut states: States, mut budget: usize) -> Option<States> {
        let (body, cfg) = (&self.marker.plan.legal.body, &self.marker.plan.legal.cfg);
        let mut waiting = BTreeSet::from([0]);
        while let Some(rank) = waiting.pop_first() {
            let block = cfg.order()[rank as usize];
            let at_end = self.through_block(block, states[block].as_ref()?);
            budget = budget.checked_sub(
                self.marker.plan.schedule.spans[block].all().len()
                    + self.changes.blocks[block].len(),
            )?;
            for edge in body.edges(block) {
                let (to, arriving) =
                    (body.destination(edge), self.through_edge(edge, &at_end, &mut budget)?);
                let before = states[to].as_ref().map(State::len);
                match &mut states[to] {
                    Some(known) => known.keep_common(&arriving),
                    unknown => *unknown = Some(arriving),
                }
                waiting
                    .extend((states[to].as_ref().map(State::len) != before).then(|| cfg.rank(to)));
            }
        }
        Some(states)
    }

    fn through_block(&self, block: Block, at_start: &State) -> State {
        let &Plan { legal: Legal { body, .. }, schedule, locals, .. } = self.marker.plan;
        let last: FxHashMap<_, _> =
            self.changes.blocks[block].iter().map(|change| (change.part, change.holder)).collect();
        let mut bound: Vec<_> =
            at_start.bound.iter().copied().filter(|(part, _)| !last.contains_key(part)).collect();
        bound.extend(last.into_iter().filter_map(|(part, holder)| Some((part, holder?))));

        let (mut written, mut held) = (FxHashSet::default(), Vec::new());
        for step in schedule.steps[schedule.spans[block].all()].iter().rev() {
            if let Step::Set(value) | Step::Tee(value) = *step
                && written.insert(locals.of(value))
                && (self.is_named[value] || body.opcode(value) == Opcode::Param)
            {
                held.push(value);
            }
        }
        // The copies of one edge may run before the branch.
        let early = self.marker.trace.early_copies[block]
            .into_iter()
            .flat_map(|edge| locals.copies(body, schedule, edge));
        let copied: Vec<_> = early.map(|(_, param)| locals.of(param)).collect();
        held.extend(at_start.held.iter().filter(|&&value| !written.contains(&locals.of(value))));
        held.retain(|&value| !copied.contains(&locals.of(value)));
        // Sorted once here, they stay nearly so on each edge.
        bound.sort_unstable();
        held.sort_unstable();
        State { bound, held }
    }

    fn through_edge(&self, edge: Edge, at_end: &State, budget: &mut usize) -> Option<State> {
        let legal = self.marker.plan.legal;
        let (body, to, held) =
            (&legal.body, legal.body.destination(edge), self.held_after(edge, at_end));
        *budget =
            budget.checked_sub(1 + held.len() + at_end.bound.len() + body.args(edge).len())?;
        let needed = body
            .args(edge)
            .iter()
            .zip(body.params(to))
            .filter(|&(_, &param)| self.marker.uses[param].count > 0);
        let mut passed: Vec<_> = needed
            .filter_map(|(&arg, &param)| Some((ValueLocation::of(body, arg, false)?, param)))
            .collect();
        passed.sort_unstable();

        let is_ahead = |part: usize| {
            self.changes.parts[part]
                .inlined_at
                .is_none_or(|call| legal.cfg.rank(to) <= self.last_ranks[call])
        };
        let is_lost = |value| is_param_of(body, value, to) || held.binary_search(&value).is_err();
        let mut bound = Vec::with_capacity(at_end.bound.len());
        for &(part, holder) in at_end.bound.iter().filter(|&&(part, _)| is_ahead(part)) {
            bound.extend(
                (!matches!(holder.base, Base::Value(value) if is_lost(value)))
                    .then_some((part, holder)),
            );
            let later = &passed[passed.partition_point(|(arg, _)| arg.base < holder.base)..];
            for &(arg, param) in later.iter().take_while(|(arg, _)| arg.base == holder.base) {
                *budget = budget.checked_sub(1)?;
                bound.extend(
                    self.in_terms_of(part, holder, arg, param).map(|holder| (part, holder)),
                );
            }
        }
        bound.sort_unstable();
        bound.dedup();
        Some(State { bound, held })
    }

    fn held_after(&self, edge: Edge, at_end: &State) -> Vec<Value> {
        let &Plan { legal: Legal { body, .. }, schedule, locals, .. } = self.marker.plan;
        let to = body.destination(edge);
        let copied: FxHashSet<_> =
            locals.copies(body, schedule, edge).map(|(_, param)| locals.of(param)).collect();
        let stays =
            |&&value: &&Value| !is_param_of(body, value, to) && !copied.contains(&locals.of(value));
        let arrives =
            |&&param: &&Value| Some(param) != schedule.result(to) && locals.try_of(param).is_some();
        let mut held: Vec<_> = at_end
            .held
            .iter()
            .filter(stays)
            .chain(body.params(to).iter().filter(arrives))
            .copied()
            .collect();
        held.sort_unstable();
        held
    }

    /// The holder of a part by way of a parameter, whose argument has the same base.
    fn in_terms_of(
        &self,
        part: usize,
        holder: ValueLocation,
        arg: ValueLocation,
        param: Value,
    ) -> Option<ValueLocation> {
        let (info, part) = (self.marker.info, self.changes.parts[part]);
        let pointer_bytes = self.marker.plan.cx.target().pointer_bits() / 8;
        let is_wide_enough = || {
            let size = part
                .bytes
                .map(|(_, size)| size.into())
                .or_else(|| info.size_of(info.variables[part.variable].ty, pointer_bytes));
            let ty = self.marker.plan.legal.body.ty(param);
            size.is_some_and(|size| size <= u64::from(ty.bits() / 8))
        };
        let is_same = matches!(arg.base, Base::Value(_)) || holder == arg && is_wide_enough();
        is_same.then_some(ValueLocation {
            base: Base::Value(param),
            offset: holder.offset.wrapping_sub(arg.offset),
            ..holder
        })
    }
}

fn is_param_of(body: &Body, value: Value, block: Block) -> bool {
    body.opcode(value) == Opcode::Param && body.block_of_param(value) == block
}
