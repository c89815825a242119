#![doc = include_str!("../README.md")]

mod bits;
mod error;
mod generate;
mod machine;
mod memory;
mod ops;
#[cfg(feature = "internal-validate")]
mod validate;

pub use bits::Bits;
pub use error::{Error, Trap};
pub use machine::{HostCall, Interpreter};

/// What only mirl's own tests and fuzzers need. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use crate::generate::{
        Answers, ENTRY, Program, ROWS, STACK_BYTES, Theme, answers, generate,
    };
    #[cfg(feature = "internal-validate")]
    pub use crate::validate::validate;
}
