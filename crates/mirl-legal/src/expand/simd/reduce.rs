//! Reductions of packed vectors.

use mirl_ir::{Opcode, Type};

use super::convert::mask_register;
use super::packing::packed_lane;
use super::permute::gather;
use crate::expand::vector::reduction_step;
use crate::ops::Ops;
use crate::simd::Extra;
use crate::val::{Upper, Val};

/// Combines the two halves until one lane is left.
pub(super) fn reduce_packed(ops: &mut Ops<'_>, opcode: Opcode, mut val: Val) -> Option<Val> {
    if !val.is_packed() || !val.ty.lane_count().is_power_of_two() {
        return None;
    }
    if val.bits() == 1 {
        return matches!(opcode, Opcode::ReduceAnd | Opcode::ReduceOr)
            .then(|| test_mask(ops, val, opcode == Opcode::ReduceAnd));
    }
    while let Some(half) = val.ty.lane_type().by(val.ty.lane_count() / 2) {
        let (sources, size) = (ops.parts.registers(val), half.bits() as usize / 8);
        let [lower, upper] =
            [0, size].map(|start| gather(ops, &sources, half, |byte| start + byte));
        val = ops.binary(reduction_step(opcode), lower, upper);
    }
    Some(packed_lane(ops, val, 0))
}

fn test_mask(ops: &mut Ops<'_>, mask: Val, needs_all: bool) -> Val {
    let (bytes, mut register) = mask_register(ops, mask);
    if let Some(compared) = ops
        .out
        .made_by(register, Opcode::Ne, bytes)
        .filter(|compared| ops.out.is_zero_register(compared[1]))
    {
        register = compared[0];
    }
    let test = if needs_all { Extra::AllTrue } else { Extra::AnyTrue };
    Val::new(Type::I1, ops.out.simd(test, bytes, &[register], Type::I32), Upper::ZEROS)
}
