//! Gives a function that C declared without a prototype the signature of its first call, as llc does.
//!
//! Cost: nothing for a file without one; otherwise bodies are translated, in order, until each has been called.

use mirl_ir::{Item, Signature, Symbol};
use rustc_hash::FxHashSet;

use super::Index;

/// Watches for the first call of each function that has no prototype.
#[derive(Debug)]
pub(crate) struct UnprototypedCalls {
    waiting: FxHashSet<Symbol>,
    found: Vec<(Symbol, Signature)>,
}

impl UnprototypedCalls {
    pub(crate) fn note(&mut self, callee: Symbol, stated: &Signature) {
        if self.waiting.remove(&callee) {
            self.found.push((callee, stated.clone()));
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.waiting.is_empty()
    }
}

impl Index {
    /// `None` if every function has a prototype.
    pub(crate) fn unprototyped_calls(&mut self) -> Option<UnprototypedCalls> {
        let waiting = std::mem::take(&mut self.unprototyped);
        (!waiting.is_empty()).then_some(UnprototypedCalls { waiting, found: Vec::new() })
    }

    pub(crate) fn set_prototypes(&mut self, calls: UnprototypedCalls) {
        for (symbol, signature) in calls.found {
            if let Item::Function(function) = &mut self.module.declaration_mut(symbol).item {
                function.signature = signature;
            }
        }
    }
}
