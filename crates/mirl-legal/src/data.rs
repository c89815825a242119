//! The first contents of data, for a back end that places every symbol itself.

#![deny(clippy::wildcard_enum_match_arm)]

use std::borrow::Cow;

use mirl_ir::{Data, Difference, Piece, Symbol};

use crate::Context;

impl Context<'_> {
    /// How many bytes `data` takes on the row.
    pub fn data_size(&self, data: &Data) -> u64 {
        data.initializer.size(self.target.pointer_bits() / 8)
    }

    /// The bytes that `data` starts with, once each symbol lies at `address_of` it. They come as runs, each after its
    /// offset, and all other bytes are zeros.
    pub fn data_bytes<'d>(
        &self,
        data: &'d Data,
        address_of: impl Fn(Symbol) -> u64,
    ) -> Vec<(u64, Cow<'d, [u8]>)> {
        let (mut runs, mut end) = (Vec::new(), 0u64);
        for piece in data.initializer.pieces() {
            let (offset, size) = (end, piece.size(self.target.pointer_bits() / 8));
            end = end.saturating_add(size);
            let number = |bits: u128| bits.to_le_bytes().into_iter().take(size as usize).collect();
            let bytes = match *piece {
                Piece::Zeros(_) => continue,
                Piece::Bytes(ref bytes) => Cow::from(bytes),
                Piece::Scalar(_, bits) => number(bits),
                Piece::Address(symbol, addend) => {
                    number(address_of(symbol).wrapping_add_signed(addend).into())
                }
                Piece::Difference(Difference { of, from, offset, .. }) => number(
                    address_of(of)
                        .wrapping_sub(address_of(from))
                        .wrapping_add_signed(offset)
                        .into(),
                ),
            };
            runs.push((offset, bytes));
        }
        runs
    }
}
