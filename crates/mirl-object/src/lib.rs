//! WebAssembly objects and modules, in their binary form and as YAML.
//!
//! A [`File`] is read from either form and written in either. The binary form is that of `Linking.md` in
//! WebAssembly/tool-conventions, which `wasm-ld` reads. The YAML form is that of LLVM's `obj2yaml` and
//! `yaml2obj`, and needs the cargo feature `yaml`.
//!
//! ```
//! let bytes = b"\0asm\x01\0\0\0\x05\x03\x01\x00\x02";
//! assert_eq!(mirl_object::File::from_bytes(bytes)?.to_bytes(), bytes);
//! # Ok::<(), mirl_object::ReadError>(())
//! ```
//!
//! The code generator and the linker see an object one level higher: as definitions whose bytes have holes,
//! and symbols that say what belongs in the holes. This crate knows nothing of the IR and decides no final
//! index or address.

mod archive;
mod binary;
mod check;
mod coded;
mod contents;
mod error;
mod file;
mod model;
mod read;
mod reloc;
mod symbol;
mod write;
#[cfg(feature = "yaml")]
mod yaml;

pub use error::ReadError;
pub use file::File;
#[cfg(feature = "yaml")]
pub use yaml::{Inexpressible, YamlError, YamlOptions};

/// What the sibling crates need. It is outside the promise of compatibility.
#[doc(hidden)]
pub mod internal {
    pub use crate::archive::{Archive, Member};
    pub use crate::contents::Contents;
    pub use crate::error::{ObjectError, Place};
    pub use crate::file::{COVERAGE_SECTIONS, FEATURES, NAMES};
    pub use crate::model::{
        CustomSection, FIRST_SLOT, Feature, FeaturePolicy, Function, Global, GlobalType,
        InitFunction, Object, PAGE_SIZE, Segment, SegmentFlags,
    };
    pub use crate::reloc::{Hole, Reloc, RelocKind, RelocValue};
    pub use crate::symbol::{DEFAULT_MODULE, FUNCTION_TABLE, Symbol, SymbolFlags, SymbolKind};
    pub use wasm_encoder::{FuncType, ValType};
}
