//! Counting, reversing and rotating bits. None of it branches.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use crate::lower::Legaliser;
use crate::lower::val::{Upper, Val, Vals, container, spare_bits};

impl Legaliser<'_> {
    /// `clz`, `ctz` or `popcnt`.
    pub(super) fn count_bits(&mut self, opcode: Opcode, val: Val) -> Val {
        let spare = spare_bits(val.ty);
        let whole = if opcode == Ctz && spare > 0 {
            let stop = self.single_bit(container(val.ty), val.bits());
            self.binary(Or, val.retyped(stop.ty, Upper::BOTH), stop)
        } else {
            self.widen(val, false)
        };
        let mut count = match whole.is_wide() {
            true => self.count_in_limbs(opcode, whole),
            false => Val::whole(whole.ty, self.emit_plain(opcode, &[whole.value()], whole.ty)),
        };
        if opcode == Clz {
            count = self.binary(Sub, count, i64::from(spare));
        }
        self.resize(count, whole.ty, false).retyped(val.ty, Upper::ZEROS)
    }

    fn count_in_limbs(&mut self, opcode: Opcode, whole: Val) -> Val {
        let mut limbs = self.parts(whole);
        if opcode == Ctz {
            limbs.reverse();
        }
        let mut total = self.count_bits(opcode, limbs[0]);
        for &limb in &limbs[1..] {
            let own = self.count_bits(opcode, limb);
            let sum = self.binary(Add, own, total);
            let is_zero = self.compare(Eq, limb, 0);
            total = if opcode == Popcnt { sum } else { self.select(is_zero, sum, own) };
        }
        total
    }

    /// Reverses the order of the bytes, or of all bits.
    pub(super) fn reverse(&mut self, val: Val, each_bit: bool) -> Val {
        if val.ty == Type::I16 && !each_bit {
            return self.binary(Rotl, val, 8);
        }
        let mut whole = val.retyped(container(val.ty), Upper::BOTH);
        if whole.is_wide() {
            let limbs: Vals = self
                .parts(whole)
                .into_iter()
                .rev()
                .map(|limb| self.reverse(limb, each_bit))
                .collect();
            whole = self.join(whole.ty, &limbs, Upper::BOTH);
        } else {
            let half = whole.bits() / 2;
            for level in if each_bit { 0 } else { 3 }..half.ilog2() {
                whole = self.swap_neighbours(whole, 1 << level);
            }
            whole = self.binary(Rotl, whole, i64::from(half));
        }
        self.binary(Lshr, whole, i64::from(spare_bits(val.ty))).retyped(val.ty, Upper::ZEROS)
    }

    /// Exchanges each group of `size` bits with its neighbour.
    fn swap_neighbours(&mut self, val: Val, size: i64) -> Val {
        let even_groups = (u64::MAX / ((1 << size) + 1)) as i64;
        let even = self.binary(And, val, even_groups);
        let raised = self.binary(Shl, even, size);
        let lowered = self.binary(Lshr, val, size);
        let odd = self.binary(And, lowered, even_groups);
        self.binary(Or, raised, odd)
    }

    /// Shifts `high:low`, and gives the upper half of a left shift or the lower half of a right one.
    pub(in crate::lower) fn funnel_shift(
        &mut self,
        is_left: bool,
        high: Val,
        low: Val,
        amount: Val,
    ) -> Val {
        let (ty, width) = (high.ty, i64::from(high.bits()));
        if high == low && matches!(width, 32 | 64) && !high.is_packed() {
            let opcode = if is_left { Rotl } else { Rotr };
            return Val::whole(ty, self.emit_binary(opcode, high.value(), amount.value(), ty));
        }
        let (kept, toward, other, back) =
            if is_left { (high, Shl, low, Lshr) } else { (low, Lshr, high, Shl) };
        let amount = self.modulo_width(amount);
        let filling = match self.as_constant(amount).map(|known| (known % width as u64) as i64) {
            Some(0) => return kept,
            Some(known) => self.binary(back, other, width - known),
            None => {
                // In two steps, because the whole width is out of range for one.
                let last = self.int(ty, width - 1);
                let rest = self.binary(Sub, last, amount);
                let begun = self.binary(back, other, 1);
                self.binary(back, begun, rest)
            }
        };
        let shifted = self.binary(toward, kept, amount);
        self.binary(Or, shifted, filling)
    }
}
