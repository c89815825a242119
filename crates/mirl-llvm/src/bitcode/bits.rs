//! Reads numbers of any width from a string of bits, lowest first.
//!
//! Invariant: reading never fails. Past the end it gives zeros, and the caller checks the position once for a whole record.

/// How one number is stored: not at all, in a fixed width, or in chunks whose top bit says that another follows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Encoding {
    width: u32,
    mask: u32,
    /// The top bit of a chunk, or zero.
    more: u32,
    literal: u64,
}

impl Encoding {
    /// The widest field or chunk.
    pub(super) const MAX_WIDTH: u32 = 32;

    pub(super) const fn literal(value: u64) -> Self {
        Self { width: 0, mask: 0, more: 0, literal: value }
    }

    pub(super) const fn fixed(width: u32) -> Self {
        Self { width, mask: ((1u64 << width) - 1) as u32, more: 0, literal: 0 }
    }

    /// `width` is at least 2.
    pub(super) const fn variable(width: u32) -> Self {
        Self { more: 1 << (width - 1), ..Self::fixed(width) }
    }

    /// The fewest bits that a number takes.
    pub(super) fn width(self) -> u32 {
        self.width
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Bits<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) position: usize,
}

impl Bits<'_> {
    /// At least 57 bits from the position on.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..start + 8) {
            Some(bytes) => u64::from_le_bytes(bytes.try_into().expect("there are eight")),
            None => last_word(self.bytes, start),
        };
        word >> (self.position % 8)
    }

    #[inline(always)]
    pub(super) fn read(&mut self, encoding: Encoding) -> u64 {
        let Encoding { width, mask, more, literal } = encoding;
        let mut chunk = self.peek() as u32 & mask;
        self.position += width as usize;
        if chunk & more == 0 {
            return u64::from(chunk) | literal;
        }
        let (mut number, mut shift) = (u64::from(chunk ^ more), 0);
        while chunk & more != 0 {
            shift += width - 1;
            if shift >= u64::BITS {
                // No number is so long, and this position fails the caller's check.
                self.position = self.bytes.len() * 8 + 1;
                break;
            }
            chunk = self.peek() as u32 & mask;
            self.position += width as usize;
            number |= u64::from(chunk & !more) << shift;
        }
        number
    }

    /// Moves on to a multiple of 32 bits.
    pub(super) fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.iter().skip(start).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// A number whose lowest bit is its sign, in two's complement.
#[inline]
pub(super) fn signed(stored: u64) -> u64 {
    match (stored & 1, stored >> 1) {
        (0, magnitude) => magnitude,
        (_, 0) => 1 << 63,
        (_, magnitude) => magnitude.wrapping_neg(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_join_and_the_end_gives_zeros() {
        let mut bits = Bits { bytes: &[0b0011_1011, 0b1010_0101], position: 0 };
        assert_eq!(bits.read(Encoding::variable(4)), 27);
        assert_eq!([4, 32].map(|width| bits.read(Encoding::fixed(width))), [5, 10]);
        assert_eq!((bits.read(Encoding::literal(7)), bits.position), (7, 44));
    }

    #[test]
    fn an_endless_number_ends_past_the_end() {
        let mut bits = Bits { bytes: &[0xFF; 64], position: 0 };
        bits.read(Encoding::variable(6));
        assert!(bits.position > 64 * 8);
    }

    #[test]
    fn minus_zero_is_the_least_number() {
        assert_eq!([4, 5, 1].map(|stored| signed(stored) as i64), [2, -2, i64::MIN]);
    }
}
