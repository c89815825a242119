//! Bounds on an integer or a pointer, read both as unsigned and as signed.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::signed;

use crate::orderings::Orderings;
use crate::work::mask;

/// The bounds are inclusive, and cross if no number is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub(crate) unsigned: (i128, i128),
    pub(crate) signed: (i128, i128),
    width: u32,
}

impl Range {
    /// The numbers of `width` bits from `least` to `greatest`, unsigned.
    #[inline]
    pub(crate) fn between(least: u64, greatest: u64, width: u32) -> Self {
        let half = 1i128 << (width - 1);
        Self { unsigned: (least.into(), greatest.into()), signed: (-half, half - 1), width }
            .tightened()
    }

    pub(crate) fn exactly(bits: u64, width: u32) -> Self {
        Self::between(bits, bits, width)
    }

    pub(crate) fn is_non_negative(self) -> bool {
        self.signed.0 >= 0
    }

    /// The numbers here for which `opcode` can hold with one of `other`.
    pub(super) fn such_that(mut self, opcode: Opcode, other: Self) -> Self {
        let strict = i128::from(matches!(opcode, Ult | Ugt | Slt | Sgt));
        match opcode {
            Ult | Ule => self.unsigned.1 = self.unsigned.1.min(other.unsigned.1 - strict),
            Ugt | Uge => self.unsigned.0 = self.unsigned.0.max(other.unsigned.0 + strict),
            Slt | Sle => self.signed.1 = self.signed.1.min(other.signed.1 - strict),
            Sgt | Sge => self.signed.0 = self.signed.0.max(other.signed.0 + strict),
            Eq => return self.and(other),
            _ => {
                self.unsigned = excluding(self.unsigned, other.unsigned);
                self.signed = excluding(self.signed, other.signed);
            }
        }
        self.tightened()
    }

    pub(super) fn and(mut self, other: Self) -> Self {
        self.unsigned = common(self.unsigned, other.unsigned);
        self.signed = common(self.signed, other.signed);
        self.tightened()
    }

    pub(super) fn or(mut self, other: Self) -> Self {
        let hull = |a: (i128, i128), b: (i128, i128)| (a.0.min(b.0), a.1.max(b.1));
        (self.unsigned, self.signed) =
            (hull(self.unsigned, other.unsigned), hull(self.signed, other.signed));
        self
    }

    /// These numbers plus a constant, which may wrap.
    pub(super) fn plus(self, bits: u64) -> Self {
        let (all, step) =
            (Self::between(0, mask(self.width), self.width), signed(bits, self.width));
        let shifted = |(least, greatest): (i128, i128), (min, max): (i128, i128)| {
            let moved = (least + i128::from(step), greatest + i128::from(step));
            if min <= moved.0 && moved.1 <= max { moved } else { (min, max) }
        };
        let (unsigned, signed) =
            (shifted(self.unsigned, all.unsigned), shifted(self.signed, all.signed));
        Self { unsigned, signed, ..self }.tightened()
    }

    /// How one of these numbers can be ordered with one of `other`.
    pub(super) fn orderings(self, other: Self) -> Orderings {
        let mut possible = Orderings::ALL;
        let mut rule_out = |opcode, is_impossible: bool| {
            if is_impossible {
                possible = possible.without(Orderings::of(opcode).expect("it is a comparison"));
            }
        };
        for (a, b, [less, greater]) in
            [(self.unsigned, other.unsigned, [Ult, Ugt]), (self.signed, other.signed, [Slt, Sgt])]
        {
            rule_out(less, a.0 >= b.1);
            rule_out(greater, a.1 <= b.0);
            rule_out(Eq, a.1 < b.0 || b.1 < a.0);
        }
        possible
    }

    /// Lets each reading learn from the other, where all numbers have one sign.
    #[inline]
    fn tightened(mut self) -> Self {
        let (half, whole) = (1i128 << (self.width - 1), 1i128 << self.width);
        let shift = |(least, greatest): (i128, i128), by| (least + by, greatest + by);
        if self.unsigned.1 < half || self.unsigned.0 >= half {
            self.signed = common(
                self.signed,
                shift(self.unsigned, if self.unsigned.1 < half { 0 } else { -whole }),
            );
        }
        if self.signed.0 >= 0 || self.signed.1 < 0 {
            self.unsigned = common(
                self.unsigned,
                shift(self.signed, if self.signed.0 >= 0 { 0 } else { whole }),
            );
        }
        self
    }
}

fn common(a: (i128, i128), b: (i128, i128)) -> (i128, i128) {
    (a.0.max(b.0), a.1.min(b.1))
}

/// `own` without `other`, if that is one number at either of its ends.
fn excluding(own: (i128, i128), other: (i128, i128)) -> (i128, i128) {
    let is = |end| i128::from(other == (end, end));
    (own.0 + is(own.0), own.1 - is(own.1))
}
