//! A fast compiler back end for WebAssembly.
//!
//! A front end hands over a [`Module`] of SSA with ordinary gotos and C-level types, and gets back a
//! runnable module or a linkable object.
//!
//! ```
//! let module = mirl::Module::parse(
//!     "mirl 1
//!      export func @twice(%x: i32) -> i32 {
//!      entry:
//!        %sum = add %x, %x
//!        ret %sum
//!      }",
//! )?;
//! let compiled = mirl::compile(&module, &mirl::Options::new())?;
//! assert!(compiled.bytes().starts_with(b"\0asm"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod constant_time;
mod dot;
mod error;
mod link;
mod optimise;
mod options;
mod pipeline;
mod sizes;
mod steps;
mod timings;
mod warning;
mod workers;

pub use constant_time::check_constant_time;
pub use error::Error;
pub use mirl_abi as abi;
pub use mirl_ir::*;
pub use mirl_legal::{LegalError, Unsupported};
pub use mirl_link::{Input as LinkInput, LinkError, LinkWarning};
pub use mirl_object::Contents;
pub use mirl_target_wasm::{EmitError, Limit};
pub use options::{OptLevel, Options, OutputKind};
pub use pipeline::{Compiled, compile};
pub use sizes::Sizes;
pub use warning::Warning;

/// What the [constant-time check](check_constant_time) finds.
pub mod ct {
    pub use mirl_ct::{Cause, Finding, Place, Report, Verdict};
}

/// What only the `mirl` program needs. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use mirl_opt::internal::Pass;

    pub use crate::dot::draw;
    pub use crate::optimise::optimise_module;
    pub use crate::options::{PrintAfter, stated_target};
    pub use crate::pipeline::compile_program;
    pub use crate::timings::{Clock, Timings};
}
