//! What a pass knows of the other functions of the module.

use std::cell::RefCell;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::CallGraph;
use mirl_ir::{Module, Resolution, Symbol};

use crate::function::{Function, Functions};
use crate::reachable::{reached_from, references_outside_code};
use crate::work::Context;

/// How the functions of a module refer to each other, before any inlining.
#[derive(Debug, Default)]
pub(crate) struct ModuleSummary {
    pub(crate) calls: CallGraph,
    uses: SecondaryMap<Symbol, u32>,
    pub(crate) is_constant_time_reachable: SecondaryMap<Symbol, bool>,
}

impl ModuleSummary {
    pub(crate) fn new(module: &Module, functions: &Functions) -> Self {
        let named = |symbol: Symbol| functions[symbol].iter().flat_map(|function| function.named());
        let mut uses = SecondaryMap::new();
        for symbol in module.symbols() {
            named(symbol)
                .chain(references_outside_code(module, symbol))
                .for_each(|used| uses[used] += 1);
        }
        let callees = |symbol: Symbol| Some(functions[symbol].as_ref()?.callees.iter().copied());
        let constant_time = module.constant_time_functions().map(|(function, _)| function);
        Self {
            calls: CallGraph::from_callees(module, callees),
            uses,
            is_constant_time_reachable: reached_from(module, constant_time.collect(), named),
        }
    }

    pub(crate) fn has_constant_time_code(&self) -> bool {
        !self.is_constant_time_reachable.is_empty()
    }

    /// Whether a constant-time function may run `function`, or is that.
    pub(crate) fn is_constant_time_reachable(&self, function: Symbol) -> bool {
        self.is_constant_time_reachable[function]
    }

    /// The body of `callee`, if it has had its turn when `caller` has its own.
    pub(crate) fn optimised_before<'f>(
        &self,
        functions: &'f Functions,
        callee: Symbol,
        caller: Symbol,
    ) -> Option<&'f Arc<Function>> {
        functions[callee].as_ref().filter(|_| self.calls.comes_before(callee, caller))
    }

    /// How often the module names `symbol`.
    pub(crate) fn uses(&self, symbol: Symbol) -> u32 {
        self.uses[symbol]
    }
}

/// The module around the function in hand.
///
/// A pass learns of another function only through these methods, which note that it has asked. A [`Memo`](crate::memo::Memo)
/// reuses a result for as long as the answers stay the same.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interprocedural<'a> {
    pub(crate) own: Symbol,
    pub(crate) functions: &'a Functions,
    pub(crate) summary: &'a ModuleSummary,
    pub(crate) asked: &'a RefCell<Vec<Symbol>>,
}

impl<'a> Interprocedural<'a> {
    /// The body that a call of `symbol` is sure to run, or one that means the same, if that is optimised already.
    pub(crate) fn callee(&self, cx: &Context<'_>, symbol: Symbol) -> Option<&'a Function> {
        self.asked.borrow_mut().push(symbol);
        // An import has a body here only if it is `inline_only`, which promises that the two agree.
        let is_known = cx.module.declaration(symbol).resolution() != Resolution::Replaceable;
        let callee = self.summary.optimised_before(self.functions, symbol, self.own);
        callee.filter(|_| is_known).map(Arc::as_ref)
    }

    /// Whether the module names `symbol` just once.
    pub(crate) fn is_used_once(&self, symbol: Symbol) -> bool {
        self.asked.borrow_mut().push(symbol);
        self.summary.uses(symbol) == 1
    }
}
