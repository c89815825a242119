//! The reachable blocks in depth-first orders, and the edges that lead to each.
//!
//! Cost: one walk, and two sweeps over the edges.

use cranelift_entity::EntityRef;

use super::reset;
use crate::Block;
use crate::body::{Body, BodyView};
use crate::ids::Edge;

const UNREACHED: u32 = u32::MAX;

/// An edge, seen from its destination.
#[derive(Clone, Copy, Debug)]
pub struct Incoming {
    /// The block that the edge leaves.
    pub from: Block,
    /// The edge itself.
    pub edge: Edge,
}

/// The control-flow graph of a body.
#[derive(Debug, Default)]
pub struct Cfg {
    order: Vec<Block>,
    rank: Vec<u32>,
    /// Each block in preorder, with the position of its parent in the walk.
    pub(super) preorder: Vec<(Block, u32)>,
    pub(super) discovery: Vec<u32>,
    incoming: Vec<Incoming>,
    incoming_starts: Vec<u32>,
    /// The walk's path, with the number of edges that each block has left to follow.
    path: Vec<(Block, u32)>,
}

impl Cfg {
    /// Makes this the graph of `body`, whose edges must lead to its own blocks. The buffers are reused.
    pub fn compute<'a>(&mut self, body: impl Into<BodyView<'a>>) {
        let body = body.into().storage();
        self.walk(body);
        self.gather_incoming(body);
    }

    /// The reachable blocks in reverse postorder. Where that leaves a choice, earlier successors come first.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The position of a reachable block in [`Self::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block.index()]
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != UNREACHED
    }

    /// The edges from reachable blocks to `block`, by the rank of their sources.
    #[inline]
    pub fn incoming(&self, block: Block) -> &[Incoming] {
        let starts = &self.incoming_starts[block.index()..];
        &self.incoming[starts[0] as usize..starts[1] as usize]
    }

    /// How many blocks the body has, reachable or not.
    #[inline]
    #[doc(hidden)]
    pub fn block_count(&self) -> usize {
        self.rank.len()
    }

    fn walk(&mut self, body: &Body) {
        self.order.clear();
        self.preorder.clear();
        reset(&mut self.discovery, body.block_count(), UNREACHED);
        if body.block_count() > 0 {
            self.discover(body, body.entry(), 0);
        }
        while let Some((block, edges_left)) = self.path.last_mut() {
            let block = *block;
            if *edges_left == 0 {
                self.order.push(block);
                self.path.pop();
                continue;
            }
            *edges_left -= 1;
            let next = body.destination(body.edge(block, *edges_left as usize));
            if self.discovery[next.index()] == UNREACHED {
                self.discover(body, next, self.discovery[block.index()]);
            }
        }
        self.order.reverse();
        reset(&mut self.rank, body.block_count(), UNREACHED);
        for (rank, block) in self.order.iter().enumerate() {
            self.rank[block.index()] = rank as u32;
        }
    }

    #[inline(always)]
    fn discover(&mut self, body: &Body, block: Block, parent: u32) {
        self.discovery[block.index()] = self.preorder.len() as u32;
        self.preorder.push((block, parent));
        self.path.push((block, body.edges(block).len() as u32));
    }

    /// A counting sort of the edges by destination.
    fn gather_incoming(&mut self, body: &Body) {
        let starts = &mut self.incoming_starts;
        reset(starts, body.block_count() + 1, 0);
        for &block in &self.order {
            for edge in body.edges(block) {
                starts[body.destination(edge).index()] += 1;
            }
        }
        let mut total = 0;
        for start in starts.iter_mut() {
            total += *start;
            *start = total;
        }
        reset(
            &mut self.incoming,
            total as usize,
            Incoming { from: body.entry(), edge: Edge::new(0) },
        );
        for &from in self.order.iter().rev() {
            for edge in body.edges(from).rev() {
                let start = &mut starts[body.destination(edge).index()];
                *start -= 1;
                self.incoming[*start as usize] = Incoming { from, edge };
            }
        }
    }
}
