//! Decides what every symbol means.
//!
//! Invariant: a strong definition beats a weak one, the first weak one beats later ones, and any of
//! them beats the linker's own. Only then does a name become an import, null or missing.
//! Cost: a few hash lookups for each symbol that is not local, and none for a relocation.

mod bind;
mod compatible;
mod define;
mod dynamic;
mod kind;
mod types;
mod undefined;

use mirl_object::SubType;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::LinkError;
use crate::load::Loaded;
use crate::options::{Options, OutputKind};
use crate::program::{FunctionId, GlobalId, ObjectId, Program, TypeId};

pub(crate) use self::define::OWN_DATA;

pub(crate) fn resolve<'o>(
    loaded: &'o Loaded<'o>,
    options: &'o Options,
) -> Result<Program<'o>, LinkError> {
    let Loaded { objects, libraries, allowed_undefined, comdats_of_ir, .. } = loaded;
    let mut resolver = Resolver {
        program: compatible::check(loaded, options)?,
        comdats: comdats_of_ir.iter().map(|name| (name.as_str(), None)).collect(),
        ..Resolver::default()
    };
    resolver
        .program
        .names
        .reserve(objects.iter().map(|loaded| loaded.object().symbols().len()).sum());

    resolver.program.dynamic = loaded.needs_loader(options).then(Default::default);
    resolver.define_own_symbols();
    for loaded in objects {
        resolver.add_object(loaded, options)?;
    }
    resolver.import_undefined(libraries, allowed_undefined, options);
    if options.output == OutputKind::Shared && !options.symbolic {
        resolver.import_replaceable();
    }
    resolver.bind_symbols(allowed_undefined, options);
    LinkError::all(resolver.errors)?;
    Ok(resolver.program)
}

/// Until [`Resolver::bind_symbols`], an object's bindings hold the symbols' own definitions, and
/// `Target::Missing` for a symbol that is undefined or whose comdat lost.
#[derive(Default)]
struct Resolver<'o> {
    program: Program<'o>,
    /// The id of the first type of each recursion group, by its [key](types).
    groups: FxHashMap<Box<[SubType]>, TypeId>,
    /// The ids of all the types of a shared library, by its position, once one that is not plain is needed.
    library_types: FxHashMap<usize, Vec<TypeId>>,
    /// The object whose copy of each comdat is kept. `None` if that was in IR, whose objects have no comdats.
    comdats: FxHashMap<&'o str, Option<ObjectId>>,
    /// The imported global that holds the address of each name that may be defined in another module.
    got: FxHashMap<&'o str, GlobalId>,
    /// The import that calls go through, for each function that another module may replace.
    replacements: FxHashMap<&'o str, FunctionId>,
    /// The undefined names that are worth a warning.
    unresolved: FxHashSet<&'o str>,
    /// What is wrong with the symbols so far. Resolving goes on, so that all of it is reported at once.
    errors: Vec<LinkError>,
}
