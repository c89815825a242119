//! Vector operations, lane by lane where they are not [packed](super::simd).

use mirl_ir::internal::{Inst, Shape};
use mirl_ir::{Flags, Opcode, Type};

use super::arithmetic::scalar_operation;
use super::simd::packed_operation;
use super::simd::packing::replace_packed_lane;
use crate::ops::Ops;
use crate::val::{Val, Vals};

/// Arithmetic with a vector among its operands, or as its result.
pub(crate) fn vector_operation(ops: &mut Ops<'_>, inst: &Inst, ty: Type, args: &[Val]) -> Val {
    if inst.opcode == Opcode::Select && !args[0].ty.is_vector() {
        return ops.select(args[0], args[1], args[2]);
    }
    packed_operation(ops, inst, ty, args).unwrap_or_else(|| match inst.opcode {
        Opcode::Shuffle => shuffle(ops, ty, args[0], args[1], args[2]),
        Opcode::Swizzle => swizzle(ops, args[0], args[1]),
        Opcode::Bitcast => {
            let from = ops.lanes(args[0]);
            let lanes = regroup(ops, &from, ty.lane_type(), ty.lane_count());
            ops.vector(ty, &lanes)
        }
        opcode if matches!(opcode.shape(), Shape::Reduce(_)) => reduce_lanes(ops, opcode, args[0]),
        opcode => scalarise(ops, opcode, inst.flags, ty, args),
    })
}

pub(super) fn scalarise(
    ops: &mut Ops<'_>,
    opcode: Opcode,
    flags: Flags,
    ty: Type,
    args: &[Val],
) -> Val {
    let lanes = expand_each(ops, ty.lane_type(), ty.lane_count(), |ops, index| {
        let args: Vals = args.iter().map(|&arg| ops.lane(arg, index as usize)).collect();
        scalar_operation(ops, opcode, flags, ty.lane_type(), &args)
    });
    ops.vector(ty, &lanes)
}

/// `count` scalars of type `ty`. Thousands of long expansions would fill memory before the scan
/// could refuse the function, so those past the limit are left out.
fn expand_each(
    ops: &mut Ops<'_>,
    ty: Type,
    count: u32,
    mut expand: impl FnMut(&mut Ops<'_>, u32) -> Val,
) -> Vals {
    let scalar = |index| if ops.out.is_too_large() { ops.any(ty) } else { expand(ops, index) };
    (0..count).map(scalar).collect()
}

/// Lays scalars of one type end to end, and cuts the bits into `count` scalars of type `to`.
/// Bits past the end are zero.
pub(super) fn regroup(ops: &mut Ops<'_>, from: &[Val], to: Type, count: u32) -> Vals {
    let (from_bits, to_bits) = (from[0].bits(), to.bits());
    let ints: Vals =
        from.iter().map(|&val| ops.reinterpret(val, Type::working_int(from_bits))).collect();
    expand_each(ops, to, count, |ops, index| {
        let start = index * to_bits;
        let mut bits = ops.int(Type::working_int(to_bits), 0);
        for source in
            start / from_bits..(start + to_bits).div_ceil(from_bits).min(ints.len() as u32)
        {
            let offset = i64::from(source * from_bits) - i64::from(start);
            let mut piece = ints[source as usize];
            if offset < 0 {
                piece = ops.binary(Opcode::Lshr, piece, -offset);
            }
            piece = ops.resize(piece, bits.ty, false);
            piece = ops.binary(Opcode::Shl, piece, offset.max(0));
            bits = ops.binary(Opcode::Or, bits, piece);
        }
        ops.reinterpret(bits, to)
    })
}

pub(crate) fn extract_lane(ops: &mut Ops<'_>, vector: Val, index: Val) -> Val {
    if let Some(index) = ops.as_constant(index) {
        return ops.lane(vector, index.min(u64::from(vector.ty.lane_count()) - 1) as usize);
    }
    let (lanes, index) = (ops.lanes(vector), ops.resize(index, Type::I32, false));
    choose(ops, &lanes, index, lanes[0])
}

/// The lane at `index`, or `otherwise`.
fn choose(ops: &mut Ops<'_>, lanes: &[Val], index: Val, otherwise: Val) -> Val {
    lanes.iter().zip(0..).fold(otherwise, |found, (&lane, position)| {
        let is_here = ops.compare(Opcode::Eq, index, position);
        ops.select(is_here, lane, found)
    })
}

pub(crate) fn insert_lane(ops: &mut Ops<'_>, vector: Val, index: Val, new: Val) -> Val {
    let index = ops.resize(index, Type::I32, false);
    let known = ops.as_constant(index).filter(|&index| index < vector.ty.lane_count().into());
    if let Some(index) = known.filter(|_| vector.is_packed()) {
        return replace_packed_lane(ops, vector, index as usize, new);
    }
    let mut lanes = ops.lanes(vector);
    if let Some(index) = known {
        lanes[index as usize] = new;
    } else {
        for (lane, position) in lanes.iter_mut().zip(0..) {
            let is_here = ops.compare(Opcode::Eq, index, position);
            *lane = ops.select(is_here, new, *lane);
        }
    }
    ops.vector(vector.ty, &lanes)
}

pub(super) fn shuffle_indices(ops: &mut Ops<'_>, indices: Val) -> Vec<usize> {
    let constant = |ops: &Ops<'_>, index| {
        ops.as_constant(index).expect("a verified shuffle has constant indices")
    };
    ops.lanes(indices).into_iter().map(|index| constant(ops, index) as usize).collect()
}

fn shuffle(ops: &mut Ops<'_>, ty: Type, first: Val, second: Val, indices: Val) -> Val {
    let (count, indices) = (first.ty.lane_count() as usize, shuffle_indices(ops, indices));
    let pick = |index: usize| ops.lane(if index < count { first } else { second }, index % count);
    let lanes: Vals = indices.into_iter().map(pick).collect();
    ops.vector(ty, &lanes)
}

pub(super) fn swizzle(ops: &mut Ops<'_>, table: Val, indices: Val) -> Val {
    let (mut entries, zero) = (ops.lanes(table), ops.int(table.ty.lane_type(), 0));
    entries.truncate(1 << table.bits().min(16));
    let indices = ops.lanes(indices);
    let lanes = expand_each(ops, zero.ty, table.ty.lane_count(), |ops, position| {
        choose(ops, &entries, indices[position as usize], zero)
    });
    ops.vector(table.ty, &lanes)
}

fn reduce_lanes(ops: &mut Ops<'_>, opcode: Opcode, vector: Val) -> Val {
    let lanes = ops.lanes(vector);
    let step = |total, lane| ops.binary(reduction_step(opcode), total, lane);
    lanes.into_iter().reduce(step).expect("there is a lane")
}

pub(super) fn reduction_step(reduction: Opcode) -> Opcode {
    let step = reduction.name().strip_prefix("reduce.").and_then(Opcode::from_name);
    step.expect("a reduction is named after its step")
}
