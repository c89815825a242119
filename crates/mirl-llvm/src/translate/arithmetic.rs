//! Arithmetic, comparisons, conversions and the instructions on lanes: one opcode each.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Type, Value};

use super::Emitter;
use super::values::is_undefined;
use crate::attributes::Promises;

/// What a comparison asks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Predicate {
    Test(Opcode),
    /// The `true` and `false` of `fcmp`.
    Always(bool),
}

impl Emitter<'_> {
    #[inline]
    pub(crate) fn arithmetic(
        &mut self,
        opcode: Opcode,
        promises: Promises,
        left: Value,
        right: Value,
    ) -> Value {
        let (opcode, never_wraps) = match opcode {
            // Without common bits there is no carry, and a sum is what an address can take in.
            Or if promises.contains(Promises::DISJOINT) => (Add, true),
            Add | Mul | Shl => (opcode, promises.contains(Promises::NO_UNSIGNED_WRAP)),
            _ => (opcode, false),
        };
        let mut flags = opcode.allowed_flags().intersection(Flags::UNCHECKED);
        if never_wraps {
            flags = flags | Flags::NOWRAP;
        }
        self.emit(Inst::new(opcode, &[left, right]).with_flags(flags), self.body.ty(left))
    }

    pub(crate) fn negation(&mut self, operand: Value) -> Value {
        self.unary(Fneg, operand)
    }

    #[inline]
    pub(crate) fn comparison(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        match predicate {
            Predicate::Test(opcode) => self.test(opcode, left, right),
            Predicate::Always(answer) => {
                self.uniform(self.body.ty(left).with_lane_type(Type::I1), answer.into())
            }
        }
    }

    pub(crate) fn cast(&mut self, opcode: Opcode, operand: Value, to: Type) -> Value {
        let from = self.body.ty(operand);
        if opcode == Bitcast
            && from != to
            && from.lane_type() == Type::PTR
            && to.lane_type() == Type::PTR
        {
            // Between a pointer and a vector of one, which mirl's `bitcast` does not take.
            let zero = self.body.constant(Type::I32, 0);
            return if to.is_vector() {
                self.spread(operand, to)
            } else {
                self.operation(Extract, &[operand, zero], to)
            };
        }
        self.convert(opcode, operand, to)
    }

    pub(crate) fn extract_element(&mut self, vector: Value, lane: Value) -> Value {
        self.operation(Extract, &[vector, lane], self.body.ty(vector).lane_type())
    }

    pub(crate) fn insert_element(&mut self, vector: Value, value: Value, lane: Value) -> Value {
        self.operation(Insert, &[vector, lane, value], self.body.ty(vector))
    }

    pub(crate) fn shuffle_vector(&mut self, first: Value, second: Value, mask: Value) -> Value {
        let ty = self.body.ty(mask).with_lane_type(self.body.ty(first).lane_type());
        if is_undefined(&self.body, mask) {
            return self.body.any(ty);
        }
        self.operation(Shuffle, &[first, second, mask], ty)
    }
}
