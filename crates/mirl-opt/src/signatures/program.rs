//! All bodies of a module, with one numbering for their values and their results.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Item, Module, Opcode, Symbol, Value};

use crate::refine::flow::Nodes;
use crate::usage::is_private;

pub(super) struct Program<'m> {
    pub(super) module: &'m Module,
    pub(super) units: Vec<Unit<'m>>,
    pub(super) node_count: usize,
    /// The position among `units` of each function that is *open*: it is called, and used in no other way.
    open: SecondaryMap<Symbol, Option<usize>>,
}

/// One function.
pub(super) struct Unit<'m> {
    pub(super) symbol: Symbol,
    pub(super) body: &'m Body,
    /// All of them: a call must fit its callee even where control never gets.
    pub(super) blocks: Vec<Block>,
    pub(super) nodes: Nodes,
    /// Its direct calls.
    pub(super) calls: Vec<Value>,
    result_count: usize,
}

impl<'m> Program<'m> {
    pub(super) fn new(module: &'m Module) -> Self {
        let (mut units, mut node_count) = (Vec::new(), 0);
        let (mut is_called, mut is_named) =
            (SecondaryMap::<Symbol, bool>::new(), SecondaryMap::<Symbol, bool>::new());
        for symbol in module.symbols() {
            module.declaration(symbol).item.symbols().for_each(|named| is_named[named] = true);
            let Some((body, signature)) = module.stored_body(symbol).zip(module.signature(symbol))
            else {
                continue;
            };
            let addresses = body.values().filter(|&value| body.opcode(value) == Opcode::Address);
            addresses.for_each(|address| is_named[body.inst(address).symbol()] = true);
            let (blocks, result_count) = (Vec::from_iter(body.blocks()), signature.results.len());
            let insts = blocks.iter().flat_map(|&block| body.insts(block)).copied();
            let calls =
                Vec::from_iter(insts.filter(|&inst| body.inst(inst).direct_callee().is_some()));
            calls.iter().for_each(|&call| is_called[body.inst(call).symbol()] = true);
            units.push(Unit {
                symbol,
                body,
                blocks,
                nodes: Nodes(node_count),
                calls,
                result_count,
            });
            node_count += body.value_count() + result_count;
        }
        module.constructors().iter().for_each(|constructor| is_named[constructor.function] = true);
        let mut open = SecondaryMap::new();
        for (position, &Unit { symbol, .. }) in units.iter().enumerate() {
            let declaration = module.declaration(symbol);
            let is_plain = matches!(&declaration.item, Item::Function(it) if !it.signature.variadic && it.noalias.is_empty());
            let is_open = is_called[symbol]
                && !is_named[symbol]
                && is_private(declaration)
                && declaration.comdat.is_none();
            open[symbol] = (is_open && is_plain).then_some(position);
        }
        Self { module, units, node_count, open }
    }

    pub(super) fn open(&self) -> impl Iterator<Item = &Unit<'m>> {
        self.units.iter().filter(|unit| self.is_open(unit.symbol))
    }

    #[inline]
    pub(super) fn is_open(&self, function: Symbol) -> bool {
        self.open[function].is_some()
    }

    /// Each call of an open function, between its caller and its callee.
    pub(super) fn calls(&self) -> impl Iterator<Item = (&Unit<'m>, Value, &Unit<'m>)> {
        let all =
            self.units.iter().flat_map(|unit| unit.calls.iter().map(move |&call| (unit, call)));
        all.filter_map(|(unit, call)| {
            Some((unit, call, &self.units[self.open[unit.body.inst(call).symbol()]?]))
        })
    }
}

impl Unit<'_> {
    /// The nodes of the parameters.
    pub(super) fn params(&self) -> impl Iterator<Item = usize> {
        self.body.params(self.body.entry()).iter().map(|&param| self.nodes.of(param))
    }

    /// The nodes that stand for the results.
    pub(super) fn results(&self) -> Range<usize> {
        let start = self.nodes.0 + self.body.value_count();
        start..start + self.result_count
    }

    pub(super) fn returns(&self) -> impl Iterator<Item = Value> {
        self.blocks
            .iter()
            .map(|&block| self.body.terminator(block))
            .filter(|&last| self.body.opcode(last) == Opcode::Ret)
    }

    /// Each operand of a `ret`, with the node of its result.
    pub(super) fn returned(&self) -> impl Iterator<Item = (Value, usize)> {
        self.returns().flat_map(|ret| self.body.operands(ret).iter().copied().zip(self.results()))
    }
}
