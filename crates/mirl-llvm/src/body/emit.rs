//! Shorthands for making instructions and constants. All of them work on vectors too.

use mirl_ir::internal::{Inst, signed};
use mirl_ir::{Flags, Opcode, Type, Value};
use smallvec::smallvec;

use super::Translator;
use super::locals::is_undefined;
use crate::syntax::Words;

/// Instructions.
impl Translator<'_> {
    #[inline]
    pub(super) fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        let value = self.body.make(inst, ty);
        self.insts.push(value);
        value
    }

    /// An operation with LLVM's meaning, which leaves operands out of range undefined.
    #[inline]
    pub(super) fn operation(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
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
    pub(super) fn test(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.emit(Inst::new(opcode, &[left, right]), self.body.ty(left).with_lane_type(Type::I1))
    }

    pub(super) fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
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
            return self.body.constant(to, self.wrap_address(bits));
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
impl Translator<'_> {
    /// `bits` as an unsigned address.
    #[inline]
    pub(super) fn wrap_address(&self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.types.pointer_int().bits())
    }

    /// `bits` as a signed distance between addresses.
    #[inline]
    pub(crate) fn wrap_offset(&self, bits: u64) -> i64 {
        signed(bits, self.types.pointer_int().bits())
    }

    /// A constant with `bits` in each lane.
    pub(super) fn uniform(&mut self, ty: Type, bits: u128) -> Value {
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
    pub(super) fn spread(&mut self, value: Value, like: Type) -> Value {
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
    pub(super) fn vector_of_stack(&mut self, mark: usize, ty: Type) -> Value {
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
