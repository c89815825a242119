//! Optimises a whole module, level by level up the call graph, so a callee is small before it is inlined.

use std::sync::Arc;

use mirl_ir::internal::Body;
use mirl_ir::{Module, Symbol, Target, Verifier};

use crate::error::OptError;
use crate::function::{Function, Functions};
use crate::interprocedural::ModuleSummary;
use crate::memo::{Memo, Round};
use crate::optimiser::Optimiser;
use crate::pipeline::{Pipeline, Step};
use crate::reachable::reachable_symbols;
use crate::signatures;
use crate::use_counts::UseCounts;
use crate::work::{Context, has_heap_types};

/// A batch is small enough that its old and new bodies together cost little memory.
const MAX_BATCH: usize = 256;

/// Functions that can be optimised in any order, or at once.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    /// The functions.
    pub symbols: &'a [Symbol],
    pub(crate) steps: &'a [Step],
    pub(crate) functions: &'a Functions,
    pub(crate) summary: &'a ModuleSummary,
}

/// What the passes have made of one function.
#[derive(Debug)]
pub struct Outcome {
    pub(crate) function: Arc<Function>,
    /// The other functions that they asked about.
    pub(crate) asked: Vec<Symbol>,
}

/// The bodies that the optimiser holds. The default holds none.
#[derive(Debug, Default)]
pub struct Optimised {
    functions: Functions,
    summary: ModuleSummary,
}

impl Optimised {
    /// Runs `pipeline` on admitted functions. `optimise` does the work, and gives its results in the batch's order.
    ///
    /// A function that nothing needs any more may be left without a body, unless `is_root` says that it is needed.
    /// With a `memo`, `optimise` gets only the functions whose results may differ from those that it has.
    pub fn new<E>(
        module: &Module,
        pipeline: &Pipeline,
        mut functions: Functions,
        is_root: impl Fn(Symbol) -> bool,
        mut memo: Option<&mut Memo>,
        mut optimise: impl FnMut(Batch<'_>) -> Result<Vec<Outcome>, E>,
    ) -> Result<Self, E> {
        // A pass from outside may add a call of a function that had lost its last use.
        let keeps_all = pipeline.has_custom_pass();
        // Dead code is not worth optimising, and its calls should not count against inlining.
        let is_live = reachable_symbols(module, &functions, |symbol| keeps_all || is_root(symbol));
        functions.iter_mut().filter(|(own, _)| !is_live[*own]).for_each(|(_, dead)| *dead = None);
        let mut summary =
            ModuleSummary::new(module, &functions, |own| is_live[own] && functions[own].is_none());
        if keeps_all {
            summary.usage.forget_bodies();
        }
        let mut uses = UseCounts::new(module, &summary, |symbol| keeps_all || is_root(symbol));
        if let Some(memo) = &mut memo {
            memo.start(pipeline, &summary);
        }
        let mut run = |functions: &mut Functions, symbols: &[Symbol], round: Round| {
            let steps = match round {
                Round::Main => &pipeline.steps,
                Round::Closing => pipeline.closing,
            };
            let batch = Batch { symbols, steps, functions, summary: &summary };
            let results = match &mut memo {
                Some(memo) => memo.run(round, batch, &mut optimise)?,
                None => optimise(batch)?.into_iter().map(|outcome| outcome.function).collect(),
            };
            for (&symbol, function) in symbols.iter().zip(results) {
                // An earlier function of the batch may have held its last use.
                if functions[symbol].is_some() {
                    uses.replace(functions, symbol, function);
                }
            }
            Ok(())
        };
        for symbols in summary.calls.levels().flat_map(|level| level.chunks(MAX_BATCH)) {
            run(&mut functions, symbols, Round::Main)?;
        }

        // Nothing is inlined from here on, so no import needs its body, and no query will get a better answer.
        module.inline_only_functions().for_each(|import| functions[import] = None);
        if !pipeline.closing.is_empty() {
            let is_open = |&own: &Symbol| {
                functions[own].as_ref().is_some_and(|it| it.has_queries || it.has_loop_to_unroll)
            };
            let open: Vec<Symbol> = module.defined_functions().filter(is_open).collect();
            run(&mut functions, &open, Round::Closing)?;
        }
        // Only a pass from outside can make constant-time code run a function that it did not before.
        let summary =
            if keeps_all { ModuleSummary::new(module, &functions, |_| true) } else { summary };
        Ok(Self { functions, summary })
    }

    /// The body of `function`, if it is held.
    #[inline]
    pub fn body(&self, function: Symbol) -> Option<&Body> {
        self.functions[function].as_ref().map(|function| &function.body)
    }

    /// The same as a whole. A [`Memo`] gives the very same one for as long as it does not change.
    #[inline]
    pub fn function(&self, function: Symbol) -> Option<&Arc<Function>> {
        self.functions[function].as_ref()
    }

    /// Whether a constant-time function may run `function`, or is that.
    #[inline]
    pub fn is_constant_time_reachable(&self, function: Symbol) -> bool {
        self.summary.is_constant_time_reachable(function)
    }

    /// Says of each symbol whether anything outside the module can get at it. `is_root` names further ones.
    pub fn needed(
        &self,
        module: &Module,
        is_root: &dyn Fn(Symbol) -> bool,
    ) -> impl Fn(Symbol) -> bool + use<> {
        let is_needed = reachable_symbols(module, &self.functions, is_root);
        move |symbol| is_needed[symbol]
    }

    /// Gives each body to its function.
    pub fn store_in(mut self, module: &mut Module) {
        for (symbol, function) in self.functions.iter_mut() {
            if let Some(function) = function.take() {
                module.set_body(symbol, Arc::unwrap_or_clone(function).body);
            }
        }
    }
}

impl Pipeline {
    /// Verifies a module, and replaces each body with what the passes make of it. No definition is removed. If the
    /// module is standalone or has heap types, a standard pipeline may change the signatures of its local functions.
    ///
    /// # Errors
    /// If the module does not verify, or a pass breaks it. The module then stays as it was.
    pub fn run(&self, module: &mut Module, target: &Target) -> Result<(), OptError> {
        module.verify()?;
        module.verify_layout(target)?;
        let mut changed = module.clone();
        if self.may_change_signatures(module) {
            signatures::change(&mut changed, target);
        }
        self.optimise_bodies(&changed, target)?.store_in(&mut changed);
        *module = changed;
        Ok(())
    }

    /// Whether the pipeline starts with [`change_signatures`](crate::internal::change_signatures) for `module`.
    #[doc(hidden)]
    pub fn may_change_signatures(&self, module: &Module) -> bool {
        // A pass from outside may add a call, and the secrets of constant-time code go by position.
        self.changes_signatures
            && (module.is_standalone() || has_heap_types(module))
            && !self.has_custom_pass()
            && module.constant_time_functions().next().is_none()
    }

    fn optimise_bodies(&self, module: &Module, target: &Target) -> Result<Optimised, OptError> {
        let cx = Context::new(module, target, self.goal);
        let mut optimiser = Optimiser::new(&cx, self, &[]);
        let (mut functions, mut verifier) = (Functions::new(), Verifier::new());
        for symbol in self.functions(module) {
            let body = module.body(symbol).expect("a verified module has its bodies");
            functions[symbol] =
                Some(optimiser.admit(verifier.function(module, symbol, body)?).into());
        }
        Optimised::new(
            module,
            self,
            functions,
            |_| true,
            None,
            |batch| batch.symbols.iter().map(|&symbol| optimiser.optimise(batch, symbol)).collect(),
        )
    }
}
