#![doc = include_str!("../README.md")]

mod alias;
mod conditions;
mod copy;
mod duplicate;
mod error;
mod fingerprint;
mod frequency;
mod function;
mod handlers;
mod if_convert;
mod inline;
mod interprocedural;
mod loops;
mod memo;
mod merge_tails;
mod module;
mod optimiser;
mod orderings;
mod pass;
mod pipeline;
mod promote;
mod provenance;
mod queries;
mod reachable;
mod references;
mod refine;
mod renaming;
mod roots;
mod scalarise;
mod share_slots;
mod short_circuit;
mod signatures;
mod simplify;
mod sink;
mod split;
mod sweep;
mod switches;
mod tail_recursion;
mod thread;
mod throws;
mod unpack;
mod usage;
mod use_counts;
mod work;

pub use error::OptError;
pub use pass::Pass;
pub use pipeline::{CustomPass, Pipeline};
pub use work::Goal;

/// The bodies between the steps, for the crate `mirl` to spread over threads. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use crate::function::{Function, Functions};
    pub use crate::memo::Memo;
    pub use crate::module::{Batch, Optimised, Outcome};
    pub use crate::optimiser::Optimiser;
    pub use crate::reachable::constant_time_closure;
    pub use crate::signatures::change as change_signatures;
    pub use crate::work::Context;
}
