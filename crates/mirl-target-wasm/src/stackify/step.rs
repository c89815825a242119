//! The steps of the stack machine, which stackification orders and the encoder writes.

use mirl_ir::internal::Body;
use mirl_ir::{Opcode, Value};

use crate::uses::Uses;

/// One step of the stack machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// Pushes a constant or an address.
    Push(Value),
    /// Runs an instruction whose operands are on the stack.
    Run(Value),
    /// Runs the [mirror](Opcode::swapped) of an instruction, whose two operands are on the stack in reverse.
    RunSwapped(Value),
    Get(Value),
    Set(Value),
    Tee(Value),
    Drop,
}

impl Step {
    /// The step that pushes a value which was computed earlier, or needs no computing.
    #[inline]
    pub(crate) fn fetch(body: &Body, value: Value) -> Self {
        if body.opcode(value).is_literal() { Self::Push(value) } else { Self::Get(value) }
    }

    /// The step that takes a result off the stack.
    #[inline]
    pub(super) fn keep(uses: &Uses, result: Value) -> Self {
        if uses[result].count == 0 { Self::Drop } else { Self::Set(result) }
    }

    /// The instruction that the step runs.
    #[inline]
    pub(crate) fn instruction(self) -> Option<Value> {
        if let Self::Run(value) | Self::RunSwapped(value) = self { Some(value) } else { None }
    }

    /// If the step is a comparison, the machine's comparison that gives the opposite answer on the same stack.
    pub(crate) fn opposite(self, body: &Body) -> Option<Opcode> {
        let own = body.opcode(self.instruction()?);
        let opcode = if matches!(self, Self::RunSwapped(_)) { own.swapped()? } else { own };
        // The opposite of an ordering of floats is true for NaN, and the machine has no such comparison.
        let orders_floats =
            matches!(opcode, Opcode::Folt | Opcode::Fole | Opcode::Fogt | Opcode::Foge);
        opcode.negated().filter(|_| !orders_floats)
    }
}
