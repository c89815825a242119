//! How a block of a legal body ends.

use mirl_ir::internal::Body;
use mirl_ir::{Block, TerminatorKind};

#[inline(always)]
pub(crate) fn terminator_kind(body: &Body, block: Block) -> TerminatorKind {
    body.opcode(body.terminator(block)).terminator_kind().expect("a block ends in a terminator")
}

/// Whether `block` always leaves by one edge, so that it can compute what that edge carries among its own steps.
#[inline]
pub(crate) fn ends_in_jump(body: &Body, block: Block) -> bool {
    match terminator_kind(body, block) {
        TerminatorKind::Jump => true,
        TerminatorKind::Branch
        | TerminatorKind::Switch
        | TerminatorKind::Table
        | TerminatorKind::Return
        | TerminatorKind::Trap
        | TerminatorKind::Unreachable => false,
    }
}
