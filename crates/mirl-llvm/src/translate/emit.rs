//! Makes instructions and constants. All its shorthands work on vectors too.

use mirl_ir::internal::{Body, Inst, Origin};
use mirl_ir::{Flags, Opcode, SlotRole, StackSlot, Symbol, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::values::is_undefined;
use crate::error::{Error, Result};
use crate::index::Index;
use crate::types::{Leaves, Ty, Types};

/// The bits of a constant, lowest word first.
pub(crate) type Words = SmallVec<[u64; 4]>;

/// The body that is being made, and the end of its current block.
pub(crate) struct Emitter<'m> {
    pub(crate) index: &'m Index,
    pub(crate) types: Types,
    pub(crate) body: Body,
    /// The leaves of operands that are decoded and not yet used. An operation that may take an aggregate takes it
    /// from here, and one that may give an aggregate leaves it here.
    pub(crate) stack: Vec<Value>,
    /// The instructions of the current block so far.
    pub(super) insts: Vec<Value>,
    /// Where LLVM's instruction starts in the file.
    pub(crate) at: usize,
    /// Whether the body has something for [`references`](super::references) to rewrite.
    pub(super) has_references: bool,
}

impl<'m> Emitter<'m> {
    pub(crate) fn new(index: &'m Index) -> Self {
        let (body, stack, insts) = Default::default();
        Self { index, types: index.types.clone(), body, stack, insts, at: 0, has_references: false }
    }

    pub(crate) fn clear(&mut self) {
        self.body.clear();
        self.stack.clear();
        self.insts.clear();
        self.has_references = false;
    }

    /// Says that what is made from now on comes from the offset `at`.
    #[inline(always)]
    pub(crate) fn mark(&mut self, at: usize) {
        self.at = at;
        self.body.cursor = Origin::at(at);
    }

    /// The instruction breaks `rule`.
    #[cold]
    pub(crate) fn invalid(&self, rule: &'static str) -> Error {
        Error::invalid(self.at, rule)
    }

    #[cold]
    pub(crate) fn unsupported(&self, what: &str) -> Error {
        Error::unsupported(self.at, what)
    }

    pub(crate) fn leaves(&self, ty: Ty) -> Result<Leaves> {
        self.types.leaves(ty, self.at)
    }

    /// The address of `symbol`, as a pointer of type `ty`.
    #[inline]
    pub(crate) fn address(&mut self, symbol: Symbol, ty: Type) -> Value {
        let address = self.body.address(symbol, 0);
        self.body.set_type(address, ty);
        self.has_references |= ty != Type::PTR;
        address
    }

    /// The address of fresh room in the frame for `count` values of type `ty`.
    pub(super) fn new_slot(&mut self, ty: Ty, count: u64, align: u32) -> Value {
        let (ty, count) = match ty {
            Ty::Leaf(ty) => (ty, count),
            Ty::Aggregate(_) => (Type::I8, self.types.layout(ty).size.saturating_mul(count)),
        };
        self.has_references |= ty.is_reference();
        let slot = self.body.slots.push(StackSlot::new(ty, count, Some(align), SlotRole::Plain));
        self.body.slot_address(slot, 0)
    }
}

/// Instructions.
impl Emitter<'_> {
    #[inline(always)]
    pub(super) fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        let value = self.body.make(inst, ty);
        self.insts.push(value);
        value
    }

    /// An operation with LLVM's meaning, which leaves operands out of range undefined.
    #[inline]
    pub(crate) fn operation(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
        let flags = opcode.allowed_flags().intersection(Flags::UNCHECKED);
        self.emit(Inst::new(opcode, operands).with_flags(flags), ty)
    }

    #[inline]
    pub(super) fn effect(&mut self, opcode: Opcode, operands: &[Value]) {
        self.emit(Inst::new(opcode, operands), Type::VOID);
    }

    /// An instruction with a list of operands, which it takes from the stack.
    pub(super) fn effect_of_stack(&mut self, opcode: Opcode) {
        let inst = self.body.list(opcode, self.stack.drain(..));
        self.emit(inst, Type::VOID);
    }

    pub(super) fn unary(&mut self, opcode: Opcode, operand: Value) -> Value {
        self.operation(opcode, &[operand], self.body.ty(operand))
    }

    #[inline]
    pub(super) fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.operation(opcode, &[left, right], self.body.ty(left))
    }

    #[inline]
    pub(crate) fn test(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.emit(Inst::new(opcode, &[left, right]), self.body.ty(left).with_lane_type(Type::I1))
    }

    pub(crate) fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.operation(Opcode::Select, &[condition, yes, no], self.body.ty(yes))
    }

    /// A conversion. That of a constant between integer and pointer is a constant.
    pub(super) fn convert(&mut self, opcode: Opcode, operand: Value, to: Type) -> Value {
        let from = self.body.ty(operand);
        let folds = match opcode {
            Opcode::Bitcast if from == to => return operand,
            Opcode::IntToPtr => from.is_int() && to == Type::PTR,
            Opcode::PtrToInt => from == Type::PTR && to.is_int(),
            _ => false,
        };
        if folds && let Some(bits) = self.body.as_constant(operand) {
            return self.body.constant(to, self.types.wrap_address(bits));
        }
        self.operation(opcode, &[operand], to)
    }

    /// An integer with lanes as wide as `lane`: truncated, or widened with `extension`.
    pub(super) fn resize(&mut self, value: Value, lane: Type, extension: Opcode) -> Value {
        let from = self.body.ty(value);
        let opcode = match from.lane_bits().cmp(&lane.bits()) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Less => extension,
            std::cmp::Ordering::Greater => Opcode::Trunc,
        };
        self.convert(opcode, value, from.with_lane_type(lane))
    }

    pub(super) fn trap(&mut self) {
        let always = self.body.constant(Type::I1, 1);
        self.effect(Opcode::TrapIf, &[always]);
    }
}

/// Constants and vectors.
impl Emitter<'_> {
    /// A constant with `bits` in each lane.
    pub(crate) fn uniform(&mut self, ty: Type, bits: u128) -> Value {
        let lane =
            self.body.constant_from_words(ty.lane_type(), &[bits as u64, (bits >> 64) as u64]);
        self.spread(lane, ty)
    }

    /// A constant whose lanes have their lowest `count` bits set.
    pub(super) fn ones(&mut self, ty: Type, count: u32) -> Value {
        let mut words: Words = smallvec![u64::MAX; count as usize / 64];
        words.push((1 << (count % 64)) - 1);
        let lane = self.body.constant_from_words(ty.lane_type(), &words);
        self.spread(lane, ty)
    }

    /// `value` in every lane, if it is a scalar and `like` is a vector.
    #[inline]
    pub(crate) fn spread(&mut self, value: Value, like: Type) -> Value {
        if like.is_vector() && !self.body.ty(value).is_vector() {
            self.splat(value, like)
        } else {
            value
        }
    }

    fn splat(&mut self, lane: Value, like: Type) -> Value {
        let ty = like.with_lane_type(self.body.ty(lane));
        if self.body.opcode(lane) != Opcode::Const {
            return self.operation(Opcode::Splat, &[lane], ty);
        }
        let mark = self.stack.len();
        self.stack.resize(mark + ty.lane_count() as usize, lane);
        self.vector_of_stack(mark, ty)
    }

    /// The vector of the lanes on the stack from `mark` on; a constant if they all are.
    pub(crate) fn vector_of_stack(&mut self, mark: usize, ty: Type) -> Value {
        let body = &self.body;
        let is_known =
            |&lane: &Value| body.opcode(lane) == Opcode::Const || is_undefined(body, lane);
        if !self.stack[mark..].iter().all(is_known) {
            let make = self.body.list(Opcode::Make, self.stack.drain(mark..));
            return self.emit(make, ty);
        }
        let width = ty.constant_lane_bits();
        let mut words: Words = smallvec![0; ty.constant_bits() as usize / 64 + 2];
        for (position, lane) in (0..).zip(self.stack.drain(mark..)) {
            for word in (0..width.div_ceil(64)).filter(|_| body.opcode(lane) == Opcode::Const) {
                let start = position * width + word * 64;
                let shifted = u128::from(body.constant_word(lane, word)) << (start % 64);
                words[start as usize / 64] |= shifted as u64;
                words[start as usize / 64 + 1] |= (shifted >> 64) as u64;
            }
        }
        self.body.constant_from_words(ty, &words)
    }
}
