//! Guesses how often each block runs in one call of its function, from the shape of the graph alone.
//!
//! A loop takes eight turns, and the other edges of a branch are all as likely, but for those to *cold* blocks: each way
//! out of such a block soon ends the program or calls a `cold` function, or only an exception leads there. Cost: two sweeps.

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::Incoming;
use mirl_ir::{Block, TerminatorKind};

use crate::work::{Context, Work};

/// The frequency of a block that runs once.
pub(crate) const ONCE: u32 = 1 << 10;
const TURNS_LOG: u32 = 3;

#[derive(Debug, Default)]
pub(crate) struct Frequencies {
    by_block: SecondaryMap<Block, u32>,
    is_cold: SecondaryMap<Block, bool>,
}

impl Frequencies {
    /// The loops of `work` must be known.
    pub(crate) fn compute(&mut self, cx: &Context<'_>, work: &Work) {
        self.find_cold_blocks(cx, work);
        let Work { body, cfg, loops, .. } = work;
        self.by_block.clear();
        self.by_block[body.entry()] = ONCE;
        for &block in cfg.order() {
            if loops.is_header(block) {
                self.by_block[block] = self.by_block[block].saturating_mul(1 << TURNS_LOG);
            }
            let successors = body
                .edges(block)
                .filter(|&edge| body.catch(edge).is_none())
                .map(|edge| body.destination(edge))
                .filter(|&to| !self.is_cold[to]);
            let loops_left = |to| {
                let is_entered = loops.is_header(to) && cfg.rank(to) > cfg.rank(block);
                loops.depth(block).saturating_sub(loops.depth(to) - u32::from(is_entered))
            };
            let ways = successors.clone().filter(|&to| loops_left(to) == 0).count().max(1);
            for to in successors.filter(|&to| cfg.rank(to) > cfg.rank(block)) {
                let share = match loops_left(to) {
                    0 => self.by_block[block] / ways as u32,
                    left => self.by_block[block].unbounded_shr(left.saturating_mul(TURNS_LOG)),
                };
                self.by_block[to] = self.by_block[to].saturating_add(share.max(1));
            }
        }
    }

    /// In units of [`ONCE`]; zero for a cold block.
    pub(crate) fn of(&self, block: Block) -> u32 {
        if self.is_cold[block] { 0 } else { self.by_block[block].max(1) }
    }

    fn find_cold_blocks(&mut self, cx: &Context<'_>, work: &Work) {
        use TerminatorKind::*;
        let body = &work.body;
        self.is_cold.clear();
        for &block in work.cfg.order().iter().rev() {
            let mut callees =
                body.insts(block).iter().filter_map(|&it| body.inst(it).direct_callee());
            let ends_cold = match body.opcode(body.terminator(block)).terminator_kind() {
                Some(Trap | Unreachable | Throw) => true,
                Some(Invoke) => self.is_cold[body.destination(body.edge(block, 0))],
                Some(Jump | Branch | Switch | Table) => {
                    body.edges(block).all(|edge| self.is_cold[body.destination(edge)])
                }
                Some(Return) | None => false,
            };
            self.is_cold[block] =
                ends_cold || callees.any(|it| cx.attributes(it).is_some_and(|it| it.cold));
        }
        if body.has_handlers() {
            self.find_handler_blocks(work);
        }
    }

    /// Marks the blocks that only an exception leads to.
    fn find_handler_blocks(&mut self, work: &Work) {
        let Work { body, cfg, .. } = work;
        let mut is_usual = SecondaryMap::<Block, bool>::new();
        for &block in cfg.order() {
            let is_usual_way = |it: &Incoming| is_usual[it.from] && body.catch(it.edge).is_none();
            is_usual[block] = block == body.entry() || cfg.incoming(block).iter().any(is_usual_way);
            self.is_cold[block] |= !is_usual[block];
        }
    }
}
