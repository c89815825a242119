#![doc = include_str!("../README.md")]
//!
//! # The steps
//!
//! Every index and address of the module is decided here. The linker knows nothing of the IR. Of an object's code it reads
//! only the byte before a relocation site, which tells the type of a block from that of a call, and `ref.func` from `call`.
//!
//! Each step hands a named result to the next. Together they are linear in the input, but for a few sorts.
//!
//! | File | Result |
//! |---|---|
//! | `load/` | The objects, with the members of archives that are needed, and what a [`LinkTimeCompiler`] makes of IR |
//! | `prevail.rs` | In a link with IR, which of its definitions and comdats prevail |
//! | `resolve/` | `Program`: an id for each definition and a target for each symbol |
//! | `merge/` | One relocatable object, if that is the output. The other steps make a module. |
//! | `exports.rs` | `Exports` |
//! | `live/` | `Live`: what is kept. Every kept relocation is known to have a value. |
//! | `startup.rs` | The caller of the constructors, the wrappers of exports, and the start function |
//! | `layout/` | `Layout`: indices, addresses, and the bytes of data and code, within the `limits.rs` of engines |
//! | `write/` | The module up to its data. Writing changes no offset in the code. |
//! | `placement.rs` | [`Placement`], where the first phase ends |
//! | `custom.rs` | The custom sections, joined and relocated |

#![deny(clippy::wildcard_enum_match_arm)]

mod custom;
mod error;
mod exports;
mod input;
mod layout;
mod legend;
mod limits;
mod linker;
mod live;
mod load;
mod lto;
mod merge;
mod options;
mod placement;
mod prevail;
mod program;
mod resolve;
mod sections;
mod startup;
mod tombstone;
mod write;

pub use error::{LinkError, LinkWarning};
pub use input::Input;
pub use linker::{Extraction, Linker, link};
pub use lto::{IrCompilation, IrDefinition, IrSymbols, LinkTimeCompiler, Resolutions};
pub use options::{Demangler, ExportScope, Options, OutputKind, Strip, Unresolved};
pub use placement::{Item, Linked, PlacedFunction, Placement};
