//! Sizes, alignments and field offsets, as clang gives them on a target.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::aggregate::FieldKind;
use crate::{Aggregate, Record, Target, Type, TypeKind, Types};

/// The size and alignment of a type, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// The distance between array elements. It saturates for a type that no address space could hold.
    pub size: u64,
    /// A power of two.
    pub align: u32,
}

/// The layout of every type of one module on one target.
#[derive(Clone, Debug)]
pub struct Layouts {
    pointer_bits: u32,
    max_scalar_align: u32,
    aggregates: Vec<AggregateLayout>,
}

#[derive(Clone, Debug)]
struct AggregateLayout {
    whole: Layout,
    members: Members,
}

/// Where members start, in bits.
#[derive(Clone, Debug)]
enum Members {
    At(Vec<u64>),
    Every(u64),
}

impl Layouts {
    /// Lays out all of `types`.
    pub fn new(types: &Types, target: &Target) -> Self {
        let mut layouts = Self {
            pointer_bits: target.pointer_bits(),
            max_scalar_align: target.max_scalar_align(),
            aggregates: Vec::new(),
        };
        for (_, aggregate) in types.iter() {
            let layout = match aggregate {
                Aggregate::Struct(record) => layouts.record(record, false),
                Aggregate::Union(record) => layouts.record(record, true),
                Aggregate::Array(element, length) => {
                    let Layout { size, align } = layouts.of(*element);
                    let whole = Layout { size: size.saturating_mul(*length), align };
                    AggregateLayout { whole, members: Members::Every(size.saturating_mul(8)) }
                }
            };
            layouts.aggregates.push(layout);
        }
        layouts
    }

    /// The layout of `ty`.
    ///
    /// # Panics
    /// If `ty` is an aggregate that was not among the types laid out.
    #[inline]
    pub fn of(&self, ty: Type) -> Layout {
        let max_align = match ty.kind() {
            TypeKind::Aggregate => {
                return self.aggregates[ty.aggregate_index().expect("it is an aggregate")].whole;
            }
            TypeKind::Vector { .. } => u32::MAX,
            TypeKind::Void | TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Ptr => {
                self.max_scalar_align
            }
        };
        let bytes = self.bits(ty).div_ceil(8);
        let align = bytes.next_power_of_two().min(max_align);
        Layout { size: bytes.next_multiple_of(align).into(), align }
    }

    /// How many bytes a load or a store of `ty` touches. That leaves out the padding of a scalar or a vector.
    #[inline]
    pub fn store_size(&self, ty: Type) -> u64 {
        match ty.kind() {
            TypeKind::Aggregate => self.of(ty).size,
            TypeKind::Void
            | TypeKind::Int(_)
            | TypeKind::Float(_)
            | TypeKind::Ptr
            | TypeKind::Vector { .. } => self.bits(ty).div_ceil(8).into(),
        }
    }

    /// The width of a scalar or a vector, pointers included.
    #[inline]
    pub fn bits(&self, ty: Type) -> u32 {
        if ty.lane_type() == Type::PTR { self.pointer_bits * ty.lane_count() } else { ty.bits() }
    }

    /// The offset in bits of the member at `index` of an aggregate, if there is such a field.
    pub fn member_bit_offset(&self, ty: Type, index: u64) -> Option<u64> {
        match &self.aggregates.get(ty.aggregate_index()?)?.members {
            Members::At(offsets) => offsets.get(usize::try_from(index).ok()?).copied(),
            Members::Every(stride) => Some(stride.saturating_mul(index)),
        }
    }

    fn record(&self, record: &Record, is_union: bool) -> AggregateLayout {
        let mut align = record.align.unwrap_or(1);
        let mut end = 0;
        let mut offsets = Vec::with_capacity(record.fields.len());
        for field in &record.fields {
            let declared = self.of(field.declared_type());
            let field_align = if record.packed { 1 } else { declared.align };
            let free = if is_union { 0 } else { end };
            let aligned = round_up(free, u64::from(field_align) * 8);
            let (offset, bits) = match field.kind() {
                FieldKind::Plain => (aligned, declared.size.saturating_mul(8)),
                FieldKind::Flexible => (aligned, 0),
                FieldKind::Padding(0) => (round_up(free, u64::from(declared.align) * 8), 0),
                FieldKind::Bits(width) | FieldKind::Padding(width) => {
                    let unit = declared.size * 8;
                    let straddles = !record.packed && free % unit + u64::from(width) > unit;
                    (if straddles { aligned } else { free }, width.into())
                }
            };
            if !matches!(field.kind(), FieldKind::Padding(_)) {
                align = align.max(field_align);
            }
            offsets.push(offset);
            end = offset.saturating_add(bits).max(end);
        }
        let size = if end == u64::MAX { end } else { round_up(end.div_ceil(8), align.into()) };
        AggregateLayout { whole: Layout { size, align }, members: Members::At(offsets) }
    }
}

/// Saturates, as sizes do: what is that large is refused later.
pub fn round_up(amount: u64, unit: u64) -> u64 {
    amount.checked_next_multiple_of(unit).unwrap_or(u64::MAX)
}
