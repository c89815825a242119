//! The binary form of numbers, names, lists and codes, and of anything that starts with its size.

use std::borrow::Cow;

use wasm_encoder::Encode;

use super::{Binary, Reader};
use crate::error::ReadError;
use crate::file::{ExternalKind, MemberKind, SymbolTag};
use crate::leb;
use crate::model::FeaturePolicy;
use crate::reloc::{RelocKind, fill_leb};

macro_rules! numbers {
    ($($number:ty: $write:ident),*) => {$(
        impl Binary<'_> for $number {
            #[inline]
            fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
                input.leb(Self::MIN != 0)
            }

            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                leb::$write(out, (*self).into());
            }
        }
    )*};
}
numbers!(u32: unsigned, u64: unsigned, i32: signed, i64: signed);

macro_rules! codes {
    ($($code:ty),*) => {$(
        impl Binary<'_> for $code {
            #[inline]
            fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
                input.coded()
            }

            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                out.push(*self as u8);
            }
        }
    )*};
}
codes!(ExternalKind, FeaturePolicy, MemberKind, RelocKind, SymbolTag);

impl Binary<'_> for bool {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        input.code("mutability", |code| Self::try_from(code).ok())
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push((*self).into());
    }
}

impl<'a> Binary<'a> for Cow<'a, [u8]> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        input.sized(|bytes| Ok(bytes.take_rest().into()))
    }

    fn write(&self, out: &mut Vec<u8>) {
        (**self).encode(out);
    }
}

impl<'a> Binary<'a> for Cow<'a, str> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let fault = input.malformed("a name is not UTF-8");
        input.sized(|bytes| str::from_utf8(bytes.take_rest()).map(Into::into).or(Err(fault)))
    }

    fn write(&self, out: &mut Vec<u8>) {
        (**self).encode(out);
    }
}

impl<'a, T: Binary<'a>> Binary<'a> for Vec<T> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let count = input.count()?;
        // A true count is usually far below the bytes that are left, and a false one must cost little.
        let mut items = Self::with_capacity(count.min(1 << 16));
        for _ in 0..count {
            items.push(input.read()?);
        }
        Ok(items)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.len().encode(out);
        self.iter().for_each(|item| item.write(out));
    }
}

/// Gives a struct the binary form that is its fields, one after another.
macro_rules! fields {
    ($($record:ty { $($field:ident),* })*) => {$(
        impl<'a> Binary<'a> for $record {
            fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
                Ok(Self { $($field: input.read()?),* })
            }

            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }
        }
    )*};
}
pub(crate) use fields;

/// The bytes in the shortest LEB of `value`.
pub(crate) fn leb_width(value: usize) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

/// Appends `value` as a LEB of at least `width` bytes.
pub(super) fn write_padded(out: &mut Vec<u8>, value: usize, width: usize) {
    let start = out.len();
    out.resize(start + leb_width(value).max(width), 0);
    fill_leb(&mut out[start..], value as i128);
}

/// Appends `id`, a size of at least `width` bytes, and what `contents` writes.
pub(super) fn write_sized(
    out: &mut Vec<u8>,
    id: u8,
    width: usize,
    contents: impl FnOnce(&mut Vec<u8>),
) {
    out.push(id);
    let start = out.len();
    out.resize(start + width, 0);
    contents(out);
    let size = out.len() - start - width;
    let needed = leb_width(size).max(width);
    if needed > width {
        out.splice(start..start, std::iter::repeat_n(0, needed - width));
    }
    fill_leb(&mut out[start..start + needed], size as i128);
}
