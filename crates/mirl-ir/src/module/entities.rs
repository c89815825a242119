//! The tables, memories and segments that a module declares, and which its instructions name as entities.

use super::{ConstExpr, ConstOp, Declaration, Item, Linkage, Module, ModuleError};
use crate::{Symbol, Type};

/// The bytes in a page of a memory.
const PAGE_BYTES: u64 = 1 << 16;

/// How large a table or a memory is, in entries or in pages of 64 KiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The type of an index or an address, and of a size: `i32` or `i64`.
    pub index: Type,
    /// The size at first. An import is at least so large.
    pub minimum: u64,
    /// The size beyond which it cannot grow.
    pub maximum: Option<u64>,
}

impl Limits {
    /// Limits with indices of 32 bits.
    pub fn new(minimum: u64, maximum: Option<u64>) -> Self {
        Self { index: Type::I32, minimum, maximum }
    }

    /// The same limits with indices of 64 bits.
    #[must_use]
    pub fn index64(self) -> Self {
        Self { index: Type::I64, ..self }
    }
}

/// An array of references that has no address: a WebAssembly table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Table {
    /// The type of an entry, a reference.
    pub element: Type,
    /// The size at first and at most.
    pub limits: Limits,
    /// What each entry starts as, if not null. Only imported globals can be read here.
    pub initial: Option<ConstExpr>,
}

impl Table {
    /// A table whose entries start as null.
    pub fn new(element: Type, limits: Limits) -> Self {
        Self { element, limits, initial: None }
    }
}

/// A WebAssembly memory apart from the one that pointers point into. Its addresses are integers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// The size at first and at most.
    pub limits: Limits,
    /// Whether threads share the memory. Then it has a maximum.
    pub shared: bool,
}

impl Memory {
    /// A memory of one thread.
    pub fn new(limits: Limits) -> Self {
        Self { limits, shared: false }
    }
}

/// Bytes or references that are copied into a declared memory, a table or an array. Its linkage is local.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Segment {
    /// The segment's bytes or references.
    pub contents: SegmentContents,
    /// For an *active* segment, the memory or the table and the offset there. Such segments are copied and dropped
    /// when the module is instantiated, in the order of their symbols. Any other is *passive*.
    pub placement: Option<(Symbol, ConstExpr)>,
}

/// What a [`Segment`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SegmentContents {
    /// These bytes: it is a data segment.
    Bytes(Vec<u8>),
    /// References of this type: it is an element segment.
    Elements(Type, Vec<ConstExpr>),
}

impl Segment {
    /// A passive segment of bytes.
    pub fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self { contents: SegmentContents::Bytes(bytes.into()), placement: None }
    }

    /// A passive segment of references.
    pub fn elements(ty: Type, elements: impl IntoIterator<Item = ConstExpr>) -> Self {
        Self {
            contents: SegmentContents::Elements(ty, elements.into_iter().collect()),
            placement: None,
        }
    }

    /// The same segment, active at `offset` in a memory or a table.
    #[must_use]
    pub fn at(self, target: Symbol, offset: ConstExpr) -> Self {
        Self { placement: Some((target, offset)), ..self }
    }

    /// The type of the references, unless it holds bytes.
    pub fn element_type(&self) -> Option<Type> {
        match self.contents {
            SegmentContents::Bytes(_) => None,
            SegmentContents::Elements(ty, _) => Some(ty),
        }
    }

    /// The references, which a segment of bytes has none of.
    pub fn expressions(&self) -> &[ConstExpr] {
        match &self.contents {
            SegmentContents::Bytes(_) => &[],
            SegmentContents::Elements(_, elements) => elements,
        }
    }

    /// Where an active segment goes, if that is a number.
    #[doc(hidden)]
    pub fn constant_offset(&self) -> Option<u64> {
        let &[ConstOp::Number(_, [offset, _])] = self.placement.as_ref()?.1.ops() else {
            return None;
        };
        Some(offset)
    }
}

/// Tables, memories and segments.
impl Module {
    /// Adds a table with no further attributes.
    pub fn declare_table(
        &mut self,
        name: &str,
        linkage: Linkage,
        table: Table,
    ) -> Result<Symbol, ModuleError> {
        self.declare(name, Declaration::new(table, linkage))
    }

    /// Adds a memory with no further attributes.
    pub fn declare_memory(
        &mut self,
        name: &str,
        linkage: Linkage,
        memory: Memory,
    ) -> Result<Symbol, ModuleError> {
        self.declare(name, Declaration::new(memory, linkage))
    }

    /// Adds a segment, under a name of the module's choosing.
    pub fn declare_segment(&mut self, segment: Segment) -> Symbol {
        self.declare_numbered("segment", Declaration::new(segment, Linkage::Local))
    }

    /// Where an active segment goes, if that is a number and the segment is sure to fit there.
    #[doc(hidden)]
    pub fn fitting_offset(&self, segment: &Segment) -> Option<u64> {
        let (length, unit) = match &segment.contents {
            SegmentContents::Bytes(bytes) => (bytes.len(), PAGE_BYTES),
            SegmentContents::Elements(_, elements) => (elements.len(), 1),
        };
        let start = segment.constant_offset()?;
        let end = start.checked_add(length as u64)?;
        let limits = self.limits(segment.placement.as_ref()?.0)?;
        (end.div_ceil(unit) <= limits.minimum).then_some(start)
    }

    /// What `symbol` stands for, if it is a table of this module.
    pub fn table(&self, symbol: Symbol) -> Option<&Table> {
        if let Item::Table(table) = &self.get(symbol)?.item { Some(table) } else { None }
    }

    /// What `symbol` stands for, if it is a memory of this module.
    pub fn memory(&self, symbol: Symbol) -> Option<&Memory> {
        if let Item::Memory(memory) = &self.get(symbol)?.item { Some(memory) } else { None }
    }

    /// What `symbol` stands for, if it is a segment of this module.
    pub fn segment(&self, symbol: Symbol) -> Option<&Segment> {
        if let Item::Segment(segment) = &self.get(symbol)?.item { Some(segment) } else { None }
    }

    /// The limits of `symbol`, if it is a table or a memory of this module.
    #[inline]
    pub fn limits(&self, symbol: Symbol) -> Option<Limits> {
        self.memory(symbol).map(|memory| memory.limits).or_else(|| Some(self.table(symbol)?.limits))
    }

    /// Whether `symbol` is a table, a memory or a segment of this module.
    #[inline]
    pub(crate) fn is_entity(&self, symbol: Symbol) -> bool {
        self.limits(symbol).is_some() || self.segment(symbol).is_some()
    }
}
