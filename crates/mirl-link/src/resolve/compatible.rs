//! Checks that each object is well formed, and that all of them can live in one module.

use std::collections::BTreeSet;

use mirl_object::internal::{DEFAULT_MODULE, FeaturePolicy, Object};

use crate::error::LinkError;
use crate::options::Options;
use crate::program::{Program, object_name};

/// The feature that an object forbids if its atomics or thread-locals were compiled for one thread.
const SHARED_MEMORY: &str = "shared-mem";
/// What the linker's own code for a shared memory uses.
const FOR_SHARED_MEMORY: [&str; 2] = ["atomics", "bulk-memory"];

/// A program that is still empty, but has what the objects have in common.
pub(super) fn check<'o>(
    objects: &'o [Object<'o>],
    options: &'o Options,
) -> Result<Program<'o>, LinkError> {
    for object in objects {
        object.check().map_err(|cause| LinkError::malformed(object_name(object), &cause))?;
    }
    let memory64 = is_wasm64(objects, options)?;
    let has_threads = objects.iter().any(|object| object.shared_memory);
    let shared_memory = options.shared_memory || has_threads;
    // The threads of a program that asks for them itself must all get the same memory from their host.
    // wasi-threads has it as `env.memory`.
    let stated = options.import_memory.as_ref().map(|(module, name)| (&**module, &**name));
    let memory_import = stated.or(has_threads.then_some((DEFAULT_MODULE, "memory")));
    let used: BTreeSet<_> = features(objects, FeaturePolicy::Used).map(|(_, name)| name).collect();
    let is_used = |name: &str| used.contains(name) || shared_memory && name == SHARED_MEMORY;
    if let Some((object, name)) =
        features(objects, FeaturePolicy::Disallowed).find(|(_, name)| is_used(name))
    {
        return Err(LinkError::ForbiddenFeature {
            feature: name.to_owned(),
            object: object_name(object),
        });
    }
    match FOR_SHARED_MEMORY.into_iter().find(|&name| options.shared_memory && !used.contains(name))
    {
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

fn is_wasm64(objects: &[Object<'_>], options: &Options) -> Result<bool, LinkError> {
    // An object without code or data may not import a memory at all.
    let mut telling = objects.iter().filter(|object| {
        object.memory64 || !object.functions.is_empty() || !object.segments.is_empty()
    });
    let Some(first) = telling.next() else { return Ok(options.wasm64.unwrap_or(false)) };
    if options.wasm64.is_some_and(|wasm64| wasm64 != first.memory64) {
        let bits = if first.memory64 { 64 } else { 32 };
        return Err(LinkError::WrongWidth { object: object_name(first), bits });
    }
    match telling.find(|object| object.memory64 != first.memory64) {
        Some(second) => {
            Err(LinkError::MixedWidths { first: object_name(first), second: object_name(second) })
        }
        None => Ok(first.memory64),
    }
}

fn features<'o>(
    objects: &'o [Object<'o>],
    policy: FeaturePolicy,
) -> impl Iterator<Item = (&'o Object<'o>, &'o str)> {
    objects.iter().flat_map(move |object| {
        let stated = object.features.iter().filter(move |feature| feature.policy == policy);
        stated.map(move |feature| (object, &*feature.name))
    })
}
