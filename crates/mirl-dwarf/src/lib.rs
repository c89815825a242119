#![doc = include_str!("../README.md")]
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
