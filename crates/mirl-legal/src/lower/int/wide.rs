//! Arithmetic on integers that are a whole number of `i64` limbs.
//!
//! Only division branches, inside its helper. A product takes quadratic code, a shift n log n, the rest linear.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use crate::lower::Legaliser;
use crate::lower::val::{Upper, Val, Vals};

impl Legaliser<'_> {
    pub(super) fn wide_binary(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        let (left, right) = (self.parts(a), self.parts(b));
        let limbs = match opcode {
            Add | Sub => self.ripple(opcode, &left, &right),
            Mul => self.long_multiply(&left, &right),
            Shl | Lshr | Ashr => self.shift_limbs(opcode, left, right[0]),
            Udiv | Urem => return self.call_helper(opcode, &[a, b], a.ty),
            Sdiv | Srem => return self.divide_signed(opcode, a, b),
            _ => left.into_iter().zip(right).map(|(a, b)| self.binary(opcode, a, b)).collect(),
        };
        self.join(a.ty, &limbs, Upper::BOTH)
    }

    pub(super) fn wide_compare(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        let pairs: Vec<_> = self.parts(a).into_iter().zip(self.parts(b)).collect();
        if matches!(opcode, Eq | Ne) {
            let mut difference = self.int(Type::I64, 0);
            for (a, b) in pairs {
                let here = self.binary(Xor, a, b);
                difference = self.binary(Or, difference, here);
            }
            return self.compare(opcode, difference, 0);
        }
        let unsigned = match opcode {
            Slt => Ult,
            Sle => Ule,
            Sgt => Ugt,
            Sge => Uge,
            unsigned => unsigned,
        };
        let mut verdict = self.compare(unsigned, pairs[0].0, pairs[0].1);
        for (position, &(a, b)) in pairs.iter().enumerate().skip(1) {
            let here =
                self.compare(if position + 1 == pairs.len() { opcode } else { unsigned }, a, b);
            let is_tie = self.compare(Eq, a, b);
            verdict = self.select(is_tie, verdict, here);
        }
        verdict
    }

    fn ripple(&mut self, opcode: Opcode, left: &[Val], right: &[Val]) -> Vals {
        let mut carry = self.int(Type::I64, 0);
        let limb = |(&a, &b)| {
            let sum;
            (sum, carry) = self.with_carry(opcode, a, b, carry);
            sum
        };
        left.iter().zip(right).map(limb).collect()
    }

    /// `a ± b ± carry`, and how often that wrapped.
    fn with_carry(&mut self, opcode: Opcode, a: Val, b: Val, carry: Val) -> (Val, Val) {
        let (partial, first) = self.with_overflow(opcode, false, a, b);
        let (total, second) = self.with_overflow(opcode, false, partial, carry);
        let [first, second] = [first, second].map(|wrapped| self.resize(wrapped, Type::I64, false));
        (total, self.binary(Add, first, second))
    }

    fn long_multiply(&mut self, left: &[Val], right: &[Val]) -> Vals {
        let zero = self.int(Type::I64, 0);
        let mut product = Vals::from_elem(zero, left.len());
        // This expansion is quadratic, and a reduction repeats it for each lane.
        if self.is_too_large() {
            return product;
        }
        for (row, &a) in left.iter().enumerate() {
            let mut carry = zero;
            for (column, &b) in (row..left.len()).zip(right) {
                let low = self.binary(Mul, a, b);
                (product[column], carry) = self.with_carry(Add, product[column], low, carry);
                if column + 1 < left.len() {
                    let high = self.high_product(a, b);
                    carry = self.binary(Add, high, carry);
                }
            }
        }
        product
    }

    /// The upper 64 bits of an unsigned product, from four products of halves.
    fn high_product(&mut self, a: Val, b: Val) -> Val {
        let [(a_low, a_high), (b_low, b_high)] = [a, b].map(|limb| self.halves(limb));
        let lowest = self.binary(Mul, a_low, b_low);
        let carry = self.binary(Lshr, lowest, 32);
        let first_cross = self.multiply_add(a_high, b_low, carry);
        let (first_low, first_high) = self.halves(first_cross);
        let second_cross = self.multiply_add(a_low, b_high, first_low);
        let second_high = self.binary(Lshr, second_cross, 32);
        let highest = self.multiply_add(a_high, b_high, first_high);
        self.binary(Add, highest, second_high)
    }

    fn halves(&mut self, limb: Val) -> (Val, Val) {
        (self.binary(And, limb, 0xffff_ffff), self.binary(Lshr, limb, 32))
    }

    fn multiply_add(&mut self, a: Val, b: Val, addend: Val) -> Val {
        let product = self.binary(Mul, a, b);
        self.binary(Add, product, addend)
    }

    /// Shifts by the amount's low six bits across limbs, then moves whole limbs for each higher bit.
    fn shift_limbs(&mut self, opcode: Opcode, mut limbs: Vals, amount: Val) -> Vals {
        let (count, is_left) = (limbs.len(), opcode == Shl);
        let fill = if opcode == Ashr {
            self.binary(Ashr, limbs[count - 1], 63)
        } else {
            self.int(Type::I64, 0)
        };
        // From here on, bits move toward the lower index.
        if is_left {
            limbs.reverse();
        }
        for index in 0..count - 1 {
            let (own, next) = (limbs[index], limbs[index + 1]);
            let (high, low) = if is_left { (own, next) } else { (next, own) };
            limbs[index] = self.funnel_shift(is_left, high, low, amount);
        }
        limbs[count - 1] = self.binary(opcode, limbs[count - 1], amount);
        for distance in (0..).map(|level| 1usize << level).take_while(|&distance| distance < count)
        {
            let bit = self.binary(And, amount, 64 * distance as i64);
            let stays = self.compare(Eq, bit, 0);
            for index in 0..count {
                limbs[index] = self.select(
                    stays,
                    limbs[index],
                    limbs.get(index + distance).copied().unwrap_or(fill),
                );
            }
        }
        if is_left {
            limbs.reverse();
        }
        limbs
    }

    fn divide_signed(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        let [dividend, divisor] = [a, b].map(|val| self.unary(Abs, val));
        let magnitude = self.binary(if opcode == Sdiv { Udiv } else { Urem }, dividend, divisor);
        let sign = if opcode == Sdiv { self.binary(Xor, a, b) } else { a };
        let is_negative = self.is_negative(sign);
        self.negate_if(is_negative, magnitude)
    }
}
