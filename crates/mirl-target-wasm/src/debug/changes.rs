//! Numbers the parts of variables that are bound, and spells out what each block does to them.
//!
//! Invariant: two parts that overlap are never known at once, since binding one makes the others unknown.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use mirl_ir::Block;
use mirl_ir::debug::Part;
use mirl_ir::internal::{Binding, ValueLocation};

use super::Marker;

/// A variable with more parts than this is not shown: each binding has to look at all of them.
const MAX_PARTS: usize = 64;

/// From a site on, the part with this number is there, or nowhere.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    pub(super) since: u32,
    pub(super) part: usize,
    pub(super) holder: Option<ValueLocation>,
}

pub(super) struct Changes {
    /// Sorted, so that those of one variable stand together.
    pub(super) parts: Vec<Part>,
    pub(super) blocks: SecondaryMap<Block, Vec<Change>>,
}

impl Changes {
    pub(super) fn new(marker: &Marker<'_>) -> Self {
        let facts = marker.facts;
        let mut changes = Self {
            parts: facts.bindings.values().flatten().map(|binding| binding.part).collect(),
            blocks: SecondaryMap::new(),
        };
        changes.parts.sort_unstable();
        // A variable that is also bound lies in its home only from the start until then.
        let homes = facts.homes.iter().filter(|home| changes.touch(home.part));
        let at_first: Vec<_> = homes
            .map(|home| Binding { since: 0, part: home.part, holder: Some(home.holder()) })
            .collect();
        changes.parts.extend(at_first.iter().map(|binding| binding.part));
        changes.parts.sort_unstable();
        changes.parts.dedup();

        at_first
            .iter()
            .for_each(|binding| changes.add(marker, marker.plan.legal.body.entry(), binding));
        for (block, bindings) in facts.bindings.iter() {
            bindings.iter().for_each(|binding| changes.add(marker, block, binding));
        }
        changes
    }

    /// Whether any part of the same variable is bound.
    pub(super) fn touch(&self, part: Part) -> bool {
        !self.siblings(part).is_empty()
    }

    fn siblings(&self, part: Part) -> Range<usize> {
        let key = |part: &Part| (part.inlined_at, part.variable);
        self.parts.partition_point(|other| key(other) < key(&part))
            ..self.parts.partition_point(|other| key(other) <= key(&part))
    }

    fn add(
        &mut self,
        marker: &Marker<'_>,
        block: Block,
        &Binding { since, part, holder }: &Binding,
    ) {
        let siblings = Some(self.siblings(part)).filter(|siblings| siblings.len() <= MAX_PARTS);
        for number in
            siblings.into_iter().flatten().filter(|&number| self.parts[number].overlaps(part))
        {
            let holder = holder
                .filter(|_| self.parts[number] == part)
                .and_then(|holder| marker.existing(holder));
            self.blocks[block].push(Change { since, part: number, holder });
        }
    }
}
