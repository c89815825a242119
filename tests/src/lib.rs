//! What the tests that cross crates share: a validator, an engine, and cases that are files.

mod case;
pub mod rewriting;
mod runner;

use mirl::OptLevel;

pub use case::Case;
pub use mirl_interp::internal::validate;
pub use runner::{Runner, engine};
pub use wasmtime::{Trap, Val};

/// Every level of optimisation.
pub const LEVELS: [OptLevel; 3] = [OptLevel::None, OptLevel::Speed, OptLevel::Size];
