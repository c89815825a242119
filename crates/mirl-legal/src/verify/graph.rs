//! The graph of a legal body, analysed anew.

use mirl_ir::analysis::{Cfg, Dominators, Loops};
use mirl_ir::internal::Body;

use super::error::{Fault, Rule};
use crate::legal::Legal;

#[derive(Default)]
pub(super) struct Graph {
    pub(super) cfg: Cfg,
    pub(super) dominators: Dominators,
    loops: Loops,
}

impl Graph {
    /// Analyses `body`, if each of its edges leads to one of its blocks other than the entry.
    pub(super) fn of(body: &Body) -> Result<Self, Fault> {
        for block in body.blocks() {
            for to in body.edges(block).map(|edge| body.destination(edge)) {
                if to == body.entry() || to.index() >= body.block_count() {
                    return Err(Fault::in_block(block, Rule::Edge(to)));
                }
            }
        }
        let mut graph = Self::default();
        graph.cfg.compute(body);
        graph.dominators.compute(&graph.cfg);
        graph.loops.compute(&graph.cfg, &graph.dominators);
        Ok(graph)
    }

    pub(super) fn compare_with_stored(&self, legal: &Legal) -> Result<(), Fault> {
        if self.cfg.order() != legal.cfg.order() {
            return Err(Fault::in_block(legal.body.entry(), Rule::Analyses));
        }
        for &block in self.cfg.order() {
            let [own, stored] = [&self.cfg, &legal.cfg].map(|cfg| {
                cfg.incoming(block).iter().map(|incoming| (incoming.from, incoming.edge))
            });
            let agree = own.eq(stored)
                && self.dominators.immediate(block) == legal.dominators.immediate(block)
                && self.loops.innermost(block) == legal.loops.innermost(block);
            if !agree {
                return Err(Fault::in_block(block, Rule::Analyses));
            }
        }
        Ok(())
    }
}
