//! A linker for WebAssembly objects: objects and archives in, one final module out.
//!
//! ```
//! use mirl_link::{Input, Options, link};
//!
//! let empty_object = b"\0asm\x01\0\0\0\x00\x09\x07linking\x02";
//! let mut options = Options::default();
//! options.exports.push("__heap_base".into());
//! let linked = link(&[Input::new("empty.o", empty_object)], &options)?;
//! assert!(linked.bytes.starts_with(b"\0asm"));
//! # Ok::<(), mirl_link::LinkError>(())
//! ```
//!
//! Every index and address of the module is decided here. The linker knows nothing of the IR and never
//! decodes an instruction: it sees bytes, holes and symbols. Each step hands a named result to the next,
//! and all of them together are linear in the input, but for a few sorts.

mod custom;
mod error;
mod exports;
mod layout;
mod limits;
mod live;
mod load;
mod options;
mod placement;
mod program;
mod resolve;
mod startup;
mod steps;
mod write;

pub use error::{LinkError, LinkWarning};
pub use load::Input;
pub use options::{ExportScope, Options, Strip};
pub use steps::{Linked, link};

/// What the sibling crates need. It is outside the promise of compatibility.
#[doc(hidden)]
pub mod internal {
    pub use crate::load::load;
    pub use crate::placement::{PlacedFunction, Placement};
    pub use crate::steps::{link_described, link_objects};
}
