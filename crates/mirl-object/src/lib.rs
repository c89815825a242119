#![doc = include_str!("../README.md")]
//!
//! # The source
//!
//! | Files | Job |
//! |---|---|
//! | `model/`, `symbol.rs`, `types/`, `constant.rs`, `reloc.rs`, `contents.rs` | [`Object`] and its parts |
//! | `check/` | Whether the parts of an object fit together |
//! | `conventions.rs` | Whether an object says more than the tool conventions can |
//! | `renumber.rs`, `name_list.rs` | What the writer shares with a linker: new indices, and the `name` section |
//! | `file/` | [`File`] and its parts |
//! | `read/`, `write/` | From a file to an object, and back |
//! | `binary/`, `yaml/` | From a file to each of its forms, and back |
//! | `archive.rs` | [`Archive`] |
//! | `shared.rs` | [`SharedLibrary`] |

mod archive;
mod binary;
mod check;
mod coded;
mod constant;
mod contents;
mod conventions;
mod error;
mod file;
mod flags;
mod leb;
mod model;
mod name_list;
mod read;
mod reloc;
mod renumber;
mod shared;
mod symbol;
mod types;
mod write;
#[cfg(feature = "yaml")]
mod yaml;

pub use archive::{Archive, Member};
pub use constant::{ConstExpr, ConstOp};
pub use contents::Contents;
pub use error::{ObjectError, Place, ReadError};
pub use file::{
    DYLINK_SECTION, FEATURES_SECTION, File, NAME_SECTION, PRODUCERS_SECTION, Producers,
};
pub use model::{
    CustomSection, DataMode, DataSegment, ElementMode, ElementSegment, Elements, Export, Feature,
    FeaturePolicy, Function, Global, InitFunction, Named, Object, PAGE_SIZE, Segment, SegmentFlags,
    Table,
};
pub use reloc::{Reloc, RelocEncoding, RelocKind, RelocValue};
pub use shared::{SharedLibrary, SharedSymbol, is_shared_library};
pub use symbol::{DEFAULT_MEMORY, FUNCTION_TABLE, Symbol, SymbolFlags, SymbolKind};
pub use types::{
    AbstractHeapType, CompositeType, FieldType, FuncType, GlobalType, HeapType, Limits, RefType,
    StorageType, SubType, TableType, Types, ValType,
};
#[cfg(feature = "yaml")]
pub use yaml::{YamlError, YamlOptions, YamlWriteError};

/// For the other crates of mirl. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use crate::file::COVERAGE_SECTIONS;
    pub use crate::model::FIRST_TABLE_SLOT;
    pub use crate::name_list::{NameKind, NameList};
    pub use crate::reloc::{NAMES_MEMORY, REF_FUNC};
    pub use crate::renumber::{Index, Renumber};
    pub use crate::symbol::{DEFAULT_IMPORT_MODULE, GOT_DATA, GOT_FUNCTION};

    pub mod leb {
        pub use crate::leb::{signed, unsigned};
    }
}
