//! The steps of a link, in their order.

use std::fmt;

use crate::error::LinkError;
use crate::exports::Exports;
use crate::input::Input;
use crate::layout::{Layout, check_limits};
use crate::live::Live;
use crate::load::{Loaded, load};
use crate::options::{ExportScope, Options};
use crate::placement::{Linked, Placement};
use crate::write::Writer;
use crate::{resolve, startup};

/// Makes a final module of objects and archives.
///
/// The module uses a feature beyond wasm 1.0 only if an object or an option does.
pub fn link(inputs: &[Input<'_>], options: &Options) -> Result<Linked, LinkError> {
    Linker::new(inputs, options)?.place()?.finish()
}

/// The objects of a link in two phases: [`place`](Self::place), then [`Placement::finish`].
///
/// ```
/// use mirl_link::{Input, Linker, Options};
/// use mirl_object::{CustomSection, Object};
///
/// let (inputs, options) = ([Input::from_object("main", Object::new())], Options::default());
/// let linker = Linker::new(&inputs, &options)?;
/// let mut placement = linker.place()?;
/// let note = format!("the code starts at {}", placement.code_offset());
/// placement.add_sections(0, [CustomSection::new("note", note.as_bytes(), Vec::new())])?;
/// let linked = placement.finish()?;
/// assert!(linked.bytes.ends_with(note.as_bytes()));
/// # Ok::<(), mirl_link::LinkError>(())
/// ```
pub struct Linker<'a> {
    loaded: Loaded<'a>,
    options: &'a Options,
}

impl<'a> Linker<'a> {
    /// Reads the `inputs`, and takes out of archives the members that are needed.
    pub fn new(
        inputs: impl IntoIterator<Item = &'a Input<'a>>,
        options: &'a Options,
    ) -> Result<Self, LinkError> {
        Ok(Self { loaded: load(&Vec::from_iter(inputs), options)?, options })
    }

    /// Resolves the symbols, drops what is not needed, and gives the rest its final indices and offsets.
    pub fn place(&self) -> Result<Placement<'_>, LinkError> {
        let options = self.options;
        let mut program = resolve::resolve(&self.loaded, options)?;
        let mut exports = Exports::collect(&program, options)?;
        let mut live = Live::mark(&program, &exports, options)?;
        let start = startup::arrange(&mut program, &mut exports, &mut live, options)?;
        if options.export_scope == ExportScope::All {
            for section in live.segments.iter().filter_map(|id| program.segments[id].named_section)
            {
                exports.add_bounds(&program, section)?;
            }
        }
        let layout = Layout::new(&program, &live, options)?;
        check_limits(&program, &exports, &layout, options)?;
        let module = Writer::new(&program, &layout, options, &exports).up_to_data(start);
        Ok(Placement {
            options,
            object_of_input: &self.loaded.object_of_input,
            program,
            exports,
            live,
            layout,
            module,
            added_sections: Default::default(),
        })
    }
}

impl fmt::Debug for Linker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let objects = Vec::from_iter(self.loaded.objects.iter().map(|loaded| &loaded.name));
        f.debug_struct("Linker").field("objects", &objects).finish_non_exhaustive()
    }
}
