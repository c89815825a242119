//! Finds the nearest dominator of a block among a few chosen blocks.
//!
//! Cost: a sort of the chosen blocks, and a binary search for each question.

use crate::Block;
use crate::analysis::Dominators;

/// From each of these preorder numbers up to the next, the nearest dominator among the chosen blocks.
#[derive(Default)]
pub(super) struct Nearest(Vec<(u32, Option<Block>)>);

impl Nearest {
    /// Chooses `blocks`, which are reachable, in one sweep over their nested subtrees.
    pub(super) fn choose(&mut self, dominators: &Dominators, blocks: &mut [Block]) {
        blocks.sort_unstable_by_key(|&block| dominators.number(block));
        self.0.clear();
        self.0.push((0, None));
        let mut open: Vec<Block> = Vec::new();
        for next in blocks.iter().copied().map(Some).chain([None]) {
            let number = next.map_or(u32::MAX, |block| dominators.number(block));
            while let Some(closed) = open.pop_if(|block| dominators.subtree(*block).end <= number) {
                self.0.push((dominators.subtree(closed).end, open.last().copied()));
            }
            self.0.push((number, next));
            open.extend(next);
        }
    }

    /// The nearest chosen block that dominates `block`, or is that.
    pub(super) fn to(&self, dominators: &Dominators, block: Block) -> Option<Block> {
        let number = dominators.number(block);
        self.0[self.0.partition_point(|&(start, _)| start <= number) - 1].1
    }
}
