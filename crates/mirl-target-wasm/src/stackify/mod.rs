//! Orders each block's instructions into trees, so that operands wait on the stack and not in locals.
//!
//! A block is scheduled from its end. An operand's instruction moves down to just before its user if that
//! is its first use in the final order, and if it passes nothing that it must not. Whatever is already
//! scheduled comes later in any case, so only the instructions that still wait can be in the way.
//! A value with further uses is also kept in a local, by `local.tee`. The body is never changed: where the
//! operands of an instruction are swapped, only its step says so.
//!
//! Cost: linear. The searches for the last waiting reader and writer each pass over a block once.

mod results;
mod step;

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Type, Value};
use mirl_legal::internal::Legal;

pub(crate) use self::step::Step;
use crate::terminator::ends_in_jump;
use crate::uses::{Order, Uses};

/// Where the steps of a block lie. The stack is empty at `split`, unless the block needs no scope there.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    start: u32,
    split: u32,
    end: u32,
}

impl Span {
    pub(crate) fn all(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn statements(self) -> Range<usize> {
        self.start as usize..self.split as usize
    }

    /// The steps that leave the terminator's operands on the stack.
    pub(crate) fn terminator_operands(self) -> Range<usize> {
        self.split as usize..self.end as usize
    }
}

/// The steps of every reachable block.
#[derive(Debug, Default)]
pub(crate) struct Schedule {
    pub(crate) steps: Vec<Step>,
    pub(crate) spans: SecondaryMap<Block, Span>,
    /// The parameter that arrives on the stack, as the result of a scope.
    results: SecondaryMap<Block, PackedOption<Value>>,
    /// Operands that the tree in hand still has to produce, the next one last.
    operands: Vec<Value>,
    /// The instructions of the block in hand.
    insts: Vec<Value>,
    /// How many of `insts`, from the first, may hold a waiting reader, and how many a waiting writer.
    readers_end: usize,
    writers_end: usize,
    edge_args: Vec<Value>,
}

impl Schedule {
    pub(crate) fn compute(&mut self, legal: &Legal, uses: &mut Uses) {
        self.steps.clear();
        self.choose_results(legal, uses);
        for &block in legal.cfg.order() {
            let start = self.steps.len();
            let terminator_steps = self.schedule_backward(&legal.body, uses, block);
            let terminator_steps = self.receive_result(legal, uses, block, start, terminator_steps);
            self.steps[start..].reverse();
            let end = self.steps.len();
            self.spans[block] = Span {
                start: start as u32,
                split: (end - terminator_steps) as u32,
                end: end as u32,
            };
        }
    }

    #[inline]
    pub(crate) fn result(&self, block: Block) -> Option<Value> {
        self.results[block].expand()
    }

    /// The argument that `edge` leaves on the stack.
    #[inline]
    pub(crate) fn carried(&self, body: &Body, edge: Edge) -> Option<Value> {
        self.result(body.destination(edge))
            .map(|param| body.args(edge)[body.inst(param).immediate() as usize])
    }

    /// Adds the block's steps, the last first, and returns how many of them are for the terminator.
    fn schedule_backward(&mut self, body: &Body, uses: &mut Uses, block: Block) -> usize {
        self.insts.clear();
        self.insts.extend_from_slice(body.insts(block));
        (self.readers_end, self.writers_end) = (self.insts.len(), self.insts.len());
        let (terminator, start) = (body.terminator(block), self.steps.len());
        uses[terminator].is_waiting = false;
        self.operands.extend(body.operands(terminator).iter().copied());
        if ends_in_jump(body, block)
            && let Some(carried) = self.carried(body, body.edge(block, 0))
        {
            uses[carried].count_in_block += 1;
            self.operands.push(carried);
        }
        self.produce_operands(body, uses, terminator);
        let terminator_steps = self.steps.len() - start;

        self.sink_edge_args(body, uses, block);
        for position in (0..self.insts.len()).rev() {
            let value = self.insts[position];
            if uses[value].is_waiting {
                self.statement(body, uses, value);
            }
        }
        terminator_steps
    }

    /// Computes the next value of a parameter after the last use of its present one, so that they can share a local.
    fn sink_edge_args(&mut self, body: &Body, uses: &mut Uses, block: Block) {
        if body.edges(block).all(|edge| body.args(edge).is_empty()) {
            return;
        }
        let terminator = body.terminator(block);
        let args = body.edges(block).flat_map(|edge| body.args(edge));
        self.edge_args.extend(
            args.filter(|&&arg| uses[arg].is_waiting && uses.are_together(arg, terminator)),
        );
        self.edge_args.sort_unstable_by_key(|&arg| uses[arg].position);
        while let Some(arg) = self.edge_args.pop() {
            if self.can_move(body, uses, arg) {
                self.statement(body, uses, arg);
            }
        }
    }

    /// Schedules a tree that leaves nothing on the stack.
    fn statement(&mut self, body: &Body, uses: &mut Uses, root: Value) {
        let keep = |result| if uses[result].count == 0 { Step::Drop } else { Step::Set(result) };
        match body.opcode(root).arity() {
            _ if body.ty(root) == Type::VOID => {}
            Some(_) => self.steps.push(keep(root)),
            None => self.steps.extend(body.results(root).map(keep)),
        }
        self.run(body, uses, root);
        self.produce_operands(body, uses, root);
    }

    fn produce_operands(&mut self, body: &Body, uses: &mut Uses, root: Value) {
        while let Some(operand) = self.operands.pop() {
            if uses[operand].is_waiting && uses.are_together(operand, root) {
                uses[operand].count_in_block -= 1;
                if self.can_move(body, uses, operand) {
                    if uses[operand].count > 1 {
                        self.steps.push(Step::Tee(operand));
                    }
                    self.run(body, uses, operand);
                    continue;
                }
            }
            self.steps.push(Step::fetch(body, operand));
        }
    }

    #[inline(always)]
    fn run(&mut self, body: &Body, uses: &mut Uses, value: Value) {
        uses[value].is_waiting = false;
        let mut step = Step::Run(value);
        match *body.operands(value) {
            [only] => self.operands.push(only),
            [left, right] if gains_by_swapping(body, uses, value, [left, right]) => {
                step = Step::RunSwapped(value);
                self.operands.extend([right, left]);
            }
            [left, right] => self.operands.extend([left, right]),
            ref others => self.operands.extend_from_slice(others),
        }
        self.steps.push(step);
    }

    /// Whether `value` can run after every other instruction that still waits.
    #[inline(always)]
    fn can_move(&mut self, body: &Body, uses: &Uses, value: Value) -> bool {
        let usage = uses[value];
        if !usage.is_waiting || usage.count_in_block > 0 {
            return false;
        }
        let none_after = |end: &mut usize, order: Order| {
            while *end > usage.rank_in_block() + 1 {
                let last = &uses[self.insts[*end - 1]];
                if last.is_waiting & (last.order == order) {
                    return false;
                }
                *end -= 1;
            }
            true
        };
        match usage.order {
            Order::Free => true,
            Order::Reader => none_after(&mut self.writers_end, Order::Writer),
            Order::Writer => {
                none_after(&mut self.writers_end, Order::Writer)
                    && none_after(&mut self.readers_end, Order::Reader)
                    && (body.opcode(value).arity().is_some() || body.results(value).len() == 1)
            }
        }
    }
}

/// Whether to swap the operands, so that the one which was computed last is on the right and need not pass the other.
#[inline(always)]
fn gains_by_swapping(body: &Body, uses: &Uses, value: Value, [left, right]: [Value; 2]) -> bool {
    let (first, second) = (&uses[left], &uses[right]);
    first.is_waiting & second.is_waiting & (first.position > second.position)
        && body.opcode(value).swapped().is_some()
}
