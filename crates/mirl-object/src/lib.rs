//! The model of a WebAssembly object, and its binary form.
//!
//! An object is a list of definitions whose bytes have holes, and a list of symbols that say what
//! belongs in the holes. The binary form is the one of `Linking.md` in WebAssembly/tool-conventions,
//! which `wasm-ld` reads. This crate knows nothing of the IR and decides no final index or address.

mod check;
mod error;
mod model;
mod reloc;
mod symbol;
mod write;

pub use error::{ObjectError, Place};

/// What the sibling crates need. It is outside the promise of compatibility.
#[doc(hidden)]
pub mod internal {
    pub use crate::model::{
        Contents, CustomSection, Feature, FeaturePolicy, Function, Global, GlobalType,
        InitFunction, Object, PAGE_SIZE, Segment, SegmentFlags,
    };
    pub use crate::reloc::{Hole, Reloc, RelocKind, RelocValue};
    pub use crate::symbol::{Symbol, SymbolFlags, SymbolKind};
    pub use wasm_encoder::{FuncType, ValType};
}
