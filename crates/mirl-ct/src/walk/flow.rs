//! Runs one function in one context: its blocks, again and again, until their states stop growing.
//!
//! Where a loop makes a range grow, the range jumps to the next number that anything has been compared with.

use std::collections::BTreeSet;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::{Cfg, Dominators};
use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Opcode, Symbol, Value};

use super::exceptions::Thrown;
use super::runs::{Context, Run};
use super::{Checker, Exits, Handover, Mode, Walked, pointer_count};
use crate::fact::Fact;
use crate::memory::Memory;
use crate::provenance::Object;
use crate::range::Range;

/// How often a range may jump before it is given up.
const MAX_JUMPS: u8 = 16;

/// What holds at one point of a function.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub(super) memory: Memory,
    /// The ranges that branches have told of, the latest last.
    pub(super) assumed: Vec<(Value, Range)>,
}

/// The shape of a function, which all its runs share.
#[derive(Default)]
pub(super) struct Graph {
    pub(super) cfg: Cfg,
    pub(super) dominators: Dominators,
    /// The block of each value that has one.
    pub(super) definitions: SecondaryMap<Value, Option<Block>>,
    /// The read of a standalone module's stack pointer, if the function has just one and that runs once.
    pub(super) only_stack_read: Option<Value>,
}

impl Graph {
    fn new(body: &Body, stack_pointer: Option<Symbol>) -> Self {
        let mut graph = Self::default();
        graph.cfg.compute(body);
        graph.dominators.compute(&graph.cfg);
        for &block in graph.cfg.order() {
            let results = body.insts(block).iter().flat_map(|&inst| body.results(inst));
            results
                .chain(body.params(block).iter().copied())
                .for_each(|value| graph.definitions[value] = Some(block));
        }
        let mut reads = body.values().filter(|&value| {
            body.opcode(value) == Opcode::GlobalGet
                && body.inst(value).named_symbol() == stack_pointer
                && graph.definitions[value].is_some()
        });
        graph.only_stack_read = reads.next().filter(|&read| {
            graph.definitions[read] == Some(body.entry()) && reads.next().is_none()
        });
        graph
    }
}

/// One run of a function.
pub(super) struct Frame<'f, 'a> {
    pub(super) checker: &'f mut Checker<'a>,
    pub(super) run: Run,
    pub(super) function: Symbol,
    pub(super) mode: Mode,
    pub(super) body: &'a Body,
    pub(super) graph: Rc<Graph>,
    /// What holds for each value wherever it is used.
    facts: SecondaryMap<Value, Option<Fact>>,
    /// The state at the instruction in hand.
    pub(super) state: State,
    pub(super) thresholds: BTreeSet<i128>,
    pub(super) exits: Exits,
    /// What the instruction in hand may throw.
    pub(super) raised: Thrown,
    at_start: SecondaryMap<Block, Option<State>>,
    jumps: SecondaryMap<Value, u8>,
    /// How often a fact has changed: so far, and when each block last started.
    changes: usize,
    changes_seen: SecondaryMap<Block, usize>,
    /// The ranks of the blocks to run.
    waiting: BTreeSet<u32>,
}

impl Checker<'_> {
    pub(super) fn enter(&mut self, run: Run, context: Context) -> Walked<Exits> {
        let Context { function, mode, given: Handover { values, memory } } = context;
        let body = self.program.body(function);
        self.spend(body.value_count())?;
        let graph = Rc::clone(
            self.graphs[function]
                .get_or_insert_with(|| Rc::new(Graph::new(body, self.program.stack_pointer))),
        );
        let (facts, state, thresholds, exits, raised, at_start, jumps, changes, changes_seen) =
            Default::default();
        let mut frame = Frame {
            checker: self,
            run,
            function,
            mode,
            body,
            graph,
            facts,
            state,
            thresholds,
            exits,
            raised,
            at_start,
            jumps,
            changes,
            changes_seen,
            waiting: [0].into(),
        };
        body.params(body.entry())
            .iter()
            .zip(values)
            .for_each(|(&param, fact)| frame.define(param, fact));
        frame.at_start[body.entry()] = Some(State { memory, assumed: Vec::new() });
        while let Some(rank) = frame.waiting.pop_first() {
            frame.block(frame.graph.cfg.order()[rank as usize])?;
        }
        let Exits { returned, thrown } = &mut frame.exits;
        for Handover { memory, .. } in returned.iter_mut().chain(thrown.values_mut()) {
            let outlives = |object: &Object| object.owner() != Some(function);
            memory.objects.retain(|object, _| outlives(object));
            memory.escaped = memory.escaped.iter().copied().filter(outlives).collect();
        }
        Ok(frame.exits)
    }
}

impl Frame<'_, '_> {
    pub(super) fn defined(&self, value: Value) -> Option<&Fact> {
        self.facts[value].as_ref()
    }

    /// Notes that this run reads or extends what `object` holds between calls.
    pub(super) fn depend_on(&mut self, object: Object) {
        if let Object::Symbol(global) = object {
            self.checker.runs.depend(self.run, global);
        }
    }

    pub(super) fn define(&mut self, value: Value, fact: Fact) {
        self.changes += usize::from(self.defined(value) != Some(&fact));
        self.facts[value] = Some(fact);
    }

    fn block(&mut self, block: Block) -> Walked {
        self.changes_seen[block] = self.changes;
        self.state = self.at_start[block].clone().expect("an edge has led here");
        let (&terminator, insts) =
            self.body.insts(block).split_last().expect("a block has a terminator");
        self.checker.spend(1 + insts.len())?;
        for &inst in insts {
            let goes_on = self.instruction(inst)?;
            if !self.raised.is_empty() {
                self.unwind(inst, None)?;
            }
            if !goes_on {
                return Ok(());
            }
        }
        self.terminator(block, terminator)
    }

    pub(super) fn take(&mut self, from: Block, edge: Edge) -> Walked {
        self.take_with(from, edge, self.body.args(edge).iter().map(|&arg| self.fact(arg)).collect())
    }

    /// Passes the state on. A block further down runs again in any case, since values that it uses may have grown.
    pub(super) fn take_with(&mut self, from: Block, edge: Edge, args: Vec<Fact>) -> Walked {
        self.checker.spend(self.state.memory.size() + args.len())?;
        let to = self.body.destination(edge);
        let (leads_back, params) =
            (self.graph.cfg.rank(to) <= self.graph.cfg.rank(from), self.body.params(to));
        let mut has_grown = false;
        for (&param, arg) in params.iter().zip(args) {
            has_grown |= self.give(param, arg, leads_back);
            self.checker.spend(pointer_count(self.facts[param].as_slice()))?;
        }
        let mut assumed = self.state.assumed.clone();
        assumed.retain(|(value, _)| !params.contains(value));
        match &mut self.at_start[to] {
            Some(known) => {
                self.checker.spend(known.memory.size())?;
                has_grown |=
                    known.memory.join(&self.checker.lasting, &self.state.memory, leads_back);
                has_grown |= keep_common(&mut known.assumed, &assumed, leads_back);
            }
            unknown => {
                *unknown = Some(State { memory: self.state.memory.clone(), assumed });
                has_grown = true;
            }
        }
        // A cycle with several entries may be entered here alone, with values that have grown since.
        has_grown |=
            !self.graph.dominators.dominates(to, from) && self.changes_seen[to] != self.changes;
        self.waiting.extend((has_grown || !leads_back).then(|| self.graph.cfg.rank(to)));
        Ok(())
    }

    /// Says whether the parameter's fact grew.
    fn give(&mut self, param: Value, arg: Fact, widens: bool) -> bool {
        let Some(old) = self.defined(param).cloned() else {
            self.define(param, arg);
            return true;
        };
        let (mut new, width) = (old.join(&arg), self.width(param).unwrap_or(64));
        new.range = new.range.wrapped(width);
        if widens && new.range != old.range && new.targets == old.targets {
            self.jumps[param] = self.jumps[param].saturating_add(1);
            new.range = if self.jumps[param] > MAX_JUMPS {
                Range::ANY
            } else {
                self.widened(old.range, new.range, width)
            };
        }
        let has_grown = new != old;
        self.define(param, new);
        has_grown
    }

    fn widened(&self, old: Range, new: Range, width: u32) -> Range {
        let (least, most) = (-(1 << (width - 1)), (1 << (width - 1)) - 1);
        let below =
            || self.thresholds.range(..=new.low).next_back().map_or(least, |&low| low.max(least));
        let above =
            || self.thresholds.range(new.high..).next().map_or(most, |&high| high.min(most));
        if new.high > most {
            return Range::ANY;
        }
        new.stretched(
            if new.low < old.low { below() } else { new.low },
            if new.high > old.high { above() } else { new.high },
        )
        .wrapped(width)
    }
}

/// Keeps what both lists tell of, and says whether that is less than before.
fn keep_common(known: &mut Vec<(Value, Range)>, arriving: &[(Value, Range)], widens: bool) -> bool {
    let common = known.iter().filter_map(|&(value, range)| {
        let joined = range.join(arriving.iter().find(|(own, _)| *own == value)?.1);
        (!widens || joined == range).then_some((value, joined))
    });
    let common = common.collect();
    std::mem::replace(known, common) != *known
}
