//! The passes that work on natural loops.

pub(crate) mod hoist;
pub(crate) mod rotate;
pub(crate) mod unroll;

use mirl_ir::Block;
use mirl_ir::analysis::Incoming;

use crate::work::Work;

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

    fn headers(&self) -> impl Iterator<Item = Block> {
        self.cfg.order().iter().copied().filter(|&block| self.loops.is_header(block))
    }
}
