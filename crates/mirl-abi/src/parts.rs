//! The machine values that carry a scalar or a vector.

use mirl_ir::{Features, Type, TypeKind};

use crate::{Abi, MachineType};

/// So many machine values of one type, the lowest bits or lanes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parts {
    /// `i32`, `i64`, `f32`, `f64`, a reference, or the type of [`MachineType::V128`].
    pub ty: Type,
    /// How many values there are: none for `void`, and else at least one.
    pub count: u32,
}

impl Abi {
    /// The parts of a scalar or a vector. For an aggregate, that of its address.
    #[inline]
    pub fn parts(&self, ty: Type) -> Parts {
        match ty.kind() {
            TypeKind::Float(32 | 64) | TypeKind::Reference { .. } => Parts { ty, count: 1 },
            TypeKind::Int(..=32) | TypeKind::Float(..=32) => Parts { ty: Type::I32, count: 1 },
            TypeKind::Int(bits) | TypeKind::Float(bits) => {
                Parts { ty: Type::I64, count: bits.div_ceil(64) }
            }
            TypeKind::Ptr | TypeKind::Root | TypeKind::Aggregate => {
                Parts { ty: self.pointer, count: 1 }
            }
            TypeKind::Vector { .. } => self.vector_parts(ty),
            TypeKind::Void => Parts { ty: Type::I32, count: 0 },
        }
    }

    /// As in LLVM: under `simd128` a vector is widened to a `v128` or split into several if its lanes are a
    /// power of two in number, or become so by filling exactly one. Any other travels lane by lane.
    fn vector_parts(&self, ty: Type) -> Parts {
        let (count, lane_bits) = (ty.lane_count(), self.layouts.bits(ty.lane_type()));
        let fits = match lane_bits {
            1 => matches!(count, 2 | 4 | 8 | 16),
            8 | 16 | 32 | 64 if ty.lane_type() != Type::F16 => {
                count.is_power_of_two() || count.next_power_of_two() * lane_bits == 128
            }
            _ => false,
        };
        if fits && self.features.contains(Features::SIMD128) {
            return Parts { ty: MachineType::V128.ty(), count: (count * lane_bits).div_ceil(128) };
        }
        let lane = self.parts(ty.lane_type());
        Parts { count: lane.count * ty.lane_count(), ..lane }
    }
}
