//! Keeps what the passes made of each function from one run to the next, for a module that changes a little.
//!
//! A result follows from the function as it was admitted, from the answers that the passes got about other functions,
//! and from the declarations that any of those name. The first two are compared here, by identity. Whoever keeps the
//! memo [says](Memo::forget) which declarations have changed. A new result that equals the old one keeps its identity,
//! so a change goes no further up the call graph than it has an effect.
//!
//! Cost: constant for each answer. All results are held, even those that a run would have freed.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use mirl_ir::Symbol;

use crate::function::Function;
use crate::interprocedural::ModuleSummary;
use crate::module::{Batch, Outcome};
use crate::pipeline::Pipeline;
use crate::usage::Usage;

/// Which of a pipeline's two lists of steps is run.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Round {
    Main,
    Closing,
}

/// The results of earlier runs of one pipeline, for one target and one table of types.
#[derive(Debug, Default)]
pub struct Memo {
    /// For each round.
    records: [SecondaryMap<Symbol, Option<Record>>; 2],
    is_constant_time_reachable: SecondaryMap<Symbol, bool>,
    usage: Usage,
    /// A pass from outside may read anything, so it has to run each time.
    has_custom_pass: bool,
}

#[derive(Clone, Debug)]
struct Record {
    input: Arc<Function>,
    answers: Vec<Answer>,
    output: Arc<Function>,
}

/// All that a pass can learn of another function, besides its declaration.
#[derive(Clone, Debug)]
struct Answer {
    symbol: Symbol,
    body: Option<Arc<Function>>,
    copies: u32,
}

impl Answer {
    fn new(batch: Batch<'_>, own: Symbol, symbol: Symbol) -> Self {
        let body = batch.summary.optimised_before(batch.functions, symbol, own).cloned();
        Self { symbol, body, copies: batch.summary.copies(symbol, own) }
    }

    fn holds(&self, batch: Batch<'_>, own: Symbol) -> bool {
        let key = |it: &Self| (it.body.as_ref().map(Arc::as_ptr), it.copies);
        key(self) == key(&Self::new(batch, own, self.symbol))
    }
}

impl Record {
    fn holds(&self, batch: Batch<'_>, own: Symbol) -> bool {
        batch.functions[own].as_ref().is_some_and(|input| Arc::ptr_eq(input, &self.input))
            && self.answers.iter().all(|answer| answer.holds(batch, own))
    }

    /// The symbols that the passes can have met, but for those that data leads to.
    fn named(&self) -> impl Iterator<Item = Symbol> {
        let callees = self.answers.iter().filter_map(|answer| answer.body.as_ref());
        let asked = self.answers.iter().map(|answer| answer.symbol);
        callees.chain([&self.input]).flat_map(|function| function.named()).chain(asked)
    }
}

impl Memo {
    /// Drops the results that depend on a changed declaration. Data counts as changed if anything that it names does.
    pub fn forget(&mut self, is_changed: impl Fn(Symbol) -> bool) {
        for (own, record) in self.records.iter_mut().flat_map(SecondaryMap::iter_mut) {
            record.take_if(|record| is_changed(own) || record.named().any(&is_changed));
        }
    }

    pub(crate) fn start(&mut self, pipeline: &Pipeline, summary: &ModuleSummary) {
        self.has_custom_pass = pipeline.has_custom_pass();
        // Steps ask this of a function and of its callees. It seldom changes.
        if self.is_constant_time_reachable != summary.is_constant_time_reachable {
            self.is_constant_time_reachable.clone_from(&summary.is_constant_time_reachable);
            self.records = Default::default();
        }
        if self.usage != summary.usage {
            (self.usage, self.records) = (summary.usage.clone(), Default::default());
        }
    }

    /// The result for each function of `batch`. `optimise` makes those that are not known.
    pub(crate) fn run<E>(
        &mut self,
        round: Round,
        batch: Batch<'_>,
        optimise: impl FnOnce(Batch<'_>) -> Result<Vec<Outcome>, E>,
    ) -> Result<Vec<Arc<Function>>, E> {
        let records = &mut self.records[round as usize];
        let is_known = |own| records[own].as_ref().is_some_and(|it| it.holds(batch, own));
        let unknown = batch.symbols.iter().filter(|&&own| self.has_custom_pass || !is_known(own));
        let symbols = &Vec::from_iter(unknown.copied());
        for (&own, outcome) in symbols.iter().zip(optimise(Batch { symbols, ..batch })?) {
            let Outcome { function, mut asked } = outcome;
            asked.sort_unstable();
            asked.dedup();
            let same = records[own].take().map(|old| old.output).filter(|old| *old == function);
            records[own] = Some(Record {
                input: batch.functions[own].clone().expect("it was admitted"),
                answers: asked.into_iter().map(|other| Answer::new(batch, own, other)).collect(),
                output: same.unwrap_or(function),
            });
        }
        let output = |&own: &Symbol| records[own].as_ref().expect("it is known now").output.clone();
        Ok(batch.symbols.iter().map(output).collect())
    }
}
