//! Numbers the live types, functions, globals, tags and table slots.
//!
//! Invariant: imports come first, as wasm demands. The rest keep the order of the input, except that
//! the most called functions get the indices that take one byte. Cost: one sort of the functions.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::live::Live;
use crate::program::{FunctionId, GlobalId, GlobalSource, Program, TagId, Target, TypeId};

const ONE_BYTE_INDICES: usize = 128;

pub(crate) struct Indices {
    pub(crate) types: Space<TypeId>,
    pub(crate) functions: Space<FunctionId>,
    pub(crate) globals: Space<GlobalId>,
    /// The functions in the table, counted from the first slot that is not null.
    pub(crate) elements: Space<FunctionId>,
    pub(crate) has_table: bool,
    pub(crate) tags: Space<TagId>,
    /// The global offset table: the index of the global that holds each address for position-independent code.
    /// These come after [`globals`](Self::globals).
    pub(crate) got: FxHashMap<Target, u32>,
}

impl Indices {
    pub(super) fn new(program: &Program<'_>, live: &Live) -> Self {
        let is_import = |id: &FunctionId| program.functions[*id].import().is_some();
        let (mut functions, mut defined): (Vec<_>, Vec<_>) =
            live.functions.iter().partition(is_import);
        if functions.len() + defined.len() > ONE_BYTE_INDICES {
            defined.sort_by_key(|&id| Reverse(live.calls[id]));
            let favoured = ONE_BYTE_INDICES.saturating_sub(functions.len());
            defined[favoured..].sort_unstable_by_key(|id| id.index());
        }
        functions.append(&mut defined);

        let mut globals: Vec<_> = live.globals.iter().collect();
        globals.sort_by_key(|&id| !matches!(program.globals[id].source, GlobalSource::Import(_)));
        let mut tags: Vec<_> = live.tags.iter().collect();
        tags.sort_by_key(|&id| program.tags[id].import.is_none());
        let got = live.got.iter().map(|(&target, rank)| (target, globals.len() as u32 + rank));
        Self {
            tags: Space::new(tags),
            got: got.collect(),
            types: Space::new(live.types.iter().collect()),
            functions: Space::new(functions),
            globals: Space::new(globals),
            elements: Space::new(live.address_taken.iter().collect()),
            has_table: live.table,
        }
    }

    /// The entries of [`got`](Self::got), by rising index.
    pub(crate) fn got_entries(&self) -> Vec<(Target, u32)> {
        let mut entries = Vec::from_iter(self.got.iter().map(|(&target, &index)| (target, index)));
        entries.sort_unstable_by_key(|&(_, index)| index);
        entries
    }
}

/// One of wasm's index spaces.
pub(crate) struct Space<Id: EntityRef> {
    pub(crate) order: Vec<Id>,
    indices: SecondaryMap<Id, u32>,
}

impl<Id: EntityRef> Space<Id> {
    fn new(order: Vec<Id>) -> Self {
        let mut indices = SecondaryMap::new();
        (0..).zip(&order).for_each(|(index, &id)| indices[id] = index);
        Self { order, indices }
    }

    pub(crate) fn index(&self, id: Id) -> u32 {
        let index = self.indices[id];
        debug_assert!(self.order[index as usize] == id, "only what is live has an index");
        index
    }
}
