//! Writes the custom sections that the linker makes itself: the names, the producers, the features in use,
//! and the URL of the DWARF.

use std::borrow::Cow;
use std::collections::BTreeSet;

use mirl_object::{FEATURES_SECTION, FeaturePolicy, NAME_SECTION, PRODUCERS_SECTION, Producers};
use wasm_encoder::{CustomSection, Encode, NameMap, NameSection};

use super::Writer;
use crate::program::{FunctionDef, FunctionSource, Generated, Program, Target};

impl<'l> Writer<'l> {
    pub(super) fn metadata(&mut self, debug_url: Option<&str>) {
        if self.options.keeps_section(NAME_SECTION) {
            self.names();
        }
        if self.options.merge_producers && self.options.keeps_section(PRODUCERS_SECTION) {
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

    fn names(&mut self) {
        let mut section = NameSection::new();
        self.options.module_name.iter().for_each(|name| section.module(name));
        let functions = name_map(self.live_functions().map(|it| function_name(self.program, it)));
        if !functions.is_empty() {
            section.functions(&functions);
        }
        let globals =
            name_map(self.live_globals().map(|global| self.program.demangle(global.name)));
        if !globals.is_empty() {
            section.globals(&globals);
        }
        let named_sections = self.layout.image.runs.iter().map(|run| run.named_section);
        let data = name_map(named_sections.map(|named_section| {
            named_section.map_or("", |id| self.program.named_sections[id]).into()
        }));
        if !data.is_empty() {
            section.data(&data);
        }
        let live_tags = self.layout.indices.tags.order.iter();
        let tags = name_map(live_tags.map(|&id| self.program.tags[id].name.into()));
        if !tags.is_empty() {
            section.tags(&tags);
        }
        self.add_unless(section.as_custom().data.is_empty(), &section);
    }

    /// The features of the objects, and those that the module needs whatever they state.
    fn used_features(&self) -> BTreeSet<&'l str> {
        let program = self.program;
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

/// The name of a stub tells in a stack trace why it trapped.
fn function_name<'l>(program: &Program<'_>, function: &FunctionDef<'l>) -> Cow<'l, str> {
    let name = program.demangle(function.name);
    match function.source {
        FunctionSource::Generated(Generated::NullStub) => format!("undefined_weak:{name}").into(),
        FunctionSource::Generated(Generated::MismatchStub(_)) => {
            format!("signature_mismatch:{name}").into()
        }
        FunctionSource::Generated(Generated::Wrapper { .. }) => {
            format!("{name}.command_export").into()
        }
        FunctionSource::Object(..) | FunctionSource::Import(_) | FunctionSource::Generated(_) => {
            name
        }
    }
}

fn name_map<'l>(names: impl Iterator<Item = Cow<'l, str>>) -> NameMap {
    let mut map = NameMap::new();
    (0..)
        .zip(names)
        .filter(|(_, name)| !name.is_empty())
        .for_each(|(index, name)| map.append(index, &name));
    map
}
