//! Reads numbers of any width from a string of bits, lowest first.
//!
//! Invariant: reading never fails. Past the end it gives zeros, and the caller checks the position once for a whole record.

/// How one number is stored: not at all, in a fixed width, or in chunks whose top bit says that another follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Encoding {
    width: u32,
    mask: u64,
    /// The top bit of a chunk, or zero.
    more: u64,
    literal: u64,
}

/// How the numbers of records are stored where no abbreviation says otherwise.
pub(super) const VBR6: Encoding = Encoding::variable(6);

impl Encoding {
    /// The widest field or chunk.
    pub(super) const MAX_WIDTH: u32 = 32;

    pub(super) const fn literal(value: u64) -> Self {
        Self { width: 0, mask: 0, more: 0, literal: value }
    }

    pub(super) const fn fixed(width: u32) -> Self {
        Self { width, mask: (1 << width) - 1, more: 0, literal: 0 }
    }

    /// `width` is at least 2.
    pub(super) const fn variable(width: u32) -> Self {
        Self { more: 1 << (width - 1), ..Self::fixed(width) }
    }

    pub(super) fn as_literal(self) -> Option<u64> {
        (self.width == 0).then_some(self.literal)
    }

    /// The fewest bits that a number takes.
    pub(super) fn width(self) -> u32 {
        self.width
    }
}

/// A position, and a window on the bits after it. Most records fit in one window, and so take one load.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    window: u64,
    /// How many bits of the window are unread.
    left: u32,
    /// The position at which the window ends.
    limit: usize,
}

impl<'a> Bits<'a> {
    /// What a word still holds when it is shifted to any bit of its first byte.
    const WINDOW: u32 = u64::BITS - 7;

    #[inline(always)]
    pub(super) fn at(bytes: &'a [u8], position: usize) -> Self {
        let start = position / 8;
        let word = match bytes.get(start..start + 8) {
            Some(bytes) => u64::from_le_bytes(bytes.try_into().expect("there are eight")),
            None => last_word(bytes, start),
        };
        Self {
            bytes,
            window: word >> (position % 8),
            left: Self::WINDOW,
            limit: position + Self::WINDOW as usize,
        }
    }

    #[inline(always)]
    pub(super) fn position(&self) -> usize {
        self.limit - self.left as usize
    }

    #[inline(always)]
    pub(super) fn seek(&mut self, position: usize) {
        *self = Self::at(self.bytes, position);
    }

    /// Moves on to a multiple of 32 bits.
    pub(super) fn align(&mut self) {
        self.seek(self.position().next_multiple_of(32));
    }

    /// Whether the window has so many bits.
    #[inline(always)]
    pub(super) fn has(&self, count: u32) -> bool {
        self.left >= count
    }

    #[inline(always)]
    pub(super) fn read(&mut self, encoding: Encoding) -> u64 {
        if !self.has(encoding.width) {
            self.seek(self.position());
        }
        self.read_in_window(encoding)
    }

    /// Reads a [`VBR6`]. Up to four chunks are joined at once, since no branch predictor can guess their number.
    #[inline(always)]
    pub(super) fn read_vbr6(&mut self) -> u64 {
        self.seek(self.position());
        let ends = !self.window & 0x82_0820;
        if ends == 0 {
            return self.read(VBR6);
        }
        let (chunks, width) = (self.window & (ends ^ (ends - 1)), ends.trailing_zeros() + 1);
        self.window >>= width;
        self.left -= width;
        let pairs = chunks & 0x1F01F | chunks >> 1 & 0x3E_03E0;
        pairs & 0x3FF | pairs >> 2 & 0xF_FC00
    }

    /// Reads a number whose first chunk the window [has](Self::has). One of more chunks leaves a full window.
    #[inline(always)]
    pub(super) fn read_in_window(&mut self, encoding: Encoding) -> u64 {
        let mut chunk = self.chunk(encoding);
        if chunk & encoding.more == 0 {
            return chunk | encoding.literal;
        }
        let (mut number, mut shift) = (chunk ^ encoding.more, 0);
        while chunk & encoding.more != 0 {
            shift += encoding.width - 1;
            if shift >= u64::BITS {
                // No number is so long, and this position fails the caller's check.
                self.seek(self.bytes.len() * 8 + 1);
                break;
            }
            if !self.has(encoding.width) {
                self.seek(self.position());
            }
            chunk = self.chunk(encoding);
            number |= (chunk & !encoding.more) << shift;
        }
        self.seek(self.position());
        number
    }

    #[inline(always)]
    fn chunk(&mut self, Encoding { width, mask, .. }: Encoding) -> u64 {
        let chunk = self.window & mask;
        self.window >>= width;
        self.left -= width;
        chunk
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
        let mut bits = Bits::at(&[0b0011_1011, 0b1010_0101], 0);
        assert_eq!(bits.read(Encoding::variable(4)), 27);
        assert_eq!([4, 32].map(|width| bits.read(Encoding::fixed(width))), [5, 10]);
        assert_eq!((bits.read(Encoding::literal(7)), bits.position()), (7, 44));
    }

    #[test]
    fn chunks_of_six_bits_are_read_alike_in_both_ways() {
        let bytes: Vec<u8> = (0..4096u32)
            .map(|n| (n.wrapping_mul(n).wrapping_mul(0x9E37_79B9) >> 20) as u8)
            .collect();
        for position in 0..bytes.len() * 8 {
            let (mut quick, mut plain) = (Bits::at(&bytes, position), Bits::at(&bytes, position));
            assert_eq!((quick.read_vbr6(), quick.position()), (plain.read(VBR6), plain.position()));
        }
    }

    #[test]
    fn an_endless_number_ends_past_the_end() {
        let mut bits = Bits::at(&[0xFF; 64], 0);
        bits.read(Encoding::variable(6));
        assert!(bits.position() > 64 * 8);
    }

    #[test]
    fn minus_zero_is_the_least_number() {
        assert_eq!([4, 5, 1].map(|stored| signed(stored) as i64), [2, -2, i64::MIN]);
    }
}
