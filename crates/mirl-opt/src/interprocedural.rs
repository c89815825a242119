//! What a pass knows of the other functions of the module.

use std::cell::RefCell;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::CallGraph;
use mirl_ir::internal::{Body, Inst, visit_components};
use mirl_ir::{Module, Resolution, Symbol, Value};

use crate::alias::Clobber;
use crate::function::{Function, Functions};
use crate::reachable::reached_from;
use crate::throws::Throws;
use crate::usage::Usage;
use crate::work::Context;

/// More uses than are worth counting.
pub(crate) const MANY: u32 = 8;

/// How the functions of a module refer to each other, before any inlining.
#[derive(Debug, Default)]
pub(crate) struct ModuleSummary {
    pub(crate) calls: CallGraph,
    uses: SecondaryMap<Symbol, u32>,
    /// How often other symbols name each, and one of those.
    users: SecondaryMap<Symbol, (u32, Option<Symbol>)>,
    pub(crate) is_constant_time_reachable: SecondaryMap<Symbol, bool>,
    pub(crate) usage: Usage,
}

impl ModuleSummary {
    /// `is_unread` says whether a function that may run has a body that is not among `functions`.
    pub(crate) fn new(
        module: &Module,
        functions: &Functions,
        is_unread: impl Fn(Symbol) -> bool,
    ) -> Self {
        let named = |symbol: Symbol| functions[symbol].iter().flat_map(|function| function.named());
        let (mut uses, mut users) = (SecondaryMap::new(), SecondaryMap::<Symbol, (u32, _)>::new());
        for symbol in module.symbols() {
            for used in named(symbol).chain(module.declaration(symbol).item.symbols()) {
                uses[used] += 1;
                if used != symbol {
                    users[used] = (users[used].0 + 1, Some(symbol));
                }
            }
        }
        // A call through an address may become direct, so what a function refers to comes first too, if it can.
        let (usage, held) = Usage::new(module, functions, is_unread);
        let (mut component, mut count) = (vec![0; module.symbols().len()], 0u32);
        let successors = |index: usize| {
            let symbol = Symbol::from_bits(index as u32);
            named(symbol).chain(held[symbol].iter().copied()).map(|it| it.as_bits() as usize)
        };
        visit_components(component.len(), successors, |members| {
            count += 1;
            members.iter().for_each(|&member| component[member] = count);
        });
        let component = |symbol: Symbol| component[symbol.as_bits() as usize];
        let callees = |symbol: Symbol| {
            let function = functions[symbol].as_ref()?;
            let is_below = move |&&other: &&Symbol| component(other) != component(symbol);
            let referred = function.references.iter().chain(&held[symbol]);
            Some(function.callees.iter().chain(referred.filter(is_below)).copied())
        };
        let constant_time = module.constant_time_functions().map(|(function, _)| function);
        Self {
            calls: CallGraph::from_callees(module, callees),
            uses,
            users,
            usage,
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

    /// How many copies of `symbol` there would be if all its uses were inlined, as `caller` can tell. A use that came
    /// with an inlined body may have been copied any number of times.
    pub(crate) fn copies(&self, symbol: Symbol, caller: Symbol) -> u32 {
        match self.users[symbol] {
            (0, _) => MANY,
            (1, user) if user != Some(caller) => MANY,
            (uses, _) => uses.min(MANY),
        }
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
    /// The function in hand, as it was before the present round of passes.
    pub(crate) fn admitted(&self) -> &'a Function {
        self.functions[self.own].as_ref().expect("it was admitted")
    }

    /// The body that a call of `symbol` is sure to run, or one that means the same, if that is optimised already.
    pub(crate) fn callee(&self, cx: &Context<'_>, symbol: Symbol) -> Option<&'a Function> {
        self.asked.borrow_mut().push(symbol);
        // An import has a body here only if it is `inline_only`, which promises that the two agree.
        let is_known = cx.module.declaration(symbol).resolution() != Resolution::Replaceable;
        let callee = self.summary.optimised_before(self.functions, symbol, self.own);
        callee.filter(|_| is_known).map(Arc::as_ref)
    }

    /// What an instruction may overwrite, if anything.
    #[inline]
    pub(crate) fn clobber(&self, cx: &Context<'_>, body: &Body, inst: Value) -> Option<Clobber> {
        let clobber = Clobber::of(cx, body, inst)?;
        let Some(symbol) = body.inst(inst).direct_callee() else { return Some(clobber) };
        if cx.is_memcmp(symbol) {
            return None;
        }
        let callee = self.callee(cx, symbol);
        let call = || Clobber::Call { call: inst, may_collect: cx.may_collect(symbol, callee) };
        callee.is_none_or(|callee| callee.writes).then(call)
    }

    /// Whether a call of `symbol` may go if its results are unused.
    pub(crate) fn is_pure(&self, cx: &Context<'_>, symbol: Symbol) -> bool {
        cx.is_memcmp(symbol) || self.callee(cx, symbol).is_some_and(|callee| callee.is_pure)
    }

    /// What may come out of `call`.
    pub(crate) fn throws(&self, cx: &Context<'_>, call: &Inst) -> Throws {
        Throws::of_call(cx, call, call.direct_callee().and_then(|callee| self.callee(cx, callee)))
    }

    /// How often `symbol` is used, up to a limit that stands for any greater number.
    pub(crate) fn copies(&self, symbol: Symbol) -> u32 {
        self.asked.borrow_mut().push(symbol);
        self.summary.copies(symbol, self.own)
    }
}
