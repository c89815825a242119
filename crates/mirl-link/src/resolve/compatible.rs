//! Checks that each object is well formed, and that all of them can live in one module.

use std::collections::BTreeSet;

use mirl_object::internal::{DEFAULT_IMPORT_MODULE, FIRST_TABLE_SLOT};
use mirl_object::{FeaturePolicy, Symbol, SymbolKind};

use crate::error::LinkError;
use crate::load::{Loaded, LoadedObject};
use crate::options::{Options, OutputKind};
use crate::program::Program;

/// The feature that an object forbids if its atomics or thread-locals were compiled for one thread.
const SHARED_MEMORY: &str = "shared-mem";
/// What the linker's own code for a shared memory uses.
const FOR_SHARED_MEMORY: [&str; 2] = ["atomics", "bulk-memory"];

/// Returns a program that is still empty, but has what the objects have in common.
pub(super) fn check<'o>(
    loaded: &'o Loaded<'o>,
    options: &'o Options,
) -> Result<Program<'o>, LinkError> {
    let objects = &loaded.objects;
    for loaded in objects {
        loaded.object().check().map_err(|cause| LinkError::malformed(&loaded.name, &cause))?;
    }
    let is_standalone = loaded.is_standalone(options);
    if is_standalone {
        check_standalone(loaded, options)?;
    }
    check_output(objects, options)?;
    let shared_memory = options.shared_memory && !is_standalone;
    let memory64 = is_wasm64(objects, options)?;
    let mut used: BTreeSet<_> = match &options.features {
        Some(listed) => listed.iter().map(String::as_str).collect(),
        None => features(objects, FeaturePolicy::Used).map(|(_, name)| name).collect(),
    };
    used.extend(options.extra_features.iter().map(String::as_str));
    if options.check_features {
        check_features(objects, &used, shared_memory)?;
    }
    let is_pic = options.output.is_position_independent();
    let stated = options.import_memory.as_ref().map(|(module, name)| (&**module, &**name));
    let implied =
        (options.output == OutputKind::Shared).then_some((DEFAULT_IMPORT_MODULE, "memory"));
    Ok(Program {
        output: options.output,
        demangler: options.demangler,
        imports_table: options.import_table && !is_standalone || is_pic,
        first_slot: if is_pic { 0 } else { options.table_base.max(FIRST_TABLE_SLOT) },
        memory64,
        shared_memory,
        is_standalone,
        memory_import: stated.or(implied).filter(|_| !is_standalone),
        features: used,
        ..Program::default()
    })
}

fn check_standalone(loaded: &Loaded<'_>, options: &Options) -> Result<(), LinkError> {
    if loaded.needs_loader(options) || options.emit_relocs {
        return Err(LinkError::Conflict {
            what: "a standalone module can have neither a dynamic loader nor relocations",
        });
    }
    // The code of such an object may name its tables and memories without relocations.
    let whole = loaded.objects.iter().position(|loaded| loaded.object().is_standalone());
    for (position, loaded) in loaded.objects.iter().enumerate() {
        let object = loaded.object();
        if !object.init_functions().is_empty() {
            return Err(unsupported(loaded, "a constructor in a standalone module"));
        }
        let mut kinds = object.symbols().iter().map(Symbol::kind);
        if whole.is_some_and(|whole| whole != position)
            && (!object.tables().is_empty()
                || !object.memories().is_empty()
                || kinds.any(|kind| {
                    matches!(kind, SymbolKind::UndefinedTable(_) | SymbolKind::UndefinedMemory(_))
                }))
        {
            return Err(unsupported(
                loaded,
                "a table or a memory beside those of a standalone object",
            ));
        }
    }
    Ok(())
}

/// Refuses what the kind of output has no place for.
fn check_output(objects: &[LoadedObject<'_>], options: &Options) -> Result<(), LinkError> {
    for loaded in objects {
        // It would run before the loader has filled in the addresses.
        if options.output.is_position_independent() && !loaded.object().start_functions().is_empty()
        {
            return Err(unsupported(loaded, "a start function in position-independent output"));
        }
        if options.emit_relocs
            && options.output != OutputKind::Object
            && loaded.object().extends_conventions()
        {
            return Err(unsupported(
                loaded,
                "with --emit-relocs, what goes beyond the tool conventions",
            ));
        }
    }
    Ok(())
}

fn unsupported(loaded: &LoadedObject<'_>, what: &'static str) -> LinkError {
    LinkError::Unsupported { what, object: loaded.name.to_string() }
}

fn check_features(
    objects: &[LoadedObject<'_>],
    used: &BTreeSet<&str>,
    shared_memory: bool,
) -> Result<(), LinkError> {
    let is_used = |name: &str| used.contains(name) || shared_memory && name == SHARED_MEMORY;
    if let Some((object, name)) =
        features(objects, FeaturePolicy::Disallowed).find(|(_, name)| is_used(name))
    {
        return Err(LinkError::ForbiddenFeature {
            feature: name.to_owned(),
            object: object.to_owned(),
        });
    }
    if let Some((object, name)) =
        features(objects, FeaturePolicy::Used).find(|(_, name)| !is_used(name))
    {
        return Err(LinkError::UnlistedFeature {
            feature: name.to_owned(),
            object: object.to_owned(),
        });
    }
    let missing = FOR_SHARED_MEMORY.into_iter().find(|&name| shared_memory && !used.contains(name));
    missing.map_or(Ok(()), |feature| Err(LinkError::MissingFeature { feature }))
}

fn is_wasm64(objects: &[LoadedObject<'_>], options: &Options) -> Result<bool, LinkError> {
    // An object without code or data may not import a memory at all.
    let mut widths = objects.iter().filter_map(|loaded| {
        let object = loaded.object();
        let has_memory =
            object.is_memory64() || !object.functions().is_empty() || !object.segments().is_empty();
        has_memory.then_some((&loaded.name, object.is_memory64()))
    });
    let Some((first, memory64)) = widths.next() else { return Ok(options.wasm64.unwrap_or(false)) };
    if options.wasm64.is_some_and(|wasm64| wasm64 != memory64) {
        let bits = if memory64 { 64 } else { 32 };
        return Err(LinkError::WrongWidth { object: first.to_string(), bits });
    }
    match widths.find(|&(_, other)| other != memory64) {
        Some((second, _)) => {
            Err(LinkError::MixedWidths { first: first.to_string(), second: second.to_string() })
        }
        None => Ok(memory64),
    }
}

/// Each feature with this `policy`, after the name of the object that states it.
fn features<'o>(
    objects: &'o [LoadedObject<'o>],
    policy: FeaturePolicy,
) -> impl Iterator<Item = (&'o str, &'o str)> {
    objects.iter().flat_map(move |loaded| {
        let stated =
            loaded.object().features().iter().filter(move |feature| feature.policy() == policy);
        stated.map(move |feature| (&*loaded.name, feature.name()))
    })
}
