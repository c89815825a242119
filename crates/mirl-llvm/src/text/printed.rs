//! Matches text that is spelled exactly as LLVM prints it, with no search for where a token starts.
//!
//! Invariant: a match means what the [`Cursor`](super::Cursor) would read there. Nothing here is an error:
//! whatever does not match is left to the cursor.

use mirl_ir::Type;

use super::types::common_type;

/// The unmatched end of a text.
#[derive(Clone, Copy)]
pub(crate) struct Printed<'a>(pub(crate) &'a [u8]);

impl<'a> Printed<'a> {
    #[inline(always)]
    pub(crate) fn take(&mut self, spelling: impl AsRef<[u8]>) -> Option<()> {
        self.0 = self.0.strip_prefix(spelling.as_ref())?;
        Some(())
    }

    /// A short word, and the space after it.
    #[inline(always)]
    pub(crate) fn word(&mut self) -> Option<&'a [u8]> {
        let length = self.0.first_chunk::<5>()?.iter().position(|&byte| byte == b' ')?;
        let word = &self.0[..length];
        self.0 = &self.0[length + 1..];
        Some(word)
    }

    /// Up to seven digits. All are converted at once, since no branch predictor can guess their number.
    #[inline(always)]
    pub(crate) fn number(&mut self) -> Option<u32> {
        const BYTES: u64 = u64::MAX / 0xFF;
        let digits = u64::from_le_bytes(*self.0.first_chunk()?) ^ (BYTES * u64::from(b'0'));
        let others = (digits | digits.wrapping_add(BYTES * 6)) & (BYTES * 0xF0);
        let length @ 1..=7 = others.trailing_zeros() / 8 else { return None };
        self.0 = &self.0[length as usize..];
        let digits = digits << (64 - 8 * length);
        let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
        let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
        Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
    }

    #[inline(always)]
    pub(crate) fn ty(&mut self) -> Option<Type> {
        let (ty, length) = common_type(self.0)?;
        self.0 = &self.0[length..];
        Some(ty)
    }

    /// An alignment of one digit.
    #[inline(always)]
    pub(crate) fn alignment(&mut self) -> Option<u32> {
        self.take(", align ")?;
        let bytes = u32::from(self.0.split_off_first()?.wrapping_sub(b'0'));
        matches!(bytes, 1 | 2 | 4 | 8).then_some(bytes)
    }

    /// The end of an instruction's operands: up to the next instruction, or to its attachments.
    #[inline(always)]
    pub(crate) fn end(&mut self) -> Option<()> {
        match self.0 {
            [b'\n', b' ', b' ', b'%' | b'a'..=b'z', ..] => self.0 = &self.0[3..],
            [b',', b' ', b'!', ..] => {}
            _ => return None,
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::Printed;

    #[test]
    fn a_number_ends_at_any_byte_that_is_no_digit() {
        for digits in ["0", "9", "10", "907", "4096", "99999", "123456", "9876543"] {
            for end in (0..=u8::MAX).filter(|end| !end.is_ascii_digit()) {
                let text = [digits.as_bytes(), &[end], b"12345678"].concat();
                let mut printed = Printed(&text);
                assert_eq!(printed.number(), digits.parse().ok());
                assert_eq!(printed.0[0], end);
            }
        }
        assert_eq!(Printed(b"12345678 ").number(), None);
        assert_eq!(Printed(b"x1234567 ").number(), None);
    }
}
