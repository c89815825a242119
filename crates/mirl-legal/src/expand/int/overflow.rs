//! Tests for overflow, and the saturating arithmetic that rests on them. None of it branches.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use crate::ops::Ops;
use crate::val::Val;

pub(crate) fn test_overflow(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Val {
    match opcode {
        UmulOverflow | SmulOverflow => product_overflows(ops, a, b, opcode == SmulOverflow),
        UaddOverflow | SaddOverflow => with_overflow(ops, Add, opcode == SaddOverflow, a, b).1,
        UsubOverflow | SsubOverflow => with_overflow(ops, Sub, opcode == SsubOverflow, a, b).1,
        _ => unreachable!("`{opcode}` is no test for overflow"),
    }
}

pub(crate) fn saturating(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Val {
    let (operation, signed) = match opcode {
        UaddSat => (Add, false),
        SaddSat => (Add, true),
        UsubSat => (Sub, false),
        SsubSat => (Sub, true),
        _ => unreachable!("`{opcode}` does not saturate"),
    };
    let (wrapped, overflows) = with_overflow(ops, operation, signed, a, b);
    let limit = if signed {
        // An overflow leaves the wrong sign, so the limit is the one of the other sign.
        let signs = ops.binary(Ashr, wrapped, i64::from(a.bits()) - 1);
        let least = ops.single_bit(a.ty, a.bits() - 1);
        ops.binary(Xor, signs, least)
    } else {
        ops.int(a.ty, if operation == Add { -1 } else { 0 })
    };
    ops.select(overflows, limit, wrapped)
}

/// A wrapping sum or difference, and whether it wrapped.
pub(super) fn with_overflow(
    ops: &mut Ops<'_>,
    operation: Opcode,
    signed: bool,
    a: Val,
    b: Val,
) -> (Val, Val) {
    let wrapped = ops.binary(operation, a, b);
    let overflows = match (operation, signed) {
        (Add, false) => ops.compare(Ult, wrapped, b),
        (_, false) => ops.compare(Ult, a, b),
        _ => {
            let went_down = ops.compare(Slt, wrapped, a);
            let should_go_down = ops.compare(if operation == Add { Slt } else { Sgt }, b, 0);
            ops.binary(Xor, went_down, should_go_down)
        }
    };
    (wrapped, overflows)
}

fn product_overflows(ops: &mut Ops<'_>, a: Val, b: Val, signed: bool) -> Val {
    let double = Type::working_int((2 * a.bits()).next_multiple_of(32));
    let [left, right] = [a, b].map(|val| ops.resize(val, double, signed));
    let product = ops.binary(Mul, left, right);
    let kept = ops.resize(product, a.ty, signed);
    let restored = ops.resize(kept, double, signed);
    ops.compare(Ne, product, restored)
}
