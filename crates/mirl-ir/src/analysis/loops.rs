//! Natural loops and their nesting. A loop is named by its header, the block that dominates it; a cycle
//! with several entries is no loop in this sense.
//!
//! Cost: near linear. Inner loops are found first and then skipped as one node, through a union-find.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use super::{Cfg, Dominators};
use crate::Block;

/// The natural loops of a body.
#[derive(Debug, Default)]
pub struct Loops {
    nodes: Vec<Node>,
    pending: Vec<Block>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    is_header: bool,
    /// The innermost loop around the block, not counting one that it heads.
    enclosing: PackedOption<Block>,
    depth: u32,
    /// While loops are being found, a step toward the outermost known loop around the block.
    representative: Block,
    /// For a header, a loop further out: skew-binary jumps make a search by depth logarithmic.
    jump: Block,
}

impl Loops {
    /// Finds the loops among the reachable blocks of `cfg`. The buffers are reused.
    pub fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        self.nodes.clear();
        self.nodes.extend((0..cfg.block_count()).map(Block::new).map(|block| Node {
            is_header: false,
            enclosing: None.into(),
            depth: 0,
            representative: block,
            jump: block,
        }));
        let mut has_loops = false;
        for &header in cfg.order().iter().rev() {
            for incoming in cfg.incoming(header) {
                if dominators.dominates(header, incoming.from) {
                    self.pending.push(incoming.from);
                }
            }
            if !self.pending.is_empty() {
                self.gather(cfg, header);
                has_loops = true;
            }
        }
        if has_loops {
            cfg.order().iter().for_each(|&block| self.nest(block));
        }
    }

    /// Whether an edge leads to `block` from a block that it dominates.
    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.nodes[block.index()].is_header
    }

    /// The header of the innermost loop that holds `block`.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Block> {
        if self.is_header(block) {
            Some(block)
        } else {
            self.nodes[block.index()].enclosing.expand()
        }
    }

    /// The header of the innermost loop that holds `block`, not counting a loop that `block` heads.
    #[inline]
    pub fn enclosing(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].enclosing.expand()
    }

    /// How many loops hold `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block.index()].depth
    }

    /// Of the loops that hold `block`, the one at `depth`, where the outermost has depth 1.
    #[doc(hidden)]
    pub fn at_depth(&self, block: Block, depth: u32) -> Option<Block> {
        let mut header = self.innermost(block)?;
        while self.depth(header) > depth {
            let Node { jump, enclosing, .. } = self.nodes[header.index()];
            header = if jump != header && self.depth(jump) >= depth {
                jump
            } else {
                enclosing.expand()?
            };
        }
        (self.depth(header) == depth).then_some(header)
    }

    /// Walks backward from the pending latches to `header`.
    fn gather(&mut self, cfg: &Cfg, header: Block) {
        self.nodes[header.index()].is_header = true;
        while let Some(block) = self.pending.pop() {
            let member = self.outermost_known(block);
            if member != header {
                let node = &mut self.nodes[member.index()];
                (node.enclosing, node.representative) = (header.into(), header);
                self.pending.extend(cfg.incoming(member).iter().map(|incoming| incoming.from));
            }
        }
    }

    fn outermost_known(&mut self, mut block: Block) -> Block {
        loop {
            let next = self.nodes[block.index()].representative;
            if next == block {
                return block;
            }
            let skip = self.nodes[next.index()].representative;
            self.nodes[block.index()].representative = skip;
            block = skip;
        }
    }

    fn nest(&mut self, block: Block) {
        let Node { enclosing, is_header, .. } = self.nodes[block.index()];
        let outer_depth = enclosing.expand().map_or(0, |outer| self.depth(outer));
        self.nodes[block.index()].depth = outer_depth + u32::from(is_header);
        if let (true, Some(outer)) = (is_header, enclosing.expand()) {
            let once = self.nodes[outer.index()].jump;
            let twice = self.nodes[once.index()].jump;
            let are_equal_jumps =
                outer_depth - self.depth(once) == self.depth(once) - self.depth(twice);
            self.nodes[block.index()].jump = if are_equal_jumps { twice } else { outer };
        }
    }
}
