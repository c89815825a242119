#![doc = include_str!("../README.md")]
//!
//! # The source
//!
//! The lowering stands in layers. Each calls only those below it, except that `ops` and `expand` call one another.
//!
//! | Module | Its job | Its state |
//! |---|---|---|
//! | `legaliser` | Takes a function through the others | Their buffers |
//! | `scan` | Reads the source, and picks each instruction's expansion | What each source value became |
//! | `roots` | Keeps the result's roots where a collector finds them | Which roots lie in the frame |
//! | `frame` | Enters and leaves the function, and makes its calls | The areas for results and variadic arguments |
//! | `expand` | Makes each operation of simpler ones | None |
//! | `ops` | The basic operations, on values of any type | The lanes and limbs of those values |
//! | `emit` | Writes and folds machine instructions, and forms addresses | The legal body |

mod collectors;
mod context;
mod conventions;
mod data;
mod declarations;
mod diagnose;
mod emit;
mod error;
mod expand;
mod frame;
mod function;
mod heap_types;
mod helper;
mod legal;
mod legaliser;
mod libcalls;
mod masks;
mod nulls;
mod ops;
mod regions;
mod roots;
mod scan;
mod simd;
mod standalone;
mod text;
mod traits;
mod val;
mod verify;

pub use context::Context;
pub use emit::address::AddressForm;
pub use error::{LegalError, Unsupported};
pub use expand::switch::MAX_TABLE_ENTRIES;
pub use function::{FunctionId, LegalFunction};
pub use helper::Helper;
pub use legaliser::Legaliser;
pub use libcalls::{Libcall, is_libcall};
pub use regions::{GraphError, Scope, Step, Steps, structure};
pub use simd::{Extra, Simd};
pub use verify::{Rule, RuleError};

/// The storage behind [`LegalFunction`], and what else only the other crates of mirl need. Nothing here is promised to stay.
#[doc(hidden)]
pub mod internal {
    pub use crate::collectors::{Arity, FunctionTable};
    pub use crate::legal::Legal;
    pub use crate::regions::{MergeBlock, Regions};
    pub use crate::traits::Traits;
}
