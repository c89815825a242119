//! Checks the emitted instructions against the legal IR, independently of the steps that chose them.
//!
//! The checker sees only the legal body and a [`Listing`] of what the encoder wrote, with local indices and
//! branch depths as an engine will read them. It proves that:
//! - the operand stack is balanced and well typed in every scope, and no local without null is read too early (`scopes`);
//! - each way through the code is a way through the body's graph, with the same effects in the same order
//!   and each call and throw under just its own handlers (`replay`);
//! - on every such way, each operand is the value that the body names (`demands`).
//!
//! Which wasm opcode stands for an instruction is not checked.
//!
//! Cost: linear, plus one step for each block that each value is live into. That can be quadratic, so a check
//! that nobody asked for has a budget.

mod demands;
mod listing;
mod replay;
mod scopes;
#[cfg(test)]
mod tests;

use mirl_ir::{Block, Value};
use mirl_legal::LegalFunction;

pub(crate) use self::listing::{Instr, Listing, Op};

/// How emitted code differs from its legal body. It is always a fault of mirl's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the operand stack does not fit instruction {0} and its scope")]
    Stack(usize),
    #[error("instruction {0} overwrites a local that holds the frame")]
    FrameLocal(usize),
    #[error("control does not leave {0:?} as its terminator says")]
    Control(Block),
    #[error("{0:?} stands under other handlers than its own")]
    Handlers(Value),
    #[error("{0:?} runs out of its order")]
    Order(Value),
    #[error("{1:?} is needed in {0:?}, and something else stands in its place")]
    Operand(Block, Value),
}

/// How many demands a check follows for each instruction, unless it is exhaustive.
const BUDGET_PER_INSTRUCTION: usize = 16;

pub(crate) fn function(
    function: LegalFunction<'_>,
    listing: &Listing,
    is_exhaustive: bool,
) -> Result<(), Fault> {
    let budget =
        if is_exhaustive { usize::MAX } else { BUDGET_PER_INSTRUCTION * listing.instrs.len() };
    let code = scopes::flatten(function, listing)?;
    replay::function(function, &code)?.prove(&function.storage().body, listing, budget)
}
