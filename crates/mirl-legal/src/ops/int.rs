//! The basic integer operations, at every width.
//!
//! An operation extends the operands whose spare bits it would see, works on whole containers, and records
//! what it knows of its result's spare bits. So a narrow integer is masked only where that matters.
//! Shifts and divisions here are unchecked.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use super::{Operand, Ops};
use crate::expand::int::bits::{count_bits, funnel_shift, reverse_order};
use crate::expand::int::overflow::saturating;
use crate::expand::int::signal::{add_halves, average, dot_halves, fixed_product};
use crate::expand::int::wide::{wide_binary, wide_compare};
use crate::expand::int::{absolute, min_or_max};
use crate::expand::simd::arithmetic::{on_splats, packed_binary, packed_compare, packed_unary};
use crate::val::{Upper, Val, container, spare_bits};

impl Ops<'_> {
    #[inline]
    pub(crate) fn binary(&mut self, opcode: Opcode, a: Val, b: impl Operand) -> Val {
        let b = b.val(self, a.ty);
        self.binary_on_vals(opcode, a, b)
    }

    fn binary_on_vals(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        if a.is_packed()
            && let Some(result) =
                on_splats(self, opcode, a, b).or_else(|| packed_binary(self, opcode, a, b))
        {
            return result;
        }
        let both = a.upper.and(b.upper);
        let (left, right, upper) = match opcode {
            Add | Sub | Mul => (a, b, Upper::UNKNOWN),
            And => (a, b, Upper { zeros: a.upper.zeros || b.upper.zeros, ..both }),
            Xor if a.ty == Type::I1 && a.upper.zeros && self.as_constant(b) == Some(1) => {
                return self.not(a);
            }
            Or | Xor => (a, b, both),
            Shl => (a, self.amount(b), Upper::UNKNOWN),
            Lshr => (self.extend(a, false), self.amount(b), Upper::ZEROS),
            Ashr => (self.extend(a, true), self.amount(b), Upper::SIGNS),
            Udiv | Urem => (self.extend(a, false), self.extend(b, false), Upper::ZEROS),
            Sdiv => (self.extend(a, true), self.extend(b, true), Upper::UNKNOWN),
            Srem => (self.extend(a, true), self.extend(b, true), Upper::SIGNS),
            Rotl | Rotr => return funnel_shift(self, opcode == Rotl, a, a, b),
            Umin | Umax | Smin | Smax => return min_or_max(self, opcode, a, b),
            Uavg => return average(self, a, b),
            SmulFixed => return fixed_product(self, a, b),
            DotHalves => return dot_halves(self, a, b),
            UaddSat | SaddSat | UsubSat | SsubSat => return saturating(self, opcode, a, b),
            _ => unreachable!("`{opcode}` is no binary operation on integers"),
        };
        let whole = container(a.ty);
        if a.is_wide() {
            let [left, right] = [left, right].map(|val| val.retyped(whole, Upper::BOTH));
            return wide_binary(self, opcode, left, right).retyped(a.ty, upper);
        }
        Val::new(a.ty, self.out.binary(opcode, left.value(), right.value(), whole), upper)
    }

    /// The machine reads five bits of an amount, and a wide shift its lowest limb.
    fn amount(&mut self, amount: Val) -> Val {
        if amount.bits() < 5 { self.extend(amount, false) } else { amount }
    }

    pub(crate) fn unary(&mut self, opcode: Opcode, val: Val) -> Val {
        if val.is_packed()
            && let Some(result) = packed_unary(self, opcode, val)
        {
            return result;
        }
        match opcode {
            UaddHalves | SaddHalves => add_halves(self, val, opcode == SaddHalves),
            Abs => absolute(self, val),
            Bswap | Bitrev => reverse_order(self, val, opcode == Bitrev),
            Clz | Ctz | Popcnt => count_bits(self, opcode, val),
            _ => unreachable!("`{opcode}` is no unary operation on integers"),
        }
    }

    /// The opposite of a truth value.
    pub(crate) fn not(&mut self, truth: Val) -> Val {
        self.compare(Eq, truth, 0)
    }

    pub(crate) fn negate(&mut self, val: Val) -> Val {
        let zero = self.int(val.ty, 0);
        self.binary(Sub, zero, val)
    }

    /// `-val` if the condition holds, else `val`.
    pub(crate) fn negate_if(&mut self, condition: Val, val: Val) -> Val {
        let negated = self.negate(val);
        self.select(condition, negated, val)
    }

    pub(crate) fn is_negative(&mut self, val: Val) -> Val {
        self.compare(Slt, val, 0)
    }

    #[inline]
    pub(crate) fn compare(&mut self, opcode: Opcode, a: Val, b: impl Operand) -> Val {
        let b = b.val(self, a.ty);
        if a.is_packed() {
            return packed_compare(self, opcode, a, b);
        }
        let (a, b) = self.comparable(matches!(opcode, Slt | Sle | Sgt | Sge), a, b);
        if a.is_wide() {
            return wide_compare(self, opcode, a, b);
        }
        Val::new(Type::I1, self.out.binary(opcode, a.value(), b.value(), Type::I32), Upper::ZEROS)
    }

    /// Extends both operands alike. Either extension keeps equality and the unsigned order.
    #[inline]
    pub(crate) fn comparable(&mut self, signed: bool, a: Val, b: Val) -> (Val, Val) {
        if spare_bits(a.ty) == 0 || a.is_packed() {
            return (a, b);
        }
        let is_free = |val: Val| val.upper.signs || self.as_constant(val).is_some();
        let signed = signed || !a.upper.and(b.upper).zeros && is_free(a) && is_free(b);
        (self.extend(a, signed), self.extend(b, signed))
    }
}
