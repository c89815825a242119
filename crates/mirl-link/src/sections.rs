//! Puts the parts of custom sections one after another, for a module and for a merged object alike.

use std::hash::Hash;

use mirl_object::CustomSection;
use mirl_object::internal::COVERAGE_SECTIONS;
use rustc_hash::FxHashMap;

use crate::program::Program;

/// Where `llvm-cov` expects each record to start. The format of objects cannot say so.
const COVERAGE_ALIGNMENT: usize = 8;

/// Custom sections, each made of the parts that have one key.
#[derive(Default)]
pub(crate) struct Sections<Key> {
    /// The key and the bytes of each section, in the order of their first parts.
    pub(crate) list: Vec<(Key, Vec<u8>)>,
    positions: FxHashMap<Key, usize>,
}

/// Where a part went.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) section: usize,
    pub(crate) start: usize,
}

impl<Key: Copy + Eq + Hash> Sections<Key> {
    /// Appends `part` to the section of `key`, or makes a new section of it.
    pub(crate) fn append(
        &mut self,
        program: &Program<'_>,
        key: Key,
        part: &CustomSection<'_>,
    ) -> Place {
        let next = self.list.len();
        let section =
            if joins(program, part) { *self.positions.entry(key).or_insert(next) } else { next };
        if section == next {
            self.list.push((key, Vec::new()));
        }
        let bytes = &mut self.list[section].1;
        if COVERAGE_SECTIONS.contains(&part.name()) {
            bytes.resize(bytes.len().next_multiple_of(COVERAGE_ALIGNMENT), 0);
        }
        let start = bytes.len();
        bytes.extend_from_slice(part.bytes());
        Place { section, start }
    }

    /// The bytes of a section from `place` on.
    pub(crate) fn bytes_mut(&mut self, place: Place) -> &mut [u8] {
        &mut self.list[place.section].1[place.start..]
    }
}

/// Whether a part joins the others of its name. In a standalone module only the DWARF of several objects does.
fn joins(program: &Program<'_>, part: &CustomSection<'_>) -> bool {
    !program.is_standalone || program.objects.len() > 1 && part.name().starts_with(".debug_")
}
