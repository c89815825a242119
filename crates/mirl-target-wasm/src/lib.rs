//! Turns legal mirl IR into WebAssembly objects.
//!
//! A [`Generator`] turns one legal function into bytes and relocations, and leaves its input as it was. An
//! [`ObjectBuilder`] gathers such functions, in any order, with the module's data into a [`mirl_object::Object`].
//!
//! ```
//! use mirl_ir::{Module, Target, Verifier};
//! use mirl_legal::{Context, Legaliser};
//! use mirl_target_wasm::{Generator, ObjectBuilder};
//!
//! let module = Module::parse("mirl 1\nexport func @same(%x: i32) -> i32 {\nret %x\n}")?;
//! module.verify_declarations()?;
//! let target = Target::named("wasm32")?;
//! let cx = Context::new(&module, &target)?;
//!
//! let same = module.find("same").unwrap();
//! let (mut verifier, mut legaliser) = (Verifier::new(), Legaliser::new(&cx));
//! let verified = verifier.function(&module, same, module.body(same).unwrap())?;
//! let encoded = Generator::new(&cx).function(legaliser.function(verified)?)?;
//! // No locals, `local.get 0`, `end`.
//! assert_eq!(encoded.bytes(), [0, 0x20, 0, 0x0b]);
//!
//! let mut builder = ObjectBuilder::new(&cx)?;
//! builder.add_function(encoded)?;
//! let (object, _) = builder.finish_for_file()?;
//! assert!(object.to_bytes()?.starts_with(b"\0asm"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! No step here adds a branch on a value of the program, none decides a final index or address, and the
//! crate knows no linker.
//!
//! # The steps
//!
//! Each function goes through these modules, each of which hands a named result to the next:
//!
//! | Step | Decides |
//! |---|---|
//! | `uses` | Which values are needed |
//! | `stackify` | Which of them stay on the operand stack |
//! | `frame` | Where each stack slot lies |
//! | `locals` | Which local holds each of the other values |
//! | `control` | Which scopes and branches stand for the region tree |
//! | `nulls` | Which locals must allow null, and where null is then ruled out again |
//! | `encode` | The bytes, with relocation sites for indices and addresses |
//! | `check` | Whether the result does what the legal IR says, if that is asked |
//! | `debug` | The line table and the locations of variables, if they are asked for |

#![deny(clippy::wildcard_enum_match_arm)]

mod capabilities;
mod check;
mod control;
mod debug;
mod encode;
mod encoded;
mod error;
mod frame;
mod generator;
mod locals;
mod nulls;
mod object;
mod original;
mod stackify;
mod terminator;
mod types;
mod uses;

pub use encoded::{EncodedFunction, LinkerSymbol, Relocation, RelocationTarget};
pub use error::{EmitError, Limit};
pub use generator::Generator;
pub use object::{ObjectBuilder, ObjectDebugInfo, source_map_url_section};

/// What only mirl's own pipeline needs. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use crate::capabilities::check_target;
    pub use crate::encoded::DetachedFunction;
    pub use crate::generator::Phase;
}
