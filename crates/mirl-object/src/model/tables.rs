//! Tables, and the segments that an object states for tables and memories.
//!
//! Unlike a [`Segment`](super::Segment), these are never moved or merged, and code names them by index.

use std::borrow::Cow;

use crate::constant::ConstExpr;
use crate::types::{RefType, TableType};

/// A defined table.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub(crate) ty: TableType,
    pub(crate) init: Option<ConstExpr>,
}

impl Table {
    /// A table whose elements all start as `init`, or else as null. Of globals, `init` may read only imported ones.
    pub fn new(ty: TableType, init: Option<ConstExpr>) -> Self {
        Self { ty, init }
    }

    /// The table's type.
    pub fn ty(&self) -> TableType {
        self.ty
    }

    /// What each element starts as. None stands for null.
    pub fn init(&self) -> Option<&ConstExpr> {
        self.init.as_ref()
    }
}

/// A list of references, for a table or for instructions such as `table.init` and `array.new_elem`.
#[derive(Clone, Debug, PartialEq)]
pub struct ElementSegment {
    pub(crate) mode: ElementMode,
    pub(crate) ty: RefType,
    pub(crate) elements: Elements,
}

impl ElementSegment {
    /// A segment of `elements` that have the type `ty`.
    pub fn new(mode: ElementMode, ty: RefType, elements: Elements) -> Self {
        Self { mode, ty, elements }
    }

    /// When the segment is used.
    pub fn mode(&self) -> &ElementMode {
        &self.mode
    }

    /// The type of the elements.
    pub fn ty(&self) -> RefType {
        self.ty
    }

    /// The elements.
    pub fn elements(&self) -> &Elements {
        &self.elements
    }
}

/// When an element segment is used.
#[derive(Clone, Debug, PartialEq)]
pub enum ElementMode {
    /// It is copied into a table when the module is instantiated. A linker always keeps it.
    Active {
        /// The index of the table's symbol.
        table: u32,
        /// The slot of the first element.
        offset: ConstExpr,
    },
    /// Code uses it. A linker keeps it if code that is kept names it.
    Passive,
    /// It declares functions for `ref.func`. A linker does that itself, so it too is kept only if code names it.
    Declarative,
}

/// What an element segment holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Elements {
    /// References to the functions that the symbols of these indices name.
    Functions(Vec<u32>),
    /// The values of these expressions.
    Expressions(Vec<ConstExpr>),
}

impl Elements {
    /// The number of elements.
    pub fn count(&self) -> usize {
        match self {
            Self::Functions(symbols) => symbols.len(),
            Self::Expressions(list) => list.len(),
        }
    }
}

/// Bytes for a stated place of a memory, or for instructions such as `memory.init` and `array.new_data`.
#[derive(Clone, Debug, PartialEq)]
pub struct DataSegment<'a> {
    pub(crate) mode: DataMode,
    pub(crate) bytes: Cow<'a, [u8]>,
}

impl<'a> DataSegment<'a> {
    /// A segment of `bytes`.
    pub fn new(mode: DataMode, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { mode, bytes: bytes.into() }
    }

    /// When the segment is used.
    pub fn mode(&self) -> &DataMode {
        &self.mode
    }

    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// When a data segment is used.
#[derive(Clone, Debug, PartialEq)]
pub enum DataMode {
    /// It is copied into a memory when the module is instantiated. A linker always keeps it.
    Active {
        /// The index of the memory's symbol.
        memory: u32,
        /// The address of the first byte.
        offset: ConstExpr,
    },
    /// Code uses it. A linker keeps it if code that is kept names it.
    Passive,
}
