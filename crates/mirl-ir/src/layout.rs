//! Sizes, alignments and field offsets, as clang gives them on a target.

#![deny(clippy::wildcard_enum_match_arm)]

use std::fmt;

use cranelift_entity::EntityRef;

use crate::aggregate::FieldKind;
use crate::table::{IdTable, Position};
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

/// All that a layout takes from a target. The default is that of `wasm32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DataLayout {
    pub(crate) pointer_bits: u32,
    pub(crate) max_scalar_align: u32,
    pub(crate) max_float_align: u32,
}

impl DataLayout {
    pub(crate) fn of(target: &Target) -> Self {
        Self {
            pointer_bits: target.pointer_bits(),
            max_scalar_align: target.max_scalar_align(),
            max_float_align: target.max_float_align(),
        }
    }
}

impl Default for DataLayout {
    fn default() -> Self {
        Self { pointer_bits: 32, max_scalar_align: 16, max_float_align: 16 }
    }
}

/// As the text form has it.
impl fmt::Display for DataLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pointer_bits {} max_scalar_align {}", self.pointer_bits, self.max_scalar_align)?;
        if self.max_float_align != self.max_scalar_align {
            write!(f, " max_float_align {}", self.max_float_align)?;
        }
        Ok(())
    }
}

/// The layout of every type of one module on one target.
#[derive(Clone, Debug, Default)]
pub struct Layouts {
    data: DataLayout,
    aggregates: IdTable<Position, AggregateLayout>,
}

#[derive(Clone, Debug)]
struct AggregateLayout {
    whole: Layout,
    members: Members,
    holds_roots: bool,
}

/// Where members start, in bits.
#[derive(Clone, Debug)]
enum Members {
    At(Vec<u64>),
    Every(u64),
}

impl Layouts {
    /// Lays out all of `types` for any target. [`Module::layouts`](crate::Module::layouts) keeps those of the
    /// module's own target up to date.
    pub fn new(types: &Types, target: &Target) -> Self {
        let data = DataLayout::of(target);
        if data == types.layouts.data { types.layouts.clone() } else { Self::by(types, data) }
    }

    pub(crate) fn by(types: &Types, data: DataLayout) -> Self {
        let mut layouts = Self { data, aggregates: IdTable::default() };
        types.iter().for_each(|(_, aggregate)| layouts.add(aggregate));
        layouts
    }

    /// Lays out the next aggregate.
    pub(crate) fn add(&mut self, aggregate: &Aggregate) {
        let layout = match aggregate {
            Aggregate::Struct(record) => self.record(record, false),
            Aggregate::Union(record) => self.record(record, true),
            Aggregate::Array(element, length) => {
                let Layout { size, align } = self.of(*element);
                let whole = Layout { size: size.saturating_mul(*length), align };
                let holds_roots = *length > 0 && self.holds_roots(*element);
                AggregateLayout {
                    whole,
                    members: Members::Every(size.saturating_mul(8)),
                    holds_roots,
                }
            }
        };
        self.aggregates.push(layout);
    }

    pub(crate) fn fork(&self) -> Self {
        Self { data: self.data, aggregates: self.aggregates.fork() }
    }

    pub(crate) fn data(&self) -> DataLayout {
        self.data
    }

    #[inline]
    fn aggregate(&self, ty: Type) -> Option<&AggregateLayout> {
        self.aggregates.get(Position::new(ty.aggregate_index()?))
    }

    #[inline]
    pub(crate) fn holds_roots(&self, ty: Type) -> bool {
        ty == Type::ROOT || self.aggregate(ty).is_some_and(|layout| layout.holds_roots)
    }

    /// The layout of `ty`.
    ///
    /// # Panics
    /// If `ty` is an aggregate that was not among the types laid out.
    #[inline]
    pub fn of(&self, ty: Type) -> Layout {
        let max_align = match ty.kind() {
            TypeKind::Aggregate => {
                return self.aggregate(ty).expect("the type is of this module").whole;
            }
            TypeKind::Vector { .. } => u32::MAX,
            TypeKind::Reference { .. } => 1,
            TypeKind::Float(_) => self.data.max_float_align,
            TypeKind::Void | TypeKind::Int(_) | TypeKind::Ptr | TypeKind::Root => {
                self.data.max_scalar_align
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
            | TypeKind::Root
            | TypeKind::Reference { .. }
            | TypeKind::Vector { .. } => self.bits(ty).div_ceil(8).into(),
        }
    }

    /// The width of a scalar or a vector, pointers included.
    #[inline]
    pub fn bits(&self, ty: Type) -> u32 {
        if matches!(ty.lane_type(), Type::PTR | Type::ROOT) {
            self.data.pointer_bits * ty.lane_count()
        } else {
            ty.bits()
        }
    }

    /// The offset in bits of the member at `index` of an aggregate, if there is such a field.
    pub fn member_bit_offset(&self, ty: Type, index: u64) -> Option<u64> {
        match &self.aggregate(ty)?.members {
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
        let holds_roots = record
            .fields
            .iter()
            .filter_map(|field| field.value_type())
            .any(|ty| self.holds_roots(ty));
        AggregateLayout {
            whole: Layout { size, align },
            members: Members::At(offsets),
            holds_roots,
        }
    }
}

/// Saturates, as sizes do: what is that large is refused later.
pub fn round_up(amount: u64, unit: u64) -> u64 {
    amount.checked_next_multiple_of(unit).unwrap_or(u64::MAX)
}
