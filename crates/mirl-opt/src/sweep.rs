//! Copies what a body needs into a fresh one: this removes dead code, parameters, blocks and slots.
//!
//! On the way, a block that only one jump leads to is joined to it, and a branch to an empty block goes
//! straight on. Afterwards the blocks are numbered in reverse postorder. Cost: two sweeps.

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::{Cfg, Incoming};
use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Opcode, Symbol, Value};

use crate::copy::Copier;
use crate::work::{Known, Work};

/// The most arguments that each of several branches takes over from an empty block.
const MAX_REPEATED_ARGUMENTS: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Sweep {
    is_needed: Vec<bool>,
    pending: Vec<Value>,
    /// The block that each one starts or is joined to.
    blocks: SecondaryMap<Block, u32>,
    copier: Copier,
    spare: Body,
}

impl Sweep {
    /// `is_pure` says whether a call of a function may go if its results are unused.
    pub(crate) fn run(&mut self, work: &mut Work, is_pure: impl Fn(Symbol) -> bool) -> bool {
        work.analyse(Known::Cfg);
        let mut out = std::mem::take(&mut self.spare);
        self.copy(&work.body, &work.cfg, &mut out, is_pure);
        self.spare = std::mem::replace(&mut work.body, out);
        work.graph_changed();
        // A sweep only ever takes away, and most often a block.
        work.body.block_count() < self.spare.block_count()
            || part_count(&work.body) < part_count(&self.spare)
    }

    pub(crate) fn copy(
        &mut self,
        source: &Body,
        cfg: &Cfg,
        out: &mut Body,
        is_pure: impl Fn(Symbol) -> bool,
    ) {
        self.mark(source, cfg, is_pure);
        out.clear();
        self.copier.start(source, out, None);
        for &block in cfg.order() {
            self.declare(source, cfg, out, block);
        }
        for &block in cfg.order().iter().filter(|&&block| !is_skipped(source, cfg, block)) {
            self.copy_block(source, cfg, out, block);
        }
        self.copier.finish(source, out);
    }

    fn mark(&mut self, body: &Body, cfg: &Cfg, is_pure: impl Fn(Symbol) -> bool) {
        self.is_needed.clear();
        self.is_needed.resize(body.value_count(), false);
        for &param in body.params(body.entry()) {
            self.is_needed[param.index()] = true;
        }
        for &inst in cfg.order().iter().flat_map(|&block| body.insts(block)) {
            let own = body.inst(inst);
            if own.has_effect() && !(own.opcode == Opcode::Call && is_pure(own.symbol())) {
                self.need(body, inst);
            }
        }
        while let Some(value) = self.pending.pop() {
            if body.opcode(value) == Opcode::Param {
                for incoming in cfg.incoming(body.block_of_param(value)) {
                    self.need(
                        body,
                        body.args(incoming.edge)[body.inst(value).immediate() as usize],
                    );
                }
            }
            if body.opcode(value) == Opcode::Result {
                self.need(body, body.call_of(value));
            }
            for &operand in body.operands(value) {
                self.need(body, operand);
            }
        }
    }

    #[inline]
    fn need(&mut self, body: &Body, value: Value) {
        if !std::mem::replace(&mut self.is_needed[value.index()], true)
            && !body.opcode(value).is_literal()
        {
            self.pending.push(value);
        }
    }

    fn declare(&mut self, source: &Body, cfg: &Cfg, out: &mut Body, block: Block) {
        if let Some(before) = joined_to(source, cfg, block) {
            self.blocks[block] = self.blocks[before];
        } else if !is_skipped(source, cfg, block) {
            let copy = out.add_block();
            self.blocks[block] = copy.as_bits();
            for &param in source.params(block).iter().filter(|param| self.is_needed[param.index()])
            {
                self.copier.define(param, out.add_param(copy, source.ty(param)));
            }
        }
    }

    fn copy_block(&mut self, source: &Body, cfg: &Cfg, out: &mut Body, block: Block) {
        let (copy, terminator) = (Block::from_bits(self.blocks[block]), source.terminator(block));
        let goes_on = source
            .edges(block)
            .next()
            .filter(|&edge| joined_to(source, cfg, source.destination(edge)).is_some());
        if source.debug_info.is_some() {
            for incoming in
                cfg.incoming(block).iter().filter(|edge| is_skipped(source, cfg, edge.from))
            {
                self.copier.pass_over(source, out, copy, incoming.from);
            }
        }
        self.copier.enter(block);
        for &inst in source.insts(block) {
            if self.is_needed[inst.index()] && !(inst == terminator && goes_on.is_some()) {
                self.copier.instruction(source, out, copy, inst);
            }
        }
        self.copier.leave(source, out, copy);
        for mut edge in source.edges(block) {
            let catch = source.catch(edge);
            if is_skipped(source, cfg, source.destination(edge)) {
                self.bind_params(source, out, edge);
                edge = source.edge(source.destination(edge), 0);
            }
            if goes_on.is_some() {
                self.bind_params(source, out, edge);
            } else {
                let to = source.destination(edge);
                let pairs = source.params(to).iter().zip(source.args(edge));
                let pairs = pairs.filter(|(param, _)| self.is_needed[param.index()]);
                let args = self.copier.values(source, out, pairs.map(|(_, &arg)| arg));
                let edge = out.add_edge(copy, Block::from_bits(self.blocks[to]), args);
                catch.inspect(|&catch| out.set_catch(edge, catch));
            }
        }
    }

    /// Has the parameters of a block that gets no copy of its own stand for the arguments of `edge`.
    fn bind_params(&mut self, source: &Body, out: &mut Body, edge: Edge) {
        let pairs = source.params(source.destination(edge)).iter().zip(source.args(edge));
        for (&param, &arg) in pairs.filter(|(param, _)| self.is_needed[param.index()]) {
            let arg = self.copier.value(source, out, arg);
            self.copier.define(param, arg);
        }
    }
}

/// How many slots, blocks, parameters and instructions a body has.
fn part_count(body: &Body) -> usize {
    let in_block = |block| 1 + body.params(block).len() + body.insts(block).len();
    body.slots.len() + body.blocks().map(in_block).sum::<usize>()
}

/// The block whose jump is the only way to `block`.
#[inline]
fn joined_to(body: &Body, cfg: &Cfg, block: Block) -> Option<Block> {
    match cfg.incoming(block) {
        [only]
            if body.edges(only.from).len() == 1
                && body.opcode(body.terminator(only.from)) == Opcode::Br =>
        {
            Some(only.from)
        }
        _ => None,
    }
}

/// The edge of a block that does nothing but jump.
#[inline]
fn bare_jump(body: &Body, block: Block) -> Option<Edge> {
    matches!(body.insts(block), &[only] if body.opcode(only) == Opcode::Br)
        .then(|| body.edge(block, 0))
}

/// Whether branches pass over `block`. Of a chain of empty blocks, each sweep takes the last.
#[inline]
fn is_skipped(body: &Body, cfg: &Cfg, block: Block) -> bool {
    bare_jump(body, block).is_some_and(|edge| {
        let to = body.destination(edge);
        let comes_before = |it: &Incoming, block| cfg.rank(it.from) < cfg.rank(block);
        // If another way leads there, nothing but the jump can use the parameters.
        let hides_params = cfg.rank(block) < cfg.rank(to)
            && cfg.incoming(to).get(1).is_some_and(|second| comes_before(second, to));
        let gathers_entries = cfg.incoming(block).len() > 1
            && cfg.rank(block) < cfg.rank(to)
            && cfg.incoming(to).last().is_some_and(|last| !comes_before(last, to));
        // The header of a loop stays, or that loop would become one with the next.
        let is_plain = (body.params(block).is_empty() || hides_params)
            && !gathers_entries
            && cfg.incoming(block).last().is_some_and(|last| comes_before(last, block))
            && (body.args(edge).len() <= MAX_REPEATED_ARGUMENTS || cfg.incoming(block).len() == 1)
            && joined_to(body, cfg, block).is_none();
        is_plain && cfg.incoming(to).len() > 1 && bare_jump(body, to).is_none()
    })
}
