//! The first contents of a global, independent of the target's pointer width.

use crate::{Symbol, Type};

/// Pieces of data, one after another with no padding.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Initializer {
    pieces: Vec<Piece>,
}

/// A run of an [`Initializer`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    /// These bytes.
    Bytes(Vec<u8>),
    /// So many zeros.
    Zeros(u64),
    /// A pointer, or a scalar of up to 128 bits in the fewest whole bytes, lowest first.
    Scalar(Type, u128),
    /// A pointer that holds the address of a symbol plus an offset.
    Address(Symbol, i64),
    /// An integer that holds the distance between two addresses.
    Difference(Difference),
}

/// The address of the data `of`, less that of the data `from`, plus `offset`, wrapped to an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Difference {
    /// The integer type.
    pub ty: Type,
    /// The data whose address is added.
    pub of: Symbol,
    /// The data whose address is subtracted.
    pub from: Symbol,
    /// The constant that is added.
    pub offset: i64,
}

impl Piece {
    /// How many bytes the piece takes.
    pub fn size(&self, pointer_bytes: u32) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Zeros(count) => *count,
            Self::Scalar(Type::PTR, _) | Self::Address(..) => pointer_bytes.into(),
            Self::Scalar(ty, _) | Self::Difference(Difference { ty, .. }) => {
                ty.bits().div_ceil(8).into()
            }
        }
    }

    /// The symbols whose addresses the piece depends on.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> + use<> {
        let symbols = match *self {
            Self::Bytes(_) | Self::Zeros(_) | Self::Scalar(..) => [None, None],
            Self::Address(symbol, _) => [Some(symbol), None],
            Self::Difference(Difference { of, from, .. }) => [Some(of), Some(from)],
        };
        symbols.into_iter().flatten()
    }
}

impl From<&[u8]> for Initializer {
    fn from(bytes: &[u8]) -> Self {
        Self { pieces: vec![Piece::Bytes(bytes.to_vec())] }
    }
}

impl Initializer {
    /// No contents yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends bytes.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        match self.pieces.last_mut() {
            Some(Piece::Bytes(last)) => last.extend_from_slice(bytes),
            _ => self.pieces.push(Piece::Bytes(bytes.to_vec())),
        }
        self
    }

    /// Appends zeros, which cost no memory while compiling.
    pub fn zeros(&mut self, count: u64) -> &mut Self {
        match self.pieces.last_mut() {
            Some(Piece::Zeros(last)) => *last = last.saturating_add(count),
            _ => self.pieces.push(Piece::Zeros(count)),
        }
        self
    }

    /// Appends the lowest bits of `bits` as an integer, float or pointer of at most 128 bits.
    pub fn scalar(&mut self, ty: Type, bits: u128) -> &mut Self {
        let unused = 128 - ty.constant_bits().clamp(1, 128);
        self.pieces.push(Piece::Scalar(ty, bits << unused >> unused));
        self
    }

    /// Appends a pointer to `offset` bytes after `symbol`.
    pub fn address(&mut self, symbol: Symbol, offset: i64) -> &mut Self {
        self.pieces.push(Piece::Address(symbol, offset));
        self
    }

    /// Appends the address of the data `of`, less that of the data `from`, plus `offset`, as an `i8`,
    /// `i16`, `i32` or `i64`. `from` must be defined in the module.
    ///
    /// WebAssembly has a relocation only for an `i32` that lies in `from`, or in the same named section.
    /// For any other, `of` must lie there.
    pub fn difference(&mut self, ty: Type, of: Symbol, from: Symbol, offset: i64) -> &mut Self {
        self.pieces.push(Piece::Difference(Difference { ty, of, from, offset }));
        self
    }

    /// Appends the contents of `other`.
    pub(super) fn append(&mut self, other: &Self) {
        for piece in &other.pieces {
            match piece {
                Piece::Bytes(bytes) => _ = self.bytes(bytes),
                Piece::Zeros(count) => _ = self.zeros(*count),
                Piece::Scalar(..) | Piece::Address(..) | Piece::Difference(_) => {
                    self.pieces.push(piece.clone());
                }
            }
        }
    }

    /// Replaces each symbol with what `change` gives for it.
    pub(super) fn map_symbols(&mut self, change: impl Fn(Symbol) -> Symbol) {
        for piece in &mut self.pieces {
            match piece {
                Piece::Bytes(_) | Piece::Zeros(_) | Piece::Scalar(..) => {}
                Piece::Address(symbol, _) => *symbol = change(*symbol),
                Piece::Difference(Difference { of, from, .. }) => {
                    (*of, *from) = (change(*of), change(*from));
                }
            }
        }
    }

    /// The contents, in order.
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// The size in bytes, saturating.
    pub fn size(&self, pointer_bytes: u32) -> u64 {
        self.pieces.iter().fold(0, |total, piece| total.saturating_add(piece.size(pointer_bytes)))
    }
}
