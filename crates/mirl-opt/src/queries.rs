//! Gives its default answer to each `is_constant` and `object_size` that is still open.
//!
//! This waits until no caller can inline the function any more. Cost: one sweep.

use cranelift_entity::SecondaryMap;
use mirl_ir::Value;

use crate::work::Work;

/// Says whether the answer to any was used. The next sweep removes the instructions themselves.
pub(crate) fn close(work: &mut Work) -> bool {
    let (body, mut answers) = (&mut work.body, SecondaryMap::<Value, Option<Value>>::new());
    for value in body.values() {
        if let Some(answer) = body.opcode(value).default_answer() {
            answers[value] = Some(body.constant(body.ty(value), answer));
        }
    }
    let mut has_changed = false;
    for block in body.blocks() {
        body.map_uses(block, |_, used| {
            answers[used].inspect(|_| has_changed = true).unwrap_or(used)
        });
    }
    has_changed
}
