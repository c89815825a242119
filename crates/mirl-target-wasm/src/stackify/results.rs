//! Values that arrive on the stack: the results of a call, what a handler catches, and one parameter of a merge where that is shorter than a local.

use mirl_ir::analysis::Incoming;
use mirl_ir::internal::Body;
use mirl_ir::{Block, TerminatorKind, Value};
use mirl_legal::internal::Legal;

use super::{Schedule, Step};
use crate::terminator::{ends_in_jump, terminator_kind};
use crate::uses::Uses;

/// The bytes of a `local.get` or a `local.set`.
const ACCESS: i32 = 2;
/// The bytes of a scope that an edge needs only because it carries something.
const SCOPE: i32 = 3;

impl Schedule {
    pub(super) fn choose_results(&mut self, legal: &Legal, uses: &Uses) {
        self.results.clear();
        self.results.resize(legal.body.block_count());
        self.landings.clear();
        for &block in legal.cfg.order() {
            if !can_take_from_stack(legal, block) {
                continue;
            }
            if let Some(count) = defined_by_edges(legal, block) {
                self.landings[block] = count;
            } else if legal.regions.is_merge_block(block) {
                // Nothing could rule out null between the end of a scope and the user of its result.
                let may_wait =
                    |param: &&Value| uses[**param].count > 0 && !uses.arbitrary.contains(param);
                let needed = legal.body.params(block).iter().filter(may_wait);
                let best = needed.map(|&param| (gain(legal, uses, block, param), param)).max();
                self.results[block] =
                    best.filter(|&(gain, _)| gain > 0).map(|(_, param)| param).into();
            }
        }
    }

    /// Takes the block's result from the stack, given the block's steps from `start` on, the last first.
    #[inline]
    pub(super) fn receive_result(
        &mut self,
        legal: &Legal,
        uses: &Uses,
        block: Block,
        start: usize,
    ) {
        if let Some(result) = self.result(block) {
            self.keep_results(legal, uses, block, start, [result].into_iter());
        } else if self.landings[block] > 0 {
            self.keep_results(
                legal,
                uses,
                block,
                start,
                self.landed(&legal.body, block).iter().copied(),
            );
        } else if legal.has_declared {
            self.receive_narrowed(legal, uses, block, start);
        }
    }

    /// Adds the steps that take `results` from the stack, the last result first. Those that the block's next steps
    /// would fetch at once stay where they are.
    pub(super) fn keep_results(
        &mut self,
        legal: &Legal,
        uses: &Uses,
        block: Block,
        start: usize,
        mut results: impl Iterator<Item = Value>,
    ) {
        for result in results.by_ref() {
            if !self.skip_fetch(legal, block, start, result) {
                self.steps.push(Step::keep(uses, result));
                break;
            }
            if uses[result].count > 1 {
                self.steps.push(Step::Tee(result));
                break;
            }
        }
        self.steps.extend(results.map(|result| Step::keep(uses, result)));
    }

    /// Takes the block's next step away, if it fetches `value` and that can wait on the stack instead. Says whether it did.
    #[inline]
    pub(super) fn skip_fetch(
        &mut self,
        legal: &Legal,
        block: Block,
        start: usize,
        value: Value,
    ) -> bool {
        let is_fetched = self.steps[start..].last() == Some(&Step::Get(value))
            && (self.steps.len() > self.terminator_end
                || !may_open_scope(legal, block) && self.cast_branch(legal, block).is_none());
        if is_fetched {
            self.steps.pop();
            self.terminator_end = self.terminator_end.min(self.steps.len());
        }
        is_fetched
    }
}

/// Whether values can wait on the stack on every way to `block`. Neither a dispatch nor a loop's label takes any.
#[inline]
pub(crate) fn can_take_from_stack(legal: &Legal, block: Block) -> bool {
    !legal.regions.is_dispatched(block) && !legal.loops.is_header(block)
}

/// How many parameters of `block` its edges define, if it is a landing pad or an `invoke` returns to it.
#[inline]
fn defined_by_edges(legal: &Legal, block: Block) -> Option<u32> {
    let body = &legal.body;
    let first = legal.cfg.incoming(block).first().filter(|_| body.has_handlers())?;
    body.handlers(first.from).next()?;
    Some(body.args(first.edge).iter().take_while(|&&arg| body.is_edge_defined(arg)).count() as u32)
}

/// Whether a scope may open between the block's statements and its terminator, and so hide what is on the stack.
/// Each merge block has one, and so has each edge of a table that turns out to need copies, and a terminator with handlers.
fn may_open_scope(legal: &Legal, block: Block) -> bool {
    let opens_own_scopes = match terminator_kind(&legal.body, block) {
        TerminatorKind::Table | TerminatorKind::Switch | TerminatorKind::Invoke => true,
        TerminatorKind::Throw => legal.body.edges(block).len() > 0,
        TerminatorKind::Jump
        | TerminatorKind::Branch
        | TerminatorKind::Return
        | TerminatorKind::Trap
        | TerminatorKind::Unreachable => false,
    };
    opens_own_scopes || !legal.regions.merge_blocks(block).is_empty()
}

/// About how many bytes are saved if `param` arrives on the stack.
fn gain(legal: &Legal, uses: &Uses, block: Block, param: Value) -> i32 {
    let body = &legal.body;
    let position = body.inst(param).immediate() as usize;
    let on_edges =
        legal.cfg.incoming(block).iter().map(|&incoming| edge_gain(body, uses, incoming, position));
    let on_arrival = match is_used_first(legal, uses, block, param) {
        true if uses[param].count == 1 => ACCESS,
        true => 0,
        false => -ACCESS,
    };
    on_edges.fold(on_arrival, i32::saturating_add)
}

fn edge_gain(body: &Body, uses: &Uses, Incoming { from, edge }: Incoming, position: usize) -> i32 {
    let (arg, terminator) = (body.args(edge)[position], body.terminator(from));
    let is_jump = ends_in_jump(body, from);
    // Any other argument is in a local already, most likely the parameter's own.
    let is_fresh = body.opcode(arg).is_literal()
        || is_jump && uses[arg].count == 1 && uses.are_together(arg, terminator);
    (if is_fresh { ACCESS } else { -ACCESS }) - if is_jump { 0 } else { SCOPE }
}

/// Guesses, before the block is scheduled, whether its first step would read `param`.
fn is_used_first(legal: &Legal, uses: &Uses, block: Block, param: Value) -> bool {
    let body = &legal.body;
    let first = body
        .insts(block)
        .iter()
        .find(|&&inst| uses[inst].is_waiting)
        .expect("the terminator is needed");
    match body.operands(*first).first() {
        Some(&operand) => {
            operand == param && (body.insts(block).len() > 2 || !may_open_scope(legal, block))
        }
        None => *first == body.terminator(block) && ends_in_jump(body, block),
    }
}
