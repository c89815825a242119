//! The basic integer operations, at every width.
//!
//! An operation extends the operands whose spare bits it would see, works on whole containers, and records
//! what it knows of its result's spare bits. So a narrow integer is masked only where that matters.
//! Shifts and divisions here are unchecked.

mod bits;
mod checked;
mod extend;
mod overflow;
mod signal;
mod wide;

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

pub(super) use self::extend::Extended;
use super::Legaliser;
use super::val::{Operand, Upper, Val, container, spare_bits};

impl Legaliser<'_> {
    #[inline]
    pub(super) fn binary(&mut self, opcode: Opcode, a: Val, b: impl Operand) -> Val {
        let b = b.val(self, a.ty);
        self.binary_on_vals(opcode, a, b)
    }

    fn binary_on_vals(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        if a.is_packed()
            && let Some(result) =
                self.on_splats(opcode, a, b).or_else(|| self.packed_binary(opcode, a, b))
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
            Rotl | Rotr => return self.funnel_shift(opcode == Rotl, a, a, b),
            Umin | Umax | Smin | Smax => return self.min_or_max(opcode, a, b),
            Uavg => return self.average(a, b),
            SmulFixed => return self.fixed_product(a, b),
            DotHalves => return self.dot_halves(a, b),
            _ => return self.saturating(opcode, a, b),
        };
        let whole = container(a.ty);
        if a.is_wide() {
            let [left, right] = [left, right].map(|val| val.retyped(whole, Upper::BOTH));
            return self.wide_binary(opcode, left, right).retyped(a.ty, upper);
        }
        Val::new(a.ty, self.emit_binary(opcode, left.value(), right.value(), whole), upper)
    }

    /// The machine reads five bits of an amount, and a wide shift its lowest limb.
    fn amount(&mut self, amount: Val) -> Val {
        if amount.bits() < 5 { self.extend(amount, false) } else { amount }
    }

    /// The opposite of a truth value.
    pub(super) fn not(&mut self, truth: Val) -> Val {
        self.compare(Eq, truth, 0)
    }

    pub(super) fn negate(&mut self, val: Val) -> Val {
        let zero = self.int(val.ty, 0);
        self.binary(Sub, zero, val)
    }

    /// `-val` if the condition holds, else `val`.
    pub(super) fn negate_if(&mut self, condition: Val, val: Val) -> Val {
        let negated = self.negate(val);
        self.select(condition, negated, val)
    }

    pub(super) fn is_negative(&mut self, val: Val) -> Val {
        self.compare(Slt, val, 0)
    }

    #[inline]
    pub(super) fn compare(&mut self, opcode: Opcode, a: Val, b: impl Operand) -> Val {
        let b = b.val(self, a.ty);
        if a.is_packed() {
            return self.packed_compare(opcode, a, b);
        }
        let (a, b) = self.comparable(matches!(opcode, Slt | Sle | Sgt | Sge), a, b);
        if a.is_wide() {
            return self.wide_compare(opcode, a, b);
        }
        Val::new(Type::I1, self.emit_binary(opcode, a.value(), b.value(), Type::I32), Upper::ZEROS)
    }

    /// Extends both operands alike. Either extension keeps equality and the unsigned order.
    #[inline]
    fn comparable(&mut self, signed: bool, a: Val, b: Val) -> (Val, Val) {
        if spare_bits(a.ty) == 0 || a.is_packed() {
            return (a, b);
        }
        let is_free = |val: Val| val.upper.signs || self.as_constant(val).is_some();
        let signed = signed || !a.upper.and(b.upper).zeros && is_free(a) && is_free(b);
        (self.extend(a, signed), self.extend(b, signed))
    }

    fn min_or_max(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        let (a, b) = self.comparable(matches!(opcode, Smin | Smax), a, b);
        let order = match opcode {
            Umin => Ult,
            Umax => Ugt,
            Smin => Slt,
            _ => Sgt,
        };
        let is_first = self.compare(order, a, b);
        self.select(is_first, a, b)
    }

    pub(super) fn unary(&mut self, opcode: Opcode, val: Val) -> Val {
        if val.is_packed()
            && let Some(result) = self.packed_unary(opcode, val)
        {
            return result;
        }
        match opcode {
            UaddHalves | SaddHalves => self.add_halves(val, opcode == SaddHalves),
            Abs => {
                let val = self.extend(val, true);
                let sign = self.binary(Ashr, val, i64::from(val.bits()) - 1);
                let flipped = self.binary(Xor, val, sign);
                self.binary(Sub, flipped, sign)
            }
            Bswap | Bitrev => self.reverse(val, opcode == Bitrev),
            _ => self.count_bits(opcode, val),
        }
    }
}
