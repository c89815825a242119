//! The order in which functions are optimised: callees first.
//!
//! A function's *level* is one more than the highest among its callees, where a call that closes a cycle does
//! not count. The functions of one level are independent. Cost: one depth-first walk.

use cranelift_entity::SecondaryMap;
use mirl_ir::{Linkage, Module, Symbol};

use crate::function::{Function, Functions};
use crate::reachable::{reached_from, references_outside_code};
use crate::work::Context;

/// The level of a function that the walk has entered and not left.
const ON_PATH: u32 = u32::MAX;

/// Who calls whom, before any inlining.
#[derive(Debug)]
pub struct CallGraph {
    /// From 1; zero for a symbol without a body.
    levels: SecondaryMap<Symbol, u32>,
    uses: SecondaryMap<Symbol, u32>,
    by_level: Vec<Vec<Symbol>>,
    is_guarded: SecondaryMap<Symbol, bool>,
}

impl CallGraph {
    /// The graph of a module's functions.
    pub fn new(module: &Module, functions: &Functions) -> Self {
        let constant_time =
            module.constant_time_functions().map(|(function, _)| function).collect();
        let mut graph = Self {
            levels: SecondaryMap::new(),
            uses: SecondaryMap::new(),
            by_level: Vec::new(),
            is_guarded: reached_from(module, functions, constant_time),
        };
        let in_code = functions
            .values()
            .flatten()
            .flat_map(|function| function.callees.iter().chain(&function.references));
        for symbol in in_code
            .copied()
            .chain(module.symbols().flat_map(|symbol| references_outside_code(module, symbol)))
        {
            graph.uses[symbol] += 1;
        }
        for root in module.symbols() {
            graph.walk(functions, root);
        }
        graph
    }

    /// The functions of each level, the lowest first.
    pub fn levels(&self) -> &[Vec<Symbol>] {
        &self.by_level
    }

    /// Whether a constant-time function may run `function`, or is that.
    pub fn is_guarded(&self, function: Symbol) -> bool {
        self.is_guarded[function]
    }

    /// Whether `callee` is optimised by the time that `caller` is.
    fn comes_before(&self, callee: Symbol, caller: Symbol) -> bool {
        (1..self.levels[caller]).contains(&self.levels[callee])
    }

    /// How often the module names `symbol`.
    pub(crate) fn uses(&self, symbol: Symbol) -> u32 {
        self.uses[symbol]
    }

    fn walk(&mut self, functions: &Functions, root: Symbol) {
        let callees =
            |symbol: Symbol| functions[symbol].as_ref().map(|function| function.callees.as_slice());
        let mut path = Vec::new();
        let mut next = Some(root);
        loop {
            if let Some(symbol) = next.filter(|&symbol| self.levels[symbol] == 0)
                && let Some(callees) = callees(symbol)
            {
                self.levels[symbol] = ON_PATH;
                path.push((symbol, callees, callees.iter()));
            }
            let Some((symbol, callees, unvisited)) = path.last_mut() else { return };
            next = unvisited.next().copied();
            if next.is_none() {
                let below = callees
                    .iter()
                    .map(|&callee| self.levels[callee])
                    .filter(|&level| level != ON_PATH)
                    .max()
                    .unwrap_or(0);
                self.levels[*symbol] = below + 1;
                self.by_level.resize_with(self.by_level.len().max(below as usize + 1), Vec::new);
                self.by_level[below as usize].push(*symbol);
                path.pop();
            }
        }
    }
}

/// The module around the function in hand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Surroundings<'a> {
    pub(crate) own: Symbol,
    pub(crate) functions: &'a Functions,
    pub(crate) graph: &'a CallGraph,
}

impl<'a> Surroundings<'a> {
    /// The body that a call of `symbol` is sure to run, if that is optimised already.
    pub(crate) fn callee(&self, cx: &Context<'_>, symbol: Symbol) -> Option<&'a Function> {
        let is_final = cx.module.declaration(symbol).linkage != Linkage::Weak
            && self.graph.comes_before(symbol, self.own);
        self.functions[symbol].as_deref().filter(|_| is_final)
    }
}
