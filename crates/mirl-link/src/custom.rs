//! Joins the custom sections of one name, and applies their relocations.
//!
//! Invariant: parts keep their length and the order of their objects' ranks. A relocation that names something which is
//! gone holds a tombstone, a value that debuggers know to skip.

use cranelift_entity::SecondaryMap;
use mirl_object::{CustomSection, Reloc, RelocValue, SymbolKind};

use crate::layout::{Layout, Relocator};
use crate::live::Live;
use crate::program::{Address, ObjectFile, ObjectId, Program, Target};
use crate::sections::{Place, Sections};
use crate::tombstone::tombstone;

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
        let places: Vec<_> = parts
            .clone()
            .map(|part| Some(joined.sections.append(program, part?.name(), part?)))
            .collect();
        let values = Values { relocator: Relocator::new(program, layout), layout, live, file };
        for (part, place) in parts.zip(&places) {
            let (Some(part), Some(place)) = (part, place) else { continue };
            let bytes = joined.sections.bytes_mut(*place);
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

#[derive(Default)]
pub(crate) struct Joined<'s> {
    /// The sections of the module, by name.
    pub(crate) sections: Sections<&'s str>,
    /// Where each object's parts went, in the order of the objects' ranks.
    pub(crate) places: Vec<(ObjectId, Vec<Option<Place>>)>,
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
