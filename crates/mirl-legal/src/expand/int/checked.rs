//! Shifts and divisions whose operands nobody vouched for.

use mirl_ir::Opcode::{self, *};
use mirl_ir::{DivisionOutcome, Type};

use crate::ops::Ops;
use crate::val::{Upper, Val, Vals, container};

pub(crate) fn checked_binary(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Val {
    if matches!(opcode, Shl | Lshr | Ashr) {
        // The machine takes the one amount of a vector modulo the width, so code that was WebAssembly gets no mask.
        let is_machine_shift = a.is_packed()
            && a.bits() >= 8
            && ops.cx.module.is_standalone()
            && ops.splatted(a).is_none()
            && ops.splatted(b).is_some();
        let amount = if is_machine_shift { b } else { modulo_width(ops, b) };
        return ops.binary(opcode, a, amount);
    }
    let (target, signed) = (ops.cx.target, matches!(opcode, Sdiv | Srem));
    let overflow =
        if opcode == Sdiv { target.quotient_overflow() } else { target.remainder_overflow() };
    let fills_machine = matches!(a.bits(), 32 | 64);
    if signed && !(fills_machine && overflow == DivisionOutcome::Traps) {
        trap_on_overflow(ops, a, b);
    }
    if a.is_wide() || target.division_by_zero() != DivisionOutcome::Traps {
        let is_zero = ops.compare(Eq, b, 0);
        ops.trap_if(is_zero);
    }
    let minus_one = u64::MAX >> (64 - a.bits().min(64));
    if a.is_wide() || ops.as_constant(b).is_some_and(|divisor| divisor != 0 && divisor != minus_one)
    {
        return ops.binary(opcode, a, b);
    }
    // The machine's own trap does the rest, so this instruction stays even if its result is unused.
    let operands = [a, b].map(|val| ops.extend(val, signed).value());
    let value = ops.out.plain(opcode, &operands, container(a.ty));
    Val::new(a.ty, value, if signed { Upper::SIGNS } else { Upper::ZEROS })
}

/// `srem`, but zero where that overflows.
pub(crate) fn wrapping_remainder(ops: &mut Ops<'_>, a: Val, b: Val) -> Val {
    let target = ops.cx.target;
    let outcomes = (target.remainder_overflow(), target.division_by_zero());
    if matches!(a.bits(), 32 | 64) && outcomes == (DivisionOutcome::Zero, DivisionOutcome::Traps) {
        return Val::whole(a.ty, ops.out.plain(Srem, &[a.value(), b.value()], a.ty));
    }
    let (is_minus_one, zero) = (ops.compare(Eq, b, -1), ops.int(a.ty, 0));
    let dividend = ops.select(is_minus_one, zero, a);
    checked_binary(ops, Srem, dividend, b)
}

fn trap_on_overflow(ops: &mut Ops<'_>, dividend: Val, divisor: Val) {
    let least = ops.single_bit(dividend.ty, dividend.bits() - 1);
    let is_least = ops.compare(Eq, dividend, least);
    let is_minus_one = ops.compare(Eq, divisor, -1);
    let overflows = ops.binary(And, is_least, is_minus_one);
    ops.trap_if(overflows);
}

/// An amount that shifts as far as `amount` modulo its width. The machine reduces its own widths.
pub(super) fn modulo_width(ops: &mut Ops<'_>, amount: Val) -> Val {
    match amount.bits() {
        32 | 64 => amount,
        width => match ops.as_constant(amount) {
            Some(known) => ops.int(amount.ty, (known % u64::from(width)) as i64),
            None if width.is_power_of_two() => ops.binary(And, amount, i64::from(width) - 1),
            None => modulo_odd_width(ops, amount),
        },
    }
}

/// By Horner's rule and without a division, since the amount may be secret.
fn modulo_odd_width(ops: &mut Ops<'_>, amount: Val) -> Val {
    const DIGIT_BITS: i64 = 16;
    // Exact for what is below `width << DIGIT_BITS`, as no width is above 2^12.
    const FRACTION_BITS: i64 = DIGIT_BITS + 2 * 12;
    let width = i64::from(amount.bits());
    let reciprocal = (1 << FRACTION_BITS) / width + 1;
    let exact = ops.extend(amount, false);
    let limbs = match exact.is_wide() {
        true => ops.parts.of(exact),
        false => Vals::from_slice(&[ops.resize(exact, Type::I64, false)]),
    };
    let mut rest = ops.int(Type::I64, 0);
    for position in (0..=(width - 1) / DIGIT_BITS).rev().map(|digit| digit * DIGIT_BITS) {
        let upper = ops.binary(Lshr, limbs[position as usize / 64], position % 64);
        let digit = ops.binary(And, upper, (1 << DIGIT_BITS) - 1);
        let carried = ops.binary(Shl, rest, DIGIT_BITS);
        let number = ops.binary(Or, carried, digit);
        let scaled = ops.binary(Mul, number, reciprocal);
        let quotient = ops.binary(Lshr, scaled, FRACTION_BITS);
        let multiple = ops.binary(Mul, quotient, width);
        rest = ops.binary(Sub, number, multiple);
    }
    ops.resize(rest, amount.ty, false)
}
