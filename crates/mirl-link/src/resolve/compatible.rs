//! Checks that each object is well formed, and that all of them can live in one module.

use mirl_object::internal::{FeaturePolicy, Object};
use rustc_hash::FxHashSet;

use crate::error::LinkError;
use crate::program::object_name;

/// The feature that an object forbids if its atomics or thread-locals were compiled for one thread.
const SHARED_MEMORY: &str = "shared-mem";

pub(super) fn check(objects: &[Object<'_>]) -> Result<(), LinkError> {
    for object in objects {
        object
            .check()
            .map_err(|cause| LinkError::Malformed { object: object_name(object), cause })?;
        if object.memory64 != objects[0].memory64 {
            return Err(LinkError::MixedWidths {
                first: object_name(&objects[0]),
                second: object_name(object),
            });
        }
    }
    let mut used: FxHashSet<&str> =
        features(objects, FeaturePolicy::Used).map(|(_, name)| name).collect();
    if objects.iter().any(|object| object.shared_memory) {
        used.insert(SHARED_MEMORY);
    }
    match features(objects, FeaturePolicy::Disallowed).find(|(_, name)| used.contains(name)) {
        Some((object, name)) => Err(LinkError::ForbiddenFeature {
            feature: name.to_owned(),
            object: object_name(object),
        }),
        None => Ok(()),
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
