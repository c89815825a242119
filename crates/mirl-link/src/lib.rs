//! A linker for WebAssembly objects: objects in, one final module out.
//!
//! Every index and address of the module is decided here. The linker knows nothing of the IR and never
//! decodes an instruction: it sees bytes, holes and symbols. Each step hands a named result to the next,
//! and all of them together are linear in the input, but for a few sorts.

mod error;
mod exports;
mod layout;
mod live;
mod options;
mod program;
mod resolve;
mod startup;
mod write;

use mirl_object::internal::Object;

pub use error::{LinkError, LinkWarning};
pub use options::Options;

use exports::Exports;
use layout::Layout;
use live::Live;

/// The result of a link.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The final module.
    pub bytes: Vec<u8>,
    /// What is probably a mistake, but does not stop the module from running.
    pub warnings: Vec<LinkWarning>,
}

/// Makes a final module of `objects`.
///
/// The module uses a feature beyond wasm 1.0 only if an object does.
pub fn link(objects: &[Object<'_>], options: &Options) -> Result<Linked, LinkError> {
    let mut program = resolve::resolve(objects, options)?;
    let mut exports = Exports::collect(&program, options)?;
    let mut live = Live::mark(&program, &exports)?;
    let start = startup::arrange(&mut program, &mut exports, &mut live, options)?;
    let layout = Layout::new(&program, &live, options)?;
    let bytes = write::module(&program, &layout, &exports, start);
    Ok(Linked { bytes, warnings: live.warnings(&program) })
}
