#![doc = include_str!("../README.md")]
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
