//! Structs, unions and arrays, with all that the C ABI needs to know of them.
//!
//! Invariant: an aggregate is interned after its members, so a table about aggregates is filled in
//! one forward sweep, without recursion.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::heap::{Entry, HeapStore};
use crate::layout::{DataLayout, Layouts};
use crate::table::{IdTable, Layer, Layers, Position};
use crate::{Type, TypeKind};

/// A type made of other types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Aggregate {
    /// Fields one after another.
    Struct(Record),
    /// Fields that share their bytes.
    Union(Record),
    /// A number of elements of one type.
    Array(Type, u64),
}

impl Aggregate {
    /// How many fields or elements there are.
    pub fn member_count(&self) -> u64 {
        match self {
            Self::Struct(record) | Self::Union(record) => record.fields.len() as u64,
            Self::Array(_, length) => *length,
        }
    }

    /// The field at `index`. An element of an array is a plain field.
    pub fn field(&self, index: u64) -> Option<Field> {
        match self {
            Self::Struct(record) | Self::Union(record) => {
                record.fields.get(usize::try_from(index).ok()?).copied()
            }
            Self::Array(element, length) => (index < *length).then(|| Field::from(*element)),
        }
    }

    /// The same aggregate, with what `change` gives for the type of each member.
    pub(crate) fn map_members(mut self, change: impl Fn(Type) -> Type) -> Self {
        match &mut self {
            Self::Struct(record) | Self::Union(record) => {
                record.fields.iter_mut().for_each(|field| field.ty = change(field.ty));
            }
            Self::Array(element, _) => *element = change(*element),
        }
        self
    }
}

/// The fields of a struct or union, and how they are laid out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Record {
    /// The fields, in order.
    pub fields: Vec<Field>,
    /// Whether fields give up their alignment, as with `__attribute__((packed))`.
    pub packed: bool,
    /// The least alignment in bytes, as with `__attribute__((aligned(N)))`.
    pub align: Option<u32>,
}

impl Record {
    /// A record with C's usual layout.
    pub fn new(fields: impl IntoIterator<Item = impl Into<Field>>) -> Self {
        Self { fields: fields.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// The same record without padding.
    #[must_use]
    pub fn packed(self) -> Self {
        Self { packed: true, ..self }
    }

    /// The same record, aligned to at least `bytes`.
    #[must_use]
    pub fn aligned(self, bytes: u32) -> Self {
        Self { align: Some(bytes), ..self }
    }
}

/// A member of a struct or union. A plain one is made from its type, with `into`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    ty: Type,
    kind: FieldKind,
}

/// How a field uses its declared type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldKind {
    /// It holds one value of the type.
    Plain,
    /// A named bit-field of this width.
    Bits(u32),
    /// An unnamed bit-field of this width.
    Padding(u32),
    /// An array of unstated length, at the end of a struct.
    Flexible,
}

impl Field {
    /// The bit-field `ty name : width`. Its values are integers of `width` bits.
    pub fn bits(ty: Type, width: u32) -> Self {
        Self { ty, kind: FieldKind::Bits(width) }
    }

    /// The unnamed bit-field `ty : width`, which holds no value.
    pub fn padding(ty: Type, width: u32) -> Self {
        Self { ty, kind: FieldKind::Padding(width) }
    }

    /// The flexible array member `element name[]`, which is no part of the struct's value.
    pub fn flexible(element: Type) -> Self {
        Self { ty: element, kind: FieldKind::Flexible }
    }

    /// The type that the field was declared with.
    pub fn declared_type(self) -> Type {
        self.ty
    }

    /// The type of the field's value, if it holds one.
    pub fn value_type(self) -> Option<Type> {
        match self.kind {
            FieldKind::Plain => Some(self.ty),
            FieldKind::Bits(width) => Type::int(width),
            FieldKind::Padding(_) | FieldKind::Flexible => None,
        }
    }

    #[doc(hidden)]
    pub fn kind(self) -> FieldKind {
        self.kind
    }
}

impl From<Type> for Field {
    fn from(ty: Type) -> Self {
        Self { ty, kind: FieldKind::Plain }
    }
}

/// Why an aggregate cannot be a type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TypeError {
    /// A member is `void`, a reference, or an aggregate of another module.
    #[error("{0} cannot be a member of an aggregate of this module")]
    Member(Type),
    /// The bit-field at this position is malformed.
    #[error(
        "field {0}: a bit-field is i8, i16, i32, i64 or i128, no narrower than its width, and has bits if named"
    )]
    BitField(usize),
    /// The flexible array at this position does not end a struct.
    #[error("field {0}: a flexible array can only be the last field of a struct")]
    Flexible(usize),
    /// The stated alignment is not a power of two.
    #[error("the alignment {0} is not a power of two")]
    Alignment(u32),
    /// The field of a union at this position is a root, or holds one.
    #[error(
        "field {0}: a union cannot hold a root, since a collector could not tell whether it does"
    )]
    RootInUnion(usize),
    /// The module's table of aggregates is full.
    #[error("a module holds at most {} aggregate types", Type::MAX_AGGREGATES)]
    TooMany,
    /// The table of heap types is full.
    #[error("a module defines at most {} heap types", crate::HeapType::MAX_DEFINED)]
    TooManyHeapTypes,
}

/// The aggregates and the heap types of one module.
#[derive(Clone, Debug, Default)]
pub struct Types {
    pub(crate) aggregates: IdTable<Position, Aggregate>,
    known: Layers<FxHashMap<Aggregate, Type>>,
    /// Of every aggregate, by the module's data layout.
    pub(crate) layouts: Layouts,
    pub(crate) heap: HeapStore,
}

impl Types {
    /// The type of `aggregate`; equal aggregates get the same one.
    pub fn intern(&mut self, aggregate: Aggregate) -> Result<Type, TypeError> {
        if let Some(ty) = self.find(&aggregate) {
            return Ok(ty);
        }
        match &aggregate {
            Aggregate::Struct(record) => self.check_record(record, true)?,
            Aggregate::Union(record) => self.check_record(record, false)?,
            Aggregate::Array(element, _) => self.check_member(*element)?,
        }
        if self.aggregates.len() == Type::MAX_AGGREGATES {
            return Err(TypeError::TooMany);
        }
        let ty = Type::aggregate(self.aggregates.len());
        self.layouts.add(&aggregate);
        self.aggregates.push(aggregate.clone());
        self.known.top_mut().insert(aggregate, ty);
        Ok(ty)
    }

    pub(crate) fn find(&self, aggregate: &Aggregate) -> Option<Type> {
        self.known.all().find_map(|known| known.get(aggregate)).copied()
    }

    pub(crate) fn fork(&self) -> Self {
        Self {
            aggregates: self.aggregates.fork(),
            known: self.known.fork(FxHashMap::default()),
            layouts: self.layouts.fork(),
            heap: self.heap.fork(),
        }
    }

    /// The aggregates and the heap types that have been added since the fork.
    pub(crate) fn into_own(self) -> (Layer<Aggregate>, Layer<Entry>) {
        (self.aggregates.into_top(), self.heap.entries.into_top())
    }

    pub(crate) fn set_data_layout(&mut self, data: DataLayout) {
        if data != self.layouts.data() {
            self.layouts = Layouts::by(self, data);
        }
    }

    /// What `ty` is made of, if it is an aggregate of this module.
    pub fn get(&self, ty: Type) -> Option<&Aggregate> {
        self.aggregates.get(Position::new(ty.aggregate_index()?))
    }

    /// Every aggregate, each after its members.
    pub fn iter(&self) -> impl Iterator<Item = (Type, &Aggregate)> {
        self.aggregates
            .values()
            .enumerate()
            .map(|(index, aggregate)| (Type::aggregate(index), aggregate))
    }

    /// Whether a value of this module can have the type `ty`.
    #[inline]
    pub(crate) fn is_value_type(&self, ty: Type) -> bool {
        match ty.kind() {
            TypeKind::Void => false,
            TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Ptr | TypeKind::Vector { .. } => true,
            TypeKind::Root => true,
            TypeKind::Reference { heap, .. } => {
                heap.id().is_none_or(|id| self.heap.entries.is_valid(id))
            }
            TypeKind::Aggregate => self.get(ty).is_some(),
        }
    }

    /// Whether `ty` is a [value's type](Self::is_value_type) that can lie in memory, as all but a reference can.
    #[inline]
    pub(crate) fn is_storable(&self, ty: Type) -> bool {
        !ty.is_reference() && self.is_value_type(ty)
    }

    /// Whether `ty` is a root, or an aggregate of this module with one in it, at any depth.
    #[inline]
    #[doc(hidden)]
    pub fn holds_roots(&self, ty: Type) -> bool {
        self.layouts.holds_roots(ty)
    }

    /// The type of the value at `index` in an aggregate or vector.
    pub fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        if ty.is_vector() {
            return (index < ty.lane_count().into()).then(|| ty.lane_type());
        }
        self.get(ty)?.field(index)?.value_type()
    }

    fn check_member(&self, ty: Type) -> Result<(), TypeError> {
        if self.is_storable(ty) { Ok(()) } else { Err(TypeError::Member(ty)) }
    }

    fn check_record(&self, record: &Record, is_struct: bool) -> Result<(), TypeError> {
        if let Some(align) = record.align.filter(|align| !align.is_power_of_two()) {
            return Err(TypeError::Alignment(align));
        }
        for (position, &Field { ty, kind }) in record.fields.iter().enumerate() {
            self.check_member(ty)?;
            let holds = |width| {
                ty.is_int() && matches!(ty.bits(), 8 | 16 | 32 | 64 | 128) && width <= ty.bits()
            };
            match kind {
                _ if !is_struct && self.holds_roots(ty) => {
                    return Err(TypeError::RootInUnion(position));
                }
                FieldKind::Bits(0) => return Err(TypeError::BitField(position)),
                FieldKind::Bits(width) | FieldKind::Padding(width) if !holds(width) => {
                    return Err(TypeError::BitField(position));
                }
                FieldKind::Flexible if !is_struct || position + 1 != record.fields.len() => {
                    return Err(TypeError::Flexible(position));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
