//! Turns legal mirl IR into WebAssembly objects and modules.
//!
//! Each function goes through five steps, each of which hands a named result to the next:
//!
//! | Step | Decides |
//! |---|---|
//! | `uses` | Which values are needed |
//! | `stackify` | Which of them stay on the operand stack |
//! | `locals` | Which local holds each of the others |
//! | `control` | Which scopes and branches spell the region tree |
//! | `encode` | The bytes, with holes for indices and addresses |
//!
//! `check` holds the result to the legal IR, if it is asked to. With debug information, `marks` reads from all
//! that where lines and variables are. Then `assemble` gathers the functions and the data into one object.
//! No step here adds a branch on a value of the program, and none decides a final index or address.

mod assemble;
mod check;
mod code;
mod control;
mod encode;
mod error;
mod frame;
mod generator;
mod locals;
mod marks;
mod stackify;
mod uses;

pub use error::{EmitError, Limit};

/// What only the other crates of mirl need. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use mirl_object::internal::Contents;

    pub use crate::assemble::{Assembly, Descriptions, Emitted, Sizes};
    pub use crate::code::Encoded;
    pub use crate::generator::{Generator, Phase};
}
