//! BodyDebugInfo about a body's control flow. Each analysis keeps its buffers from one function to the next,
//! uses no recursion, and ignores blocks that cannot be reached.

mod cfg;
mod dominators;
pub(crate) mod liveness;
mod loops;
#[cfg(test)]
mod tests;

pub use self::cfg::{Cfg, Incoming};
pub use self::dominators::Dominators;
pub use self::loops::Loops;

/// Makes `table` hold `length` copies of `value`.
fn reset<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}
