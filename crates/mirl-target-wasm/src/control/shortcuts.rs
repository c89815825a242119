//! Finds the blocks that need no code, because all they do is jump on or return.
//!
//! Whatever scope such a block could leave also encloses every branch to it, so those go there at once.

use cranelift_entity::SecondaryMap;
use mirl_ir::{Block, TerminatorKind};
use mirl_legal::internal::Legal;

use crate::locals::Locals;
use crate::stackify::Schedule;
use crate::terminator::terminator_kind;

/// Where a branch really goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Destination {
    Block(Block),
    Return,
}

#[derive(Debug, Default)]
pub(super) struct Shortcuts(SecondaryMap<Block, Option<Destination>>);

impl Shortcuts {
    pub(super) fn compute(
        &mut self,
        legal: &Legal,
        schedule: &Schedule,
        locals: &Locals,
        has_epilogue: bool,
    ) {
        let Legal { body, cfg, regions, loops, dominators, .. } = legal;
        self.0.clear();
        self.0.resize(body.block_count());
        for &block in cfg.order()[1..].iter().rev() {
            if !schedule.spans[block].all().is_empty()
                || loops.is_header(block)
                || regions.is_dispatched(block)
            {
                continue;
            }
            self.0[block] = match terminator_kind(body, block) {
                TerminatorKind::Return => (!has_epilogue).then_some(Destination::Return),
                TerminatorKind::Jump => {
                    let edge = body.edge(block, 0);
                    let to = body.destination(edge);
                    let has_label = dominators.dominates(to, block)
                        || regions.is_merge_block(to) && !regions.is_dispatched(to);
                    let is_bare = locals.copies(body, schedule, edge).next().is_none();
                    (is_bare && (has_label || self.skips(to))).then(|| self.destination(to))
                }
                TerminatorKind::Branch
                | TerminatorKind::Switch
                | TerminatorKind::Table
                | TerminatorKind::Trap
                | TerminatorKind::Unreachable
                | TerminatorKind::Invoke
                | TerminatorKind::Throw => None,
            };
        }
    }

    pub(super) fn skips(&self, block: Block) -> bool {
        self.0[block].is_some()
    }

    pub(super) fn destination(&self, block: Block) -> Destination {
        self.0[block].unwrap_or(Destination::Block(block))
    }
}
