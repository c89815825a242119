//! What this back end needs of a target's row.

use mirl_ir::{Capabilities, Target};

use crate::error::EmitError;

const NEEDED: [Capabilities; 6] = [
    // `locals` takes as many as it wants, and spills nothing.
    Capabilities::VALUES_IN_LOCALS,
    // `control` writes blocks and loops.
    Capabilities::STRUCTURED_CONTROL,
    // Frames and data lie in one memory, at addresses that are integers.
    Capabilities::PHYSICAL_ADDRESSING,
    // `stackify` leaves operands on the stack.
    Capabilities::STACK_EVALUATION,
    // The address of a function is relocated to its slot in the table.
    Capabilities::FUNCTION_SLOTS,
    // Locals, scopes and indirect calls declare their types.
    Capabilities::TYPED_VALUES,
];

/// Refuses a row that describes another kind of machine than WebAssembly.
///
/// A [`Generator`](crate::Generator) and an [`ObjectBuilder`](crate::ObjectBuilder) check this before they make
/// anything. Call it to know before any function is read.
#[inline]
pub fn check_target(target: &Target) -> Result<(), EmitError> {
    let needed = NEEDED.into_iter().fold(Capabilities::empty(), Capabilities::union);
    let missing = needed.difference(target.capabilities());
    if missing == Capabilities::empty() { Ok(()) } else { Err(EmitError::Capabilities(missing)) }
}
