//! The operations that vector instruction sets offer for signal processing, at any width.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use crate::lower::Legaliser;
use crate::lower::val::Val;

impl Legaliser<'_> {
    /// `(a | b) - ((a ^ b) >> 1)` rounds up, and needs no wider type.
    pub(super) fn average(&mut self, a: Val, b: Val) -> Val {
        let either = self.binary(Or, a, b);
        if a.bits() == 1 {
            return either;
        }
        let differing = self.binary(Xor, a, b);
        let half = self.binary(Lshr, differing, 1);
        self.binary(Sub, either, half)
    }

    pub(super) fn fixed_product(&mut self, a: Val, b: Val) -> Val {
        let double = Type::working_int((2 * a.bits()).max(32));
        let [left, right] = [a, b].map(|val| self.resize(val, double, true));
        let mut product = self.binary(Mul, left, right);
        if let Some(position) = a.bits().checked_sub(2) {
            let half = self.single_bit(double, position);
            product = self.binary(Add, product, half);
        }
        let scaled = self.binary(Ashr, product, i64::from(a.bits()) - 1);
        self.clamp(scaled, a.ty, true)
    }

    /// A signed integer as the nearest one of a narrower type, which is read as signed or unsigned.
    pub(in crate::lower) fn clamp(&mut self, val: Val, to: Type, signed: bool) -> Val {
        let beyond = self.single_bit(val.ty, to.bits() - u32::from(signed));
        let greatest = self.binary(Sub, beyond, 1);
        let least = if signed { self.negate(beyond) } else { self.int(val.ty, 0) };
        let capped = self.binary(Smin, val, greatest);
        let clamped = self.binary(Smax, capped, least);
        self.resize(clamped, to, false)
    }

    pub(super) fn add_halves(&mut self, val: Val, signed: bool) -> Val {
        let [low, high] = self.extended_halves(val, signed);
        self.binary(Add, low, high)
    }

    pub(super) fn dot_halves(&mut self, a: Val, b: Val) -> Val {
        let [left, right] = [a, b].map(|val| self.extended_halves(val, true));
        let [low, high] = [0, 1].map(|half| self.binary(Mul, left[half], right[half]));
        self.binary(Add, low, high)
    }

    fn extended_halves(&mut self, val: Val, signed: bool) -> [Val; 2] {
        let half = i64::from(val.bits() / 2);
        let raised = self.binary(Shl, val, half);
        [raised, val].map(|upper| self.binary(if signed { Ashr } else { Lshr }, upper, half))
    }

    pub(in crate::lower) fn bit_select(&mut self, yes: Val, no: Val, mask: Val) -> Val {
        self.native(Opcode::Bitselect, &[yes, no, mask]).unwrap_or_else(|| {
            let differing = self.binary(Xor, yes, no);
            let taken = self.binary(And, differing, mask);
            self.binary(Xor, no, taken)
        })
    }
}
