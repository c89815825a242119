//! The dominator tree.
//!
//! Nearly every graph is reducible, and then one sweep in reverse postorder finds the tree (Cooper, Harvey and
//! Kennedy), in less than half the time. Any other, or one that overruns the sweep's budget, gets Lengauer and Tarjan's
//! algorithm with path compression.
//!
//! Cost: O(e log n) to build, whatever the graph; a query is two comparisons.

use super::{Cfg, reset};
use crate::Block;

const NONE: u32 = u32::MAX;
/// How many steps up the tree the sweep may take, for each block.
const STEPS_PER_BLOCK: usize = 16;

/// Which blocks lie on every path from the entry to which others.
#[derive(Debug, Default)]
pub struct Dominators {
    tree: Vec<TreeNode>,
    /// By rank, the rank of each block's immediate dominator.
    parents: Vec<u32>,
    /// The source and the destination of each edge that the sweep has passed over.
    retreating: Vec<(Block, Block)>,
    vertices: Vec<Vertex>,
    path: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: Block,
    /// The node's subtree holds the numbers `number..number + size`.
    number: u32,
    size: u32,
    next_free: u32,
}

/// The working state of one block. Vertices are named by their position in preorder.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    semi: u32,
    idom: u32,
    ancestor: u32,
    /// The vertex of least `semi` on the compressed path to `ancestor`.
    least: u32,
    bucket: u32,
    next_in_bucket: u32,
}

impl Dominators {
    /// Makes this the dominator tree of the reachable blocks of `cfg`. The buffers are reused.
    pub fn compute(&mut self, cfg: &Cfg) {
        if self.sweep(cfg).is_some() {
            self.number_tree(cfg);
            // An edge to a dominator of its source changes no dominator.
            if self.retreating.iter().all(|&(from, to)| self.dominates(to, from)) {
                return;
            }
        }
        self.find_immediate(cfg);
        self.number_tree(cfg);
    }

    /// The nearest strict dominator of a reachable block; for the entry, itself.
    #[inline]
    pub fn immediate(&self, block: Block) -> Block {
        self.tree[block.index()].parent
    }

    /// Whether every path to `block` passes `dominator`. Both are reachable; a block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let dominator = &self.tree[dominator.index()];
        self.tree[block.index()].number.wrapping_sub(dominator.number) < dominator.size
    }

    /// How many blocks `block` dominates, itself included.
    #[inline]
    #[doc(hidden)]
    pub fn subtree_size(&self, block: Block) -> u32 {
        self.tree[block.index()].size
    }

    /// The number of a reachable block in a preorder of the tree.
    #[inline]
    pub(crate) fn number(&self, block: Block) -> u32 {
        self.tree[block.index()].number
    }

    /// The numbers of the blocks that `block` dominates.
    #[inline]
    pub(crate) fn subtree(&self, block: Block) -> std::ops::Range<u32> {
        self.number(block)..self.number(block) + self.subtree_size(block)
    }

    /// Finds the parents in the graph without its retreating edges, unless that takes too long.
    fn sweep(&mut self, cfg: &Cfg) -> Option<()> {
        let mut budget = STEPS_PER_BLOCK * cfg.order().len();
        reset(&mut self.parents, cfg.order().len(), 0);
        self.retreating.clear();
        for (rank, &block) in cfg.order().iter().enumerate().skip(1) {
            // The edges come by the rank of their sources, so the first one leads forward.
            let (first, others) = cfg.incoming(block).split_first()?;
            let mut common = cfg.rank(first.from);
            for incoming in others {
                let mut other = cfg.rank(incoming.from);
                if other as usize >= rank {
                    self.retreating.push((incoming.from, block));
                    continue;
                }
                while common != other {
                    (common, other) = (common.min(other), self.parents[common.max(other) as usize]);
                    budget = budget.checked_sub(1)?;
                }
            }
            self.parents[rank] = common;
        }
        Some(())
    }

    fn find_immediate(&mut self, cfg: &Cfg) {
        let count = cfg.preorder.len() as u32;
        self.vertices.clear();
        self.vertices.extend((0..count).map(|vertex| Vertex {
            semi: vertex,
            idom: 0,
            ancestor: NONE,
            least: vertex,
            bucket: NONE,
            next_in_bucket: NONE,
        }));
        for vertex in (1..count).rev() {
            let (block, parent) = cfg.preorder[vertex as usize];
            let mut semi = parent;
            for incoming in cfg.incoming(block) {
                let least = self.least_on_path(cfg.discovery[incoming.from.index()]);
                semi = semi.min(self.at(least).semi);
            }
            let next_in_bucket = std::mem::replace(&mut self.at(semi).bucket, vertex);
            *self.at(vertex) =
                Vertex { semi, next_in_bucket, ancestor: parent, ..*self.at(vertex) };
            self.empty_bucket(parent);
        }
        for vertex in 1..count {
            let Vertex { idom, semi, .. } = *self.at(vertex);
            if idom != semi {
                self.at(vertex).idom = self.at(idom).idom;
            }
        }
        for (&(block, _), vertex) in cfg.preorder.iter().zip(&self.vertices) {
            self.parents[cfg.rank(block) as usize] = cfg.rank(cfg.preorder[vertex.idom as usize].0);
        }
    }

    fn empty_bucket(&mut self, semi: u32) {
        let mut vertex = std::mem::replace(&mut self.at(semi).bucket, NONE);
        while vertex != NONE {
            let least = self.least_on_path(vertex);
            self.at(vertex).idom = if self.at(least).semi < semi { least } else { semi };
            vertex = self.at(vertex).next_in_bucket;
        }
    }

    #[inline]
    fn least_on_path(&mut self, start: u32) -> u32 {
        let mut vertex = start;
        while let ancestor = self.at(vertex).ancestor
            && ancestor != NONE
            && self.at(ancestor).ancestor != NONE
        {
            self.path.push(vertex);
            vertex = ancestor;
        }
        while let Some(below) = self.path.pop() {
            let (above, own_least) = (*self.at(vertex), self.at(below).least);
            if self.at(above.least).semi < self.at(own_least).semi {
                self.at(below).least = above.least;
            }
            self.at(below).ancestor = above.ancestor;
            vertex = below;
        }
        self.at(start).least
    }

    #[inline]
    fn at(&mut self, vertex: u32) -> &mut Vertex {
        &mut self.vertices[vertex as usize]
    }

    /// Numbers the tree in preorder. A dominator ranks before all that it dominates, so two sweeps do.
    fn number_tree(&mut self, cfg: &Cfg) {
        let entry = cfg.order()[0];
        reset(
            &mut self.tree,
            cfg.block_count(),
            TreeNode { parent: entry, number: 0, size: 1, next_free: 1 },
        );
        for (block, &parent) in cfg.order()[1..].iter().zip(&self.parents[1..]).rev() {
            let parent = cfg.order()[parent as usize];
            self.tree[block.index()].parent = parent;
            self.tree[parent.index()].size += self.tree[block.index()].size;
        }
        for block in &cfg.order()[1..] {
            let TreeNode { parent, size, .. } = self.tree[block.index()];
            let number = self.tree[parent.index()].next_free;
            self.tree[parent.index()].next_free += size;
            self.tree[block.index()] = TreeNode { parent, number, size, next_free: number + 1 };
        }
    }
}
