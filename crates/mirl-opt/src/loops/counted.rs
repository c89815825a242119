//! Loops of one block that step a counter until it meets a bound.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Edge, Flags, Slot, Symbol, Type, Value};

use crate::work::{Context, Work, mask};

/// No longer block is looked at.
const MAX_INSTRUCTIONS: usize = 256;
/// How many instructions may lie between a counter and an address.
const MAX_DEPTH: u32 = 6;

/// The loop goes on while `counter + lead` passes `test` against `bound`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counted {
    pub(super) block: Block,
    pub(super) entry: Edge,
    /// The position of the edge that leads back.
    pub(super) again: usize,
    /// The position of the counter among the parameters.
    pub(super) counter: usize,
    pub(super) step: i64,
    pub(super) lead: i64,
    pub(super) test: Opcode,
    pub(super) bound: Value,
}

impl Counted {
    pub(super) fn of(cx: &Context<'_>, work: &Work, block: Block) -> Option<Self> {
        let (body, entry) = (&work.body, work.only_entry(block)?.edge);
        let again = body.edges(block).position(|edge| body.destination(edge) == block)?;
        let branch = body.inst(body.terminator(block));
        if branch.opcode != BrIf
            || work.cfg.incoming(block).len() != 2
            || body.insts(block).len() > MAX_INSTRUCTIONS
        {
            return None;
        }
        let (condition, &[a, b]) =
            (body.opcode(branch.operand(0)), body.operands(branch.operand(0)))
        else {
            return None;
        };
        let holds = if again == 0 { condition } else { condition.negated()? };
        let (tested, bound, test) =
            if is_invariant(body, block, b) { (a, b, holds) } else { (b, a, holds.swapped()?) };
        cx.width(body.ty(tested)).filter(|_| is_invariant(body, block, bound))?;
        let (param, lead) = as_sum(body, tested).unwrap_or((tested, 0));
        let counter = body.params(block).iter().position(|&own| own == param)?;
        let mut counted = Self { block, entry, again, counter, step: 0, lead, test, bound };
        counted.step = counted.step_of(body, counter)?;
        match (test, counted.step.signum()) {
            (Ne, -1 | 1) | (Ult | Ule | Slt | Sle, 1) | (Ugt | Uge | Sgt | Sge, -1) => {
                Some(counted)
            }
            _ => None,
        }
    }

    /// What the parameter at `position` is in the next turn.
    pub(super) fn next(&self, body: &Body, position: usize) -> Value {
        body.args(body.edge(self.block, self.again))[position]
    }

    /// The constant that each turn adds to the parameter at `position`, if it does.
    pub(super) fn step_of(&self, body: &Body, position: usize) -> Option<i64> {
        let (param, step) = as_sum(body, self.next(body, position))?;
        (param == body.params(self.block)[position]).then_some(step)
    }

    /// The constant that each turn adds to an address or an offset, if it does.
    pub(super) fn stride_of(&self, cx: &Context<'_>, body: &Body, value: Value) -> Option<i64> {
        stride(cx, body, self, value, MAX_DEPTH)
    }

    /// Whether `group` turns can run of which none is the last, and what the counter is after all such groups.
    pub(super) fn whole_groups(
        &self,
        out: &mut Appender<'_>,
        first: Value,
        group: u32,
    ) -> (Value, Value) {
        let distance = self.distance(out, first);
        let left_over = out.with_constant(Urem, distance, self.step.abs() * i64::from(group));
        let covered = out.binary(Sub, distance, left_over);
        let zero = out.constant(covered, 0);
        let signed = if self.step > 0 { covered } else { out.binary(Sub, zero, covered) };
        let stop = out.advance(first, signed);
        (out.add(Ne, &[covered, zero], Type::I1), stop)
    }

    /// How far the first number that is tested lies from the bound, in the direction of the steps. Zero if it is past it.
    ///
    /// The loop goes round again at least once for each whole step in that distance.
    pub(super) fn distance(&self, out: &mut Appender<'_>, first: Value) -> Value {
        let tested = out.step(first, self.lead);
        let [tested, bound] = [tested, self.bound].map(|value| out.integer(value));
        let (low, high) = if self.step > 0 { (tested, bound) } else { (bound, tested) };
        let high = match self.test {
            Ne => high,
            Slt | Sle | Sgt | Sge => out.binary(Smax, high, low),
            _ => out.binary(Umax, high, low),
        };
        out.binary(Sub, high, low)
    }

    /// The number of turns, if the counter starts and ends at constants, or at constant distances from one value.
    pub(super) fn turns(&self, cx: &Context<'_>, body: &Body) -> Option<u64> {
        let first = body.args(self.entry)[self.counter];
        let width = cx.width(body.ty(first))?;
        let [(base, start), (same, bound)] = [first, self.bound].map(|it| position(body, it));
        (base == same && (base == Base::Zero || self.test == Ne)).then_some(())?;
        let tested = |turn: u64| {
            let steps = turn.wrapping_mul(self.step as u64);
            start.wrapping_add_signed(self.lead).wrapping_add(steps) & mask(width)
        };
        let stops = |turn| self.test.evaluate(tested(turn), bound & mask(width), width) == Some(0);
        let distance =
            bound.wrapping_sub(tested(0)).wrapping_mul(self.step.signum() as u64) & mask(width);
        let whole_steps = distance / self.step.unsigned_abs();
        // No turn before those can stop, unless the first does.
        [0, whole_steps, whole_steps.checked_add(1)?]
            .into_iter()
            .find(|&turn| stops(turn))?
            .checked_add(1)
    }

    /// Whether the loop goes round again exactly once for each step in the [distance](Self::distance).
    pub(super) fn is_exact(&self, body: &Body) -> bool {
        // A counter that missed its bound would have to wrap, which its step may promise not to.
        let cannot_miss = body.inst(self.next(body, self.counter)).flags != Flags::empty();
        match self.test {
            Ne => self.step.unsigned_abs() == 1 || cannot_miss,
            Ult | Slt | Ugt | Sgt => self.step.unsigned_abs() == 1,
            _ => false,
        }
    }
}

fn stride(
    cx: &Context<'_>,
    body: &Body,
    counted: &Counted,
    value: Value,
    depth: u32,
) -> Option<i64> {
    if is_invariant(body, counted.block, value) {
        return Some(0);
    }
    let inst =
        Some(body.inst(value)).filter(|_| cx.width(body.ty(value)) == Some(cx.pointer.bits()))?;
    let operand = |index| stride(cx, body, counted, inst.operand(index), depth.checked_sub(1)?);
    let constant = || body.as_signed_constant(inst.operand(1));
    match inst.opcode {
        Param => counted.step_of(body, inst.immediate() as usize),
        Add | PtrAdd => operand(0)?.checked_add(operand(1)?),
        Mul => operand(0)?.checked_mul(constant()?),
        Shl => operand(0)?.checked_mul(1 << constant().filter(|amount| (0..16).contains(amount))?),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    Zero,
    Slot(Slot),
    Symbol(Symbol),
    Value(Value),
}

/// An integer or an address, as a constant distance from something.
fn position(body: &Body, value: Value) -> (Base, u64) {
    let inst = body.inst(value);
    match inst.opcode {
        Const => (Base::Zero, inst.bits()),
        SlotAddress => (Base::Slot(inst.slot()), inst.bits()),
        Address => (Base::Symbol(inst.symbol()), inst.bits()),
        Add | PtrAdd if let Some(step) = body.as_signed_constant(inst.operand(1)) => {
            (Base::Value(inst.operand(0)), step as u64)
        }
        _ => (Base::Value(value), 0),
    }
}

/// Whether `value` is defined outside a loop of one block.
pub(crate) fn is_invariant(body: &Body, block: Block, value: Value) -> bool {
    match body.opcode(value) {
        Param => body.block_of_param(value) != block,
        Result => !body.insts(block).contains(&body.call_of(value)),
        opcode => opcode.is_literal() || !body.insts(block).contains(&value),
    }
}

/// Whether `address` is `inbounds`, or is a parameter that each turn of a loop of one block moves on by such a step.
pub(super) fn walks_in_bounds(body: &Body, block: Block, address: Value) -> bool {
    let is_in_bounds = |value| body.inst(value).flags.contains(Flags::INBOUNDS);
    let position = body.params(block).iter().position(|&param| param == address);
    let back = body.edges(block).find(|&edge| body.destination(edge) == block);
    match position.zip(back).map(|(position, back)| body.args(back)[position]) {
        Some(next) => is_in_bounds(next) && body.inst(next).operand(0) == address,
        None => is_in_bounds(address),
    }
}

/// An integer or an address as another plus a constant.
fn as_sum(body: &Body, value: Value) -> Option<(Value, i64)> {
    let inst = Some(body.inst(value)).filter(|inst| matches!(inst.opcode, Add | PtrAdd))?;
    let step = body.as_signed_constant(inst.operand(1)).filter(|_| body.ty(value).is_scalar())?;
    (step.unsigned_abs() < 1 << 24).then_some((inst.operand(0), step))
}

/// Appends plain arithmetic to a block that has no terminator yet. The next simplification folds it.
pub(super) struct Appender<'a> {
    pub(super) body: &'a mut Body,
    pub(super) block: Block,
    pointer: Type,
}

impl<'a> Appender<'a> {
    /// Starts a block on the edge into `counted`, and returns its parameters, which are the loop's first values.
    pub(super) fn before(
        cx: &Context<'_>,
        body: &'a mut Body,
        counted: &Counted,
    ) -> (Self, Vec<Value>) {
        let mut out = Self { block: counted.block, body, pointer: cx.pointer };
        let params = out.start_block_like(counted.block);
        out.body.set_destination(counted.entry, out.block);
        (out, params)
    }

    /// Goes on in a new block with parameters like those of `model`, and returns them.
    pub(super) fn start_block_like(&mut self, model: Block) -> Vec<Value> {
        let params = self.body.params(model).to_vec();
        self.start_block_for(&params)
    }

    /// Goes on in a new block with a parameter for each of `args`, and returns them.
    pub(super) fn start_block_for(&mut self, args: &[Value]) -> Vec<Value> {
        self.body.cursor = Default::default();
        self.block = self.body.add_block();
        args.iter().map(|&arg| self.body.add_param(self.block, self.body.ty(arg))).collect()
    }

    pub(super) fn add(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
        self.body.append(self.block, Inst::new(opcode, operands), ty)
    }

    pub(super) fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.add(opcode, &[a, b], self.body.ty(a))
    }

    pub(super) fn with_constant(&mut self, opcode: Opcode, a: Value, number: i64) -> Value {
        let constant = self.constant(a, number);
        self.binary(opcode, a, constant)
    }

    /// A number that can be added to `like`.
    pub(super) fn constant(&mut self, like: Value, number: i64) -> Value {
        self.body.constant(self.offset_type(like), number as u64)
    }

    /// An integer or an address, `distance` further on.
    pub(super) fn advance(&mut self, value: Value, distance: Value) -> Value {
        self.binary(if self.body.ty(value) == Type::PTR { PtrAdd } else { Add }, value, distance)
    }

    pub(super) fn step(&mut self, value: Value, step: i64) -> Value {
        let distance = self.constant(value, step);
        self.advance(value, distance)
    }

    /// An unsigned integer, as one that can be added to `like`.
    pub(super) fn resize(&mut self, value: Value, like: Value) -> Value {
        let (from, to) = (self.body.ty(value), self.offset_type(like));
        if from == to {
            value
        } else {
            self.add(if from.bits() < to.bits() { Zext } else { Trunc }, &[value], to)
        }
    }

    pub(super) fn integer(&mut self, value: Value) -> Value {
        if self.body.ty(value) == Type::PTR {
            self.add(PtrToInt, &[value], self.pointer)
        } else {
            value
        }
    }

    fn offset_type(&self, like: Value) -> Type {
        if self.body.ty(like) == Type::PTR { self.pointer } else { self.body.ty(like) }
    }
}
