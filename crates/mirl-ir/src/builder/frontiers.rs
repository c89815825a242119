//! Iterated dominance frontiers, without storing the frontiers, whose total size can be quadratic.
//!
//! Number the dominator tree in preorder, so that a subtree is a range, and sort the edges by the
//! numbers of their sources. An edge to `v` from within the subtree of `x` puts `v` in the frontier of
//! `x` if the immediate dominator of `v` has a lower number than `x`. Give each edge a key: the number
//! of the source of the previous edge to `v`, or for the first edge that of the immediate dominator.
//! The edges in the subtree's range whose keys are below the number of `x` then name each block of the
//! frontier once, and a tree of minima finds them.
//!
//! A search may want only the inner part of a frontier: the blocks whose immediate dominators have at least some
//! number, its *floor*. Once many edges have been found in vain, a merge-sort tree of those numbers steers past them.
//! Cost: O(e log e) to build, and O(log² e) for each block that is asked about or found.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::Block;
use crate::analysis::{Cfg, Dominators};

/// The key of no edge, or of one that has been found already.
const TAKEN: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct Frontiers {
    /// The number of each edge's source, and its destination.
    edges: Vec<(u32, Block)>,
    /// A complete binary tree from index 1. Its leaves are the edges' keys.
    least_keys: Vec<u32>,
    /// The leaves that are `TAKEN` for now, with their keys.
    taken: Vec<(usize, u32)>,
    /// How many edges have been found whose destinations lay beyond the floor.
    misses: usize,
    /// For each edge, the number of its destination's immediate dominator. At height `h` these are sorted in runs of
    /// `1 << h`. It is empty until there are more misses than edges.
    sorted_runs: Vec<Vec<u32>>,
    /// For each block, the number of the source of the last edge to it that has a key.
    previous_sources: SecondaryMap<Block, Option<u32>>,
}

/// What one search asks for.
struct Search {
    /// The positions of the edges that start in a block's subtree.
    edges: Range<usize>,
    /// From the floor up to the number of that block.
    dominators: Range<u32>,
}

impl Frontiers {
    pub(super) fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        let Self { edges, least_keys, previous_sources, .. } = self;
        edges.clear();
        // A block with one way in is in no frontier.
        for &to in cfg.order().iter().filter(|&&block| cfg.incoming(block).len() > 1) {
            edges.extend(cfg.incoming(to).iter().map(|edge| (dominators.number(edge.from), to)));
        }
        edges.sort_unstable();
        let leaves = edges.len().next_power_of_two();
        least_keys.clear();
        least_keys.resize(2 * leaves, TAKEN);
        previous_sources.clear();
        previous_sources.resize(cfg.block_count());
        for (key, &(source, to)) in least_keys[leaves..].iter_mut().zip(&*edges) {
            *key = previous_sources[to]
                .replace(source)
                .unwrap_or(dominators.number(dominators.immediate(to)));
        }
        for node in (1..leaves).rev() {
            least_keys[node] = least_keys[2 * node].min(least_keys[2 * node + 1]);
        }
        self.misses = 0;
        self.sorted_runs.clear();
    }

    /// Calls `admit` for each block in the iterated frontier of `blocks`, perhaps more than once, and
    /// goes on from those for which it says so. It keeps to the `floor` of each block, and leaves `blocks` empty.
    /// It gives up once `admit` has no answer, and says whether it came to the end.
    pub(super) fn iterate(
        &mut self,
        dominators: &Dominators,
        blocks: &mut Vec<Block>,
        floor: impl Fn(Block) -> u32,
        mut admit: impl FnMut(Block) -> Option<bool>,
    ) -> bool {
        let (leaves, mut is_complete) = (self.least_keys.len() / 2, true);
        while let Some(block) = blocks.pop() {
            let subtree = dominators.subtree(block);
            let position = |number| self.edges.partition_point(|&(source, _)| source < number);
            let search = Search {
                edges: position(subtree.start)..position(subtree.end),
                dominators: floor(block)..subtree.start,
            };
            while is_complete
                && !search.dominators.is_empty()
                && let Some(edge) = self.find(1, 0..leaves, &search)
            {
                self.taken.push((leaves + edge, self.least_keys[leaves + edge]));
                self.set_key(leaves + edge, TAKEN);
                let to = self.edges[edge].1;
                if search.dominators.contains(&dominators.number(dominators.immediate(to))) {
                    let answer = admit(to);
                    blocks.extend((answer == Some(true)).then_some(to));
                    is_complete = answer.is_some();
                } else {
                    self.misses += 1;
                }
            }
        }
        while let Some((leaf, key)) = self.taken.pop() {
            self.set_key(leaf, key);
        }
        if self.misses > self.edges.len() && self.sorted_runs.is_empty() {
            self.sort_runs(dominators);
        }
        is_complete
    }

    fn sort_runs(&mut self, dominators: &Dominators) {
        let leaves = self.least_keys.len() / 2;
        let numbers = self.edges.iter().map(|&(_, to)| dominators.number(dominators.immediate(to)));
        let mut runs = Vec::from_iter(numbers);
        runs.resize(leaves, TAKEN);
        for height in 0..=leaves.ilog2() {
            // This sort merges two runs in linear time.
            runs.chunks_mut(1 << height).for_each(<[u32]>::sort);
            self.sorted_runs.push(runs.clone());
        }
    }

    /// Whether the edges of a node may have a destination whose immediate dominator is among `numbers`.
    fn may_lead_below(&self, covered: Range<usize>, numbers: &Range<u32>) -> bool {
        self.sorted_runs.get(covered.len().ilog2() as usize).is_none_or(|runs| {
            let run = &runs[covered];
            run.get(run.partition_point(|&own| own < numbers.start))
                .is_some_and(|&own| own < numbers.end)
        })
    }

    /// An edge that `search` asks for, under a `node` that covers the edges `covered`.
    /// It recurses as deep as the tree is high.
    fn find(&self, node: usize, covered: Range<usize>, search: &Search) -> Option<usize> {
        if self.least_keys[node] >= search.dominators.end
            || covered.end <= search.edges.start
            || search.edges.end <= covered.start
            || !self.may_lead_below(covered.clone(), &search.dominators)
        {
            return None;
        }
        if covered.len() == 1 {
            return Some(covered.start);
        }
        let middle = covered.start.midpoint(covered.end);
        (self.find(2 * node, covered.start..middle, search))
            .or_else(|| self.find(2 * node + 1, middle..covered.end, search))
    }

    fn set_key(&mut self, mut node: usize, key: u32) {
        self.least_keys[node] = key;
        while node > 1 {
            node /= 2;
            self.least_keys[node] = self.least_keys[2 * node].min(self.least_keys[2 * node + 1]);
        }
    }
}
