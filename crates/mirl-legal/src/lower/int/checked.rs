//! Shifts and divisions whose operands nobody vouched for.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Outcome;

use crate::lower::Legaliser;
use crate::lower::val::{Upper, Val, container};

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
                None => self.binary(Urem, amount, i64::from(width)),
            },
        }
    }
}
