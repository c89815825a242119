//! Tells the ids of one builder from those of another, at no cost in the stored IR.
//!
//! An id that a builder gives out has `0b10` and its function's tag above its index. The builder takes the tag off
//! when the id comes back, so no body holds one. An index that is too large to leave room has no tag.

use super::Var;
use crate::{Block, Slot, Symbol, Value};

const INDEX_BITS: u32 = 19;
const TAG_BITS: u32 = 11;
/// The first index that has no tag.
const LIMIT: u32 = 1 << INDEX_BITS;
const MARK: u32 = 0b10;

/// The bits above the index in each id of one builder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tag(u32);

/// The index within `bits`. Every pass asks this of ids without a tag, which a branch answers soonest.
#[inline]
pub(crate) fn strip(bits: u32) -> u32 {
    if bits.cast_signed() >= 0 {
        return bits;
    }
    std::hint::cold_path();
    if bits >> (TAG_BITS + INDEX_BITS) == MARK { bits % LIMIT } else { bits }
}

impl Tag {
    /// It follows from the symbol, so that ids are the same on any thread, but is never that of the `enclosing` builder.
    pub(super) fn new(function: Symbol, enclosing: Option<Self>) -> Self {
        let numbered =
            |number: u32| Self(((MARK << TAG_BITS) | (number % (1 << TAG_BITS))) << INDEX_BITS);
        let usual = numbered(function.as_bits());
        if enclosing == Some(usual) { numbered(!function.as_bits()) } else { usual }
    }

    /// The id that the front end gets for one of the body.
    #[inline]
    pub(super) fn put<T: Tagged>(self, id: T) -> T {
        if id.bits() < LIMIT { T::of_bits(id.bits() | self.0) } else { id }
    }

    /// The id in the body for one that the front end gives back, if it is among the builder's `count`.
    #[inline]
    pub(super) fn take<T: Tagged>(self, id: T, count: usize) -> Option<T> {
        let index = match id.bits() ^ self.0 {
            index @ ..LIMIT => index,
            _ if id.bits() >= LIMIT => id.bits(),
            _ => return None,
        };
        ((index as usize) < count).then(|| T::of_bits(index))
    }
}

pub(super) trait Tagged: Copy + std::fmt::Display {
    fn bits(self) -> u32;
    fn of_bits(bits: u32) -> Self;
}

macro_rules! tagged {
    ($($name:ident)*) => {$(
        impl Tagged for $name {
            #[inline]
            fn bits(self) -> u32 {
                self.as_bits()
            }

            #[inline]
            fn of_bits(bits: u32) -> Self {
                Self::from_bits(bits)
            }
        }
    )*};
}

tagged!(Value Block Slot Var);

macro_rules! untagged {
    ($($name:ident)*) => {$(
        impl $name {
            /// The id by which views and editors know this. One that comes from a builder also carries a tag, by which
            /// that builder knows it for its own.
            #[must_use]
            pub fn untagged(self) -> Self {
                Self::from_bits(strip(self.as_bits()))
            }
        }
    )*};
}

untagged!(Value Block Slot);
