//! Makes mirl IR better, for any target.
//!
//! A front end may hand over naive IR, with everything in stack slots. Functions are optimised bottom-up over
//! the call graph, each once, so a callee is small before it is inlined. `optimiser` lists the passes in their
//! order. Volatile and atomic accesses, traps and opaque values keep theirs.
//!
//! This crate knows nothing of WebAssembly, and starts no threads: it says which functions are independent.
//! It promises no API of its own. A front end uses it through the crate `mirl`, by choosing an `OptLevel`.

mod alias;
mod call_graph;
mod copy;
mod duplicate;
mod function;
mod inline;
mod loops;
mod optimiser;
mod pass;
mod promote;
mod queries;
mod reachable;
mod renaming;
mod share_slots;
mod simplify;
mod sink;
mod sweep;
mod thread;
mod use_counts;
mod work;

/// What only the other crates of mirl need. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use crate::call_graph::CallGraph;
    pub use crate::function::{Function, Functions};
    pub use crate::optimiser::Optimiser;
    pub use crate::pass::Pass;
    pub use crate::reachable::reachable_symbols;
    pub use crate::use_counts::UseCounts;
    pub use crate::work::{Context, Goal};
}
