//! The contents of the custom sections that WebAssembly/tool-conventions defines.

use std::borrow::Cow;
use std::collections::HashSet;

use super::ExternalKind;
use crate::coded::coded;
use crate::model::{Export, InitFunction};
use crate::name_list::NameKind;

/// The custom section with which a module tells a dynamic loader what it needs.
pub const DYLINK_SECTION: &str = "dylink.0";
pub(crate) const LINKING_SECTION: &str = "linking";
/// The custom section that names functions and other items.
pub const NAME_SECTION: &str = "name";
/// The custom section that names the languages and tools behind a file.
pub const PRODUCERS_SECTION: &str = "producers";
/// The custom section that lists the features in use.
pub const FEATURES_SECTION: &str = "target_features";
/// The custom sections from which `llvm-cov` reads how counters map to source.
pub const COVERAGE_SECTIONS: [&str; 2] = ["__llvm_covfun", "__llvm_covmap"];

pub(crate) const LINKING_VERSION: u32 = 2;
/// The version of an object that says more than the conventions can. LLVM passes over a subsection that it does
/// not know, but refuses another version.
pub(crate) const EXTENDED_VERSION: u32 = 0x100 + LINKING_VERSION;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Linking<'a> {
    pub(crate) version: u32,
    pub(crate) symbols: Vec<SymbolEntry<'a>>,
    pub(crate) segments: Vec<SegmentInfo<'a>>,
    pub(crate) init_functions: Vec<InitFunction>,
    pub(crate) comdats: Vec<Comdat<'a>>,
    pub(crate) extension: Extension<'a>,
}

/// mirl's own subsection of the `linking` section.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Extension<'a> {
    pub(crate) flags: u32,
    /// How many of the first element segments are the object's own. The rest only make it a valid module.
    pub(crate) element_segments: u32,
    /// How many of the last data segments a linker does not place.
    pub(crate) data_segments: u32,
    /// The symbol for each index of a function, global, table or memory in the tables, the globals and those
    /// segments, in the order of the file.
    pub(crate) symbols: Vec<u32>,
    pub(crate) exports: Vec<Export<'a>>,
    pub(crate) start_functions: Vec<u32>,
}

impl Extension<'_> {
    pub(crate) const STANDALONE: u32 = 1;
    /// Only for a standalone object, which imports no default memory that would say so.
    pub(crate) const WASM64: u32 = 2;
}

coded! {
    pub(crate) enum SymbolTag: "kind of symbol" {
        Function = 0 "FUNCTION",
        Data = 1 "DATA",
        Global = 2 "GLOBAL",
        Section = 3 "SECTION",
        Tag = 4 "TAG",
        Table = 5 "TABLE",
        Memory = 96 "MEMORY",
    }
}

impl SymbolTag {
    /// The index space of wasm that such a symbol points into.
    pub(crate) fn space(self) -> Option<ExternalKind> {
        match self {
            Self::Function => Some(ExternalKind::Function),
            Self::Global => Some(ExternalKind::Global),
            Self::Tag => Some(ExternalKind::Tag),
            Self::Table => Some(ExternalKind::Table),
            Self::Memory => Some(ExternalKind::Memory),
            Self::Data | Self::Section => None,
        }
    }

    /// Where the `name` section has the name of such a symbol's definition or import.
    pub(crate) fn name_kind(self) -> Option<NameKind> {
        self.space().map(|space| match space {
            ExternalKind::Function => NameKind::Function,
            ExternalKind::Table => NameKind::Table,
            ExternalKind::Memory => NameKind::Memory,
            ExternalKind::Global => NameKind::Global,
            ExternalKind::Tag => NameKind::Tag,
        })
    }
}

/// A field that the kind and the flags leave out of the file is empty or zero.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SymbolEntry<'a> {
    pub(crate) tag: SymbolTag,
    pub(crate) flags: u32,
    pub(crate) name: Cow<'a, str>,
    /// In wasm's index space of its kind, among the segments, or among the sections.
    pub(crate) index: u32,
    pub(crate) offset: u64,
    pub(crate) size: u64,
}

impl SymbolEntry<'_> {
    pub(crate) const UNDEFINED: u32 = 0x10;
    pub(crate) const EXPLICIT_NAME: u32 = 0x40;
    pub(crate) const ABSOLUTE: u32 = 0x200;

    pub(crate) fn new(tag: SymbolTag, flags: u32) -> Self {
        Self { tag, flags, name: Cow::default(), index: 0, offset: 0, size: 0 }
    }

    pub(crate) fn is_defined(&self) -> bool {
        self.flags & Self::UNDEFINED == 0
    }

    /// Without a name of its own, a symbol goes by that of its import or section.
    pub(crate) fn has_name(&self) -> bool {
        match self.tag {
            SymbolTag::Data => true,
            SymbolTag::Section => false,
            SymbolTag::Function
            | SymbolTag::Global
            | SymbolTag::Tag
            | SymbolTag::Table
            | SymbolTag::Memory => self.is_defined() || self.flags & Self::EXPLICIT_NAME != 0,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SegmentInfo<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) align_log2: u32,
    pub(crate) flags: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Comdat<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) members: Vec<Member>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Member {
    pub(crate) kind: MemberKind,
    pub(crate) index: u32,
}

coded! {
    pub(crate) enum MemberKind: "kind of comdat member" {
        Segment = 0 "DATA",
        Function = 1 "FUNCTION",
        Section = 5 "SECTION",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Names<'a> {
    pub(crate) functions: Vec<Naming<'a>>,
    pub(crate) globals: Vec<Naming<'a>>,
    pub(crate) segments: Vec<Naming<'a>>,
    /// The other subsections, with their ids.
    pub(crate) others: Vec<(u8, Cow<'a, [u8]>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Naming<'a> {
    pub(crate) index: u32,
    pub(crate) name: Cow<'a, str>,
}

/// The names within one function or type.
pub(crate) struct Scope<'a> {
    pub(crate) index: u32,
    pub(crate) names: Vec<Naming<'a>>,
}

/// The languages, tools and SDKs that a file was made with, each with its version.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Producers<'a> {
    pub(crate) languages: Vec<Producer<'a>>,
    pub(crate) tools: Vec<Producer<'a>>,
    pub(crate) sdks: Vec<Producer<'a>>,
}

impl<'a> Producers<'a> {
    /// Those of all the `files`. A name may stand only once in a list, so the first of its versions stays.
    pub fn merge(files: impl Iterator<Item = &'a Producers<'a>> + Clone) -> Self {
        let merge = |list: fn(&'a Self) -> &'a Vec<Producer<'a>>| {
            let mut names = HashSet::new();
            files.clone().flat_map(list).filter(|it| names.insert(&*it.name)).cloned().collect()
        };
        Self {
            languages: merge(|file| &file.languages),
            tools: merge(|file| &file.tools),
            sdks: merge(|file| &file.sdks),
        }
    }

    /// Whether nothing is named.
    pub fn is_empty(&self) -> bool {
        self.languages.is_empty() && self.tools.is_empty() && self.sdks.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Producer<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) version: Cow<'a, str>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Dylink<'a> {
    pub(crate) needs: Needs,
    pub(crate) libraries: Vec<Cow<'a, str>>,
    pub(crate) exports: Vec<ExportInfo<'a>>,
    pub(crate) imports: Vec<ImportInfo<'a>>,
    pub(crate) runtime_path: Vec<Cow<'a, str>>,
}

/// What a shared library needs of the memory and the table.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Needs {
    pub(crate) memory_size: u32,
    pub(crate) memory_align_log2: u32,
    pub(crate) table_size: u32,
    pub(crate) table_align_log2: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ExportInfo<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) flags: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ImportInfo<'a> {
    pub(crate) module: Cow<'a, str>,
    pub(crate) field: Cow<'a, str>,
    pub(crate) flags: u32,
}
