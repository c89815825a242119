//! A cursor over the bytes of a file.
//!
//! Invariant: no read passes the end of the enclosing section, and a count is believed only if that many
//! bytes are left.

use super::Binary;
use crate::coded::Coded;
use crate::error::ReadError;

pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    /// The offset in the file at which `rest` ends.
    end: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, end: bytes.len() }
    }

    pub(crate) fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub(crate) fn read<T: Binary<'a>>(&mut self) -> Result<T, ReadError> {
        T::read(self)
    }

    /// Reads a value only if it `is_there`.
    pub(super) fn read_if<T: Binary<'a>>(
        &mut self,
        is_there: bool,
    ) -> Result<Option<T>, ReadError> {
        is_there.then(|| self.read()).transpose()
    }

    #[inline]
    pub(super) fn byte(&mut self) -> Result<u8, ReadError> {
        self.rest.split_off_first().copied().ok_or(ReadError::Truncated { offset: self.end })
    }

    /// Reads the next byte only if it is one of `codes`.
    #[inline]
    pub(super) fn take_one_of<const N: usize>(&mut self, codes: [u8; N]) -> Option<u8> {
        let next = *self.rest.first()?;
        let code = codes.into_iter().find(|&code| code == next)?;
        self.rest = &self.rest[1..];
        Some(code)
    }

    pub(super) fn bytes(&mut self, count: usize) -> Result<&'a [u8], ReadError> {
        self.rest.split_off(..count).ok_or(ReadError::Truncated { offset: self.end })
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], ReadError> {
        let mut array = [0; N];
        array.copy_from_slice(self.bytes(N)?);
        Ok(array)
    }

    pub(super) fn take_rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.rest)
    }

    /// Reads a LEB that must fit in `T`.
    #[inline]
    pub(super) fn leb<T: TryFrom<i128>>(&mut self, is_signed: bool) -> Result<T, ReadError> {
        let fault = self.malformed("a number is too large for its type");
        let mut value = 0;
        for shift in (0..8 * size_of::<T>()).step_by(7) {
            let byte = self.byte()?;
            value |= i128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                let is_negative = is_signed && byte >= 0x40;
                return T::try_from(value - (i128::from(is_negative) << (shift + 7)))
                    .or(Err(fault));
            }
        }
        Err(fault)
    }

    /// Reads the number of items that follow, each of at least one byte.
    pub(super) fn count(&mut self) -> Result<usize, ReadError> {
        let count = self.read::<u32>()? as usize;
        if count <= self.rest.len() {
            Ok(count)
        } else {
            Err(ReadError::Truncated { offset: self.end })
        }
    }

    /// Reads a size, and hands that many bytes to `read`, which must use them all.
    pub(super) fn sized<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        let size = self.count()?;
        let mut inner = Self { rest: self.bytes(size)?, end: self.offset() };
        let value = read(&mut inner)?;
        if inner.rest.is_empty() {
            Ok(value)
        } else {
            Err(inner.malformed("a section goes on after its last entry"))
        }
    }

    /// Reads a byte, and what it means.
    #[inline]
    pub(super) fn code<T>(
        &mut self,
        what: &'static str,
        meaning: impl FnOnce(u8) -> Option<T>,
    ) -> Result<T, ReadError> {
        let (offset, code) = (self.offset(), self.byte()?);
        meaning(code).ok_or(ReadError::Unknown { offset, what, code: code.into() })
    }

    /// Reads a LEB, and what it means.
    pub(super) fn number<T>(
        &mut self,
        what: &'static str,
        meaning: impl FnOnce(u32) -> Option<T>,
    ) -> Result<T, ReadError> {
        let (offset, code) = (self.offset(), self.read()?);
        meaning(code).ok_or(ReadError::Unknown { offset, what, code })
    }

    #[inline]
    pub(super) fn coded<T: Coded>(&mut self) -> Result<T, ReadError> {
        self.code(T::WHAT, T::from_code)
    }

    /// Reads a byte that has only one known value.
    pub(super) fn expect(&mut self, what: &'static str, known: u8) -> Result<(), ReadError> {
        self.code(what, |code| (code == known).then_some(()))
    }

    #[inline]
    pub(super) fn malformed(&self, fault: &'static str) -> ReadError {
        ReadError::Malformed { offset: self.offset(), fault }
    }
}
