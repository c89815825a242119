//! Joins the custom sections of one name, and fills their holes.
//!
//! Invariant: pieces keep their length and the order of their objects' ranks. A hole that names something which is
//! gone holds a tombstone, a value that debuggers know to skip.

use mirl_object::internal::{COVERAGE_SECTIONS, CustomSection, Reloc, RelocValue, SymbolKind};
use rustc_hash::FxHashMap;

use crate::layout::{Holes, Layout};
use crate::live::Live;
use crate::program::{Address, FIRST_INPUT, Input, InputId, Program, Target};

/// Where `llvm-cov` expects each record to start. The format of objects cannot say so.
const COVERAGE_ALIGNMENT: usize = 8;

/// The value for a hole whose target is gone, if the section only describes the program.
/// Any other section keeps its targets alive.
pub(crate) fn tombstone(section: &str) -> Option<u64> {
    match section {
        // In these lists, all ones would select a new base address.
        ".debug_ranges" | ".debug_loc" => Some(u64::MAX - 1),
        _ if section.starts_with(".debug_") || section.starts_with("llvm.func_attr.") => {
            Some(u64::MAX)
        }
        _ => None,
    }
}

/// The name and bytes of each section of the module, in the order of their first pieces.
/// `described` continues the first input's list.
pub(crate) fn join<'s>(
    program: &'s Program<'s>,
    layout: &Layout,
    live: &Live,
    described: &'s [CustomSection<'s>],
) -> Vec<(&'s str, Vec<u8>)> {
    let mut joined = Joined::default();
    for (id, input) in program.ranked_inputs() {
        let pieces = pieces(id, input, described);
        let places: Vec<_> = pieces.clone().map(|piece| Some(joined.append(piece?))).collect();
        let filler = Filler { holes: Holes::new(program, layout), layout, live, input };
        for (piece, place) in pieces.zip(&places) {
            let (Some(piece), Some(place)) = (piece, place) else { continue };
            let bytes = &mut joined.sections[place.section].1[place.start..];
            let tombstone = tombstone(&piece.name).unwrap_or(u64::MAX);
            for reloc in &piece.relocs {
                let value = filler.value(reloc, &places).unwrap_or(tombstone);
                reloc.kind.hole().fill(&mut bytes[reloc.offset as usize..], value);
            }
        }
    }
    joined.sections
}

fn pieces<'s>(
    id: InputId,
    input: &'s Input<'s>,
    described: &'s [CustomSection<'s>],
) -> impl Iterator<Item = Option<&'s CustomSection<'s>>> + Clone {
    let described = if id == FIRST_INPUT { described } else { &[] };
    input.sections.iter().copied().chain(described.iter().map(Some))
}

#[derive(Default)]
struct Joined<'s> {
    sections: Vec<(&'s str, Vec<u8>)>,
    positions: FxHashMap<&'s str, usize>,
}

/// Where a piece went.
struct Place {
    section: usize,
    start: usize,
}

impl<'s> Joined<'s> {
    fn append(&mut self, piece: &'s CustomSection<'s>) -> Place {
        let section = *self.positions.entry(&piece.name).or_insert_with(|| {
            self.sections.push((&piece.name, Vec::new()));
            self.sections.len() - 1
        });
        let bytes = &mut self.sections[section].1;
        if COVERAGE_SECTIONS.contains(&&*piece.name) {
            bytes.resize(bytes.len().next_multiple_of(COVERAGE_ALIGNMENT), 0);
        }
        let start = bytes.len();
        bytes.extend_from_slice(&piece.bytes);
        Place { section, start }
    }
}

struct Filler<'l> {
    holes: Holes<'l>,
    layout: &'l Layout,
    live: &'l Live,
    input: &'l Input<'l>,
}

impl Filler<'_> {
    fn value(&self, reloc: &Reloc, places: &[Option<Place>]) -> Option<u64> {
        let object = self.input.object;
        let base = match reloc.kind.value() {
            RelocValue::SectionOffset | RelocValue::FunctionOffset => {
                match object.symbol_kind(reloc.index) {
                    SymbolKind::Section(index) => places[index as usize].as_ref()?.start as u64,
                    // The object's own copy: the one that prevailed may have other code.
                    SymbolKind::Function(index) => {
                        self.layout.code.bodies[self.input.functions[index as usize]?]?.start.into()
                    }
                    _ => return None,
                }
            }
            _ if !self.live.has_value(self.input, reloc) => return None,
            RelocValue::Address if let Some(offset) = self.thread_local_offset(reloc) => offset,
            _ => return Some(self.holes.value(self.input, reloc)),
        };
        Some(base.wrapping_add_signed(reloc.addend))
    }

    /// DWARF adds `__tls_base` to the address of a thread-local.
    fn thread_local_offset(&self, reloc: &Reloc) -> Option<u64> {
        let Holes { program, memory, .. } = self.holes;
        match self.input.binding(reloc).target {
            Target::Data(address) if program.is_thread_local(address) => {
                Some(memory.value(address) - memory.value(Address::TlsBase))
            }
            _ => None,
        }
    }
}
