//! Runs mirl IR directly: the definition of what each opcode means, and the oracle of the tests.
//!
//! It shares no code with the compiler but the IR itself, and prefers being plainly right to being fast.
//! Where the IR allows an arbitrary value it gives a fixed one, most often zero.
//! Nothing is collected, and a root is an address. Relaxed SIMD follows WebAssembly's deterministic profile.
//!
//! ```
//! use mirl_interp::{Bits, Interpreter};
//! use mirl_ir::{Module, Target};
//!
//! let module = Module::parse(
//!     "mirl 1
//!      export func @twice(%x: i7) -> i7 {
//!      entry:
//!        %sum = add %x, %x
//!        ret %sum
//!      }",
//! )?;
//! let mut interpreter = Interpreter::new(&module, &Target::named("wasm32")?)?;
//! assert_eq!(interpreter.call("twice", &[Bits::from(100)])?, [Bits::from(72)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
