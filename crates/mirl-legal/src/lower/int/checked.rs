//! Shifts and divisions whose operands nobody vouched for.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;
use mirl_ir::internal::Outcome;

use crate::lower::Legaliser;
use crate::lower::val::{Upper, Val, Vals, container};

impl Legaliser<'_> {
    pub(in crate::lower) fn checked_binary(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        if matches!(opcode, Shl | Lshr | Ashr) {
            let amount = self.modulo_width(b);
            return self.binary(opcode, a, amount);
        }
        let (target, signed) = (self.cx.target, matches!(opcode, Sdiv | Srem));
        let overflow =
            if opcode == Sdiv { target.quotient_overflow() } else { target.remainder_overflow() };
        let fills_machine = matches!(a.bits(), 32 | 64);
        if signed && !(fills_machine && overflow == Outcome::Traps) {
            self.trap_on_overflow(a, b);
        }
        if a.is_wide() || target.division_by_zero() != Outcome::Traps {
            let is_zero = self.compare(Eq, b, 0);
            self.trap_if(is_zero);
        }
        let minus_one = u64::MAX >> (64 - a.bits().min(64));
        if a.is_wide()
            || self.as_constant(b).is_some_and(|divisor| divisor != 0 && divisor != minus_one)
        {
            return self.binary(opcode, a, b);
        }
        // The machine's own trap does the rest, so this instruction stays even if its result is unused.
        let operands = [a, b].map(|val| self.extend(val, signed).value());
        let value = self.emit_plain(opcode, &operands, container(a.ty));
        Val::new(a.ty, value, if signed { Upper::SIGNS } else { Upper::ZEROS })
    }

    fn trap_on_overflow(&mut self, dividend: Val, divisor: Val) {
        let least = self.single_bit(dividend.ty, dividend.bits() - 1);
        let is_least = self.compare(Eq, dividend, least);
        let is_minus_one = self.compare(Eq, divisor, -1);
        let overflows = self.binary(And, is_least, is_minus_one);
        self.trap_if(overflows);
    }

    /// An amount that shifts as far as `amount` modulo its width. The machine reduces its own widths.
    pub(super) fn modulo_width(&mut self, amount: Val) -> Val {
        match amount.bits() {
            32 | 64 => amount,
            width => match self.as_constant(amount) {
                Some(known) => self.int(amount.ty, (known % u64::from(width)) as i64),
                None if width.is_power_of_two() => self.binary(And, amount, i64::from(width) - 1),
                None => self.modulo_odd_width(amount),
            },
        }
    }

    /// By Horner's rule and without a division, since the amount may be secret.
    fn modulo_odd_width(&mut self, amount: Val) -> Val {
        const DIGIT_BITS: i64 = 16;
        // Exact for what is below `width << DIGIT_BITS`, as no width is above 2^12.
        const FRACTION_BITS: i64 = DIGIT_BITS + 2 * 12;
        let width = i64::from(amount.bits());
        let reciprocal = (1 << FRACTION_BITS) / width + 1;
        let exact = self.extend(amount, false);
        let limbs = match exact.is_wide() {
            true => self.parts(exact),
            false => Vals::from_slice(&[self.resize(exact, Type::I64, false)]),
        };
        let mut rest = self.int(Type::I64, 0);
        for position in (0..=(width - 1) / DIGIT_BITS).rev().map(|digit| digit * DIGIT_BITS) {
            let upper = self.binary(Lshr, limbs[position as usize / 64], position % 64);
            let digit = self.binary(And, upper, (1 << DIGIT_BITS) - 1);
            let carried = self.binary(Shl, rest, DIGIT_BITS);
            let number = self.binary(Or, carried, digit);
            let scaled = self.binary(Mul, number, reciprocal);
            let quotient = self.binary(Lshr, scaled, FRACTION_BITS);
            let multiple = self.binary(Mul, quotient, width);
            rest = self.binary(Sub, number, multiple);
        }
        self.resize(rest, amount.ty, false)
    }
}
