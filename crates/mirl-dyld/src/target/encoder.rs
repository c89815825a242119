//! Reads and writes numbers in a target's byte order.

use object::Endianness;

use super::{Code, Target};

/// How a number lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Word16,
    Word32,
    Word64,
    /// An AArch64 instruction, which is little-endian whatever the order of data.
    A64,
}

impl Unit {
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Word16 => 2,
            Self::Word32 | Self::A64 => 4,
            Self::Word64 => 8,
        }
    }

    /// Reads from the start of `bytes`, which must be long enough.
    pub(crate) fn load(self, endian: Endianness, bytes: &[u8]) -> u64 {
        let bytes = bytes[..self.size()].iter();
        let append = |word, &byte| word << 8 | u64::from(byte);
        if self.is_big(endian) { bytes.fold(0, append) } else { bytes.rfold(0, append) }
    }

    /// Writes the low bits of `word` at the start of `bytes`, which must be long enough.
    pub(crate) fn store(self, endian: Endianness, bytes: &mut [u8], word: u64) {
        let bytes = &mut bytes[..self.size()];
        bytes.copy_from_slice(&word.to_le_bytes()[..self.size()]);
        if self.is_big(endian) {
            bytes.reverse();
        }
    }

    fn is_big(self, endian: Endianness) -> bool {
        endian == Endianness::Big && self != Self::A64
    }
}

/// Bytes for a target, which grow at the end.
pub(crate) struct Encoder {
    target: Target,
    pub(crate) bytes: Vec<u8>,
}

impl Encoder {
    pub(crate) fn new(target: Target, bytes: Vec<u8>) -> Self {
        Self { target, bytes }
    }

    pub(crate) fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub(crate) fn words(&mut self, unit: Unit, words: &[u64]) {
        for &word in words {
            let start = self.bytes.len();
            self.bytes.resize(start + unit.size(), 0);
            unit.store(self.target.endian, &mut self.bytes[start..], word);
        }
    }

    pub(crate) fn addresses(&mut self, addresses: &[u64]) {
        self.words(self.target.machine.address, addresses);
    }

    pub(crate) fn code(&mut self, code: Code) {
        (self.target.machine.emit)(code, self);
    }
}
