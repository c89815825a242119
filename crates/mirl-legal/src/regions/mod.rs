//! The structuriser: nests the blocks of any graph, so that every edge is a branch to an enclosing scope.
//!
//! The tree is the dominator tree, rearranged:
//! - A block with one way in stands *inline*, at the branch that leads to it. So does the block that an `invoke`
//!   returns to, wherever it lies, while a landing pad never does.
//! - Any other block *follows* its immediate dominator, after a scope that the branches to it leave.
//!   These *merge blocks* stand in reverse postorder, so a forward edge always goes to a later one.
//! - A block outside its dominator's loop follows that whole loop instead, which keeps loops tight.
//! - A cycle with several entries always runs through merge blocks of one owner. That run
//!   stands in one loop behind a *dispatch*: a table that picks the block to go on with.
//!
//! The graph itself is left as it is, so no block is copied and SSA stays valid. Cost: one sort.

mod graph;
mod walk;

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::{Cfg, Dominators, Loops};
use mirl_ir::internal::Body;
use mirl_ir::{Block, TerminatorKind};

pub use self::graph::{GraphError, structure};
pub use self::walk::{Scope, Step, Steps};

/// A block that stands after a scope.
#[derive(Clone, Copy, Debug)]
pub struct MergeBlock {
    /// The block.
    pub block: Block,
    /// If a dispatch starts here, how many blocks it holds, this one included; else zero.
    pub dispatch_length: u32,
    owner: Owner,
    /// The rank of the last block that comes back to this one without being dominated by it; else zero.
    reentered_from: u32,
}

/// The block whose scope a merge block comes after, and whether that scope is the block's whole loop.
type Owner = (Block, bool);

#[derive(Clone, Copy, Debug, Default)]
struct Placement {
    is_loop_header: bool,
    is_merge_block: bool,
    is_dispatched: bool,
    /// Where the block's own merge blocks lie in the list, then those of its loop.
    runs: [(u32, u32); 2],
}

/// The region tree of one body.
#[derive(Debug, Default)]
pub struct Regions {
    merge_blocks: Vec<MergeBlock>,
    placements: SecondaryMap<Block, Placement>,
}

impl Regions {
    fn is_loop_header(&self, block: Block) -> bool {
        self.placements[block].is_loop_header
    }

    /// Whether `block` stands after a scope, and not at the one branch that leads to it.
    #[inline]
    pub fn is_merge_block(&self, block: Block) -> bool {
        self.placements[block].is_merge_block
    }

    /// Whether `block` stands behind a dispatch.
    #[inline]
    pub fn is_dispatched(&self, block: Block) -> bool {
        self.placements[block].is_dispatched
    }

    /// The blocks that follow `block`. If it heads a loop, they are inside it.
    #[inline]
    pub fn merge_blocks(&self, block: Block) -> &[MergeBlock] {
        self.run((block, false))
    }

    /// The blocks that follow the loop that `header` heads.
    #[inline]
    pub fn exits(&self, header: Block) -> &[MergeBlock] {
        self.run((header, true))
    }

    #[inline]
    fn run(&self, (block, is_loop): Owner) -> &[MergeBlock] {
        let (start, end) = self.placements[block].runs[usize::from(is_loop)];
        &self.merge_blocks[start as usize..end as usize]
    }

    /// Finds the tree of `body`, from the analyses of its graph.
    pub fn compute(&mut self, body: &Body, cfg: &Cfg, dominators: &Dominators, loops: &Loops) {
        self.placements.clear();
        self.placements.resize(body.block_count());
        for &block in cfg.order() {
            self.placements[block].is_loop_header = loops.is_header(block);
        }
        self.merge_blocks.clear();
        self.merge_blocks.extend(
            cfg.order()[1..].iter().filter_map(|&block| place(body, cfg, dominators, loops, block)),
        );
        self.merge_blocks.sort_unstable_by_key(|merge| (merge.owner, cfg.rank(merge.block)));

        let mut start = 0;
        for run in self.merge_blocks.chunk_by_mut(|a, b| a.owner == b.owner) {
            let ((owner, is_loop), end) = (run[0].owner, start + run.len() as u32);
            self.placements[owner].runs[usize::from(is_loop)] = (start, end);
            start = end;
            find_dispatches(run, cfg, &mut self.placements);
        }
    }
}

/// Where `block` stands, unless that is inline.
fn place(
    body: &Body,
    cfg: &Cfg,
    dominators: &Dominators,
    loops: &Loops,
    block: Block,
) -> Option<MergeBlock> {
    let (mut ways_in, mut reentered_from) = (0, 0);
    for incoming in
        cfg.incoming(block).iter().filter(|incoming| !dominators.dominates(block, incoming.from))
    {
        ways_in += 1;
        if cfg.rank(incoming.from) > cfg.rank(block) {
            reentered_from = cfg.rank(incoming.from);
        }
    }
    if is_continuation(body, cfg, block) {
        return None;
    }
    let dominator = dominators.immediate(block);
    let needs_scope = ways_in > 1 || only_jumps(body, dominator);
    let depth_around = loops.depth(block) - u32::from(loops.is_header(block));
    let owner = match loops.at_depth(dominator, depth_around + 1) {
        // One lone block is not worth a scope of its own, even if it lies outside the loop.
        Some(_)
            if !needs_scope && dominators.subtree_size(block) == 1 && !loops.is_header(block) =>
        {
            return None;
        }
        Some(left_loop) => (left_loop, true),
        None if needs_scope => (dominator, false),
        None => return None,
    };
    Some(MergeBlock { block, dispatch_length: 0, owner, reentered_from })
}

/// Whether an `invoke` returns to `block`.
#[inline]
fn is_continuation(body: &Body, cfg: &Cfg, block: Block) -> bool {
    let &[only] = cfg.incoming(block) else { return false };
    body.has_handlers()
        && body.inst(body.terminator(only.from)).is_call()
        && body.catch(only.edge).is_none()
}

/// Whether the edges of `block` have no room for code, so that each needs a scope to jump to.
#[deny(clippy::wildcard_enum_match_arm)]
fn only_jumps(body: &Body, block: Block) -> bool {
    use TerminatorKind::*;
    let kind = body.insts(block).last().and_then(|&last| body.opcode(last).terminator_kind());
    match kind {
        Some(Table | Invoke | Throw) => true,
        Some(Jump | Branch | Switch | Return | Trap | Unreachable) | None => false,
    }
}

/// Groups each merge block that is reentered with all those up to the one that the reentry comes from.
fn find_dispatches(
    run: &mut [MergeBlock],
    cfg: &Cfg,
    placements: &mut SecondaryMap<Block, Placement>,
) {
    let (mut first, mut last_rank) = (0, 0);
    for position in 0..run.len() {
        let MergeBlock { block, reentered_from, .. } = run[position];
        if cfg.rank(block) > last_rank {
            first = position;
        }
        last_rank = last_rank.max(reentered_from);
        let is_dispatched = cfg.rank(block) <= last_rank;
        run[first].dispatch_length += u32::from(is_dispatched);
        placements[block] = Placement { is_merge_block: true, is_dispatched, ..placements[block] };
    }
}
