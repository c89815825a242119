//! How a block of a legal body ends.

use mirl_ir::internal::Body;
use mirl_ir::{Block, TerminatorKind};

#[inline]
pub(crate) fn terminator_kind(body: &Body, block: Block) -> TerminatorKind {
    body.opcode(body.terminator(block)).terminator_kind().expect("a block ends in a terminator")
}
