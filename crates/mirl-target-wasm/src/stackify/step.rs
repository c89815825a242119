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
    /// Does a step that leaves a reference of a nullable type, and then rules out null.
    NonNull(Source, Value),
}

/// The steps whose value may have a nullable type on the stack, though it has none in the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Push,
    Get,
    Tee,
}

impl Source {
    pub(crate) fn step(self, value: Value) -> Step {
        match self {
            Self::Push => Step::Push(value),
            Self::Get => Step::Get(value),
            Self::Tee => Step::Tee(value),
        }
    }
}

/// The operands that `inst` takes from the stack. An entity is an immediate.
pub(crate) fn stack_operands(
    body: &Body,
    inst: Value,
) -> impl DoubleEndedIterator<Item = (usize, Value)> {
    let operands = body.operands(inst).iter().copied().enumerate();
    operands.filter(|&(_, operand)| body.opcode(operand) != Opcode::Entity)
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

    /// The value that the step writes to its local.
    pub(crate) fn written(self) -> Option<Value> {
        let (Self::Set(value) | Self::Tee(value) | Self::NonNull(Source::Tee, value)) = self else {
            return None;
        };
        Some(value)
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
