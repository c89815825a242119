//! The steps of a link, in their order.

use std::fmt;

use mirl_object::{Object, SymbolFlags};
use rustc_hash::FxHashMap;

use crate::error::LinkError;
use crate::exports::Exports;
use crate::input::Input;
use crate::layout::{Layout, check_limits};
use crate::live::Live;
use crate::load::{Loaded, load};
use crate::options::{ExportScope, Options, OutputKind};
use crate::placement::{Linked, Placement};
use crate::write::Writer;
use crate::{merge, resolve, startup};

/// Makes a module of objects and libraries, or one object if [`Options::output`] says so.
///
/// The module uses a feature beyond wasm 1.0 only if an object or an option does.
pub fn link(inputs: &[Input<'_>], options: &Options) -> Result<Linked, LinkError> {
    let linker = Linker::new(inputs, options)?;
    if options.output == OutputKind::Object { linker.merge() } else { linker.place()?.finish() }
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

    /// The objects that are linked, each after what messages call it.
    pub fn objects(&self) -> impl Iterator<Item = (&str, &Object<'a>)> {
        self.loaded.objects.iter().map(|loaded| (&*loaded.name, loaded.object()))
    }

    /// The members that were taken out of archives on demand, in that order.
    pub fn extractions(&self) -> impl Iterator<Item = Extraction<'_>> {
        let mut first_users = FxHashMap::default();
        for (name, object) in self.objects() {
            let references = object.symbols().iter().filter(|symbol| !symbol.kind().is_defined());
            for symbol in references.filter(|symbol| !symbol.flags().contains(SymbolFlags::WEAK)) {
                first_users.entry(symbol.name()).or_insert(name);
            }
        }
        self.loaded.extracted.iter().map(move |(member, symbol)| Extraction {
            member,
            symbol,
            user: first_users.get(&**symbol).copied(),
        })
    }

    /// Makes one relocatable object of all the objects, whatever [`Options::output`] says.
    pub fn merge(&self) -> Result<Linked, LinkError> {
        if !self.loaded.libraries.is_empty() {
            return Err(LinkError::Conflict {
                what: "a shared library cannot be part of a relocatable object",
            });
        }
        let program = resolve::resolve(&self.loaded, self.options)?;
        let bytes = merge::merge(&program)?
            .to_bytes()
            .map_err(|cause| LinkError::malformed("the output", &cause))?;
        Ok(Linked { bytes, debug_file: None, warnings: Vec::new() })
    }

    /// Resolves the symbols, drops what is not needed, and gives the rest its final indices and offsets.
    pub fn place(&self) -> Result<Placement<'_>, LinkError> {
        let options = self.options;
        if options.output == OutputKind::Object {
            return Err(LinkError::Conflict { what: "a relocatable object has no placement" });
        }
        let mut program = resolve::resolve(&self.loaded, options)?;
        let mut exports = Exports::collect(&program, &self.loaded.needed_by_stubs, options)?;
        let mut live = Live::mark(&program, &exports, options)?;
        let start = startup::arrange(&mut program, &mut exports, &mut live, options)?;
        exports.add_fallbacks(&program, &live)?;
        exports.add_optional_bounds(&program, &live)?;
        if options.export_scope == ExportScope::All {
            for section in live.segments.iter().filter_map(|id| program.segments[id].named_section)
            {
                exports.add_bounds(&program, section)?;
            }
        }
        let layout = Layout::new(&program, &live, options)?;
        check_limits(&program, &exports, &layout)?;
        let module = Writer::new(&program, &layout, options, &exports).up_to_data(start, &live);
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

/// Why a member of an archive is linked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Extraction<'l> {
    /// What messages call the member.
    pub member: &'l str,
    /// The symbol that the member was taken for.
    pub symbol: &'l str,
    /// The first object that needs the symbol. None if only the options or the linker do.
    pub user: Option<&'l str>,
}

impl fmt::Debug for Linker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let objects = Vec::from_iter(self.loaded.objects.iter().map(|loaded| &loaded.name));
        f.debug_struct("Linker").field("objects", &objects).finish_non_exhaustive()
    }
}
