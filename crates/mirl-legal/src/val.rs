//! A source value in machine values.
//!
//! | Type | Is held as |
//! |---|---|
//! | An integer of up to 64 bits, or `f16` | The low bits of an `i32` or `i64`, its *container* |
//! | A wider integer, or `f128` | `i64` limbs, the lowest first |
//! | A vector | Its lanes, or 128-bit registers if it is [packed](crate::expand::simd) |
//! | A small aggregate | Its [cells](mirl_ir::Cell) |
//! | Any other aggregate | The address of a copy that is never written again |
//!
//! Invariant: a pointer or a root has become an integer. The spare bits of a container hold what [`Upper`] says, and
//! across an edge they are zero.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::{Type, TypeKind, Value};
use smallvec::SmallVec;

use crate::emit::{REGISTER, V128, Values};

pub(crate) type Vals = SmallVec<[Val; 4]>;

/// What is known of the spare bits of a container. Where there are none, both hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Upper {
    pub(crate) zeros: bool,
    pub(crate) signs: bool,
}

impl Upper {
    pub(crate) const UNKNOWN: Self = Self { zeros: false, signs: false };
    pub(crate) const ZEROS: Self = Self { zeros: true, signs: false };
    pub(crate) const SIGNS: Self = Self { zeros: false, signs: true };
    pub(crate) const BOTH: Self = Self { zeros: true, signs: true };

    /// What holds for both.
    pub(crate) fn and(self, other: Self) -> Self {
        Self { zeros: self.zeros && other.zeros, signs: self.signs && other.signs }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Val {
    pub(crate) ty: Type,
    /// The one machine value, or where the parts start.
    id: u32,
    pub(crate) upper: Upper,
    /// For a packed vector, the bytes of a lane in its registers; else zero.
    lane_bytes: u8,
    /// Whether the scalars that it was packed from follow its registers among the parts.
    has_lanes: bool,
}

impl Val {
    #[inline]
    pub(crate) fn new(ty: Type, value: Value, upper: Upper) -> Self {
        Self::whole(ty, value).retyped(ty, upper)
    }

    /// A value that fills its container.
    #[inline]
    pub(crate) fn whole(ty: Type, value: Value) -> Self {
        Self { ty, id: value.as_bits(), upper: Upper::BOTH, lane_bytes: 0, has_lanes: false }
    }

    /// The same machine values, read as a type that has the same container.
    #[inline]
    pub(crate) fn retyped(self, ty: Type, upper: Upper) -> Self {
        Self {
            ty,
            upper: if spare_bits(ty) == 0 || self.is_packed() { Upper::BOTH } else { upper },
            ..self
        }
    }

    /// The one machine value.
    #[inline]
    pub(crate) fn value(self) -> Value {
        Value::from_bits(self.id)
    }

    #[inline]
    pub(crate) fn bits(self) -> u32 {
        self.ty.lane_bits()
    }

    #[inline]
    pub(crate) fn is_wide(self) -> bool {
        self.bits() > 64
    }

    #[inline]
    pub(crate) fn is_packed(self) -> bool {
        self.lane_bytes > 0
    }

    pub(crate) fn lane_bytes(self) -> u8 {
        self.lane_bytes
    }

    fn part_count(self) -> usize {
        match self.lane_bytes {
            0 => part_count(self.ty) as usize,
            bytes => (self.ty.lane_count() as usize * usize::from(bytes)).div_ceil(16),
        }
    }
}

/// The lanes, limbs, registers and cells of the [`Val`]s that are several machine values.
#[derive(Debug, Default)]
pub(crate) struct Parts {
    vals: Vec<Val>,
}

impl Parts {
    pub(crate) fn clear(&mut self) {
        self.vals.clear();
    }

    /// The lanes, limbs or registers of `val`.
    pub(crate) fn of(&self, val: Val) -> Vals {
        Vals::from_slice(&self.vals[val.id as usize..][..val.part_count()])
    }

    /// The lane, limb or register of `val` at `index`.
    pub(crate) fn at(&self, val: Val, index: usize) -> Val {
        self.vals[val.id as usize + index]
    }

    /// The `i64`s of a scalar of more than 32 bits.
    pub(crate) fn limbs(&self, val: Val) -> Vals {
        if val.is_wide() {
            self.of(val)
        } else {
            Vals::from_slice(&[val.retyped(Type::I64, Upper::BOTH)])
        }
    }

    pub(crate) fn registers(&self, val: Val) -> Values {
        self.of(val).iter().map(|register| register.value()).collect()
    }

    pub(crate) fn known_lanes(&self, val: Val) -> Option<&[Val]> {
        val.has_lanes.then(|| {
            &self.vals[val.id as usize + val.part_count()..][..val.ty.lane_count() as usize]
        })
    }

    pub(crate) fn join(&mut self, ty: Type, parts: &[Val], upper: Upper) -> Val {
        debug_assert_eq!(parts.len(), part_count(ty) as usize);
        let id = self.vals.len() as u32;
        self.vals.extend_from_slice(parts);
        Val { id, ..Val::default() }.retyped(ty, upper)
    }

    /// The cells of a small aggregate that has `count` of them.
    pub(crate) fn cells(&self, val: Val, count: usize) -> Vals {
        Vals::from_slice(&self.vals[val.id as usize..][..count])
    }

    /// The small aggregate that has these cells.
    pub(crate) fn join_cells(&mut self, ty: Type, cells: &[Val]) -> Val {
        let id = self.vals.len() as u32;
        self.vals.extend_from_slice(cells);
        Val { ty, id, upper: Upper::BOTH, ..Val::default() }
    }

    /// A packed vector, with the scalars that it was made from if there are any.
    pub(crate) fn join_packed(
        &mut self,
        ty: Type,
        lane_bytes: u8,
        registers: &[Value],
        lanes: &[Val],
    ) -> Val {
        let id = self.vals.len() as u32;
        self.vals.extend(registers.iter().map(|&register| Val::whole(V128, register)));
        self.vals.extend_from_slice(lanes);
        Val { ty, id, upper: Upper::BOTH, lane_bytes, has_lanes: !lanes.is_empty() }
    }

    pub(crate) fn pack_registers(&mut self, ty: Type, lane_bytes: u8, registers: &[Value]) -> Val {
        self.join_packed(ty, lane_bytes, registers, &[])
    }

    /// The same registers as another vector.
    pub(crate) fn repack(&mut self, val: Val, ty: Type) -> Val {
        let lane_bytes = if ty.lane_bits() == 1 { val.lane_bytes() } else { usual_lane_bytes(ty) };
        self.pack_registers(ty, lane_bytes, &self.registers(val))
    }
}

/// Whether a `ty` is one machine value, with no spare bits.
#[inline]
pub(crate) fn is_machine_word(ty: Type) -> bool {
    (ty == Type::I32) | (ty == Type::I64) | (ty == Type::F32) | (ty == Type::F64)
}

/// The integer that holds a scalar's bits.
#[inline]
pub(crate) fn container(ty: Type) -> Type {
    match ty.lane_bits() {
        ..=32 => Type::I32,
        bits => Type::working_int(bits.next_multiple_of(64)),
    }
}

#[inline]
pub(crate) fn spare_bits(ty: Type) -> u32 {
    match ty.lane_bits() {
        0 => 0,
        bits @ ..=32 => 32 - bits,
        bits => bits.wrapping_neg() % 64,
    }
}

/// The number of lanes or limbs; zero for a scalar that is one machine value, and for an aggregate.
#[inline]
pub(crate) fn part_count(ty: Type) -> u32 {
    match ty.kind() {
        TypeKind::Vector { lanes, .. } => lanes,
        TypeKind::Int(bits @ 65..) | TypeKind::Float(bits @ 65..) => bits.div_ceil(64),
        TypeKind::Void
        | TypeKind::Int(_)
        | TypeKind::Float(_)
        | TypeKind::Ptr
        | TypeKind::Root
        | TypeKind::Reference { .. }
        | TypeKind::Aggregate => 0,
    }
}

/// The bytes of a lane across an edge or a call. A mask fills exactly one register there.
pub(crate) fn usual_lane_bytes(ty: Type) -> u8 {
    (if ty.lane_bits() == 1 { REGISTER as u32 / ty.lane_count() } else { ty.lane_bits() / 8 }) as u8
}
