//! Finds the nearest dominator of a block among a few chosen blocks.
//!
//! Cost: a sort of the chosen blocks, and a binary search for each question.

use crate::Block;
use crate::analysis::Dominators;

#[derive(Debug, Default)]
pub(super) struct Nearest {
    /// From each of these preorder numbers up to the next, the nearest dominator among the chosen blocks.
    runs: Vec<(u32, Option<Block>)>,
    /// The chosen blocks whose subtrees the sweep is in.
    open: Vec<Block>,
}

impl Nearest {
    /// Chooses `blocks`, which are reachable, in one sweep over their nested subtrees.
    pub(super) fn choose(&mut self, dominators: &Dominators, blocks: &mut [Block]) {
        blocks.sort_unstable_by_key(|&block| dominators.number(block));
        self.runs.clear();
        self.runs.push((0, None));
        let open = &mut self.open;
        for next in blocks.iter().copied().map(Some).chain([None]) {
            let number = next.map_or(u32::MAX, |block| dominators.number(block));
            while let Some(closed) = open.pop_if(|block| dominators.subtree(*block).end <= number) {
                self.runs.push((dominators.subtree(closed).end, open.last().copied()));
            }
            self.runs.push((number, next));
            open.extend(next);
        }
    }

    /// The nearest chosen block that dominates `block`, or is that.
    pub(super) fn to(&self, dominators: &Dominators, block: Block) -> Option<Block> {
        let number = dominators.number(block);
        self.runs[self.runs.partition_point(|&(start, _)| start <= number) - 1].1
    }
}
