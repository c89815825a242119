//! How control leaves a block of a legal body.

use mirl_ir::internal::Body;
use mirl_ir::{Block, Flags, Opcode, TerminatorKind, Value};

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
        | TerminatorKind::Unreachable
        | TerminatorKind::Invoke
        | TerminatorKind::Throw => false,
    }
}

/// Whether an exception may come out of `value`, so that it must stand in a `try_table` exactly if it has handlers.
#[inline]
pub(crate) fn may_throw(body: &Body, value: Value) -> bool {
    let inst = body.inst(value);
    let is_call = inst.is_call() && inst.opcode != Opcode::CallLibcall;
    is_call && !inst.flags.contains(Flags::NOTHROW)
        || inst.opcode.terminator_kind() == Some(TerminatorKind::Throw)
}
