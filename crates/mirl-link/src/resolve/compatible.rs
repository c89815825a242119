//! Checks that each object is well formed, and that all of them can live in one module.

use std::collections::BTreeSet;

use mirl_object::{DEFAULT_IMPORT_MODULE, FIRST_TABLE_SLOT, FeaturePolicy};

use crate::error::LinkError;
use crate::load::LoadedObject;
use crate::options::{Options, OutputKind};
use crate::program::Program;

/// The feature that an object forbids if its atomics or thread-locals were compiled for one thread.
const SHARED_MEMORY: &str = "shared-mem";
/// What the linker's own code for a shared memory uses.
const FOR_SHARED_MEMORY: [&str; 2] = ["atomics", "bulk-memory"];

/// Returns a program that is still empty, but has what the objects have in common.
pub(super) fn check<'o>(
    objects: &'o [LoadedObject<'o>],
    options: &'o Options,
) -> Result<Program<'o>, LinkError> {
    for loaded in objects {
        loaded.object().check().map_err(|cause| LinkError::malformed(&loaded.name, &cause))?;
    }
    let memory64 = is_wasm64(objects, options)?;
    let mut used: BTreeSet<_> = match &options.features {
        Some(listed) => listed.iter().map(String::as_str).collect(),
        None => features(objects, FeaturePolicy::Used).map(|(_, name)| name).collect(),
    };
    used.extend(options.extra_features.iter().map(String::as_str));
    if options.check_features {
        check_features(objects, &used, options.shared_memory)?;
    }
    let is_pic = options.output.is_position_independent();
    let stated = options.import_memory.as_ref().map(|(module, name)| (&**module, &**name));
    let implied =
        (options.output == OutputKind::Shared).then_some((DEFAULT_IMPORT_MODULE, "memory"));
    Ok(Program {
        output: options.output,
        demangler: options.demangler,
        imports_table: options.import_table || is_pic,
        first_slot: if is_pic { 0 } else { options.table_base.max(FIRST_TABLE_SLOT) },
        memory64,
        shared_memory: options.shared_memory,
        memory_import: stated.or(implied),
        features: used,
        ..Program::default()
    })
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
