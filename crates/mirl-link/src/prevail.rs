//! Decides which definitions and comdats of IR prevail, before the IR is compiled.
//!
//! Invariant: the outcome is the one that `resolve/` would reach if each module were an object in its place.
//! Cost: one hash lookup for each external definition and each member of a comdat, and nothing in a link without IR.

use std::collections::hash_map::Entry;

use mirl_object::{Object, SymbolFlags, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lto::IrSymbols;

/// An object or a module of IR, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Object(usize),
    Ir(usize),
}

/// The outcome among the inputs so far, which are added in the order in which they were loaded.
#[derive(Debug, Default)]
pub(crate) struct Winners<'a> {
    /// Whose copy of each comdat is kept.
    pub(crate) comdats: FxHashMap<&'a str, Owner>,
    /// The definitions of IR that have lost, each with the number of its module.
    pub(crate) lost: FxHashSet<(usize, &'a str)>,
    /// For each name that is defined, whose weak definition leads. `None` once there is a strong one.
    leaders: FxHashMap<&'a str, Option<Owner>>,
}

impl<'a> Winners<'a> {
    pub(crate) fn add_object(&mut self, number: usize, object: &'a Object<'_>) {
        let (owner, names) = (Owner::Object(number), object.comdats().collect::<Vec<_>>());
        let mut kept = vec![false; names.len()];
        for index in comdats_of_members(object) {
            kept[index] = self.claim(owner, names[index]);
        }
        for symbol in object.symbols().iter().filter(|symbol| symbol.is_external_definition()) {
            let comdat = if let SymbolKind::Function(index) = symbol.kind() {
                object.functions()[index as usize].comdat()
            } else if let SymbolKind::Data { segment, .. } = symbol.kind() {
                object.segments()[segment as usize].comdat()
            } else {
                None
            };
            if comdat.is_none_or(|index| kept[index as usize]) {
                self.compete(owner, symbol.name(), symbol.flags().contains(SymbolFlags::WEAK));
            }
        }
    }

    pub(crate) fn add_ir(&mut self, number: usize, symbols: &'a IrSymbols) {
        let owner = Owner::Ir(number);
        symbols.comdats.iter().for_each(|name| _ = self.claim(owner, name));
        for definition in &symbols.defined {
            if definition.comdat.as_ref().is_none_or(|name| self.claim(owner, name)) {
                self.compete(owner, &definition.name, definition.is_weak);
            } else {
                self.lose(owner, &definition.name);
            }
        }
    }

    /// The comdats of which a module of IR has the copy that is kept.
    pub(crate) fn comdats_of_ir(&self) -> impl Iterator<Item = &'a str> {
        let of_ir = self.comdats.iter().filter(|(_, owner)| matches!(owner, Owner::Ir(_)));
        of_ir.map(|(&name, _)| name)
    }

    /// Returns whether the copy of `comdat` that is kept is that of `owner`.
    fn claim(&mut self, owner: Owner, comdat: &'a str) -> bool {
        *self.comdats.entry(comdat).or_insert(owner) == owner
    }

    fn compete(&mut self, owner: Owner, name: &'a str, is_weak: bool) {
        match self.leaders.entry(name) {
            Entry::Vacant(entry) => _ = entry.insert(is_weak.then_some(owner)),
            Entry::Occupied(_) if is_weak => self.lose(owner, name),
            Entry::Occupied(mut entry) => {
                if let Some(leader) = entry.insert(None) {
                    self.lose(leader, name);
                }
            }
        }
    }

    fn lose(&mut self, owner: Owner, name: &'a str) {
        if let Owner::Ir(number) = owner {
            self.lost.insert((number, name));
        }
    }
}

/// For each member of a comdat of `object`, the index of that comdat. A comdat without members is no copy.
pub(crate) fn comdats_of_members(object: &Object<'_>) -> impl Iterator<Item = usize> {
    let functions = object.functions().iter().map(|function| function.comdat());
    let segments = object.segments().iter().map(|segment| segment.comdat());
    let sections = object.custom_sections().iter().map(|section| section.comdat());
    functions.chain(segments).chain(sections).flatten().map(|index| index as usize)
}
