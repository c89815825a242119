#![doc = include_str!("../README.md")]
//!
//! # Where to start
//!
//! A [`FunctionBuilder`] gives each function of a [`Module`] its body, and [`compile`] takes the module and its [`Options`].
//! [`compile_source`] reads bodies as it needs them, and a [`Compiler`] keeps compiled functions from one edit to the next.

mod compiled;
#[cfg(feature = "component")]
mod component;
mod constant_time;
#[cfg(feature = "demangle")]
pub mod demangle;
mod dot;
mod error;
mod homes;
mod incremental;
mod link;
mod link_options;
mod optimise;
mod options;
mod originals;
mod pipeline;
#[cfg(feature = "wasm")]
mod rewrite;
mod sizes;
mod source;
mod steps;
mod timings;
mod warning;
mod workers;

pub use compiled::Compiled;
#[cfg(feature = "component")]
pub use component::{ComponentError, ComponentKind, make_component};
pub use constant_time::check_constant_time;
pub use dot::draw_cfg;
pub use error::Error;
pub use incremental::Compiler;
pub use mirl_abi as abi;
pub use mirl_ir::*;
pub use mirl_legal::{LegalError, Unsupported, is_libcall};
pub use mirl_link::{
    ExportScope, Input as LinkInput, LinkError, LinkWarning, Options as LinkOptions, Strip,
    Unresolved,
};
pub use mirl_object::Contents;
pub use mirl_target_wasm::{EmitError, Limit};
#[cfg(feature = "wasm")]
pub use mirl_wasm as wasm;
pub use optimise::optimise;
pub use options::{OptLevel, Options, OutputKind, PrintAfter};
pub use pipeline::{compile, compile_source};
#[cfg(feature = "wasm")]
pub use rewrite::rewrite;
pub use sizes::Sizes;
pub use warning::Warning;

/// The constant-time check: what it [finds](check_constant_time), and how input is prepared for it.
pub mod ct {
    pub use mirl_ct::{Cause, Finding, Place, Report, Verdict, declassify_results};
}

/// The optimiser's passes, and the [pipelines](Options::pipeline) that run them.
pub mod opt {
    pub use mirl_opt::{CustomPass, Goal, OptError, Pass, Pipeline};
}
