//! Copying and filling without `bulk-memory`: eight bytes at a time, then the rest one by one.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use crate::emit::access::Access;
use crate::expand::memory::bulk::repeat_byte;
use crate::expand::memory::{load, store};
use crate::ops::Ops;
use crate::val::Val;

pub(super) fn bulk_in_loops(ops: &mut Ops<'_>, opcode: Opcode, to: Val, source: Val, length: Val) {
    if opcode == MemFill {
        let pattern = repeat_byte(ops, source, Type::I64);
        return sweep(ops, to, length, false, |ops, _, ty| ops.resize(pattern, ty, false));
    }
    let read = |ops: &mut Ops<'_>, offset, ty| {
        let address = ops.binary(Add, source, offset);
        load(ops, Access::new(address.value(), 1), ty)
    };
    let is_upward = ops.compare(Ugt, to, source);
    ops.when(is_upward, |ops| sweep(ops, to, length, true, read));
    let is_downward = ops.compare(Ult, to, source);
    ops.when(is_downward, |ops| sweep(ops, to, length, false, read));
}

/// Stores what `chunk` gives for each offset, from the start of the range or from its end.
fn sweep(
    ops: &mut Ops<'_>,
    to: Val,
    length: Val,
    from_end: bool,
    chunk: impl Fn(&mut Ops<'_>, Val, Type) -> Val,
) {
    let mut left = length;
    for (ty, size) in [(Type::I64, 8), (Type::I8, 1)] {
        let (turn, [before]) = ops.start_loop([left]);
        let (is_done, after) = (ops.compare(Ult, before, size), ops.out.add_block());
        ops.leave_if(is_done, &after.into());
        let fewer = ops.binary(Sub, before, size);
        let offset = if from_end { fewer } else { ops.binary(Sub, length, before) };
        let (address, val) = (ops.binary(Add, to, offset), chunk(ops, offset, ty));
        store(ops, Access::new(address.value(), 1), val);
        let again = ops.jump_with(turn, &[fewer]);
        ops.out.jump(&again);
        ops.out.switch_to(after);
        left = before;
    }
}
