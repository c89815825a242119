//! The fields of an IEEE 754 binary format.

use mirl_ir::Type;

#[derive(Clone, Copy, Debug)]
pub(in crate::lower) struct Format {
    /// The stored bits of the significand.
    pub(in crate::lower) fraction_bits: i64,
    /// What is added to an exponent to store it. It is also the largest exponent.
    pub(in crate::lower) bias: i64,
}

impl Format {
    pub(in crate::lower) fn of(ty: Type) -> Self {
        let (fraction_bits, bias) = match ty.lane_bits() {
            16 => (10, 15),
            32 => (23, 127),
            64 => (52, 1023),
            _ => (112, 16383),
        };
        Self { fraction_bits, bias }
    }

    /// The mask of the stored exponent, once it is shifted down.
    pub(in crate::lower) fn exponent_mask(self) -> i64 {
        2 * self.bias + 1
    }

    /// The bits of a normal power of two, or of infinity if `exponent` is too large.
    pub(in crate::lower) fn power_of_two(self, exponent: i64) -> u128 {
        ((exponent + self.bias).min(self.exponent_mask()) as u128) << self.fraction_bits
    }

    pub(in crate::lower) fn infinity(self) -> u128 {
        self.power_of_two(self.bias + 1)
    }

    pub(in crate::lower) fn quiet_nan(self) -> u128 {
        self.infinity() | 1 << (self.fraction_bits - 1)
    }

    pub(in crate::lower) fn sign_bit(self) -> u128 {
        self.infinity().next_power_of_two()
    }

    pub(in crate::lower) fn is_nan(self, bits: u128) -> bool {
        bits & !self.sign_bit() > self.infinity()
    }
}
