//! Each kind of vector operator, as the generic operations that the legaliser makes the same instruction of.

use mirl_ir::Opcode::{self, *};
use mirl_ir::{Immediate, Relaxed, Type, Value};

use super::code::{Code, Values};
use crate::types::V128;

/// Which lanes of its operand an operator widens.
#[derive(Clone, Copy)]
pub(super) enum Half {
    Low,
    High,
}

/// Half of the lanes of `ty`.
pub(super) fn half(ty: Type) -> Type {
    ty.lane_type().by(ty.lane_count() / 2).expect("there are several lanes")
}

/// Single lanes.
impl Code {
    pub(super) fn splat(&mut self, ty: Type) {
        let scalar = self.pop_as(ty.lane_type());
        self.push_new(Splat, &[scalar], ty);
    }

    pub(super) fn pop_lane(&mut self, ty: Type, lane: u8) -> Value {
        let operands = [self.pop_as(ty), self.body.constant(Type::I32, lane.into())];
        self.emit(Extract, &operands, ty.lane_type())
    }

    pub(super) fn extract(&mut self, ty: Type, lane: u8) {
        let scalar = self.pop_lane(ty, lane);
        self.push(scalar);
    }

    pub(super) fn extract_narrow(&mut self, ty: Type, lane: u8, extension: Opcode) {
        let scalar = self.pop_lane(ty, lane);
        self.push_new(extension, &[scalar], Type::I32);
    }

    pub(super) fn insert(&mut self, vector: Value, lane: u8, scalar: Value) {
        let lane = self.body.constant(Type::I32, lane.into());
        self.push_new(Insert, &[vector, lane, scalar], self.body.ty(vector));
    }

    pub(super) fn replace(&mut self, ty: Type, lane: u8) {
        let (scalar, vector) = (self.pop_as(ty.lane_type()), self.pop_as(ty));
        self.insert(vector, lane, scalar);
    }
}

/// Lane by lane.
impl Code {
    pub(super) fn pop_vectors(&mut self, ty: Type, count: u8) -> Values {
        let mut vectors: Values = (0..count).map(|_| self.pop_as(ty)).collect();
        vectors.reverse();
        vectors
    }

    pub(super) fn lanewise(&mut self, opcode: Opcode, ty: Type) {
        let operands = self.pop_vectors(ty, opcode.arity().expect("it takes no list"));
        self.push_new(opcode, &operands, ty);
    }

    pub(super) fn complement(&mut self) {
        self.stack.push(self.body.constant_from_words(V128, &[u64::MAX; 2]));
        self.lanewise(Xor, V128);
    }

    pub(super) fn negate(&mut self, ty: Type) {
        let operands = [self.body.constant(ty, 0), self.pop_as(ty)];
        self.push_new(Sub, &operands, ty);
    }

    pub(super) fn shift(&mut self, opcode: Opcode, ty: Type) {
        self.splat(ty);
        self.lanewise(opcode, ty);
    }

    pub(super) fn compare_lanes(&mut self, opcode: Opcode, ty: Type) {
        let operands = self.pop_vectors(ty, 2);
        let mask = self.emit(opcode, &operands, ty.with_lane_type(Type::I1));
        let lane = Type::int(ty.lane_bits()).expect("it is the width of a lane");
        self.push_new(Sext, &[mask], ty.with_lane_type(lane));
    }

    /// The second operand where it stands in this `order` to the first, and elsewhere the first.
    pub(super) fn second_if(&mut self, order: Opcode, ty: Type) {
        let (second, first) = (self.pop_as(ty), self.pop_as(ty));
        let mask = self.emit(order, &[second, first], ty.with_lane_type(Type::I1));
        self.push_new(Select, &[mask, second, first], ty);
    }

    pub(super) fn convert_lanes(&mut self, opcode: Opcode, from: Type, to: Type) {
        let operand = self.pop_as(from);
        self.push_new(opcode, &[operand], to);
    }

    pub(super) fn relaxed(&mut self, operation: Relaxed) {
        let operands: Values =
            operation.operands().iter().rev().map(|&ty| self.pop_as(ty)).collect();
        let inst = self.body.list(Opcode::Relaxed, operands.into_iter().rev());
        let inst = inst.with_immediate(Immediate::Relaxed(operation).bits());
        let result = self.append(inst, operation.result());
        self.push(result);
    }
}

/// Across lanes.
impl Code {
    fn compare_with_zero(&mut self, opcode: Opcode, ty: Type) -> Value {
        let operands = [self.pop_as(ty), self.body.constant(ty, 0)];
        self.emit(opcode, &operands, ty.with_lane_type(Type::I1))
    }

    /// The `reduction` of whether each lane is not zero.
    pub(super) fn test_lanes(&mut self, reduction: Opcode, ty: Type) {
        let mask = self.compare_with_zero(Ne, ty);
        self.push_new(reduction, &[mask], Type::I1);
    }

    pub(super) fn bitmask(&mut self, ty: Type) {
        let mask = self.compare_with_zero(Slt, ty);
        let bits = Type::int(ty.lane_count()).expect("there are few lanes");
        let bits = self.emit(Bitcast, &[mask], bits);
        self.push_new(Zext, &[bits], Type::I32);
    }

    /// The number of `lanes` is even.
    pub(super) fn shuffle(
        &mut self,
        first: Value,
        second: Value,
        lanes: impl IntoIterator<Item = u32>,
    ) -> Value {
        let lanes = Vec::from_iter(lanes.into_iter().map(u64::from));
        let words = Vec::from_iter(lanes.chunks(2).map(|pair| pair[0] | pair[1] << 32));
        let ty = Type::I32.by(lanes.len() as u32).expect("there are few lanes");
        let indices = self.body.constant_from_words(ty, &words);
        self.emit(
            Shuffle,
            &[first, second, indices],
            ty.with_lane_type(self.body.ty(first).lane_type()),
        )
    }

    /// The lanes of `first`, and then those of `second`.
    fn concatenate(&mut self, first: Value, second: Value) -> Value {
        self.shuffle(first, second, 0..2 * self.body.ty(first).lane_count())
    }

    pub(super) fn narrow(&mut self, truncation: Opcode, from: Type, to: Type) {
        let (second, first) = (self.pop_as(from), self.pop_as(from));
        let both = self.concatenate(first, second);
        self.push_new(truncation, &[both], to);
    }

    /// Converts two `f64`s to the lower lanes of a `ty`, whose upper ones are zero.
    pub(super) fn convert_to_low(&mut self, opcode: Opcode, ty: Type) {
        let operand = self.pop_as(half(ty).with_lane_type(Type::F64));
        let (low, zeros) =
            (self.emit(opcode, &[operand], half(ty)), self.body.constant(half(ty), 0));
        let whole = self.concatenate(low, zeros);
        self.push(whole);
    }

    pub(super) fn widen(&mut self, opcode: Opcode, half: Half, from: Type, to: Type) {
        let (operand, count) = (self.pop_as(from), to.lane_count());
        let lanes = match half {
            Half::Low => 0..count,
            Half::High => count..2 * count,
        };
        let narrow = self.shuffle(operand, operand, lanes);
        self.push_new(opcode, &[narrow], to);
    }

    pub(super) fn widening_product(&mut self, extension: Opcode, half: Half, from: Type, to: Type) {
        let second = self.pop_any();
        self.widen(extension, half, from, to);
        self.push(second);
        self.widen(extension, half, from, to);
        self.lanewise(Mul, to);
    }
}
