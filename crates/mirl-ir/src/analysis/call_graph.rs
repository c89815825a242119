//! Who calls whom, and an order of the functions with callees first.
//!
//! A function's *level* is one more than the highest among its callees, where a call that closes a cycle does
//! not count. So the functions of one level are independent. Cost: one depth-first walk.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::{Module, Symbol};

/// The level of a function that the walk has entered and not left.
const ON_PATH: u32 = u32::MAX;

/// The direct calls between the functions of a module.
#[derive(Clone, Debug, Default)]
pub struct CallGraph {
    /// Where each function's callees lie in the list; `None` for a symbol without a body.
    spans: SecondaryMap<Symbol, Option<Range<usize>>>,
    callees: Vec<Symbol>,
    /// From 1; zero for a symbol without a body.
    levels: SecondaryMap<Symbol, u32>,
    by_level: Vec<Vec<Symbol>>,
}

impl CallGraph {
    /// The graph of the bodies that a verified module holds.
    pub fn new(module: &Module) -> Self {
        Self::from_callees(module, |function| {
            let body = module.stored_body(function)?;
            let insts = body.blocks().flat_map(|block| body.insts(block));
            Some(insts.filter_map(|&inst| body.inst(inst).direct_callee()))
        })
    }

    /// The graph of bodies that are held elsewhere. `callees` gives `None` for a symbol without a body.
    #[doc(hidden)]
    pub fn from_callees<C: IntoIterator<Item = Symbol>>(
        module: &Module,
        mut callees: impl FnMut(Symbol) -> Option<C>,
    ) -> Self {
        let mut graph = Self::default();
        for symbol in module.symbols() {
            if let Some(own) = callees(symbol) {
                let start = graph.callees.len();
                graph.callees.extend(own);
                graph.spans[symbol] = Some(start..graph.callees.len());
            }
        }
        module.symbols().for_each(|root| graph.assign_levels(root));
        graph
    }

    /// The callee of each direct call in `function`. A callee may be an import or an alias.
    pub fn callees(&self, function: Symbol) -> &[Symbol] {
        self.spans[function].clone().map_or(&[], |span| &self.callees[span])
    }

    /// The functions that have a body, level by level from the lowest.
    pub fn levels(&self) -> impl DoubleEndedIterator<Item = &[Symbol]> + ExactSizeIterator {
        self.by_level.iter().map(Vec::as_slice)
    }

    /// Whether `callee` has a body and lies on a lower level than `caller`.
    #[inline]
    #[doc(hidden)]
    pub fn comes_before(&self, callee: Symbol, caller: Symbol) -> bool {
        (1..self.levels[caller]).contains(&self.levels[callee])
    }

    fn assign_levels(&mut self, root: Symbol) {
        // Each function on the path, with the calls that it has left to follow.
        let mut path = Vec::new();
        let mut next = Some(root);
        loop {
            if let Some(symbol) = next.filter(|&symbol| self.levels[symbol] == 0)
                && let Some(calls) = self.spans[symbol].clone()
            {
                self.levels[symbol] = ON_PATH;
                path.push((symbol, calls));
            }
            let Some((symbol, calls)) = path.last_mut() else { return };
            next = calls.next().map(|call| self.callees[call]);
            if next.is_none() {
                self.finish(*symbol);
                path.pop();
            }
        }
    }

    fn finish(&mut self, function: Symbol) {
        let levels = self.callees(function).iter().map(|&callee| self.levels[callee]);
        let below = levels.filter(|&level| level != ON_PATH).max().unwrap_or(0);
        self.levels[function] = below + 1;
        self.by_level.resize_with(self.by_level.len().max(below as usize + 1), Vec::new);
        self.by_level[below as usize].push(function);
    }
}
