//! Finds the name of the tag of an exception that no code has caught.
//!
//! The engine can only say whether two tags are the same. So the module that it runs exports each of its tags.

use std::collections::HashSet;

use wasm_encoder::{ExportKind, Section};
use wasmparser::{ExternalKind, KnownCustom, Name, NameMap, Parser, Payload, TypeRef};
use wasmtime::{AsContextMut, Instance, Tag};

use crate::terminal;

/// The tags of a module, by their indices.
#[derive(Default)]
pub(super) struct Tags<'a> {
    /// The name of each one's export, or else of its import, or else the one in the name section.
    names: Vec<Option<&'a str>>,
    /// The names of the exports that are added.
    exports: Vec<String>,
}

impl<'a> Tags<'a> {
    /// The tags of a module, and a copy that exports them. Gives `None` if it has none or cannot be read.
    pub(super) fn export(bytes: &'a [u8]) -> Option<(Self, Vec<u8>)> {
        let (mut tags, mut exports, mut end_of_last) = (Self::default(), None, 0);
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload.ok()?;
            match &payload {
                Payload::ImportSection(imports) => {
                    for import in imports.clone().into_imports() {
                        let import = import.ok()?;
                        tags.names.extend(
                            matches!(import.ty, TypeRef::Tag(_)).then_some(Some(import.name)),
                        );
                    }
                }
                Payload::TagSection(section) => {
                    section
                        .clone()
                        .into_iter()
                        .try_for_each(|tag| tag.map(|_| tags.names.push(None)))
                        .ok()?;
                }
                Payload::ExportSection(_) if tags.names.is_empty() => return None,
                Payload::ExportSection(section) => exports = Some((end_of_last, section.clone())),
                Payload::CustomSection(section) => {
                    if let KnownCustom::Name(subsections) = section.as_known() {
                        for subsection in subsections.into_iter().map_while(Result::ok) {
                            if let Name::Tag(names) = subsection {
                                tags.add_names(names);
                            }
                        }
                    }
                }
                _ => {}
            }
            end_of_last = payload.as_section().map_or(end_of_last, |(_, range)| range.end as usize);
        }

        let (start, old) = exports?;
        let (end, mut new, mut taken) =
            (old.range().end as usize, wasm_encoder::ExportSection::new(), HashSet::new());
        for export in old {
            let export = export.ok()?;
            if export.kind == ExternalKind::Tag {
                *tags.names.get_mut(export.index as usize)? = Some(export.name);
            }
            taken.insert(export.name);
            new.export(export.name, kind(export.kind)?, export.index);
        }
        let free =
            (0..).map(|number| format!("tag {number}")).filter(|name| !taken.contains(&**name));
        tags.exports = free.take(tags.names.len()).collect();
        tags.exports
            .iter()
            .zip(0..)
            .for_each(|(name, index)| _ = new.export(name, ExportKind::Tag, index));
        let mut copy = bytes[..start].to_vec();
        new.append_to(&mut copy);
        copy.extend(&bytes[end..]);
        Some((tags, copy))
    }

    /// An engine passes over a name section that is damaged, and so does this.
    fn add_names(&mut self, names: NameMap<'a>) {
        for naming in names.into_iter().map_while(Result::ok) {
            if let Some(known) = self.names.get_mut(naming.index as usize) {
                known.get_or_insert(naming.name);
            }
        }
    }

    /// Words for `tag`, which is one of `instance`.
    pub(super) fn describe(
        &self,
        mut store: impl AsContextMut,
        instance: Instance,
        tag: Tag,
    ) -> String {
        let index = self.exports.iter().position(|name| {
            instance.get_tag(&mut store, name).is_some_and(|own| Tag::eq(&own, &tag, &store))
        });
        match index.map(|index| (index, self.names[index])) {
            Some((_, Some(name))) => format!("the tag `{}`", terminal::escape_name(name)),
            Some((index, None)) => format!("tag {index}"),
            None => "an unknown tag".to_owned(),
        }
    }
}

fn kind(kind: ExternalKind) -> Option<ExportKind> {
    Some(match kind {
        ExternalKind::Func => ExportKind::Func,
        ExternalKind::Table => ExportKind::Table,
        ExternalKind::Memory => ExportKind::Memory,
        ExternalKind::Global => ExportKind::Global,
        ExternalKind::Tag => ExportKind::Tag,
        ExternalKind::FuncExact => return None,
    })
}
