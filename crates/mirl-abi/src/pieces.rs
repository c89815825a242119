//! The machine values that carry a scalar or a vector.

use mirl_ir::Type;

use crate::Abi;

/// So many machine values of one type, the lowest bits or lanes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pieces {
    /// `i32`, `i64`, `f32`, `f64`, or [`Pieces::V128`].
    pub ty: Type,
    /// At least one.
    pub count: u32,
}

impl Pieces {
    /// The type that stands for a `v128`, whatever its lanes.
    pub const V128: Type = Type::I64.by(2).unwrap();
}

impl Abi {
    /// The pieces of a scalar or a vector.
    #[inline]
    pub fn pieces(&self, ty: Type) -> Pieces {
        if ty.is_vector() {
            return self.vector_pieces(ty);
        }
        match self.layouts.bits(ty) {
            _ if ty == Type::F32 || ty == Type::F64 => Pieces { ty, count: 1 },
            ..=32 => Pieces { ty: Type::I32, count: 1 },
            bits => Pieces { ty: Type::I64, count: bits.div_ceil(64) },
        }
    }

    fn vector_pieces(&self, ty: Type) -> Pieces {
        let lane = self.pieces(ty.lane_type());
        Pieces { count: lane.count * ty.lane_count(), ..lane }
    }
}
