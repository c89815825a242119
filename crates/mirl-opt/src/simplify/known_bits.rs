//! Which bits of an integer of at most 64 can be set.

use mirl_ir::Opcode::*;
use mirl_ir::Value;

use super::{Walk, is_small_int, ones};

/// All bits up to the highest one that is set.
fn up_to(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

/// All bits from the lowest one that is set.
fn from_lowest(bits: u64) -> u64 {
    bits | bits.wrapping_neg()
}

impl Walk<'_> {
    /// The bits that may be set, which is also the greatest that the value can be.
    #[inline]
    pub(super) fn possible(&self, value: Value) -> u64 {
        let zeros = self.state.values.get(value.as_bits() as usize).map_or(0, |fact| fact.zeros);
        self.body.as_constant(value).unwrap_or(!zeros & ones(self.body.ty(value)))
    }

    #[inline]
    pub(super) fn is_non_negative(&self, value: Value) -> bool {
        let ty = self.body.ty(value);
        is_small_int(ty) && self.possible(value) >> (ty.bits() - 1) == 0
    }

    /// The same, if only because of a branch on the way to the block in hand.
    pub(super) fn is_non_negative_here(&self, value: Value) -> bool {
        self.ask(|oracle| oracle.range(value)).is_some_and(|range| range.is_non_negative())
    }

    #[inline]
    pub(super) fn known_zeros(&self, value: Value) -> u64 {
        let (inst, ty) = (self.body.inst(value), self.body.ty(value));
        if !is_small_int(ty) {
            return 0;
        }
        let operand = |index| self.possible(inst.operand(index));
        let amount =
            || self.body.as_constant(inst.operand(1)).filter(|&amount| amount < ty.bits().into());
        !match inst.opcode {
            And => operand(0) & operand(1),
            Or | Xor => operand(0) | operand(1),
            Select => operand(1) | operand(2),
            Zext | Freeze => operand(0),
            Trunc if is_small_int(self.body.ty(inst.operand(0))) => operand(0),
            Udiv => up_to(operand(0) / self.body.as_constant(inst.operand(1)).unwrap_or(1).max(1)),
            Shl => amount().map_or(u64::MAX, |amount| operand(0) << amount),
            Lshr => amount().map_or(u64::MAX, |amount| operand(0) >> amount),
            Add => {
                operand(0).checked_add(operand(1)).map_or(u64::MAX, up_to)
                    & from_lowest(operand(0) | operand(1))
            }
            Mul => {
                operand(0).checked_mul(operand(1)).map_or(u64::MAX, up_to) & from_lowest(operand(1))
            }
            Umin => up_to(operand(0).min(operand(1))),
            Urem if self.body.as_constant(inst.operand(1)).is_some_and(|divisor| divisor > 0) => {
                up_to(operand(1) - 1)
            }
            Clz | Ctz | Popcnt => up_to(ty.bits().into()),
            _ => u64::MAX,
        }
    }
}
