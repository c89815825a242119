//! Rewrites mirl IR into what a target row allows.
//!
//! One scan lowers a verified body to machine types and machine operations, with the ABI applied. Every
//! expansion that adds a branch happens here. Then the structuriser finds a region tree for the result.
//! This crate knows nothing of operand stacks, locals or encodings.

mod callee;
mod context;
mod error;
mod function;
mod legal;
mod libcalls;
mod lower;
mod masks;
mod regions;
mod simd;

pub use callee::{Helper, Libcall};
pub use context::Context;
pub use error::{LegalError, Unsupported};
pub use function::{FunctionId, LegalFunction};
pub use libcalls::is_libcall;
pub use lower::Legaliser;

/// What only the other crates of mirl need. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use crate::legal::Legal;
    pub use crate::lower::MAX_TABLE_ENTRIES;
    pub use crate::regions::{MergeBlock, Regions};
    pub use crate::simd::{Extra, Simd};
}
