//! Takes out of a module that is being merged the definitions that a linker has already decided against.
//!
//! Invariant: the result is what a linker leaves of an object. Uses of a lost name reach the winner, and an alias
//! that has not lost keeps the definition that it named. Cost: linear in the declarations.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Additions;
use crate::{Comdat, Declaration, Function, Initializer, Item, Linkage, Module, Symbol};

/// What a module has lost to other inputs of a link. See [`Module::merge_except`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Preempted {
    /// The definitions whose names stand for another input's.
    pub symbols: Vec<Symbol>,
    /// The comdats of which another input's copy is kept.
    pub comdats: Vec<Comdat>,
}

/// The definitions of one module that are left out.
pub(super) struct Losers {
    /// Those that are not local. Each becomes an import.
    names: FxHashSet<Symbol>,
    /// The members of lost comdats, local or not.
    members: FxHashSet<Symbol>,
    /// The local symbol that each loser lives on as, if an alias that stays names it.
    survivors: FxHashMap<Symbol, Symbol>,
}

impl Losers {
    pub(super) fn new(module: &Module, preempted: &Preempted) -> Self {
        let comdats: FxHashSet<Comdat> = preempted.comdats.iter().copied().collect();
        let is_member = |&symbol: &Symbol| {
            module.declaration(symbol).comdat.is_some_and(|it| comdats.contains(&it))
        };
        let members: FxHashSet<Symbol> = module.symbols().filter(is_member).collect();
        let mut names = members.clone();
        names.extend(&preempted.symbols);
        names.retain(|&symbol| module.declaration(symbol).linkage.is_external_definition());

        let mut survivors = FxHashMap::default();
        for symbol in module.symbols().filter(|symbol| !names.contains(symbol)) {
            if let Item::Alias(alias) = &module.declaration(symbol).item
                && names.contains(&alias.of)
            {
                let next = Symbol::new(module.symbols().len() + survivors.len());
                survivors.entry(alias.of).or_insert(next);
            }
        }
        Self { names, members, survivors }
    }

    /// The symbol that gets the definition of `symbol`, if any does.
    pub(super) fn definer(&self, symbol: Symbol) -> Option<Symbol> {
        match self.names.contains(&symbol) {
            true => self.survivors.get(&symbol).copied(),
            false => Some(symbol),
        }
    }

    /// Edits `additions`, which are all of `module`.
    pub(super) fn remove(&self, module: &Module, additions: &mut Additions) {
        let declarations = &mut additions.declarations.added;
        for (symbol, declaration) in module.symbols().zip(declarations.iter_mut()) {
            if self.names.contains(&symbol) {
                *declaration = import_of(module, symbol);
                continue;
            }
            if self.members.contains(&symbol) {
                // Code outside the comdat may have had a member inlined, and so use this local.
                declaration.comdat = None;
                unroot(declaration);
            }
            if let Item::Alias(alias) = &mut declaration.item {
                alias.of = self.definer(alias.of).expect("what an alias names survives");
            }
        }
        if !self.survivors.is_empty() {
            let mut survivors: Vec<_> = self.survivors.iter().collect();
            survivors.sort_unstable_by_key(|&(_, local)| local);
            let mut names = module.names.clone();
            for (&loser, local) in survivors {
                let name = names.unused(module.name(loser), local.index());
                names.insert(&name).expect("the name is unused");
                let item = module.declaration(loser).item.clone();
                declarations.push(Declaration::new(item, Linkage::Local));
            }
            additions.names = names.flattened();
        }
        additions.constructors.retain(|constructor| !self.members.contains(&constructor.function));
        additions.debug.retain_globals(|symbol| !self.names.contains(&symbol));
    }
}

/// Has a local member of a lost comdat be dropped unless something that stays refers to it.
pub(super) fn unroot(declaration: &mut Declaration) {
    (declaration.retained, declaration.export_name) = (false, None);
    if let Item::Data(data) = &mut declaration.item {
        data.section = None;
    }
}

/// An import that suits every use of the definition `symbol`.
fn import_of(module: &Module, symbol: Symbol) -> Declaration {
    let mut item = module.resolved_item(symbol).expect("the declarations are verified").clone();
    match &mut item {
        Item::Function(function) => {
            let constant_time = function.constant_time.take();
            *function = Function { constant_time, ..Function::new(function.signature.clone()) };
        }
        Item::Data(data) => {
            (data.initializer, data.section, data.constant) = (Initializer::new(), None, false);
        }
        Item::Global(global) => {
            (global.initial, global.address, global.expression) = (0, None, None)
        }
        Item::Table(table) => table.initial = None,
        Item::Tag(_) | Item::Memory(_) | Item::Segment(_) => {}
        Item::Alias(_) => unreachable!("the item is resolved"),
    }
    let unnamed_address = module.declaration(symbol).unnamed_address;
    Declaration { unnamed_address, ..Declaration::new(item, Linkage::Import) }
}
