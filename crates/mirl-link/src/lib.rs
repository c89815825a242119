//! A linker for WebAssembly objects: objects in, one final module out.
//!
//! Every index and address of the module is decided here. The linker knows nothing of the IR and never
//! decodes an instruction: it sees bytes, holes and symbols. Each step hands a named result to the next,
//! and all of them together are linear in the input, but for a few sorts.

mod custom;
mod error;
mod exports;
mod layout;
mod live;
mod options;
mod placement;
mod program;
mod resolve;
mod startup;
mod steps;
mod write;

pub use error::{LinkError, LinkWarning};
pub use options::Options;
pub use steps::Linked;

/// What the sibling crates need. It is outside the promise of compatibility.
#[doc(hidden)]
pub mod internal {
    pub use crate::placement::{PlacedFunction, Placement};
    pub use crate::steps::{link_described, link_objects};
}
