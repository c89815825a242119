//! The fields of an IEEE 754 binary format.

use mirl_ir::{NanRule, Type};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    /// The stored bits of the significand.
    pub(crate) fraction_bits: i64,
    /// What is added to an exponent to store it. It is also the largest exponent.
    pub(crate) bias: i64,
}

impl Format {
    pub(crate) fn of(ty: Type) -> Self {
        let (fraction_bits, bias) = match ty.lane_type() {
            Type::F16 => (10, 15),
            Type::F32 => (23, 127),
            Type::F64 => (52, 1023),
            Type::F128 => (112, 16383),
            _ => unreachable!("{ty} holds no floats"),
        };
        Self { fraction_bits, bias }
    }

    /// The mask of the stored exponent, once it is shifted down.
    pub(crate) fn exponent_mask(self) -> i64 {
        2 * self.bias + 1
    }

    /// The bits of a normal power of two, or of infinity if `exponent` is too large.
    pub(crate) fn power_of_two(self, exponent: i64) -> u128 {
        ((exponent + self.bias).min(self.exponent_mask()) as u128) << self.fraction_bits
    }

    pub(crate) fn infinity(self) -> u128 {
        self.power_of_two(self.bias + 1)
    }

    /// The NaN that an expansion gives where it has to make one up: one that the machine's arithmetic could give.
    pub(crate) fn nan(self, rule: NanRule) -> u128 {
        match rule {
            NanRule::Arithmetic => self.infinity() | 1 << (self.fraction_bits - 1),
        }
    }

    pub(crate) fn sign_bit(self) -> u128 {
        self.infinity().next_power_of_two()
    }

    pub(crate) fn is_nan(self, bits: u128) -> bool {
        bits & !self.sign_bit() > self.infinity()
    }
}
