//! A wasm file, section by section. Both the binary form and the YAML form map onto it.
//!
//! Invariant: the sections are in order. A relocation lies with the section that it applies to, and its
//! offset counts in that section as it would be written. No index is checked, so that a faulty file can be
//! looked at, or made for a test.

mod entries;
mod items;
mod metadata;
mod order;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub(crate) use self::items::*;
pub(crate) use self::metadata::*;
pub use self::metadata::{
    COVERAGE_SECTIONS, DYLINK_SECTION, FEATURES_SECTION, NAME_SECTION, PRODUCERS_SECTION, Producers,
};
pub(crate) use self::order::Order;
use crate::coded::{Coded, coded};
use crate::model::Feature;
use crate::reloc::Reloc;
use crate::types::{Limits, Types};

/// What the name of a custom section of relocations starts with.
pub(crate) const RELOC_PREFIX: &str = "reloc.";
pub(crate) const VERSION: u32 = 1;

/// A WebAssembly object or module.
#[derive(Clone, Debug, PartialEq)]
pub struct File<'a> {
    pub(crate) version: u32,
    pub(crate) sections: Vec<Section<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Section<'a> {
    /// The least number of bytes that the section's size takes.
    pub(crate) size_width: u8,
    pub(crate) relocs: Vec<Reloc>,
    pub(crate) payload: Payload<'a>,
}

impl<'a> Section<'a> {
    /// The width to which LLVM pads a size, and the most that wasm allows.
    pub(crate) const PADDED: u8 = 5;

    pub(crate) fn new(payload: Payload<'a>) -> Self {
        Self { size_width: Self::PADDED, relocs: Vec::new(), payload }
    }
}

coded! {
    /// The variants stand in the order that a file must keep.
    pub(crate) enum SectionId: "section" {
        Custom = 0 "CUSTOM",
        Type = 1 "TYPE",
        Import = 2 "IMPORT",
        Function = 3 "FUNCTION",
        Table = 4 "TABLE",
        Memory = 5 "MEMORY",
        Tag = 13 "TAG",
        Global = 6 "GLOBAL",
        Export = 7 "EXPORT",
        Start = 8 "START",
        Element = 9 "ELEM",
        DataCount = 12 "DATACOUNT",
        Code = 10 "CODE",
        Data = 11 "DATA",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Payload<'a> {
    Type(Types),
    Import(Vec<Import<'a>>),
    Function(Vec<u32>),
    Table(Vec<TableEntry<'a>>),
    Memory(Vec<Limits>),
    Tag(Vec<Tag>),
    Global(Vec<GlobalEntry<'a>>),
    Export(Vec<ExportEntry<'a>>),
    Start(u32),
    Element(Vec<ElementEntry<'a>>),
    DataCount(u32),
    Code(Vec<Body<'a>>),
    Data(Vec<DataEntry<'a>>),
    Dylink(Dylink<'a>),
    Linking(Linking<'a>),
    Names(Names<'a>),
    Producers(Producers<'a>),
    Features(Vec<Feature<'a>>),
    /// Any other custom section.
    Custom {
        name: Cow<'a, str>,
        bytes: Cow<'a, [u8]>,
    },
}

impl Payload<'_> {
    pub(crate) fn id(&self) -> SectionId {
        match self {
            Self::Type(_) => SectionId::Type,
            Self::Import(_) => SectionId::Import,
            Self::Function(_) => SectionId::Function,
            Self::Table(_) => SectionId::Table,
            Self::Memory(_) => SectionId::Memory,
            Self::Tag(_) => SectionId::Tag,
            Self::Global(_) => SectionId::Global,
            Self::Export(_) => SectionId::Export,
            Self::Start(_) => SectionId::Start,
            Self::Element(_) => SectionId::Element,
            Self::DataCount(_) => SectionId::DataCount,
            Self::Code(_) => SectionId::Code,
            Self::Data(_) => SectionId::Data,
            Self::Dylink(_)
            | Self::Linking(_)
            | Self::Names(_)
            | Self::Producers(_)
            | Self::Features(_)
            | Self::Custom { .. } => SectionId::Custom,
        }
    }

    /// The name of a custom section, or the word for any other.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Dylink(_) => DYLINK_SECTION,
            Self::Linking(_) => LINKING_SECTION,
            Self::Names(_) => NAME_SECTION,
            Self::Producers(_) => PRODUCERS_SECTION,
            Self::Features(_) => FEATURES_SECTION,
            Self::Custom { name, .. } => name,
            Self::Type(_)
            | Self::Import(_)
            | Self::Function(_)
            | Self::Table(_)
            | Self::Memory(_)
            | Self::Tag(_)
            | Self::Global(_)
            | Self::Export(_)
            | Self::Start(_)
            | Self::Element(_)
            | Self::DataCount(_)
            | Self::Code(_)
            | Self::Data(_) => self.id().word(),
        }
    }
}
