//! Where one value is live, by walking backward from its uses to its definition.
//!
//! Cost: the size of the answer, with no set per block. Many values that are live across many blocks
//! make the sum of all answers quadratic, so a caller states how far a walk may go.

use super::{Cfg, reset};
use crate::Block;

/// The liveness of one value at a time.
#[derive(Debug, Default)]
pub struct Liveness {
    /// The last walk that found the value live into, and out of, each block.
    seen: Vec<(u32, u32)>,
    walk: u32,
    live_in: Vec<Block>,
    live_out: Vec<Block>,
}

impl Liveness {
    /// Gets ready for the values of another body.
    pub fn prepare(&mut self, cfg: &Cfg) {
        reset(&mut self.seen, cfg.block_count(), (0, 0));
        self.walk = 0;
    }

    /// Finds where a value is live that `definition` defines and the blocks of `uses` read.
    ///
    /// Gives the number of edges followed, or `None`, and no answer, if that would be more than `limit`.
    pub fn compute(
        &mut self,
        cfg: &Cfg,
        definition: Block,
        uses: impl Iterator<Item = Block>,
        limit: usize,
    ) -> Option<usize> {
        self.walk += 1;
        self.live_in.clear();
        self.live_out.clear();
        for block in uses {
            self.enter(definition, block);
        }
        let (mut done, mut steps) = (0, 0);
        while let Some(&block) = self.live_in.get(done) {
            done += 1;
            steps += cfg.incoming(block).len();
            if steps > limit {
                return None;
            }
            for incoming in cfg.incoming(block) {
                if std::mem::replace(&mut self.seen[incoming.from.index()].1, self.walk)
                    != self.walk
                {
                    self.live_out.push(incoming.from);
                    self.enter(definition, incoming.from);
                }
            }
        }
        Some(steps)
    }

    /// The blocks at whose start the value is live, but for the one that defines it.
    pub fn live_in(&self) -> &[Block] {
        &self.live_in
    }

    /// The blocks after whose end the value is live.
    pub fn live_out(&self) -> &[Block] {
        &self.live_out
    }

    /// Whether `block` is among those.
    #[inline]
    pub fn is_live_out(&self, block: Block) -> bool {
        self.seen[block.index()].1 == self.walk
    }

    #[inline]
    fn enter(&mut self, definition: Block, block: Block) {
        if block != definition
            && std::mem::replace(&mut self.seen[block.index()].0, self.walk) != self.walk
        {
            self.live_in.push(block);
        }
    }
}
