//! The names that a person gave to values, blocks, slots and types. They mean nothing to the compiler,
//! and serve only to print code and errors in that person's words.
//!
//! Cost: none while nothing is named; then no allocation per name.

use std::fmt;

use cranelift_entity::EntityRef;

use crate::{Block, Slot, Value};

/// Optional names for densely numbered things, stored end to end.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Spellings {
    text: String,
    spans: Vec<Option<(usize, usize)>>,
}

impl Spellings {
    pub(crate) fn set(&mut self, index: usize, name: &str) {
        if self.spans.len() <= index {
            self.spans.resize(index + 1, None);
        }
        self.spans[index] = Some((self.text.len(), self.text.len() + name.len()));
        self.text.push_str(name);
    }

    pub(crate) fn get(&self, index: usize) -> Option<&str> {
        let (start, end) = (*self.spans.get(index)?)?;
        Some(&self.text[start..end])
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().flatten().map(|&(start, end)| &self.text[start..end])
    }
}

/// The names within one body.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LocalNames {
    pub(crate) values: Spellings,
    pub(crate) blocks: Spellings,
    pub(crate) slots: Spellings,
}

impl LocalNames {
    pub(crate) fn value(&self, value: Value) -> String {
        format!("%{}", spell(&self.values, value))
    }

    pub(crate) fn block(&self, block: Block) -> String {
        spell(&self.blocks, block)
    }

    pub(crate) fn slot(&self, slot: Slot) -> String {
        format!("%{}", spell(&self.slots, slot))
    }
}

fn spell(names: &Spellings, id: impl EntityRef + fmt::Display) -> String {
    names.get(id.index()).map_or_else(|| id.to_string(), str::to_owned)
}
