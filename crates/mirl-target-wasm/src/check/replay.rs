//! Runs the code of each block once, on symbols, and follows each of its edges to the next block.
//!
//! Nothing is assumed of what the locals and the stack hold when a block starts. Each use of those contents
//! becomes a demand on the block's predecessors. Only a dispatch's selector is known as a number, so that its
//! table leads one way.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Properties;
use mirl_ir::{Block, Catch, Edge, Module, Opcode, TerminatorKind, Value};
use mirl_legal::LegalFunction;
use mirl_legal::internal::Legal;
use rustc_hash::FxHashSet;

use super::demands::{Contents, Demands, Location, State};
use super::scopes::{Flat, FlatCode, Label, Try};
use super::{Fault, Op};
use crate::stackify::{CastBranch, stack_operands};
use crate::terminator::terminator_kind;
use crate::uses::motion::{ignores_writes, is_trapping_load};

/// Why straight-line code ends.
enum Stop<'a> {
    /// The start of a block, or the function's exit, stands at this position.
    Before(usize),
    /// The condition, and the positions for true and for false.
    Branch(Contents, [usize; 2]),
    /// The test, its operand, and the positions for success and for failure.
    Cast(Value, Contents, [usize; 2]),
    Table(Contents, &'a [Label]),
    /// The block's `invoke` or throw has run within this `try_table`, and this position follows.
    Threw(Option<usize>, usize),
    Trap,
}

/// Where control comes to a block, and how high the stack is then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Arrival {
    position: usize,
    height: usize,
}

struct Replay<'a> {
    module: &'a Module,
    legal: &'a Legal,
    code: &'a FlatCode,
    /// For each instruction, its block and how many effects come before it there.
    places: SecondaryMap<Value, Option<(Block, u32)>>,
    arrivals: SecondaryMap<Block, Option<Arrival>>,
    demands: Demands,
    /// The block in hand, and how many of its effects have happened.
    place: (Block, u32),
    /// The loads of that block that have to run for their traps, and have not yet.
    loads: FxHashSet<Value>,
}

pub(super) fn function(function: LegalFunction<'_>, code: &FlatCode) -> Result<Demands, Fault> {
    let (module, legal) = (function.context().module(), function.storage());
    let (body, (places, arrivals, demands, loads)) = (&legal.body, Default::default());
    let mut replay =
        Replay { module, legal, code, places, arrivals, demands, place: (body.entry(), 0), loads };
    replay.arrivals[body.entry()] = Some(Arrival { position: 0, height: 0 });
    for &block in legal.cfg.order() {
        let mut effects = 0;
        for &inst in body.insts(block) {
            replay.places[inst] = Some((block, effects));
            if is_trapping_load(legal, inst) {
                replay.loads.insert(inst);
            } else {
                effects += u32::from(body.inst(inst).has_effect());
            }
        }
        replay.block(block)?;
    }
    Ok(replay.demands)
}

impl<'a> Replay<'a> {
    /// A block that does nothing may have no code. Then control is at the start of a later one already.
    fn block(&mut self, block: Block) -> Result<(), Fault> {
        let (body, terminator) = (&self.legal.body, self.legal.body.terminator(block));
        let Arrival { position, height } = self.arrivals[block].ok_or(Fault::Control(block))?;
        let has_code = self.code.instrs[position] == Flat::Start(block);
        self.place = (block, 0);
        let mut state = State::initial(height);
        let stop = self.run(position + usize::from(has_code), &mut state)?;
        self.keep_order(terminator)?;
        if let Some(&load) = self.loads.iter().next() {
            return Err(Fault::Order(load));
        }
        let stack = self.demands.end_block(block, state);

        let wrong_end = Err(Fault::Control(block));
        match terminator_kind(body, block) {
            TerminatorKind::Jump => {
                let Stop::Before(position) = stop else { return wrong_end };
                let edge = body.edge(block, 0);
                // Otherwise a cycle of blocks without code would pass for an endless loop.
                let gets_on = has_code
                    || self.legal.cfg.rank(body.destination(edge)) > self.legal.cfg.rank(block)
                    || self.code.instrs[position] == Flat::Start(body.destination(edge));
                self.expect(gets_on)?;
                self.follow(edge, position, &stack)
            }
            TerminatorKind::Branch if let Stop::Cast(test, reference, positions) = stop => {
                let branch = CastBranch::of(self.legal, block).filter(|branch| branch.test == test);
                let Some(branch) = branch else { return wrong_end };
                self.demands.hold(body, block, reference, branch.reference)?;
                let with_reference = [&stack[..], &[reference]].concat();
                self.follow(branch.success, positions[0], &with_reference)?;
                let left = if branch.tests_null { &stack } else { &with_reference };
                self.follow(branch.failure, positions[1], left)
            }
            TerminatorKind::Branch => {
                let Stop::Branch(mut condition, mut positions) = stop else { return wrong_end };
                if std::mem::take(&mut condition.is_negated) {
                    positions.reverse();
                }
                self.demands.hold(body, block, condition, body.operands(terminator)[0])?;
                let mut ways = body.edges(block).zip(positions);
                ways.try_for_each(|(edge, position)| self.follow(edge, position, &stack))
            }
            TerminatorKind::Table => {
                let Stop::Table(index, labels) = stop else { return wrong_end };
                self.demands.hold(body, block, index, body.operands(terminator)[0])?;
                self.follow_table(terminator, labels, &stack)
            }
            TerminatorKind::Return => {
                let Stop::Before(position) = stop else { return wrong_end };
                let results = body.operands(terminator);
                self.expect(
                    self.code.instrs[position] == Flat::Exit && stack.len() == results.len(),
                )?;
                let mut pairs = stack.into_iter().zip(results);
                pairs.try_for_each(|(contents, &result)| {
                    self.demands.hold(body, block, contents, result)
                })
            }
            TerminatorKind::Trap | TerminatorKind::Unreachable => {
                self.expect(matches!(stop, Stop::Trap))
            }
            kind @ (TerminatorKind::Invoke | TerminatorKind::Throw) => {
                let Stop::Threw(within, position) = stop else { return wrong_end };
                if kind == TerminatorKind::Invoke {
                    self.follow(body.edge(block, 0), position, &stack)?;
                }
                self.follow_handlers(terminator, within.map(|it| &self.code.tries[it]))
            }
            TerminatorKind::Switch => wrong_end,
        }
    }

    /// The clauses around `terminator` must be its handlers, and no outer one may catch what they let out.
    fn follow_handlers(&mut self, terminator: Value, within: Option<&'a Try>) -> Result<(), Fault> {
        let (body, block) = (&self.legal.body, self.place.0);
        let clauses = within.map_or(&[][..], |it| &it.clauses);
        let is_sealed = clauses.last().is_some_and(|last| last.catch == Catch::All);
        let agree =
            body.handlers(block).map(|(_, catch)| catch).eq(clauses.iter().map(|it| it.catch));
        if !agree || within.is_some_and(|it| it.is_nested) && !is_sealed {
            return Err(Fault::Handlers(terminator));
        }
        for ((edge, _), clause) in body.handlers(block).zip(clauses) {
            let caught = body.args(edge).iter().copied().filter(|&arg| body.is_edge_defined(arg));
            let has_ref = caught.clone().any(|arg| body.opcode(arg) == Opcode::Exception);
            let mut pairs = caught.clone().zip(&clause.types);
            let fits = caught.clone().count() == clause.types.len()
                && pairs
                    .all(|(arg, taken)| self.module.types().is_subtype(body.ty(arg), taken.ty()));
            if has_ref != clause.with_ref || !fits {
                return Err(Fault::Handlers(terminator));
            }
            let stack: Vec<Contents> = caught.map(Contents::value).collect();
            self.follow(edge, self.code.positions[clause.target], &stack)?;
        }
        Ok(())
    }

    fn follow_table(
        &mut self,
        terminator: Value,
        labels: &[Label],
        stack: &[Contents],
    ) -> Result<(), Fault> {
        let (body, block) = (&self.legal.body, self.place.0);
        let entries = self.legal.table(terminator);
        self.expect(labels.len() == entries.len() + 1)?;
        let mut followed = vec![None; body.edges(block).len()];
        for (&entry, &label) in entries.iter().chain(&[0]).zip(labels) {
            let position = self.code.positions[label];
            if followed[entry as usize].replace(position) != Some(position) {
                self.follow(body.edge(block, entry as usize), position, stack)?;
            }
        }
        Ok(())
    }

    /// Runs the code of an edge, which starts at `position`.
    fn follow(&mut self, edge: Edge, position: usize, stack: &[Contents]) -> Result<(), Fault> {
        let mut state = State { stack: stack.to_vec(), ..State::default() };
        let Stop::Before(position) = self.run(position, &mut state)? else {
            return Err(Fault::Control(self.place.0));
        };
        let to = self.legal.body.destination(edge);
        let arrival = Arrival { position, height: state.stack.len() };
        let agrees = *self.arrivals[to].get_or_insert(arrival) == arrival;
        self.demands.end_edge(self.place.0, edge, to, state);
        self.expect(agrees)
    }

    fn run(&mut self, mut position: usize, state: &mut State) -> Result<Stop<'a>, Fault> {
        let FlatCode { instrs, positions, .. } = self.code;
        // Code that takes more steps than it has instructions runs in a circle.
        for _ in 0..instrs.len() {
            position = match instrs[position] {
                Flat::Op(op) => self.op(op, state).map(|()| position + 1)?,
                Flat::Throwing(inst, within) => {
                    self.op(Op::Run(inst), state)?;
                    match within {
                        _ if self.is_terminator(inst) => {
                            return Ok(Stop::Threw(within, position + 1));
                        }
                        Some(_) => return Err(Fault::Handlers(inst)),
                        None => position + 1,
                    }
                }
                Flat::Goto(label) => positions[label],
                Flat::GotoIf(truth, label) => {
                    let (taken, next) = (positions[label], position + 1);
                    let ways = if truth { [taken, next] } else { [next, taken] };
                    return Ok(Stop::Branch(state.pop(), ways));
                }
                Flat::GotoOnCast(test, on_success, label) => {
                    let (taken, next) = (positions[label], position + 1);
                    let ways = if on_success { [taken, next] } else { [next, taken] };
                    return Ok(Stop::Cast(test, state.pop(), ways));
                }
                Flat::Table(ref labels) => {
                    let index = state.pop();
                    let Some(number) = index.as_number() else {
                        return Ok(Stop::Table(index, labels));
                    };
                    positions[labels[(number as usize).min(labels.len() - 1)]]
                }
                Flat::Start(_) | Flat::Exit => return Ok(Stop::Before(position)),
                Flat::Stop => return Ok(Stop::Trap),
            };
        }
        Err(Fault::Control(self.place.0))
    }

    fn op(&mut self, op: Op, state: &mut State) -> Result<(), Fault> {
        let (body, block) = (&self.legal.body, self.place.0);
        match op {
            Op::Literal(value) if body.opcode(value).is_literal() => {
                state.stack.push(Contents::value(value));
            }
            Op::Literal(value) => return Err(Fault::Operand(block, value)),
            Op::Number(number) => state.stack.push(Contents::number(number)),
            Op::Run(inst) => {
                self.keep_order(inst)?;
                let has_effect = body.inst(inst).has_effect() && !self.loads.remove(&inst);
                self.place.1 += u32::from(has_effect && !self.is_terminator(inst));
                for (_, operand) in stack_operands(body, inst).rev() {
                    self.demands.hold(body, block, state.pop(), operand)?;
                }
                state.stack.extend(body.results(inst).map(Contents::value));
            }
            Op::RunSwapped(inst) => {
                if body.opcode(inst).swapped().is_none() || body.operands(inst).len() != 2 {
                    return Err(Fault::Operand(block, inst));
                }
                let height = state.stack.len();
                state.stack.swap(height - 2, height - 1);
                self.op(Op::Run(inst), state)?;
            }
            Op::Not => {
                let condition = state.pop();
                state.stack.push(condition.negated());
            }
            Op::Get(local) => {
                state.stack.push(self.demands.read(block, state, Location::Local(local)));
            }
            Op::Set(local) | Op::Tee(local) => {
                let contents = state.pop();
                state.locals.insert(local, contents);
                state.stack.extend(matches!(op, Op::Tee(_)).then_some(contents));
            }
            Op::Drop => _ = state.pop(),
            Op::NonNull => {}
        }
        Ok(())
    }

    fn is_terminator(&self, inst: Value) -> bool {
        self.legal.body.opcode(inst).is(Properties::TERMINATES)
    }

    /// An instruction stays in its block. If it has an effect, or may see one, it passes none.
    fn keep_order(&self, value: Value) -> Result<(), Fault> {
        let inst = self.legal.body.inst(value);
        let is_pinned = inst.has_effect()
            || inst.opcode.is(Properties::READS | Properties::MAY_TRAP)
                && !ignores_writes(self.module, self.legal, value);
        match self.places[value] {
            Some(place) if place == self.place => Ok(()),
            Some((block, _)) if block == self.place.0 && !is_pinned => Ok(()),
            _ => Err(Fault::Order(value)),
        }
    }

    fn expect(&self, holds: bool) -> Result<(), Fault> {
        if holds { Ok(()) } else { Err(Fault::Control(self.place.0)) }
    }
}
