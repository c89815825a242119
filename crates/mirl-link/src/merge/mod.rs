//! Makes one relocatable object of all the objects.
//!
//! Invariant: linking the result means what linking the objects would. So nothing is dropped but the copies of
//! comdats that lost, and a reference whose type differs from the definition's keeps a symbol of its own.
//! Cost: a hash lookup for each symbol that is not local, and one visit of each relocation.

mod constants;

use std::borrow::Cow;

use cranelift_entity::{EntityRef, SecondaryMap};
use mirl_object::{
    CustomSection, DataSegment, Feature, FeaturePolicy, Function, InitFunction, Object, Producers,
    Reloc, RelocValue, Segment, Symbol, SymbolFlags, SymbolKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::LinkError;
use crate::program::{ObjectFile, ObjectId, Program};
use crate::sections::{Place, Sections};
use crate::tombstone::tombstone;

pub(crate) fn merge<'o>(program: &'o Program<'o>) -> Result<Object<'o>, LinkError> {
    let mut merger = Merger {
        program,
        merged: Object::new(),
        parts: SecondaryMap::new(),
        comdats: FxHashMap::default(),
        externals: FxHashMap::default(),
        sections: Sections::default(),
        section_links: Vec::new(),
    };
    merger.merged.set_memory64(program.memory64);
    merger.merged.set_standalone(program.is_standalone);
    for group in program.types.groups() {
        merger.merged.add_rec_group(program.types.members(group).iter().cloned());
    }
    let ranked = program.ranked_objects();
    ranked.iter().for_each(|&(id, file)| merger.add_definitions(id, file));
    ranked.iter().for_each(|&(id, file)| merger.add_references(id, file));
    ranked.iter().try_for_each(|&(id, file)| merger.add_relocs(id, file))?;
    ranked.iter().try_for_each(|&(id, file)| merger.add_constants(id, file))?;
    Ok(merger.finish())
}

struct Merger<'o> {
    program: &'o Program<'o>,
    merged: Object<'o>,
    parts: SecondaryMap<ObjectId, Parts>,
    comdats: FxHashMap<&'o str, u32>,
    /// The symbols that are not local, by name: one for each kind and type, as a reference would state those.
    externals: FxHashMap<&'o str, Vec<(SymbolKind, u32)>>,
    /// The custom sections, by name and comdat.
    sections: Sections<(&'o str, Option<u32>)>,
    /// One for each of those sections.
    section_links: Vec<SectionLinks>,
}

/// The indices that one object's items have in the result. None for those that are left out.
#[derive(Clone, Default)]
struct Parts {
    functions: Vec<Option<u32>>,
    segments: Vec<Option<u32>>,
    first_global: u32,
    first_tag: u32,
    first_table: u32,
    first_memory: u32,
    first_element_segment: u32,
    first_data_segment: u32,
    sections: Vec<Option<Place>>,
    symbols: Vec<Option<u32>>,
    /// By symbol: the local name that debug information has for a function which lost to another definition.
    own_copies: FxHashMap<u32, u32>,
}

/// The symbol of a custom section, and its relocations.
struct SectionLinks {
    symbol: u32,
    relocs: Vec<Reloc>,
}

impl<'o> Merger<'o> {
    /// Adds the object's definitions, and the symbols that prevail. Relocations and constants wait for all symbols.
    fn add_definitions(&mut self, id: ObjectId, file: &'o ObjectFile<'o>) {
        let object = file.object;
        let comdats = Vec::from_iter(object.comdats());
        let name_of = |comdat: Option<u32>| comdat.map(|index| comdats[index as usize]);
        let mut parts = Parts {
            first_global: self.merged.globals().len() as u32,
            first_tag: self.merged.tags().len() as u32,
            first_table: self.merged.tables().len() as u32,
            first_memory: self.merged.memories().len() as u32,
            first_element_segment: self.merged.element_segments().len() as u32,
            first_data_segment: self.merged.data_segments().len() as u32,
            ..Parts::default()
        };
        for (own, kept) in object.functions().iter().zip(&file.functions) {
            parts.functions.push(kept.map(|_| {
                let mut function =
                    Function::new(type_index(file, own.ty()), own.body(), Vec::new());
                function.set_comdat(self.comdat(name_of(own.comdat())));
                self.merged.add_function(function)
            }));
        }
        for (own, kept) in object.segments().iter().zip(&file.segments) {
            parts.segments.push(kept.map(|_| {
                let mut segment = Segment::new(own.name(), own.contents().borrowed(), Vec::new());
                segment.set_align_log2(own.align_log2());
                segment.set_flags(own.flags());
                segment.set_comdat(self.comdat(name_of(own.comdat())));
                self.merged.add_segment(segment)
            }));
        }
        object.globals().iter().for_each(|global| _ = self.merged.add_global(global.clone()));
        object.tables().iter().for_each(|table| _ = self.merged.add_table(table.clone()));
        object.memories().iter().for_each(|&limits| _ = self.merged.add_memory(limits));
        object
            .element_segments()
            .iter()
            .for_each(|it| _ = self.merged.add_element_segment(it.clone()));
        for segment in object.data_segments() {
            self.merged.add_data_segment(DataSegment::new(segment.mode().clone(), segment.bytes()));
        }
        object.tags().iter().for_each(|&ty| _ = self.merged.add_tag(type_index(file, ty)));
        for part in &file.sections {
            parts.sections.push(part.map(|part| self.add_section(part, name_of(part.comdat()))));
        }
        for (symbol, binding) in object.symbols().iter().zip(&file.symbols) {
            let kind = parts.definition(symbol.kind()).filter(|_| binding.prevails);
            parts.symbols.push(kind.map(|kind| self.add_symbol(file, symbol, kind)));
        }
        self.parts[id] = parts;
    }

    fn comdat(&mut self, name: Option<&'o str>) -> Option<u32> {
        name.map(|name| *self.comdats.entry(name).or_insert_with(|| self.merged.add_comdat(name)))
    }

    /// Adds a part of a custom section. The first part of each brings the section's symbol.
    fn add_section(&mut self, part: &'o CustomSection<'o>, comdat: Option<&'o str>) -> Place {
        let key = (part.name(), self.comdat(comdat));
        let place = self.sections.append(self.program, key, part);
        if place.section == self.section_links.len() {
            let kind = SymbolKind::Section(place.section as u32);
            let symbol = self.merged.add_symbol(Symbol::new("", kind, SymbolFlags::LOCAL));
            self.section_links.push(SectionLinks { symbol, relocs: Vec::new() });
        }
        place
    }

    fn add_symbol(
        &mut self,
        file: &ObjectFile<'_>,
        symbol: &'o Symbol<'o>,
        kind: SymbolKind,
    ) -> u32 {
        let mut copy = symbol.clone();
        copy.set_kind(kind);
        let index = self.merged.add_symbol(copy);
        if !symbol.flags().contains(SymbolFlags::LOCAL) {
            self.externals
                .entry(symbol.name())
                .or_default()
                .push((reference(file, symbol.kind()), index));
        }
        index
    }

    /// Gives a symbol of the result to each of the object's references, and to each of its definitions that lost.
    fn add_references(&mut self, id: ObjectId, file: &'o ObjectFile<'o>) {
        for (index, symbol) in file.object.symbols().iter().enumerate() {
            let is_local = symbol.flags().contains(SymbolFlags::LOCAL)
                || matches!(symbol.kind(), SymbolKind::Section(_));
            if self.parts[id].symbols[index].is_none() && !is_local {
                self.parts[id].symbols[index] = Some(self.refer(file, symbol));
            }
        }
        for init in file.object.init_functions() {
            let own = file.object.symbols()[init.symbol() as usize].kind();
            let went_with_comdat = own.is_defined() && self.parts[id].definition(own).is_none();
            if let Some(symbol) =
                self.parts[id].symbols[init.symbol() as usize].filter(|_| !went_with_comdat)
            {
                self.merged.add_init_function(InitFunction::new(init.priority(), symbol));
            }
        }
    }

    fn refer(&mut self, file: &ObjectFile<'_>, symbol: &'o Symbol<'o>) -> u32 {
        let kind = reference(file, symbol.kind());
        let plain = Symbol::new(symbol.name(), kind, SymbolFlags::empty());
        // A definition that has lost asks for nothing.
        let asked = if symbol.kind().is_defined() { &plain } else { symbol };
        let known = self.externals.entry(symbol.name()).or_default();
        let Some(&(_, index)) = known.iter().find(|&&(other, _)| other == kind) else {
            let mut first = asked.clone();
            first.set_kind(kind);
            known.push((kind, self.merged.symbols().len() as u32));
            return self.merged.add_symbol(first);
        };
        let merged = &mut self.merged.symbols_mut()[index as usize];
        let mut flags = merged.flags();
        for sticky in [SymbolFlags::EXPORTED, SymbolFlags::NO_STRIP] {
            flags.set(sticky, (flags | asked.flags()).contains(sticky));
        }
        if !merged.kind().is_defined() {
            flags.set(
                SymbolFlags::WEAK,
                flags.contains(SymbolFlags::WEAK) && asked.flags().contains(SymbolFlags::WEAK),
            );
            if let Some(module) = symbol.import_module() {
                merged.set_import_module(Some(Cow::Borrowed(module)));
            }
            if let Some(name) = symbol.import_name() {
                merged.set_import_name(Some(Cow::Borrowed(name)));
            }
        }
        merged.set_flags(flags);
        index
    }

    fn add_relocs(&mut self, id: ObjectId, file: &'o ObjectFile<'o>) -> Result<(), LinkError> {
        for (position, function) in file.object.functions().iter().enumerate() {
            let Some(index) = self.parts[id].functions[position] else { continue };
            for reloc in function.relocs() {
                let reloc =
                    self.translate(id, reloc, 0).ok_or_else(|| self.gone(file, reloc.index()))?;
                self.merged.functions_mut()[index as usize].add_reloc(reloc);
            }
        }
        for (position, segment) in file.object.segments().iter().enumerate() {
            let Some(index) = self.parts[id].segments[position] else { continue };
            for reloc in segment.relocs() {
                let reloc =
                    self.translate(id, reloc, 0).ok_or_else(|| self.gone(file, reloc.index()))?;
                self.merged.segments_mut()[index as usize].add_reloc(reloc);
            }
        }
        for (position, part) in file.sections.iter().enumerate() {
            let (Some(part), Some(place)) = (part, self.parts[id].sections[position]) else {
                continue;
            };
            for reloc in part.relocs() {
                match self.translate(id, reloc, place.start) {
                    Some(reloc) => self.section_links[place.section].relocs.push(reloc),
                    None => {
                        let site = &mut self.sections.bytes_mut(place)[reloc.offset() as usize..];
                        reloc
                            .kind()
                            .encoding()
                            .fill(site, tombstone(part.name()).unwrap_or(u64::MAX));
                    }
                }
            }
        }
        Ok(())
    }

    /// A relocation as the result has it, if its owner starts at `start`. None if its target went with a comdat.
    fn translate(&mut self, id: ObjectId, reloc: &Reloc, start: usize) -> Option<Reloc> {
        let (file, parts) = (&self.program.objects[id], &mut self.parts[id]);
        let (own, value, mut addend) = (reloc.index(), reloc.kind().value(), reloc.addend());
        let symbol = || &file.object.symbols()[own as usize];
        let index = if value == RelocValue::TypeIndex {
            type_index(file, own)
        } else if value == RelocValue::ElementIndex {
            parts.first_element_segment + own
        } else if value == RelocValue::DataIndex {
            parts.first_data_segment + own
        } else if let SymbolKind::Section(section) = symbol().kind() {
            let Place { section: joined, start: part_start } = parts.sections[section as usize]?;
            addend = addend.wrapping_add(part_start as i64);
            self.section_links[joined].symbol
        } else if value == RelocValue::FunctionOffset && !file.binding(reloc).prevails {
            let copy = Symbol::new(
                symbol().name(),
                parts.definition(symbol().kind())?,
                SymbolFlags::LOCAL,
            );
            *parts.own_copies.entry(own).or_insert_with(|| self.merged.add_symbol(copy))
        } else {
            parts.symbols[own as usize]?
        };
        Some(Reloc::new(reloc.kind(), reloc.offset() + start as u32, index, addend))
    }

    fn gone(&self, file: &ObjectFile<'_>, symbol: u32) -> LinkError {
        let name = file.object.symbols()[symbol as usize].name();
        LinkError::Undefined {
            name: name.to_owned(),
            shown_name: self.program.demangle(name).into(),
            object: file.name.to_owned(),
            user: None,
            others: Vec::new(),
        }
    }

    fn finish(self) -> Object<'o> {
        let Self { program, mut merged, sections, section_links, .. } = self;
        for (((name, comdat), bytes), SectionLinks { relocs, .. }) in
            sections.list.into_iter().zip(section_links)
        {
            let mut section = CustomSection::new(name, bytes, relocs);
            section.set_comdat(comdat);
            merged.add_custom_section(section);
        }
        program
            .features
            .iter()
            .for_each(|&name| merged.add_feature(Feature::new(FeaturePolicy::Used, name)));
        let objects = program.objects.values().map(|file| file.object);
        let mut stated = FxHashSet::from_iter(program.features.iter().copied());
        for feature in objects.clone().flat_map(Object::features) {
            if feature.policy() == FeaturePolicy::Disallowed && stated.insert(feature.name()) {
                merged.add_feature(feature.clone());
            }
        }
        merged.set_producers(Producers::merge(objects.map(Object::producers)));
        merged
    }
}

impl Parts {
    /// What a symbol of this `kind` defines in the result, unless that is a section or is left out.
    fn definition(&self, kind: SymbolKind) -> Option<SymbolKind> {
        match kind {
            SymbolKind::Function(index) => self.functions[index as usize].map(SymbolKind::Function),
            SymbolKind::Data { segment, offset, size } => self.segments[segment as usize]
                .map(|segment| SymbolKind::Data { segment, offset, size }),
            SymbolKind::Global(index) => Some(SymbolKind::Global(self.first_global + index)),
            SymbolKind::Tag(index) => Some(SymbolKind::Tag(self.first_tag + index)),
            SymbolKind::Table(index) => Some(SymbolKind::Table(self.first_table + index)),
            SymbolKind::Memory(index) => Some(SymbolKind::Memory(self.first_memory + index)),
            SymbolKind::UndefinedFunction { .. }
            | SymbolKind::UndefinedData
            | SymbolKind::UndefinedGlobal(_)
            | SymbolKind::UndefinedTag { .. }
            | SymbolKind::FunctionTable
            | SymbolKind::UndefinedTable(_)
            | SymbolKind::DefaultMemory
            | SymbolKind::UndefinedMemory(_)
            | SymbolKind::Section(_) => None,
        }
    }
}

/// The kind that a reference to a symbol of this `kind` has in the result.
fn reference(file: &ObjectFile<'_>, kind: SymbolKind) -> SymbolKind {
    let object = file.object;
    match kind {
        SymbolKind::Function(index) => SymbolKind::UndefinedFunction {
            ty: type_index(file, object.functions()[index as usize].ty()),
        },
        SymbolKind::UndefinedFunction { ty } => {
            SymbolKind::UndefinedFunction { ty: type_index(file, ty) }
        }
        SymbolKind::Data { .. } | SymbolKind::UndefinedData | SymbolKind::Section(_) => {
            SymbolKind::UndefinedData
        }
        SymbolKind::Global(index) => {
            SymbolKind::UndefinedGlobal(file.with_type_ids(&object.globals()[index as usize].ty()))
        }
        SymbolKind::Tag(index) => {
            SymbolKind::UndefinedTag { ty: type_index(file, object.tags()[index as usize]) }
        }
        SymbolKind::UndefinedTag { ty } => SymbolKind::UndefinedTag { ty: type_index(file, ty) },
        SymbolKind::UndefinedGlobal(ty) => SymbolKind::UndefinedGlobal(file.with_type_ids(&ty)),
        SymbolKind::Table(index) => {
            SymbolKind::UndefinedTable(file.with_type_ids(&object.tables()[index as usize].ty()))
        }
        SymbolKind::UndefinedTable(ty) => SymbolKind::UndefinedTable(file.with_type_ids(&ty)),
        SymbolKind::Memory(index) => SymbolKind::UndefinedMemory(object.memories()[index as usize]),
        SymbolKind::UndefinedMemory(_) | SymbolKind::FunctionTable | SymbolKind::DefaultMemory => {
            kind
        }
    }
}

/// The result has the program's types, in their order.
fn type_index(file: &ObjectFile<'_>, own: u32) -> u32 {
    file.types[own as usize].index() as u32
}
