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

use mirl_ir::Block;
use mirl_ir::analysis::Incoming;

pub(crate) use self::counted::is_invariant;
use crate::work::{Known, Work, add_block_before, defines_values};

impl Work {
    /// Whether the loop that `header` heads holds `block`.
    fn loop_holds(&self, header: Block, block: Block) -> bool {
        self.loops.at_depth(block, self.loops.depth(header)) == Some(header)
    }

    /// The edge into a loop, if there is just one, and its arguments exist before it.
    fn only_entry(&self, header: Block) -> Option<Incoming> {
        let mut entries = self
            .cfg
            .incoming(header)
            .iter()
            .filter(|incoming| !self.dominators.dominates(header, incoming.from));
        entries
            .next()
            .copied()
            .filter(|only| entries.next().is_none() && !defines_values(&self.body, only.edge))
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
