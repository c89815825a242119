//! DWARF and source maps for WebAssembly: debug info and code offsets in, custom sections out.
//!
//! A code generator fills a [`Function`] with a line table and the locations of variables as it encodes. A
//! [`Unit`] turns those into DWARF 4, as clang writes it, and a [`SourceMap`] into what browsers read. This crate
//! knows nothing of instructions, objects or linking: it names code and data by the caller's own symbol numbers.
//!
//! ```
//! use mirl_dwarf::debug::{Encoding, Info, Location};
//! use mirl_dwarf::{AddressSize, Function, Place, Storage, Unit};
//!
//! let mut info = Info::new();
//! let (file, int) = (info.file("same.toy"), info.base_type("int", Encoding::Signed, 4));
//! let scope = info.function("same", file, 1, None);
//! let x = info.parameter(0, "x", int, scope, 1);
//!
//! // No locals, `local.get 0`, `end`.
//! let mut function = Function::new(scope, 4);
//! function.statement(1, Location::new(scope, 2, 5));
//! function.locate(x, 1..4, Place::value(Storage::Local(0)));
//!
//! let mut unit = Unit::new(&info, AddressSize::Wasm32)?;
//! unit.add_function(0, &function)?;
//! assert!(unit.finish()?.iter().any(|section| section.name == ".debug_line"));
//! # Ok::<(), mirl_dwarf::Error>(())
//! ```

#![deny(clippy::wildcard_enum_match_arm)]

mod error;
mod function;
mod place;
mod section;
mod source_map;
mod unit;

pub use error::Error;
pub use function::Function;
pub use mirl_ir::debug;
pub use place::{Place, Storage};
pub use section::{Relocation, RelocationTarget, Section};
pub use source_map::SourceMap;
pub use unit::{AddressSize, Unit};
