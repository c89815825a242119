//! The encoded functions that are kept.
//!
//! A function's code follows from the body that was legalised, from the declaration of each symbol that this names, from
//! how each such function is called and whether it may collect, and from its part in the constant-time check.

use std::collections::BTreeSet;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use mirl_ct::internal::Summary;
use mirl_ir::{Convention, Symbol};
use mirl_legal::internal::Arity;
use mirl_opt::internal::Function;
use mirl_target_wasm::internal::DetachedFunction;
use rustc_hash::FxHashSet;

use super::changes::{Changes, drop_naming, named_by};
use crate::steps::{Emitted, Job};
use crate::warning::Warning;

#[derive(Default)]
pub(crate) struct KeptCode {
    entries: SecondaryMap<Symbol, Option<Box<Entry>>>,
    /// The convention of each function, and whether it may collect. An edit anywhere may change those, such as one that
    /// takes the function's address.
    conventions: SecondaryMap<Symbol, Option<(Convention, bool)>>,
    collecting_arities: Option<BTreeSet<Arity>>,
    pub(super) recompiled: Vec<Symbol>,
}

/// What one function has left, with what that was made from.
#[derive(Clone)]
pub(crate) struct Entry {
    /// The optimiser's body, if the function had one.
    held: Option<Arc<Function>>,
    named: Box<[Symbol]>,
    is_hardened: bool,
    code: DetachedFunction,
    warnings: Vec<Warning>,
    summary: Option<Box<Summary>>,
}

impl Entry {
    /// A copy of what was just `emitted` for `own`, whose body is the optimiser's or else the module's.
    pub(crate) fn new(job: Job<'_, '_>, own: Symbol, emitted: &Emitted<'_>) -> Option<Box<Self>> {
        let body = job.held.body(own).or_else(|| job.cx.module().stored_body(own))?;
        Some(Box::new(Self {
            held: job.held.function(own).cloned(),
            named: named_by(own, body),
            is_hardened: job.held.is_constant_time_reachable(own),
            code: DetachedFunction::new(&emitted.code)?,
            warnings: emitted.warnings.clone(),
            summary: emitted.summary.clone(),
        }))
    }

    fn holds(&self, job: Job<'_, '_>, own: Symbol) -> bool {
        self.held.as_ref().map(Arc::as_ptr) == job.held.function(own).map(Arc::as_ptr)
            && self.is_hardened == job.held.is_constant_time_reachable(own)
            && self.summary.is_some() == job.checks_constant_time
    }
}

impl KeptCode {
    pub(super) fn forget(&mut self, changes: &Changes) {
        changes.drop_from(&mut self.entries, |entry| &entry.named);
    }

    /// Drops what the optimiser and the choice of conventions have made wrong. Gives the functions that have no code.
    pub(crate) fn missing(&mut self, job: Job<'_, '_>) -> Vec<Symbol> {
        if self.collecting_arities.as_ref() != job.cx.collecting_arities() {
            self.collecting_arities = job.cx.collecting_arities().cloned();
            self.entries.clear();
        }
        let has_changed = |&symbol: &Symbol| {
            let convention =
                job.cx.signature(symbol).map(|own| (own.convention, job.cx.may_collect(symbol)));
            std::mem::replace(&mut self.conventions[symbol], convention) != convention
        };
        let changed: FxHashSet<_> = job.cx.module().symbols().filter(has_changed).collect();
        drop_naming(&changed, &mut self.entries, |entry| &entry.named);
        let is_missing = |&own: &Symbol| {
            self.entries[own].take_if(|entry| !entry.holds(job, own));
            self.entries[own].is_none()
        };
        self.recompiled = job.cx.functions().filter(is_missing).collect();
        self.recompiled.clone()
    }

    pub(crate) fn get<'m>(&self, job: Job<'m, '_>, own: Symbol) -> Option<Emitted<'m>> {
        let Entry { code, warnings, summary, .. } = self.entries[own].as_deref()?;
        let (warnings, summary) = (warnings.clone(), summary.clone());
        Some(Emitted { code: code.attach(job.cx), warnings, summary })
    }

    pub(crate) fn set(&mut self, own: Symbol, entry: Option<Box<Entry>>) {
        self.entries[own] = entry;
    }
}
