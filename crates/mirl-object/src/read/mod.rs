//! Turns a file into an object: wasm's index spaces become lists of definitions, and each relocation goes
//! to the function, segment or custom section that it lies in.
//!
//! Invariant: what the model has no place for is refused by name. Indices that need no translation are
//! left to [`Object::check`]. Cost: linear, and no code or data is copied.

#![deny(clippy::wildcard_enum_match_arm)]

mod definitions;
mod names;
mod symbols;

use std::ops::Range;

use crate::error::ObjectError;
use crate::file::{
    Body, DataEntry, EXTENDED_VERSION, ElementEntry, ExportEntry, Extension, ExternalKind, File,
    GlobalEntry, Import, ImportType, Imported, Linking, Member, MemberKind, Names, Payload,
    Section, SegmentInfo, TableEntry,
};
use crate::model::{CustomSection, Function, Object, SegmentFlags};
use crate::reloc::Reloc;

impl<'a> Object<'a> {
    /// Reads the binary form, and borrows names, code and data from it.
    ///
    /// The result still has to pass [`check`](Self::check).
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, ObjectError> {
        let mut sections = File::from_bytes(bytes)?.sections;
        if !sections.iter().any(|section| matches!(section.payload, Payload::Linking(_))) {
            return Err(ObjectError::NotRelocatable);
        }
        let mut reader = Reader::default();
        // The names come after the symbols that they are given to.
        for section in &mut sections {
            if let Payload::Names(names) = &mut section.payload {
                reader.names = Some(std::mem::take(names));
            }
        }
        sections.into_iter().try_for_each(|section| reader.section(section))?;
        Ok(reader.object)
    }
}

#[derive(Default)]
struct Reader<'a> {
    object: Object<'a>,
    imports: Vec<Import<'a>>,
    exports: Vec<ExportEntry<'a>>,
    function_types: Vec<u32>,
    /// What these mean is known only once the `linking` section is read.
    tables: Vec<TableEntry<'a>>,
    globals: Vec<GlobalEntry<'a>>,
    elements: Vec<ElementEntry<'a>>,
    data: Vec<DataEntry<'a>>,
    data_relocs: Vec<Vec<Reloc>>,
    names: Option<Names<'a>>,
    /// Whether the object uses mirl's extensions of the format.
    is_extended: bool,
    /// By section of the file: its index among the object's custom sections.
    custom_sections: Vec<Option<u32>>,
}

impl<'a> Reader<'a> {
    fn section(&mut self, Section { relocs, payload, .. }: Section<'a>) -> Result<(), ObjectError> {
        let is_custom = matches!(payload, Payload::Custom { .. });
        self.custom_sections.push(is_custom.then_some(self.object.custom_sections.len() as u32));
        let unsupported = |what| Err(ObjectError::Unsupported { what });
        let parts = payload.parts();
        match payload {
            Payload::Code(bodies) => self.code(bodies, split_relocs(&relocs, &parts)?)?,
            Payload::Data(segments) => {
                (self.data, self.data_relocs) = (segments, split_relocs(&relocs, &parts)?)
            }
            Payload::Custom { name, bytes } => {
                self.object.custom_sections.push(CustomSection {
                    name,
                    bytes,
                    relocs,
                    comdat: None,
                });
            }
            _ if !relocs.is_empty() => {
                return unsupported("a relocation outside code, data and custom sections");
            }
            Payload::Type(types) => self.object.types = types,
            Payload::Import(imports) => self.imports = imports,
            Payload::Function(types) => self.function_types = types,
            Payload::Tag(tags) => self.object.tags = tags.iter().map(|tag| tag.ty).collect(),
            Payload::Table(tables) => self.tables = tables,
            Payload::Memory(memories) => self.object.memories = memories,
            Payload::Global(globals) => self.globals = globals,
            Payload::Element(elements) => self.elements = elements,
            Payload::Export(exports) => self.exports = exports,
            Payload::Linking(linking) => self.linking(linking)?,
            Payload::Producers(producers) => self.object.producers = producers,
            Payload::Features(features) => self.object.features = features,
            Payload::Start(_) => return unsupported("a start section"),
            Payload::Dylink(_) => return unsupported("a shared library"),
            Payload::DataCount(_) | Payload::Names(_) => {}
        }
        Ok(())
    }

    fn code(&mut self, bodies: Vec<Body<'a>>, lists: Vec<Vec<Reloc>>) -> Result<(), ObjectError> {
        if bodies.len() != self.function_types.len() {
            return Err(inconsistent("the function and code sections differ in length"));
        }
        let functions = bodies.into_iter().zip(lists).zip(&self.function_types);
        let functions = functions.map(|((Body(body), relocs), &ty)| Function {
            ty,
            body,
            relocs,
            comdat: None,
        });
        self.object.functions = functions.collect();
        Ok(())
    }

    /// All of wasm's own sections have come by now.
    fn linking(&mut self, linking: Linking<'a>) -> Result<(), ObjectError> {
        let imports = std::mem::take(&mut self.imports);
        let imported = Imported::new(&imports);
        let flags = linking.extension.flags;
        if flags & !(Extension::STANDALONE | Extension::WASM64) != 0 {
            return Err(ObjectError::Unsupported { what: "an unknown flag of an object" });
        }
        self.is_extended = linking.version == EXTENDED_VERSION;
        self.object.standalone = flags & Extension::STANDALONE != 0;
        self.object.memory64 = match imported.get(ExternalKind::Memory, 0).map(|import| import.ty) {
            Some(ImportType::Memory(default)) if !self.object.standalone => default.is_64,
            Some(_) | None => flags & Extension::WASM64 != 0,
        };
        if !self.is_extended {
            self.check_conventional(&linking, &imported)?;
        }
        self.definitions(linking.extension)?;
        self.give_names(&linking.symbols);
        self.object.symbols = self.symbols(linking.symbols, &imported)?;
        self.object.init_functions = linking.init_functions;
        self.segment_info(linking.segments)?;
        for (index, comdat) in (0..).zip(linking.comdats) {
            self.object.comdats.push(comdat.name);
            for member in comdat.members {
                let slot = self.comdat_of(member, &imported).filter(|slot| slot.is_none());
                *slot.ok_or(inconsistent(
                    "a member of a comdat is undefined, or in another too",
                ))? = Some(index);
            }
        }
        Ok(())
    }

    fn segment_info(&mut self, infos: Vec<SegmentInfo<'a>>) -> Result<(), ObjectError> {
        if infos.len() > self.object.segments.len() {
            return Err(inconsistent("more segments are described than there are"));
        }
        for (segment, info) in self.object.segments.iter_mut().zip(infos) {
            segment.align_log2 = info.align_log2.try_into().unwrap_or(u8::MAX);
            segment.flags = SegmentFlags::from_known_bits(info.flags);
            if segment.flags.bits() != info.flags {
                return Err(ObjectError::Unsupported { what: "an unknown flag of a segment" });
            }
            // Objects from before the flag existed have only these names.
            if info.name.starts_with(".tdata") || info.name.starts_with(".tbss") {
                segment.flags |= SegmentFlags::TLS;
            }
            segment.name = info.name;
        }
        Ok(())
    }

    fn comdat_of(
        &mut self,
        member: Member,
        imported: &Imported<'_, '_>,
    ) -> Option<&mut Option<u32>> {
        let (object, index) = (&mut self.object, member.index as usize);
        Some(match member.kind {
            MemberKind::Segment => &mut object.segments.get_mut(index)?.comdat,
            MemberKind::Function => {
                let index = member.index.checked_sub(imported.count(ExternalKind::Function))?;
                &mut object.functions.get_mut(index as usize)?.comdat
            }
            MemberKind::Section => {
                &mut object.custom_sections[(*self.custom_sections.get(index)?)? as usize].comdat
            }
        })
    }
}

/// Gives each function or segment of a section the relocations that start in it.
fn split_relocs(
    mut relocs: &[Reloc],
    parts: &[Range<usize>],
) -> Result<Vec<Vec<Reloc>>, ObjectError> {
    let lists = parts.iter().map(|part| {
        let count =
            relocs.iter().take_while(|reloc| part.contains(&(reloc.offset as usize))).count();
        let own = relocs.split_off(..count).unwrap_or_default().iter();
        own.map(|reloc| Reloc { offset: reloc.offset - part.start as u32, ..*reloc }).collect()
    });
    let lists = lists.collect();
    relocs
        .is_empty()
        .then_some(lists)
        .ok_or(inconsistent("a relocation is out of order, or in no function or segment"))
}

fn inconsistent(fault: &'static str) -> ObjectError {
    ObjectError::Inconsistent { fault }
}
