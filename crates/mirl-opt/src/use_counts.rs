//! Frees the body of a function as soon as its last use has been inlined or folded away.
//!
//! In a chain of functions that each have one caller, every body holds a copy of the one before. Kept to the
//! end, those would take many times the memory of the input. Cost: constant for each symbol that a body names.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use mirl_ir::{Comdat, Module, Symbol};

use crate::function::{Function, Functions};
use crate::interprocedural::ModuleSummary;
use crate::reachable::is_discardable;

/// How often each symbol is named, as bodies are replaced with optimised ones.
#[derive(Debug)]
pub(crate) struct UseCounts {
    counts: SecondaryMap<Symbol, usize>,
    is_optimised: SecondaryMap<Symbol, bool>,
}

impl UseCounts {
    /// `is_root` names the symbols that are needed although they could be discarded.
    pub(crate) fn new(
        module: &Module,
        summary: &ModuleSummary,
        is_root: impl Fn(Symbol) -> bool,
    ) -> Self {
        let mut members = SecondaryMap::<Comdat, usize>::new();
        for comdat in module.symbols().filter_map(|symbol| module.declaration(symbol).comdat) {
            members[comdat] += 1;
        }
        let mut counts = SecondaryMap::new();
        for symbol in module.symbols() {
            let declaration = module.declaration(symbol);
            // A group is kept whole if any of its members is needed.
            let is_in_group = declaration.comdat.is_some_and(|comdat| members[comdat] > 1);
            let is_kept = !is_discardable(declaration) || is_in_group || is_root(symbol);
            counts[symbol] = summary.uses(symbol) as usize + usize::from(is_kept);
        }
        module.constructors().iter().for_each(|constructor| counts[constructor.function] += 1);
        Self { counts, is_optimised: SecondaryMap::new() }
    }

    /// Puts the optimised body of `symbol` in its place, and frees the optimised bodies that only the old one named.
    pub(crate) fn replace(
        &mut self,
        functions: &mut Functions,
        symbol: Symbol,
        optimised: Arc<Function>,
    ) {
        optimised.named().for_each(|named| self.counts[named] += 1);
        self.is_optimised[symbol] = true;
        let mut released = Vec::from_iter(functions[symbol].replace(optimised));
        while let Some(old) = released.pop() {
            for named in old.named() {
                self.counts[named] -= 1;
                if self.counts[named] == 0 && self.is_optimised[named] {
                    released.extend(functions[named].take());
                }
            }
        }
    }
}
