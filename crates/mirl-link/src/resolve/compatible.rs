//! Checks that each object is well formed, and that all of them can live in one module.

use std::collections::BTreeSet;

use mirl_object::FeaturePolicy;

use crate::error::LinkError;
use crate::load::LoadedObject;
use crate::options::Options;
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
    let shared_memory = options.shared_memory;
    let memory_import = options.import_memory.as_ref().map(|(module, name)| (&**module, &**name));
    let used: BTreeSet<_> = features(objects, FeaturePolicy::Used).map(|(_, name)| name).collect();
    let is_used = |name: &str| used.contains(name) || shared_memory && name == SHARED_MEMORY;
    if let Some((object, name)) =
        features(objects, FeaturePolicy::Disallowed).find(|(_, name)| is_used(name))
    {
        return Err(LinkError::ForbiddenFeature {
            feature: name.to_owned(),
            object: object.to_owned(),
        });
    }
    match FOR_SHARED_MEMORY.into_iter().find(|&name| shared_memory && !used.contains(name)) {
        Some(feature) => Err(LinkError::MissingFeature { feature }),
        None => Ok(Program {
            memory64,
            shared_memory,
            memory_import,
            features: used,
            ..Program::default()
        }),
    }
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
