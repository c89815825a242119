//! Orders each block's instructions into trees, so that operands wait on the stack and not in locals.
//!
//! A block is scheduled from its end. An operand's instruction moves down to just before its user if that
//! is its first use in the final order, and if it passes nothing that it must not. Whatever is already
//! scheduled comes later in any case, so only the instructions that still wait can be in the way.
//! A value with further uses is also kept in a local, by `local.tee`. The body is never changed: where the
//! operands of an instruction are swapped, only its step says so.
//!
//! Cost: linear. The searches for the last waiting reader and writer each pass over a block once.

mod casts;
mod results;
mod step;

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Opcode, Type, Types, Value};
use mirl_legal::internal::Legal;

pub(crate) use self::casts::CastBranch;
pub(crate) use self::results::can_take_from_stack;
pub(crate) use self::step::{Source, Step, stack_operands};
use crate::terminator::{ends_in_jump, may_throw};
use crate::uses::{Order, Uses};

/// Where the steps of a block lie. The stack is empty at `split`, unless the block needs no scope there.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    start: u32,
    split: u32,
    increments: u32,
    end: u32,
}

impl Span {
    pub(crate) fn all(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn statements(self) -> Range<usize> {
        self.start as usize..self.split as usize
    }

    /// The steps that leave the terminator's operands on the stack, with the [increments](Self::increments).
    pub(crate) fn terminator_operands(self) -> Range<usize> {
        self.split as usize..self.end as usize
    }

    /// The steps that leave a branch's condition on the stack.
    pub(crate) fn condition(self) -> Range<usize> {
        self.split as usize..self.increments as usize
    }

    /// The steps that advance parameters, while the terminator's operands wait on the stack.
    pub(crate) fn increments(self) -> Range<usize> {
        self.increments as usize..self.end as usize
    }
}

/// The steps of every reachable block.
#[derive(Debug, Default)]
pub(crate) struct Schedule {
    pub(crate) steps: Vec<Step>,
    pub(crate) spans: SecondaryMap<Block, Span>,
    /// The parameter that arrives on the stack, as the result of a scope.
    results: SecondaryMap<Block, PackedOption<Value>>,
    /// How many parameters, from the first, arrive on the stack from an `invoke` or a handler.
    landings: SecondaryMap<Block, u32>,
    /// The reference that a [branch on a cast](CastBranch) leaves on the stack.
    narrowed: SecondaryMap<Block, PackedOption<Value>>,
    /// Whether the tree in hand is that of a terminator with handlers, which must not catch for any other call.
    is_protected: bool,
    /// Operands that the tree in hand still has to produce, the next one last.
    operands: Vec<Value>,
    /// How many instructions of the block in hand, from the first, may hold a waiting reader, and how many a waiting writer.
    readers_end: usize,
    writers_end: usize,
    /// Each with whether its parameter has several uses.
    edge_args: Vec<(bool, Value)>,
    /// Where the steps for the terminator end, while the block in hand lies in `steps` in reverse.
    terminator_end: usize,
}

impl Schedule {
    pub(crate) fn compute(&mut self, types: &Types, legal: &Legal, uses: &mut Uses) {
        self.steps.clear();
        self.spans.resize(legal.body.block_count());
        self.choose_results(legal, uses);
        self.narrowed.clear();
        if legal.has_declared {
            self.choose_casts(types, legal, uses);
        }
        for &block in legal.cfg.order() {
            let start = self.steps.len();
            let increments_end = self.schedule_backward(legal, uses, block);
            self.receive_result(legal, uses, block, start);
            self.steps[start..].reverse();
            let end = self.steps.len();
            let mirrored = |index: usize| (start + end - index) as u32;
            self.spans[block] = Span {
                start: start as u32,
                split: mirrored(self.terminator_end),
                increments: mirrored(increments_end.min(self.terminator_end)),
                end: end as u32,
            };
        }
    }

    #[inline]
    pub(crate) fn result(&self, block: Block) -> Option<Value> {
        self.results[block].expand()
    }

    /// The parameters that an `invoke` or a handler leaves on the stack.
    #[inline]
    pub(crate) fn landed<'a>(&self, body: &'a Body, block: Block) -> &'a [Value] {
        &body.params(block)[..self.landings[block] as usize]
    }

    /// Whether a parameter of `block` arrives on the stack, in any way.
    #[inline]
    pub(crate) fn is_on_stack(&self, body: &Body, block: Block, param: Value) -> bool {
        self.result(block) == Some(param) || body.inst(param).immediate() < self.landings[block]
    }

    /// The argument that `edge` leaves on the stack.
    #[inline]
    pub(crate) fn carried(&self, body: &Body, edge: Edge) -> Option<Value> {
        self.result(body.destination(edge))
            .map(|param| body.args(edge)[body.inst(param).immediate() as usize])
    }

    /// Adds the block's steps, the last first, and returns where those of its increments end.
    fn schedule_backward(&mut self, legal: &Legal, uses: &mut Uses, block: Block) -> usize {
        let (body, insts) = (&legal.body, legal.body.insts(block));
        (self.readers_end, self.writers_end) = (insts.len(), insts.len());
        let (terminator, start) = (body.terminator(block), self.steps.len());
        uses[terminator].is_waiting = false;
        let carried =
            ends_in_jump(body, block).then(|| self.carried(body, body.edge(block, 0))).flatten();
        carried.inspect(|&carried| uses[carried].count_in_block += 1);

        // The next value of a parameter is computed after the last use of its present one, so that they can share a
        // local. An increment needs nothing else, so it waits even for the condition.
        self.find_edge_args(body, uses, block);
        for position in (0..self.edge_args.len()).rev() {
            let (_, arg) = self.edge_args[position];
            if is_increment(body, arg)
                && self.cast_branch(legal, block).is_none()
                && self.can_move(body, insts, uses, arg)
            {
                self.statement(body, insts, uses, arg);
            }
        }
        let increments_end = self.steps.len();
        self.operands.extend(body.operands(terminator).iter().copied().chain(carried));
        self.is_protected = body.has_handlers() && body.handlers(block).next().is_some();
        self.produce_operands(body, insts, uses, terminator);
        self.is_protected = false;
        self.terminator_end = self.steps.len();
        while let Some((_, arg)) = self.edge_args.pop() {
            if self.can_move(body, insts, uses, arg) {
                self.statement(body, insts, uses, arg);
            }
        }

        for &value in insts.iter().rev() {
            if !uses[value].is_waiting {
                continue;
            }
            if body.inst(value).is_call() || uses[value].order == Order::Pair {
                self.keep_results(legal, uses, block, start, body.results(value));
                self.run(body, uses, value);
                self.produce_operands(body, insts, uses, value);
            } else {
                self.statement(body, insts, uses, value);
            }
        }
        increments_end
    }

    /// Lists the arguments of the block's edges that the block computes, in the order in which they should run. A
    /// parameter with one use, such as a sum, is soon dead, so its argument goes before the others.
    fn find_edge_args(&mut self, body: &Body, uses: &Uses, block: Block) {
        let terminator = body.terminator(block);
        for edge in body.edges(block) {
            for (position, &arg) in body.args(edge).iter().enumerate() {
                if uses[arg].is_waiting && uses.are_together(arg, terminator) {
                    let param = body.params(body.destination(edge))[position];
                    self.edge_args.push((uses[param].count > 1, arg));
                }
            }
        }
        self.edge_args.sort_unstable_by_key(|&(is_shared, arg)| (is_shared, uses[arg].position));
    }

    /// Schedules a tree whose root has at most one result, and that leaves nothing on the stack.
    #[inline(always)]
    fn statement(&mut self, body: &Body, insts: &[Value], uses: &mut Uses, root: Value) {
        if body.ty(root) != Type::VOID {
            self.steps.push(Step::keep(uses, root));
        }
        self.run(body, uses, root);
        self.produce_operands(body, insts, uses, root);
    }

    fn produce_operands(&mut self, body: &Body, insts: &[Value], uses: &mut Uses, root: Value) {
        while let Some(operand) = self.operands.pop() {
            if uses[operand].is_waiting && uses.are_together(operand, root) {
                uses[operand].count_in_block -= 1;
                if self.can_move(body, insts, uses, operand) {
                    if uses[operand].count > 1 {
                        self.steps.push(Step::Tee(operand));
                    }
                    self.run(body, uses, operand);
                    continue;
                }
            }
            if body.opcode(operand) != Opcode::Entity {
                self.steps.push(Step::fetch(body, operand));
            }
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
    fn can_move(&mut self, body: &Body, insts: &[Value], uses: &Uses, value: Value) -> bool {
        let usage = uses[value];
        if !usage.is_waiting || usage.count_in_block > 0 {
            return false;
        }
        let none_after = |end: &mut usize, order: Order| {
            while *end > usage.rank_in_block() + 1 {
                let last = &uses[insts[*end - 1]];
                if last.is_waiting & (last.order == order) {
                    return false;
                }
                *end -= 1;
            }
            true
        };
        match usage.order {
            Order::Free => true,
            Order::Pair => false,
            Order::Reader => none_after(&mut self.writers_end, Order::Writer),
            Order::Writer => {
                none_after(&mut self.writers_end, Order::Writer)
                    && none_after(&mut self.readers_end, Order::Reader)
                    && (body.opcode(value).arity().is_some() || body.results(value).len() == 1)
                    && !(self.is_protected && may_throw(body, value))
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

/// Whether `value` is a parameter plus or minus a constant.
#[inline]
fn is_increment(body: &Body, value: Value) -> bool {
    let inst = body.inst(value);
    matches!(inst.opcode, Opcode::Add | Opcode::Sub)
        && body.opcode(inst.operand(0)) == Opcode::Param
        && body.opcode(inst.operand(1)) == Opcode::Const
}
