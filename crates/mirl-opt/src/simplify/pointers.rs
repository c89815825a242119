//! Differences and comparisons of addresses that come from the same one.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Value;

use super::Walk;

impl Walk<'_> {
    /// The address that `value` is, as an integer of the same width.
    pub(super) fn address_in(&self, value: Value) -> Option<Value> {
        self.operand_of(value, PtrToInt).filter(|_| self.body.ty(value) == self.cx.pointer)
    }

    pub(super) fn difference_of_addresses(&mut self, a: Value, b: Value) -> Option<Value> {
        self.distance(self.address_in(a)?, self.address_in(b)?)
    }

    /// An equality of addresses, as one of their offsets.
    pub(super) fn equality_of_addresses(
        &mut self,
        opcode: Opcode,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let distance = self.distance(a, b).or_else(|| self.distance(b, a))?;
        Some(self.compare_with(opcode, distance, 0))
    }

    /// `a - b`, if that is a constant or the offset of a `ptr.add`.
    fn distance(&mut self, a: Value, b: Value) -> Option<Value> {
        let (first, second, word) = (*self.body.inst(a), *self.body.inst(b), self.cx.pointer);
        if let (SlotAddress, SlotAddress) | (Address, Address) = (first.opcode, second.opcode) {
            let is_same = first.immediate() == second.immediate();
            return is_same.then(|| self.constant(word, first.bits().wrapping_sub(second.bits())));
        }
        let step = |value| self.operands_of(value, PtrAdd).filter(|it| self.body.ty(it.1) == word);
        match (step(a), step(b)) {
            (Some((base, offset)), _) if base == b => Some(offset),
            (Some((base, x)), Some((same, y))) if base == same => Some(self.binary(Sub, x, y)),
            (_, Some((base, offset))) if base == a && self.body.opcode(offset) == Const => {
                Some(self.constant(word, self.body.inst(offset).bits().wrapping_neg()))
            }
            _ => None,
        }
    }
}
