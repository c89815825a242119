//! Ready passes. They use only the public API, so each is also an example.

mod block;
mod clamp_indices;
mod count_blocks;
mod limit_loops;
mod strip_debug;

pub use self::clamp_indices::ClampIndices;
pub use self::count_blocks::{CountBlocks, Counter};
pub use self::limit_loops::LimitLoops;
pub use self::strip_debug::StripDebug;
