//! The entries of wasm's own sections.

use std::borrow::Cow;

use crate::coded::coded;
use crate::contents::Contents;
use crate::types::{GlobalType, Limits, TableType, ValType};

/// The bits of the first byte of [`Limits`].
pub(crate) mod limit_flags {
    pub(crate) const HAS_MAX: u32 = 1;
    pub(crate) const IS_SHARED: u32 = 2;
    pub(crate) const IS_64: u32 = 4;
    pub(crate) const HAS_PAGE_SIZE: u32 = 8;
    pub(crate) const ALL: u32 = 15;
}

coded! {
    pub(crate) enum ExternalKind: "kind of import or export" {
        Function = 0 "FUNCTION",
        Table = 1 "TABLE",
        Memory = 2 "MEMORY",
        Global = 3 "GLOBAL",
        Tag = 4 "TAG",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Import<'a> {
    pub(crate) module: Cow<'a, str>,
    pub(crate) field: Cow<'a, str>,
    pub(crate) ty: ImportType,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ImportType {
    Function(u32),
    Table(TableType),
    Memory(Limits),
    Global(GlobalType),
    Tag(Tag),
}

impl ImportType {
    pub(crate) fn kind(self) -> ExternalKind {
        match self {
            Self::Function(_) => ExternalKind::Function,
            Self::Table(_) => ExternalKind::Table,
            Self::Memory(_) => ExternalKind::Memory,
            Self::Global(_) => ExternalKind::Global,
            Self::Tag(_) => ExternalKind::Tag,
        }
    }
}

/// The imports of each kind, which have the first indices of that kind.
#[derive(Default)]
pub(crate) struct Imported<'i, 'a>([Vec<&'i Import<'a>>; 5]);

impl<'i, 'a> Imported<'i, 'a> {
    pub(crate) fn new(imports: &'i [Import<'a>]) -> Self {
        let mut imported = Self::default();
        imports.iter().for_each(|import| imported.0[import.ty.kind() as usize].push(import));
        imported
    }

    pub(crate) fn count(&self, kind: ExternalKind) -> u32 {
        self.0[kind as usize].len() as u32
    }

    pub(crate) fn get(&self, kind: ExternalKind, index: u32) -> Option<&'i Import<'a>> {
        self.0[kind as usize].get(index as usize).copied()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TableEntry<'a> {
    pub(crate) ty: TableType,
    pub(crate) init: Option<Expression<'a>>,
}

/// The tag of an exception.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tag {
    pub(crate) ty: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GlobalEntry<'a> {
    pub(crate) ty: GlobalType,
    pub(crate) init: Expression<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ExportEntry<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) kind: ExternalKind,
    pub(crate) index: u32,
}

/// The bytes of a constant expression, with its `end`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expression<'a>(pub(crate) Cow<'a, [u8]>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ElementEntry<'a> {
    /// Which of the other fields are written. One that is not holds what the flags imply.
    pub(crate) flags: ElementFlags,
    pub(crate) table: u32,
    pub(crate) offset: Option<Expression<'a>>,
    pub(crate) ty: ValType,
    pub(crate) functions: Vec<u32>,
    pub(crate) expressions: Vec<Expression<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ElementFlags(pub(crate) u32);

impl ElementFlags {
    pub(crate) const ACTIVE_ON_FIRST_TABLE: u32 = 0;
    pub(crate) const PASSIVE: u32 = 1;
    pub(crate) const ACTIVE: u32 = 2;
    pub(crate) const DECLARATIVE: u32 = 3;
    /// May be added to each of the others.
    pub(crate) const EXPRESSIONS: u32 = 4;

    pub(crate) fn new(bits: u32) -> Option<Self> {
        (bits < 8).then_some(Self(bits))
    }

    pub(crate) fn has_offset(self) -> bool {
        self.0 & 1 == 0
    }

    pub(crate) fn has_table(self) -> bool {
        self.0 & 3 == 2
    }

    pub(crate) fn has_type(self) -> bool {
        self.0 & 3 != 0
    }

    pub(crate) fn has_expressions(self) -> bool {
        self.0 & 4 != 0
    }
}

/// The locals and the code of a function.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Body<'a>(pub(crate) Cow<'a, [u8]>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DataEntry<'a> {
    /// The memory, if the segment states it. Then it has an offset too.
    pub(crate) memory: Option<u32>,
    /// None for a passive segment.
    pub(crate) offset: Option<Expression<'a>>,
    pub(crate) contents: Contents<'a>,
}

impl DataEntry<'_> {
    pub(crate) const ACTIVE: u32 = 0;
    pub(crate) const PASSIVE: u32 = 1;
    pub(crate) const WITH_MEMORY: u32 = 2;

    pub(crate) fn flags(&self) -> u32 {
        match (self.memory, &self.offset) {
            (Some(_), _) => Self::WITH_MEMORY,
            (None, Some(_)) => Self::ACTIVE,
            (None, None) => Self::PASSIVE,
        }
    }
}
