//! The compound operations on integers, and arithmetic on those wider than the machine's.

pub(crate) mod bits;
pub(crate) mod checked;
pub(crate) mod overflow;
pub(crate) mod signal;
pub(crate) mod wide;

use mirl_ir::Opcode::{self, *};

use crate::ops::Ops;
use crate::val::Val;

pub(crate) fn min_or_max(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Val {
    let (a, b) = ops.comparable(matches!(opcode, Smin | Smax), a, b);
    let order = match opcode {
        Umin => Ult,
        Umax => Ugt,
        Smin => Slt,
        Smax => Sgt,
        _ => unreachable!("`{opcode}` is no minimum or maximum"),
    };
    let is_first = ops.compare(order, a, b);
    ops.select(is_first, a, b)
}

pub(crate) fn absolute(ops: &mut Ops<'_>, val: Val) -> Val {
    let val = ops.extend(val, true);
    let sign = ops.binary(Ashr, val, i64::from(val.bits()) - 1);
    let flipped = ops.binary(Xor, val, sign);
    ops.binary(Sub, flipped, sign)
}
