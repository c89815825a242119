//! Finds what is known at the start of each block, on every path to it.
//!
//! A state says which value locations each part equals, and which values are still in their locals, live or not. An edge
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

use super::Analysis;
use super::changes::Changes;
use crate::encode::Plan;
use crate::locals::Locals;

/// How many entries of states may be passed along edges, for each step and each change of the function.
const BUDGET_PER_STEP: usize = 256;

/// What is known at one point of the code. Both lists are sorted.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    /// Each part, by its number, with each value location that it equals.
    pub(super) bound: Vec<(usize, ValueLocation)>,
    /// The values that are still in their locals.
    pub(super) held: Vec<Value>,
}

impl State {
    fn len(&self) -> usize {
        self.bound.len() + self.held.len()
    }

    fn keep_common(&mut self, other: &Self) {
        self.bound.retain(|entry| other.bound.binary_search(entry).is_ok());
        self.held.retain(|value| other.held.binary_search(value).is_ok());
    }
}

pub(super) type States = SecondaryMap<Block, Option<State>>;

struct Flow<'a> {
    analysis: &'a Analysis<'a>,
    changes: &'a Changes,
    /// The results that some change names. No other can matter.
    is_named: SecondaryMap<Value, bool>,
    /// The rank of the last block with code of each inlined call. Further on, its variables are dropped.
    last_ranks: SecondaryMap<InlinedCall, u32>,
}

pub(super) fn solve(analysis: &Analysis<'_>, changes: &Changes) -> States {
    let (body, cfg) = (&analysis.plan.legal.body, &analysis.plan.legal.cfg);
    let mut flow =
        Flow { analysis, changes, is_named: SecondaryMap::new(), last_ranks: last_ranks(analysis) };
    let mut size = analysis.plan.schedule.steps.len() + cfg.order().len();
    for change in changes.blocks.values().flatten() {
        size += 1;
        if let Some(ValueLocation { base: Base::Value(value), .. }) = change.location {
            flow.is_named[value] = true;
        }
    }
    let mut at_first = States::new();
    at_first[body.entry()] =
        Some(State { bound: Vec::new(), held: body.params(body.entry()).to_vec() });
    flow.iterate(at_first.clone(), BUDGET_PER_STEP * size).unwrap_or(at_first)
}

fn last_ranks(analysis: &Analysis<'_>) -> SecondaryMap<InlinedCall, u32> {
    let (legal, body_info, mut ranks) =
        (analysis.plan.legal, analysis.body_info, SecondaryMap::new());
    for (&block, rank) in legal.cfg.order().iter().zip(0..) {
        let calls = legal
            .body
            .insts(block)
            .iter()
            .filter_map(|&inst| body_info.location(legal.body.origin(inst))?.inlined_at);
        calls.for_each(|call| ranks[call] = rank);
    }
    for (call, location) in body_info.calls.iter().rev() {
        if let Some(outer) = location.inlined_at {
            ranks[outer] = u32::max(ranks[outer], ranks[call]);
        }
    }
    ranks
}

impl Flow<'_> {
    fn iterate(&self, mut states: States, mut budget: usize) -> Option<States> {
        let (body, cfg) = (&self.analysis.plan.legal.body, &self.analysis.plan.legal.cfg);
        let mut waiting = BTreeSet::from([0]);
        while let Some(rank) = waiting.pop_first() {
            let block = cfg.order()[rank as usize];
            let at_end = self.through_block(block, states[block].as_ref()?);
            budget = budget.checked_sub(
                self.analysis.plan.schedule.spans[block].all().len()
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
        let &Plan { legal: Legal { body, .. }, schedule, locals, .. } = self.analysis.plan;
        let last: FxHashMap<_, _> = self.changes.blocks[block]
            .iter()
            .map(|change| (change.part, change.location))
            .collect();
        let mut bound: Vec<_> =
            at_start.bound.iter().copied().filter(|(part, _)| !last.contains_key(part)).collect();
        bound.extend(last.into_iter().filter_map(|(part, location)| Some((part, location?))));

        let (mut written, mut held) = (FxHashSet::default(), Vec::new());
        for step in schedule.steps[schedule.spans[block].all()].iter().rev() {
            if let Some(value) = step.written()
                && written.insert(locals.of(value))
                && (self.is_named[value] || body.opcode(value) == Opcode::Param)
            {
                held.push(value);
            }
        }
        // The copies of one edge may run before the branch.
        let early = self.analysis.trace.early_copies[block]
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
        let legal = self.analysis.plan.legal;
        let (body, to, held) =
            (&legal.body, legal.body.destination(edge), self.held_after(edge, at_end));
        *budget =
            budget.checked_sub(1 + held.len() + at_end.bound.len() + body.args(edge).len())?;
        let needed = body
            .args(edge)
            .iter()
            .zip(body.params(to))
            .filter(|&(_, &param)| self.analysis.uses[param].count > 0);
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
        for &(part, location) in at_end.bound.iter().filter(|&&(part, _)| is_ahead(part)) {
            bound.extend(
                (!matches!(location.base, Base::Value(value) if is_lost(value)))
                    .then_some((part, location)),
            );
            let later = &passed[passed.partition_point(|(arg, _)| arg.base < location.base)..];
            for &(arg, param) in later.iter().take_while(|(arg, _)| arg.base == location.base) {
                *budget = budget.checked_sub(1)?;
                bound.extend(
                    self.in_terms_of(part, location, arg, param).map(|location| (part, location)),
                );
            }
        }
        bound.sort_unstable();
        bound.dedup();
        Some(State { bound, held })
    }

    fn held_after(&self, edge: Edge, at_end: &State) -> Vec<Value> {
        let &Plan { legal: Legal { body, .. }, schedule, locals, .. } = self.analysis.plan;
        let to = body.destination(edge);
        let received = Locals::received(body, schedule, edge).iter().copied();
        let written = locals.copies(body, schedule, edge).map(|(_, param)| param).chain(received);
        let copied: FxHashSet<_> = written.filter_map(|param| locals.try_of(param)).collect();
        let stays =
            |&&value: &&Value| !is_param_of(body, value, to) && !copied.contains(&locals.of(value));
        let arrives = |&&param: &&Value| {
            !schedule.is_on_stack(body, to, param) && locals.try_of(param).is_some()
        };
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

    /// The value location of a part by way of a parameter, whose argument has the same base.
    fn in_terms_of(
        &self,
        part: usize,
        location: ValueLocation,
        arg: ValueLocation,
        param: Value,
    ) -> Option<ValueLocation> {
        let (info, part) = (self.analysis.info, self.changes.parts[part]);
        let pointer_bytes = self.analysis.plan.cx.target().pointer_bits() / 8;
        let is_wide_enough = || {
            let size = part
                .bytes
                .map(|(_, size)| size.into())
                .or_else(|| info.size_of(info.variables[part.variable].ty, pointer_bytes));
            let ty = self.analysis.plan.legal.body.ty(param);
            size.is_some_and(|size| size <= u64::from(ty.bits() / 8))
        };
        let is_same = matches!(arg.base, Base::Value(_)) || location == arg && is_wide_enough();
        is_same.then_some(ValueLocation {
            base: Base::Value(param),
            offset: location.offset.wrapping_sub(arg.offset),
            ..location
        })
    }
}

fn is_param_of(body: &Body, value: Value, block: Block) -> bool {
    body.opcode(value) == Opcode::Param && body.block_of_param(value) == block
}
