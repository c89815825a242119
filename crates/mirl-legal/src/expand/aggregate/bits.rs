//! Scalars and vectors that are some of the bits of an integer: bit-fields, and members that overlap in a union.

use mirl_ir::{Opcode, Type};

use crate::expand::vector::regroup;
use crate::ops::Ops;
use crate::val::Val;

/// The `ty` that starts at `first_bit` of `whole`, which is an integer unless it is a `ty` itself.
pub(super) fn read_bits(ops: &mut Ops<'_>, whole: Val, first_bit: u64, ty: Type) -> Val {
    if whole.ty == ty {
        return whole;
    }
    let lowered = ops.binary(Opcode::Lshr, whole, first_bit as i64);
    let bits = ops.resize(lowered, Type::working_int(ty.bits()), false);
    if !ty.is_vector() {
        return ops.reinterpret(bits, ty);
    }
    let lanes = regroup(ops, &[bits], ty.lane_type(), ty.lane_count());
    ops.vector(ty, &lanes)
}

/// `whole`, with the `width` bits from `first_bit` on replaced by `val` and then zeros. It is an integer unless it
/// has the type of `val`.
pub(super) fn write_bits(
    ops: &mut Ops<'_>,
    whole: Val,
    first_bit: u64,
    width: u32,
    val: Val,
) -> Val {
    if whole.ty == val.ty {
        return val;
    }
    let place = |ops: &mut Ops<'_>, bits: Val| {
        let widened = ops.resize(bits, whole.ty, false);
        ops.binary(Opcode::Shl, widened, first_bit as i64)
    };
    let bits = as_integer(ops, val);
    let new = place(ops, bits);
    if width == whole.bits() || is_arbitrary(ops, whole) {
        return new;
    }
    let ones = ops.int(Type::working_int(width), -1);
    let mask = place(ops, ones);
    let others = ops.binary(Opcode::Xor, mask, -1);
    let kept = ops.binary(Opcode::And, whole, others);
    ops.binary(Opcode::Or, kept, new)
}

fn as_integer(ops: &mut Ops<'_>, val: Val) -> Val {
    let ty = Type::working_int(val.ty.bits());
    if !val.ty.is_vector() {
        return ops.reinterpret(val, ty);
    }
    let lanes = ops.lanes(val);
    regroup(ops, &lanes, ty, 1)[0]
}

/// Whether an integer is an `any`, and so may as well be zero.
fn is_arbitrary(ops: &Ops<'_>, val: Val) -> bool {
    let is_any = |limb: &Val| ops.out.body().opcode(limb.value()) == Opcode::Any;
    if val.is_wide() { ops.parts.of(val).iter().all(is_any) } else { is_any(&val) }
}
