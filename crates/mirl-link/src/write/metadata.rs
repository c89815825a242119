//! Writes the custom sections that the linker makes itself: the producers, the features in use,
//! and the URL of the DWARF.

use std::collections::BTreeSet;

use mirl_object::{FEATURES_SECTION, FeaturePolicy, PRODUCERS_SECTION, Producers};
use wasm_encoder::{CustomSection, Encode};

use super::Writer;
use crate::program::Target;

impl<'l> Writer<'l> {
    pub(super) fn metadata(&mut self, debug_url: Option<&str>) {
        let has_producers = self.options.merge_producers || self.program.is_standalone;
        if has_producers && self.options.keeps_section(PRODUCERS_SECTION) {
            self.producers();
        }
        if self.options.keeps_section(FEATURES_SECTION) {
            self.features();
        }
        if let Some(url) = debug_url {
            let mut bytes = Vec::new();
            url.encode(&mut bytes);
            self.add_custom("external_debug_info", &bytes);
        }
    }

    fn producers(&mut self) {
        let objects = self.program.objects.values().map(|file| file.object.producers());
        let producers = Producers::merge(objects);
        if !producers.is_empty() {
            self.add_custom(PRODUCERS_SECTION, &producers.to_bytes());
        }
    }

    /// The features of the objects, and those that the module needs whatever they state.
    fn used_features(&self) -> BTreeSet<&'l str> {
        let program = self.program;
        if program.is_standalone {
            return program.features.clone();
        }
        let imported = self.live_globals().filter(|global| global.import().is_some());
        let exported = self.exports.iter().filter_map(|(_, target)| {
            let Target::Global(id) = target else { return None };
            Some(&program.globals[id])
        });
        let mut features = program.features.clone();
        features.extend(program.memory64.then_some("memory64"));
        features.extend(
            imported
                .chain(exported)
                .any(|global| global.ty.is_mutable())
                .then_some("mutable-globals"),
        );
        features
    }

    fn features(&mut self) {
        let (features, mut bytes) = (self.used_features(), Vec::new());
        features.len().encode(&mut bytes);
        for name in &features {
            bytes.push(FeaturePolicy::Used as u8);
            name.encode(&mut bytes);
        }
        self.add_unless(
            features.is_empty(),
            &CustomSection { name: FEATURES_SECTION.into(), data: bytes.into() },
        );
    }
}
