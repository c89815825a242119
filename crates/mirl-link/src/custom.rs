//! Joins the custom sections of one name, and applies their relocations.
//!
//! Invariant: parts keep their length and the order of their objects' ranks. A relocation that names something which is
//! gone holds a tombstone, a value that debuggers know to skip.

use cranelift_entity::SecondaryMap;
use mirl_object::internal::COVERAGE_SECTIONS;
use mirl_object::{CustomSection, Reloc, RelocValue, SymbolKind};
use rustc_hash::FxHashMap;

use crate::layout::{Layout, Relocator};
use crate::live::Live;
use crate::program::{Address, ObjectFile, ObjectId, Program, Target};
use crate::tombstone::tombstone;

/// Where `llvm-cov` expects each record to start. The format of objects cannot say so.
pub(crate) const COVERAGE_ALIGNMENT: usize = 8;

/// The `added` sections continue the list of their object.
pub(crate) fn join<'s>(
    program: &'s Program<'s>,
    layout: &Layout,
    live: &Live,
    added: &'s SecondaryMap<ObjectId, Vec<CustomSection<'s>>>,
) -> Joined<'s> {
    let mut joined = Joined::default();
    for (id, file) in program.ranked_objects() {
        let parts = file.sections.iter().copied().chain(added[id].iter().map(Some));
        let places: Vec<_> =
            parts.clone().map(|part| Some(joined.append(part?, joins(program, part?)))).collect();
        let values = Values { relocator: Relocator::new(program, layout), layout, live, file };
        for (part, place) in parts.zip(&places) {
            let (Some(part), Some(place)) = (part, place) else { continue };
            let bytes = &mut joined.sections[place.section].1[place.start..];
            let tombstone = tombstone(part.name()).unwrap_or(u64::MAX);
            for reloc in part.relocs() {
                let value = values.of(reloc, &places).unwrap_or(tombstone);
                reloc.kind().encoding().fill(&mut bytes[reloc.offset() as usize..], value);
            }
        }
        joined.places.push((id, places));
    }
    joined
}

/// Whether a part joins the others of its name. In a standalone module only the DWARF of several objects does.
pub(crate) fn joins(program: &Program<'_>, part: &CustomSection<'_>) -> bool {
    !program.is_standalone || program.objects.len() > 1 && part.name().starts_with(".debug_")
}

#[derive(Default)]
pub(crate) struct Joined<'s> {
    /// The name and bytes of each section of the module, in the order of their first parts.
    pub(crate) sections: Vec<(&'s str, Vec<u8>)>,
    positions: FxHashMap<&'s str, usize>,
    /// Where each object's parts went, in the order of the objects' ranks.
    pub(crate) places: Vec<(ObjectId, Vec<Option<Place>>)>,
}

/// Where a part went.
pub(crate) struct Place {
    pub(crate) section: usize,
    pub(crate) start: usize,
}

impl<'s> Joined<'s> {
    fn append(&mut self, part: &'s CustomSection<'s>, joins: bool) -> Place {
        let next = self.sections.len();
        let section = if joins { *self.positions.entry(part.name()).or_insert(next) } else { next };
        if section == next {
            self.sections.push((part.name(), Vec::new()));
        }
        let bytes = &mut self.sections[section].1;
        if COVERAGE_SECTIONS.contains(&part.name()) {
            bytes.resize(bytes.len().next_multiple_of(COVERAGE_ALIGNMENT), 0);
        }
        let start = bytes.len();
        bytes.extend_from_slice(part.bytes());
        Place { section, start }
    }
}

/// Finds the values of the relocations in one object's custom sections.
struct Values<'l> {
    relocator: Relocator<'l>,
    layout: &'l Layout,
    live: &'l Live,
    file: &'l ObjectFile<'l>,
}

impl Values<'_> {
    /// The value of `reloc`, or none if its target is gone. `places` has those of the object's sections.
    fn of(&self, reloc: &Reloc, places: &[Option<Place>]) -> Option<u64> {
        let value = reloc.kind().value();
        let base = if value == RelocValue::SectionOffset {
            places[self.section_index(reloc)?].as_ref()?.start as u64
        } else if value == RelocValue::FunctionOffset {
            self.body_start(reloc)?.into()
        } else if !self.live.has_value(self.file, reloc) {
            return None;
        } else if value == RelocValue::Address
            && let Some(offset) = self.thread_local_offset(reloc)
        {
            offset
        } else {
            return Some(self.relocator.value(self.file, reloc));
        };
        Some(base.wrapping_add_signed(reloc.addend()))
    }

    /// Added sections continue the object's list of sections, and their symbols its list of symbols.
    fn section_index(&self, reloc: &Reloc) -> Option<usize> {
        let (symbols, symbol) = (self.file.object.symbols(), reloc.index() as usize);
        if let Some(added) = symbol.checked_sub(symbols.len()) {
            return Some(self.file.sections.len() + added);
        }
        let SymbolKind::Section(index) = symbols[symbol].kind() else { return None };
        Some(index as usize)
    }

    /// Where the object's own copy of a function starts: the one that prevailed may have other code.
    fn body_start(&self, reloc: &Reloc) -> Option<u32> {
        let symbol = &self.file.object.symbols()[reloc.index() as usize];
        let SymbolKind::Function(index) = symbol.kind() else { return None };
        Some(self.layout.code.bodies[self.file.functions[index as usize]?]?.start)
    }

    /// DWARF adds `__tls_base` to the address of a thread-local.
    fn thread_local_offset(&self, reloc: &Reloc) -> Option<u64> {
        let Relocator { program, memory, .. } = self.relocator;
        let Target::Data(address) = self.file.binding(reloc).target else { return None };
        program
            .is_thread_local(address)
            .then(|| memory.value(address) - memory.value(Address::TlsBase))
    }
}
