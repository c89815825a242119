//! Analyses of a body's control flow and values, and of a module's calls.
//!
//! None uses recursion. [`Cfg`], [`Dominators`] and [`Loops`] each build on the one before, ignore blocks that
//! cannot be reached, and keep their buffers from one function to the next. All take verified IR.

mod call_graph;
mod cfg;
mod dominators;
pub(crate) mod liveness;
mod loops;
#[cfg(test)]
mod tests;
mod uses;

pub use self::call_graph::CallGraph;
pub use self::cfg::{Cfg, Incoming};
pub use self::dominators::Dominators;
pub use self::loops::Loops;
pub use self::uses::{Use, Uses};

/// Makes `table` hold `length` copies of `value`.
fn reset<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}
