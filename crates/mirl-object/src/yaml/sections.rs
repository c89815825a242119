//! The YAML form of a section: what all have in common, and which keys each kind has.

use std::borrow::Cow;

use super::error::{Fault, YamlError, YamlWriteError};
use super::{Fields, Printer, Record, Scalar};
use crate::binary::leb_width;
use crate::file::{
    Body, DYLINK_SECTION, Dylink, ElementEntry, ExternalKind, FEATURES_SECTION, GlobalEntry,
    Import, Imported, LINKING_SECTION, Linking, NAME_SECTION, Names, Order, PRODUCERS_SECTION,
    Payload, Producers, Section, SectionId, TableEntry,
};
use crate::model::Feature;
use crate::types::Types;

const SIZE_WIDTH: &str = "HeaderSecSizeEncodingLen";

/// Reads the sections of one file, in their order.
#[derive(Default)]
pub(super) struct SectionParser {
    order: Order,
    /// The first index after the imports.
    first_function: u32,
    first_table: u32,
    first_global: u32,
}

impl SectionParser {
    pub(super) fn parse(&mut self, fields: &mut Fields<'_>) -> Result<Section<'static>, YamlError> {
        let id = fields.node("Type")?;
        let payload = self.payload(SectionId::parse(id)?, fields)?;
        if !self.order.admits(payload.id(), payload.name()) {
            return Err(id.error(Fault::OutOfOrder(payload.name().to_owned())));
        }
        let mut section = Section { relocs: fields.list("Relocations")?, ..Section::new(payload) };
        if let Some(node) = fields.find(SIZE_WIDTH) {
            let mut bytes = Vec::new();
            section.payload.write(&mut bytes);
            section.size_width = u8::parse(node)?;
            let least = leb_width(bytes.len());
            if !(least..=Section::PADDED.into()).contains(&section.size_width.into()) {
                return Err(node.error(Fault::SizeWidth { least }));
            }
        }
        Ok(section)
    }

    fn payload(
        &mut self,
        id: SectionId,
        fields: &mut Fields<'_>,
    ) -> Result<Payload<'static>, YamlError> {
        Ok(match id {
            SectionId::Type => Payload::Type(Types::parse(fields)?),
            SectionId::Import => Payload::Import(self.imports(fields)?),
            SectionId::Function => Payload::Function(fields.or_default("FunctionTypes")?),
            SectionId::Table => {
                Payload::Table(fields.numbered("Tables", self.first_table, TableEntry::parse)?)
            }
            SectionId::Memory => Payload::Memory(fields.list("Memories")?),
            SectionId::Tag => Payload::Tag(fields.or_default("TagTypes")?),
            SectionId::Global => Payload::Global(fields.numbered(
                "Globals",
                self.first_global,
                GlobalEntry::parse,
            )?),
            SectionId::Export => Payload::Export(fields.list("Exports")?),
            SectionId::Start => Payload::Start(fields.or_default("StartFunction")?),
            SectionId::Element => Payload::Element(fields.each("Segments", ElementEntry::parse)?),
            SectionId::DataCount => Payload::DataCount(fields.get("Count")?),
            SectionId::Code => {
                Payload::Code(fields.numbered("Functions", self.first_function, Body::parse)?)
            }
            SectionId::Data => Payload::Data(fields.list("Segments")?),
            SectionId::Custom => custom(fields.get("Name")?, fields)?,
        })
    }

    fn imports(&mut self, fields: &mut Fields<'_>) -> Result<Vec<Import<'static>>, YamlError> {
        let imports = fields.each("Imports", Import::parse)?;
        let imported = Imported::new(&imports);
        self.first_function = imported.count(ExternalKind::Function);
        self.first_table = imported.count(ExternalKind::Table);
        self.first_global = imported.count(ExternalKind::Global);
        Ok(imports)
    }
}

fn custom(name: Cow<'static, str>, fields: &mut Fields<'_>) -> Result<Payload<'static>, YamlError> {
    Ok(match &*name {
        DYLINK_SECTION => Payload::Dylink(Dylink::parse(fields)?),
        LINKING_SECTION => Payload::Linking(Linking::parse(fields)?),
        NAME_SECTION => Payload::Names(Names::parse(fields)?),
        PRODUCERS_SECTION => Payload::Producers(Producers::parse(fields)?),
        FEATURES_SECTION => Payload::Features(fields.list("Features")?),
        _ => Payload::Custom { name, bytes: fields.get("Payload")? },
    })
}

impl Section<'_> {
    pub(super) fn print(
        &self,
        imported: &Imported<'_, '_>,
        out: &mut Printer,
    ) -> Result<(), YamlWriteError> {
        out.put("Type", &self.payload.id());
        out.list("Relocations", &self.relocs);
        if self.size_width != Self::PADDED {
            out.put(SIZE_WIDTH, &self.size_width);
        }
        if self.payload.id() == SectionId::Custom {
            out.put("Name", &Cow::Borrowed(self.payload.name()));
        }
        self.print_payload(imported, out)
    }

    fn print_payload(
        &self,
        imported: &Imported<'_, '_>,
        out: &mut Printer,
    ) -> Result<(), YamlWriteError> {
        let (mut outcome, mut tables) = (Ok(()), 0);
        let mut note = |result: Result<(), YamlWriteError>| outcome = outcome.clone().and(result);
        match &self.payload {
            Payload::Type(types) => types.print(out),
            Payload::Import(imports) => {
                out.each("Imports", imports, |import, out| import.print(&mut tables, out))
            }
            Payload::Function(types) => out.put("FunctionTypes", types),
            Payload::Table(tables) => out.numbered(
                "Tables",
                imported.count(ExternalKind::Table),
                tables,
                TableEntry::print,
            ),
            Payload::Memory(memories) => out.list("Memories", memories),
            Payload::Tag(tags) => out.put("TagTypes", tags),
            Payload::Global(globals) => out.numbered(
                "Globals",
                imported.count(ExternalKind::Global),
                globals,
                GlobalEntry::print,
            ),
            Payload::Export(exports) => out.list("Exports", exports),
            Payload::Start(function) => out.put("StartFunction", function),
            Payload::Element(segments) => out.each("Segments", segments, ElementEntry::print),
            Payload::DataCount(count) => out.put("Count", count),
            Payload::Code(bodies) => {
                let (first, has_relocs) =
                    (imported.count(ExternalKind::Function), !self.relocs.is_empty());
                out.numbered("Functions", first, bodies, |body, out| {
                    note(body.print(has_relocs, out))
                });
            }
            Payload::Data(segments) => {
                out.each(
                    "Segments",
                    segments.iter().zip(self.payload.parts()),
                    |(segment, part), out| {
                        out.put("SectionOffset", &(part.start as u64));
                        segment.print(out);
                    },
                );
            }
            Payload::Dylink(dylink) => dylink.print(out),
            Payload::Linking(linking) => linking.print(imported, out),
            Payload::Names(names) => names.print(out),
            Payload::Producers(producers) => producers.print(out),
            Payload::Features(features) => out.each("Features", features, Feature::print),
            Payload::Custom { bytes, .. } => out.put("Payload", bytes),
        }
        outcome
    }
}
