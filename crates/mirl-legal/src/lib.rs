//! Rewrites mirl IR into what a target row allows.
//!
//! One scan lowers a verified body to machine types and machine operations, with the ABI applied. Every
//! expansion that adds a branch happens here. Then the structuriser finds a region tree for the result.
//! This crate knows nothing of operand stacks, locals or encodings.

mod context;
mod error;
mod legal;
mod libcalls;
mod lower;
mod masks;
mod regions;
mod routine;
mod simd;

pub use error::{LegalError, Refusal};

/// What only the other crates of mirl need. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use crate::context::Context;
    pub use crate::legal::Legal;
    pub use crate::libcalls::is_libcall;
    pub use crate::lower::{Legaliser, MAX_TABLE_ENTRIES};
    pub use crate::regions::{Follower, Regions};
    pub use crate::routine::{Helper, Routine};
    pub use crate::simd::{Extra, Simd};
}
