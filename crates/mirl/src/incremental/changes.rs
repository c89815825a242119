//! Finds where two versions of a module differ, as far as the code of a function can tell.
//!
//! Cost: a comparison of the declarations and the types, and of those bodies that the two do not share.

use cranelift_entity::SecondaryMap;
use mirl_ir::debug::Info;
use mirl_ir::internal::Body;
use mirl_ir::{Module, Symbol, Target, Types};
use mirl_legal::internal::Traits;
use rustc_hash::{FxHashMap, FxHashSet};

/// What has become of the symbols of the older module.
#[derive(Default)]
pub(super) struct Changes {
    /// The functions whose bodies are different or gone.
    pub(super) bodies: Vec<Symbol>,
    /// The symbols that are declared differently or gone, and the data and aliases that lead to them.
    pub(super) declarations: FxHashSet<Symbol>,
}

impl Changes {
    /// `None` if the ids of types or of debug info have another meaning, or the module as a whole has changed, so that even equal bodies may differ.
    pub(super) fn between(old: &Module, new: &Module, target: &Target) -> Option<Self> {
        let mut new_types = new.types().iter();
        if !old.types().iter().all(|ty| new_types.next() == Some(ty))
            || !have_same_heap_types(old.types(), new.types())
            || old.exports() != new.exports()
            || Traits::of(old) != Traits::of(new)
            || !continues(old.debug(), new.debug(), target.pointer_bits() / 8)
        {
            return None;
        }
        let mut changes = Self::default();
        let mut symbols = old.symbols();
        for symbol in symbols.by_ref().take(new.symbols().len()) {
            if old.declaration(symbol) != new.declaration(symbol)
                || old.name(symbol) != new.name(symbol)
            {
                changes.declarations.insert(symbol);
            }
            let (was, is) = (old.stored_body(symbol), new.stored_body(symbol));
            if was.map(std::ptr::from_ref) != is.map(std::ptr::from_ref) && was != is {
                changes.bodies.push(symbol);
            }
        }
        changes.declarations.extend(symbols);
        changes.add_holders(new);
        Some(changes)
    }

    /// Code sees through an alias, and the optimiser reads addresses out of constant data.
    fn add_holders(&mut self, module: &Module) {
        if self.declarations.is_empty() {
            return;
        }
        let mut holders = FxHashMap::<Symbol, Vec<Symbol>>::default();
        for holder in module.symbols() {
            for held in module.declaration(holder).item.symbols() {
                holders.entry(held).or_default().push(holder);
            }
        }
        let mut pending = Vec::from_iter(self.declarations.iter().copied());
        while let Some(held) = pending.pop() {
            let own = holders.remove(&held).into_iter().flatten();
            pending.extend(own.filter(|&holder| self.declarations.insert(holder)));
        }
    }

    /// Drops each entry that was made from a body that has changed, or that `names` a declaration that has.
    pub(super) fn drop_from<T: Clone>(
        &self,
        entries: &mut SecondaryMap<Symbol, Option<T>>,
        names: impl Fn(&T) -> &[Symbol],
    ) {
        self.bodies.iter().for_each(|&function| entries[function] = None);
        drop_naming(&self.declarations, entries, names);
    }
}

/// Even a type that is only added may become that of a function, or one that the machine takes for another.
fn have_same_heap_types(old: &Types, new: &Types) -> bool {
    old.heap_types().len() == new.heap_types().len()
        && old.heap_types().all(|heap| {
            old.definition(heap) == new.definition(heap)
                && old.group(heap).next() == new.group(heap).next()
        })
}

/// Drops each entry that `names` one of the `changed` symbols.
pub(super) fn drop_naming<T: Clone>(
    changed: &FxHashSet<Symbol>,
    entries: &mut SecondaryMap<Symbol, Option<T>>,
    names: impl Fn(&T) -> &[Symbol],
) {
    if !changed.is_empty() {
        for entry in entries.values_mut() {
            entry.take_if(|entry| names(entry).iter().any(|named| changed.contains(named)));
        }
    }
}

/// `function` itself, and each symbol that its body names, even in dead code.
pub(super) fn named_by(function: Symbol, body: &Body) -> Box<[Symbol]> {
    let named = body.values().filter_map(|value| body.inst(value).named_symbol());
    let mut named: Vec<_> = named.chain(body.caught_tags()).chain([function]).collect();
    named.sort_unstable();
    named.dedup();
    named.into()
}

/// Whether `new` says the same as `old` of all that is read while a function is compiled: which ids exist, the
/// function of each scope, and the size of each variable. Names, lines and types are read when DWARF is written.
fn continues(old: &Info, new: &Info, pointer_bytes: u32) -> bool {
    let size = |info: &Info, variable| info.size_of(info.variables[variable].ty, pointer_bytes);
    old.is_of_own_text == new.is_of_own_text
        && old.files.len() <= new.files.len()
        && old.scopes.len() <= new.scopes.len()
        && old.variables.len() <= new.variables.len()
        && old.scopes.keys().all(|scope| old.function_of(scope) == new.function_of(scope))
        && old.variables.keys().all(|variable| size(old, variable) == size(new, variable))
}
