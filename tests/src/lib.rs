//! What the tests that cross crates share: a validator, an engine, and cases that are files.

mod case;
mod runner;
mod validate;

pub use case::Case;
pub use runner::{Runner, engine};
pub use validate::validate;
pub use wasmtime::{Trap, Val};
