//! Arithmetic that takes a turn of a loop for each bit.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use crate::lower::Legaliser;
use crate::lower::val::Val;

impl Legaliser<'_> {
    /// The unsigned quotient or remainder of wide integers, with a turn for each bit of the quotient.
    pub(super) fn long_division(&mut self, opcode: Opcode, dividend: Val, divisor: Val) -> Val {
        let (ty, done) = (dividend.ty, self.out.body.add_block());
        let (answer, zero) = (self.add_param(done, ty), self.int(ty, 0));
        let finish = |this: &mut Self, quotient, rest| {
            this.jump_with(done, &[if opcode == Udiv { quotient } else { rest }])
        };

        let is_smaller = self.compare(Ult, dividend, divisor);
        let at_once = finish(self, zero, dividend);
        self.leave_if(is_smaller, &at_once);

        let upper_limbs = self.binary(Lshr, dividend, 64);
        let (is_large, large) = (self.compare(Ne, upper_limbs, 0), self.out.body.add_block());
        self.leave_if(is_large, &large.into());
        let [a, b] = [dividend, divisor].map(|val| self.resize(val, Type::I64, false));
        let by_machine = self.binary(opcode, a, b);
        let by_machine = self.resize(by_machine, ty, false);
        let small = finish(self, by_machine, by_machine);
        self.jump(&small);

        self.block = large;
        let [divisor_zeros, dividend_zeros] = [divisor, dividend].map(|val| self.unary(Clz, val));
        let distance = self.binary(Sub, divisor_zeros, dividend_zeros);
        let (aligned, turns) =
            (self.binary(Shl, divisor, distance), self.resize(distance, Type::I32, false));
        let (turn, [quotient, rest, step, turns_left]) =
            self.start_loop([zero, dividend, aligned, turns]);
        let (goes_in, reduced) = (self.compare(Uge, rest, step), self.binary(Sub, rest, step));
        let (doubled, digit) = (self.binary(Shl, quotient, 1), self.resize(goes_in, ty, false));
        let (quotient, rest) =
            (self.binary(Or, doubled, digit), self.select(goes_in, reduced, rest));
        let (step, turns_left) = (self.binary(Lshr, step, 1), self.binary(Sub, turns_left, 1));
        let goes_on = self.compare(Sge, turns_left, 0);
        self.repeat_if(goes_on, turn, &[quotient, rest, step, turns_left]);
        let by_loop = finish(self, quotient, rest);
        self.jump(&by_loop);

        self.block = done;
        answer
    }

    /// Squares the base for each bit of the exponent, from the lowest, and inverts last.
    pub(super) fn integer_power(&mut self, base: Val, exponent: Val) -> Val {
        let (one, magnitude) = (self.power_of_two(base.ty, 0), self.unary(Abs, exponent));
        let (turn, [power, square, bits]) = self.start_loop([one, base, magnitude]);
        let (is_odd, product) =
            (self.resize(bits, Type::I1, false), self.float_binary(Fmul, power, square));
        let power = self.select(is_odd, product, power);
        let (square, bits) = (self.float_binary(Fmul, square, square), self.binary(Lshr, bits, 1));
        let goes_on = self.compare(Ne, bits, 0);
        self.repeat_if(goes_on, turn, &[power, square, bits]);
        let (is_negative, inverse) =
            (self.is_negative(exponent), self.float_binary(Fdiv, one, power));
        self.select(is_negative, inverse, power)
    }
}
