//! A value of any type, as a string of bits.
//!
//! Invariant: the bits above a value's width are zero. The width is its type's, and is not stored.

use num_bigint::{BigInt, BigUint};

/// A value of any type.
///
/// A float is its IEEE 754 encoding, a vector is its lanes without gaps and with lane 0 lowest, and an
/// aggregate is its bytes in memory with the first lowest. Null is zero, and a host may use any other number below
/// 2³² as an `externref` of its own. Other references mean something only to the interpreter that gave them.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Bits(pub(crate) BigUint);

impl Bits {
    /// The value with these bytes, the lowest first.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(BigUint::from_bytes_le(bytes))
    }

    /// The lowest `count` bytes, the lowest first.
    pub fn to_bytes(&self, count: usize) -> Vec<u8> {
        let mut bytes = self.0.to_bytes_le();
        bytes.resize(count, 0);
        bytes
    }

    /// The lowest 64 bits.
    pub fn low_u64(&self) -> u64 {
        self.0.iter_u64_digits().next().unwrap_or(0)
    }

    pub(crate) fn low_u128(&self) -> u128 {
        let high = self.0.iter_u64_digits().nth(1).unwrap_or(0);
        u128::from(high) << 64 | u128::from(self.low_u64())
    }

    /// The unsigned number, clamped to 64 bits: no memory is that long, and no vector.
    pub(crate) fn count(&self) -> u64 {
        u64::try_from(&self.0).unwrap_or(u64::MAX)
    }

    pub(crate) fn truth(holds: bool) -> Self {
        Self(u8::from(holds).into())
    }

    pub(crate) fn is_true(&self) -> bool {
        self.0.bit(0)
    }

    /// `number` modulo two to the power of `width`.
    pub(crate) fn wrap(number: impl Into<BigInt>, width: u64) -> Self {
        Self((number.into() & BigInt::from(ones(width))).into_parts().1)
    }

    pub(crate) fn unsigned(&self) -> BigInt {
        self.0.clone().into()
    }

    /// The number that `width` bits mean in two's complement.
    pub(crate) fn signed(&self, width: u64) -> BigInt {
        self.unsigned() - (BigInt::from(self.0.bit(width - 1)) << width)
    }

    /// The `width` bits from `start` on.
    pub(crate) fn field(&self, start: u64, width: u64) -> Self {
        Self((&self.0 >> start) & ones(width))
    }

    /// A copy with the `width` bits from `start` on replaced.
    pub(crate) fn with_field(&self, start: u64, width: u64, field: &Self) -> Self {
        Self(&self.0 ^ ((self.field(start, width).0 ^ &field.0) << start))
    }

    /// The vector of `lanes`, each of `width` bits.
    pub(crate) fn pack(lanes: impl IntoIterator<Item = Self>, width: u64) -> Self {
        Self(lanes.into_iter().zip(0..).map(|(lane, index)| lane.0 << (index * width)).sum())
    }
}

/// The number whose lowest `width` bits are set.
pub(crate) fn ones(width: u64) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

impl From<u64> for Bits {
    fn from(bits: u64) -> Self {
        Self(bits.into())
    }
}

impl std::fmt::Debug for Bits {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}
