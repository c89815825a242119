//! Numbers the live types, functions, globals, tags, tables, memories, segments and table slots.
//!
//! Invariant: imports come first, as wasm demands. The rest keep the order of the input, except that
//! the most called functions get the indices that take one byte, and for the [order] of types and globals.
//! Cost: one sort of the functions.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use mirl_object::RelocKind;
use rustc_hash::FxHashMap;

use super::order;
use super::relocate::is_call_type;
use crate::error::LinkError;
use crate::live::Live;
use crate::program::{
    DataId, ElementId, FunctionId, FunctionSource, GlobalId, MemoryId, OWN_MEMORY, OWN_TABLE,
    Program, TableId, TagId, Target, TypeId,
};

const ONE_BYTE_INDICES: usize = 128;

pub(crate) struct Indices {
    pub(crate) types: Space<TypeId>,
    pub(crate) functions: Space<FunctionId>,
    pub(crate) globals: Space<GlobalId>,
    /// The functions in the table, counted from the first slot that is not null.
    pub(crate) elements: Space<FunctionId>,
    pub(crate) tables: Space<TableId>,
    pub(crate) memories: Space<MemoryId>,
    /// Those that objects state. They follow the segment of [`elements`](Self::elements), if there is one.
    pub(crate) element_segments: Space<ElementId>,
    /// Those that objects state. They follow the runs of the image.
    pub(crate) data_segments: Space<DataId>,
    pub(super) image_runs: u32,
    pub(crate) tags: Space<TagId>,
    /// The global offset table: the index of the global that holds each address for position-independent code.
    /// These come after [`globals`](Self::globals).
    pub(crate) got: FxHashMap<Target, u32>,
}

impl Indices {
    pub(super) fn new(program: &Program<'_>, live: &Live) -> Result<Self, LinkError> {
        let is_import = |id: &FunctionId| program.functions[*id].import().is_some();
        let (mut functions, mut defined): (Vec<_>, Vec<_>) =
            live.functions.iter().partition(is_import);
        if functions.len() + defined.len() > ONE_BYTE_INDICES {
            defined.sort_by_key(|&id| Reverse(live.calls[id]));
            let favoured = match program.is_standalone {
                true => defined.len(),
                false => ONE_BYTE_INDICES.saturating_sub(functions.len()),
            };
            defined[favoured..].sort_unstable_by_key(|id| id.index());
        }
        functions.append(&mut defined);

        let globals = order::globals(program, live)?;
        let mut tables: Vec<_> = live.tables.iter().collect();
        tables.sort_by_key(|&id| program.tables[id].import.is_none());
        let mut memories: Vec<_> = live.memories.iter().collect();
        memories.sort_by_key(|&id| program.memories[id].import.is_none());
        let mut tags: Vec<_> = live.tags.iter().collect();
        tags.sort_by_key(|&id| program.tags[id].import.is_none());
        let got = live.got.iter().map(|(&target, rank)| (target, globals.len() as u32 + rank));
        let indices = Self {
            tags: Space::new(tags),
            got: got.collect(),
            types: Space::new(order::types(program, live)),
            functions: Space::new(functions),
            globals: Space::new(globals),
            elements: Space::new(live.address_taken.iter().collect()),
            tables: Space::new(tables),
            memories: Space::new(memories),
            element_segments: Space::new(live.element_segments.iter().collect()),
            data_segments: Space::new(live.data_segments.iter().collect()),
            image_runs: 0,
        };
        indices.check_unrelocated(program, live)?;
        Ok(indices)
    }

    /// Code names the default memory, and may name the table of functions, as 0 and without a relocation.
    fn check_unrelocated(&self, program: &Program<'_>, live: &Live) -> Result<(), LinkError> {
        if live.memories.contains(OWN_MEMORY) && self.memories.index(OWN_MEMORY) != 0 {
            return Err(LinkError::Conflict {
                what: "an imported memory would come before the default memory; import that too, with --import-memory",
            });
        }
        if !live.tables.contains(OWN_TABLE) || self.tables.index(OWN_TABLE) == 0 {
            return Ok(());
        }
        for &id in &self.functions.order {
            let FunctionSource::Object(file, function) = program.functions[id].source else {
                continue;
            };
            let relocs = function.relocs();
            let names_table = |next: usize| {
                relocs.get(next).is_some_and(|it| {
                    it.kind() == RelocKind::TableNumberLeb
                        && it.offset() as usize == relocs[next - 1].end()
                })
            };
            if (0..relocs.len())
                .any(|at| is_call_type(function, &relocs[at]) && !names_table(at + 1))
            {
                return Err(LinkError::Unsupported {
                    what: "beside an imported table, and without --import-table, a `call_indirect` that has no relocation for its table",
                    object: program.objects[file].name.to_owned(),
                });
            }
        }
        Ok(())
    }

    /// The index of `target` in the index space of its kind. Data has none.
    pub(crate) fn of(&self, target: Target) -> Option<u32> {
        match target {
            Target::Function(id) => Some(self.functions.index(id)),
            Target::Global(id) => Some(self.globals.index(id)),
            Target::Tag(id) => Some(self.tags.index(id)),
            Target::Table(id) => Some(self.tables.index(id)),
            Target::Memory(id) => Some(self.memories.index(id)),
            Target::Data(_) | Target::Null | Target::Missing => None,
        }
    }

    pub(crate) fn element_segment(&self, id: ElementId) -> u32 {
        u32::from(!self.elements.order.is_empty()) + self.element_segments.index(id)
    }

    pub(crate) fn data_segment(&self, id: DataId) -> u32 {
        self.image_runs + self.data_segments.index(id)
    }

    /// The imports, in the order of the import section. Only a standalone module mixes their kinds.
    pub(crate) fn imports(&self, program: &Program<'_>, live: &Live) -> Vec<Target> {
        if program.is_standalone {
            return program
                .imports
                .iter()
                .copied()
                .filter(|&target| live.contains(target))
                .collect();
        }
        let all = self.memories.targets(Target::Memory).chain(self.tables.targets(Target::Table));
        let all = all
            .chain(self.functions.targets(Target::Function))
            .chain(self.globals.targets(Target::Global));
        all.chain(self.tags.targets(Target::Tag))
            .filter(|&it| program.import(it).is_some())
            .collect()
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

    pub(crate) fn targets(&self, target: fn(Id) -> Target) -> impl Iterator<Item = Target> {
        self.order.iter().copied().map(target)
    }

    pub(crate) fn contains(&self, id: Id) -> bool {
        self.order.get(self.indices[id] as usize) == Some(&id)
    }

    pub(crate) fn index(&self, id: Id) -> u32 {
        let index = self.indices[id];
        debug_assert!(self.order[index as usize] == id, "only what is live has an index");
        index
    }
}
