//! Remembers the outcome of each function in each context, and what it depends on.
//!
//! When a global grows, only the runs that touched it are done again, and those that used their outcomes.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use mirl_ir::Symbol;
use rustc_hash::FxHashMap;

use super::roots::Root;
use super::{Exits, Handover, Mode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Run(u32);
entity_impl!(Run);

/// All that a run of a function is given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Context {
    pub(super) function: Symbol,
    pub(super) mode: Mode,
    pub(super) given: Handover,
}

#[derive(Debug, Default)]
struct Record {
    root: Option<Root>,
    outcome: Exits,
    is_stale: bool,
    callers: Vec<Run>,
}

#[derive(Debug, Default)]
pub(super) struct Runs {
    records: PrimaryMap<Run, Record>,
    finished: FxHashMap<Context, Run>,
    dependants: SecondaryMap<Symbol, Vec<Run>>,
}

impl Runs {
    pub(super) fn start(&mut self, root: Option<Root>) -> Run {
        self.records.push(Record { root, ..Record::default() })
    }

    pub(super) fn finish(&mut self, run: Run, context: Context, outcome: Exits) {
        self.records[run].outcome = outcome;
        self.finished.insert(context, run);
    }

    pub(super) fn find(&self, context: &Context) -> Option<Run> {
        self.finished.get(context).copied().filter(|&run| !self.records[run].is_stale)
    }

    /// The outcome of `run`, on which `caller` now depends.
    pub(super) fn outcome(&mut self, run: Run, caller: Run) -> Exits {
        push_new(&mut self.records[run].callers, caller);
        self.records[run].outcome.clone()
    }

    /// Notes that `run` holds only while what is known of `symbol` stays as it is.
    pub(super) fn depend(&mut self, run: Run, symbol: Symbol) {
        push_new(&mut self.dependants[symbol], run);
    }

    /// Forgets the runs that depend on `symbol`, and gives the roots among them.
    pub(super) fn invalidate(&mut self, symbol: Symbol) -> Vec<Root> {
        let (mut waiting, mut roots) = (std::mem::take(&mut self.dependants[symbol]), Vec::new());
        while let Some(run) = waiting.pop() {
            let stale = Record { is_stale: true, ..Record::default() };
            let Record { root, callers, .. } = std::mem::replace(&mut self.records[run], stale);
            roots.extend(root);
            waiting.extend(callers);
        }
        roots
    }
}

fn push_new(runs: &mut Vec<Run>, run: Run) {
    if runs.last() != Some(&run) {
        runs.push(run);
    }
}
