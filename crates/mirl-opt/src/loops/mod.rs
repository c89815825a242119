//! The passes that work on natural loops.

pub(crate) mod carry;
pub(crate) mod collapse;
mod counted;
pub(crate) mod hoist;
pub(crate) mod rotate;
pub(crate) mod unroll;
mod vectorise;
pub(crate) mod widen;
pub(crate) mod writes;

use mirl_ir::analysis::Incoming;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Value};

pub(crate) use self::counted::is_invariant;
use crate::renaming::append_jump;
use crate::work::{Known, Work};

impl Work {
    /// Whether the loop that `header` heads holds `block`.
    fn loop_holds(&self, header: Block, block: Block) -> bool {
        self.loops.at_depth(block, self.loops.depth(header)) == Some(header)
    }

    /// The edge into a loop, if there is just one.
    fn only_entry(&self, header: Block) -> Option<Incoming> {
        let mut entries = self
            .cfg
            .incoming(header)
            .iter()
            .filter(|incoming| !self.dominators.dominates(header, incoming.from));
        entries.next().copied().filter(|_| entries.next().is_none())
    }

    /// Leads all the entries of each loop through one block. Says whether any had several.
    fn gather_entries(&mut self) -> bool {
        self.analyse(Known::Loops);
        let headers: Vec<Block> =
            self.headers().filter(|&it| self.only_entry(it).is_none()).collect();
        for &header in &headers {
            let entries = self
                .cfg
                .incoming(header)
                .iter()
                .filter(|it| !self.dominators.dominates(header, it.from));
            add_block_before(&mut self.body, header, entries.map(|entry| entry.edge));
        }
        if !headers.is_empty() {
            self.graph_changed();
            self.analyse(Known::Loops);
        }
        !headers.is_empty()
    }

    fn headers(&self) -> impl Iterator<Item = Block> {
        self.cfg.order().iter().copied().filter(|&block| self.loops.is_header(block))
    }
}

/// Has `edges` reach `to` through a new block, which passes its parameters on.
fn add_block_before(body: &mut Body, to: Block, edges: impl IntoIterator<Item = Edge>) -> Block {
    let block = body.add_block();
    let types: Vec<_> = body.params(to).iter().map(|&param| body.ty(param)).collect();
    let params: Vec<Value> = types.into_iter().map(|ty| body.add_param(block, ty)).collect();
    append_jump(body, block, None);
    body.add_edge(block, to, &params);
    edges.into_iter().for_each(|edge| body.set_destination(edge, block));
    block
}
