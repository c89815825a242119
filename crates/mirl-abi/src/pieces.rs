//! The machine values that carry a scalar or a vector.

use mirl_ir::{Features, Type, TypeKind};

use crate::{Abi, MachineType};

/// So many machine values of one type, the lowest bits or lanes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pieces {
    /// `i32`, `i64`, `f32`, `f64`, or [`Pieces::V128`].
    pub ty: Type,
    /// How many values there are: none for `void`, and else at least one.
    pub count: u32,
}

impl Pieces {
    /// The type that stands for a `v128`, whatever its lanes.
    pub const V128: Type = MachineType::V128.ty();
}

impl Abi {
    /// The pieces of a scalar or a vector. An aggregate is held by its address.
    #[inline]
    pub fn pieces(&self, ty: Type) -> Pieces {
        match ty.kind() {
            TypeKind::Float(32 | 64) => Pieces { ty, count: 1 },
            TypeKind::Int(..=32) | TypeKind::Float(..=32) => Pieces { ty: Type::I32, count: 1 },
            TypeKind::Int(bits) | TypeKind::Float(bits) => {
                Pieces { ty: Type::I64, count: bits.div_ceil(64) }
            }
            TypeKind::Ptr | TypeKind::Aggregate => Pieces { ty: self.pointer, count: 1 },
            TypeKind::Vector { .. } => self.vector_pieces(ty),
            TypeKind::Void => Pieces { ty: Type::I32, count: 0 },
        }
    }

    /// As in LLVM: under `simd128` a vector is widened to a `v128` or split into several if its lanes are a
    /// power of two in number, or become so by filling exactly one. Any other travels lane by lane.
    fn vector_pieces(&self, ty: Type) -> Pieces {
        let (count, lane_bits) = (ty.lane_count(), self.layouts.bits(ty.lane_type()));
        let fits = match lane_bits {
            1 => matches!(count, 2 | 4 | 8 | 16),
            8 | 16 | 32 | 64 if ty.lane_type() != Type::F16 => {
                count.is_power_of_two() || count.next_power_of_two() * lane_bits == 128
            }
            _ => false,
        };
        if fits && self.features.contains(Features::SIMD128) {
            return Pieces { ty: Pieces::V128, count: (count * lane_bits).div_ceil(128) };
        }
        let lane = self.pieces(ty.lane_type());
        Pieces { count: lane.count * ty.lane_count(), ..lane }
    }
}
