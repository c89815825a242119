//! Numbers the parts of variables that are bound, and lists what each block does to them.
//!
//! Invariant: two parts that overlap are never known at once, since binding one makes the others unknown.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use mirl_ir::Block;
use mirl_ir::debug::Part;
use mirl_ir::internal::{Binding, ValueLocation};

use super::Analysis;

/// A variable with more parts than this is not shown: each binding has to look at all of them.
const MAX_PARTS: usize = 64;

/// From a site on, the part with this number is at `location`, or nowhere.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    pub(super) since: u32,
    pub(super) part: usize,
    pub(super) location: Option<ValueLocation>,
}

pub(super) struct Changes {
    /// Sorted, so that those of one variable stand together.
    pub(super) parts: Vec<Part>,
    pub(super) blocks: SecondaryMap<Block, Vec<Change>>,
}

impl Changes {
    pub(super) fn new(analysis: &Analysis<'_>) -> Self {
        let body_info = analysis.body_info;
        let mut changes = Self {
            parts: body_info.bindings.values().flatten().map(|binding| binding.part).collect(),
            blocks: SecondaryMap::new(),
        };
        changes.parts.sort_unstable();
        // A variable that is also bound lies at its stack location only from the start until then.
        let on_stack = body_info
            .stack_locations
            .iter()
            .filter(|stack_location| changes.binds_variable_of(stack_location.part));
        let at_first: Vec<_> = on_stack
            .map(|stack_location| Binding {
                since: 0,
                part: stack_location.part,
                location: Some(stack_location.location()),
            })
            .collect();
        changes.parts.extend(at_first.iter().map(|binding| binding.part));
        changes.parts.sort_unstable();
        changes.parts.dedup();

        at_first
            .iter()
            .for_each(|binding| changes.add(analysis, analysis.plan.legal.body.entry(), binding));
        for (block, bindings) in body_info.bindings.iter() {
            bindings.iter().for_each(|binding| changes.add(analysis, block, binding));
        }
        changes
    }

    /// Whether any part of the same variable is bound.
    pub(super) fn binds_variable_of(&self, part: Part) -> bool {
        !self.siblings(part).is_empty()
    }

    fn siblings(&self, part: Part) -> Range<usize> {
        let key = |part: &Part| (part.inlined_at, part.variable);
        self.parts.partition_point(|other| key(other) < key(&part))
            ..self.parts.partition_point(|other| key(other) <= key(&part))
    }

    fn add(
        &mut self,
        analysis: &Analysis<'_>,
        block: Block,
        &Binding { since, part, location }: &Binding,
    ) {
        let siblings = Some(self.siblings(part)).filter(|siblings| siblings.len() <= MAX_PARTS);
        for number in
            siblings.into_iter().flatten().filter(|&number| self.parts[number].overlaps(part))
        {
            let location = location
                .filter(|_| self.parts[number] == part)
                .and_then(|location| analysis.existing(location));
            self.blocks[block].push(Change { since, part: number, location });
        }
    }
}
