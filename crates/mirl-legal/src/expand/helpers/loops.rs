//! Arithmetic that takes a turn of a loop for each bit.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use crate::expand::float::{float_binary, power_of_two};
use crate::ops::Ops;
use crate::val::Val;

/// The unsigned quotient or remainder of wide integers, with a turn for each bit of the quotient.
pub(super) fn long_division(ops: &mut Ops<'_>, opcode: Opcode, dividend: Val, divisor: Val) -> Val {
    let (ty, done) = (dividend.ty, ops.out.add_block());
    let (answer, zero) = (ops.add_param(done, ty), ops.int(ty, 0));
    let finish = |ops: &mut Ops<'_>, quotient, rest| {
        ops.jump_with(done, &[if opcode == Udiv { quotient } else { rest }])
    };

    let is_smaller = ops.compare(Ult, dividend, divisor);
    let at_once = finish(ops, zero, dividend);
    ops.leave_if(is_smaller, &at_once);

    let upper_limbs = ops.binary(Lshr, dividend, 64);
    let (is_large, large) = (ops.compare(Ne, upper_limbs, 0), ops.out.add_block());
    ops.leave_if(is_large, &large.into());
    let [a, b] = [dividend, divisor].map(|val| ops.resize(val, Type::I64, false));
    let by_machine = ops.binary(opcode, a, b);
    let by_machine = ops.resize(by_machine, ty, false);
    let small = finish(ops, by_machine, by_machine);
    ops.out.jump(&small);

    ops.out.switch_to(large);
    let [divisor_zeros, dividend_zeros] = [divisor, dividend].map(|val| ops.unary(Clz, val));
    let distance = ops.binary(Sub, divisor_zeros, dividend_zeros);
    let (aligned, turns) =
        (ops.binary(Shl, divisor, distance), ops.resize(distance, Type::I32, false));
    let (turn, [quotient, rest, step, turns_left]) =
        ops.start_loop([zero, dividend, aligned, turns]);
    let (goes_in, reduced) = (ops.compare(Uge, rest, step), ops.binary(Sub, rest, step));
    let (doubled, digit) = (ops.binary(Shl, quotient, 1), ops.resize(goes_in, ty, false));
    let (quotient, rest) = (ops.binary(Or, doubled, digit), ops.select(goes_in, reduced, rest));
    let (step, turns_left) = (ops.binary(Lshr, step, 1), ops.binary(Sub, turns_left, 1));
    let goes_on = ops.compare(Sge, turns_left, 0);
    ops.repeat_if(goes_on, turn, &[quotient, rest, step, turns_left]);
    let by_loop = finish(ops, quotient, rest);
    ops.out.jump(&by_loop);

    ops.out.switch_to(done);
    answer
}

/// Squares the base for each bit of the exponent, from the lowest, and inverts last.
pub(super) fn integer_power(ops: &mut Ops<'_>, base: Val, exponent: Val) -> Val {
    let (one, magnitude) = (power_of_two(ops, base.ty, 0), ops.unary(Abs, exponent));
    let (turn, [power, square, bits]) = ops.start_loop([one, base, magnitude]);
    let (is_odd, product) =
        (ops.resize(bits, Type::I1, false), float_binary(ops, Fmul, power, square));
    let power = ops.select(is_odd, product, power);
    let (square, bits) = (float_binary(ops, Fmul, square, square), ops.binary(Lshr, bits, 1));
    let goes_on = ops.compare(Ne, bits, 0);
    ops.repeat_if(goes_on, turn, &[power, square, bits]);
    let (is_negative, inverse) = (ops.is_negative(exponent), float_binary(ops, Fdiv, one, power));
    ops.select(is_negative, inverse, power)
}
