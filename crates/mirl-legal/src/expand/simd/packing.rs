//! Puts lanes into registers, and takes them out.
//!
//! A vector that was packed from scalars remembers them. So a lane is often free, a splat is known to be
//! one, and a packing that nobody needs is left unused.

use mirl_ir::{Opcode, Type, Value};

use super::convert::resize_packed;
use crate::emit::{REGISTER, V128, Values};
use crate::ops::Ops;
use crate::simd::Simd;
use crate::val::{Upper, Val, Vals, usual_lane_bytes};

/// A vector from the machine values that an edge or a call brings.
pub(crate) fn receive_packed(
    ops: &mut Ops<'_>,
    ty: Type,
    upper: Upper,
    registers: &[Value],
) -> Val {
    let lane_bytes = usual_lane_bytes(ty);
    if ty.lane_bits() > 1 || upper != Upper::UNKNOWN {
        return ops.parts.pack_registers(ty, lane_bytes, registers);
    }
    // A caller vouches only for the lowest bit of each lane.
    let lanes = ops.parts.pack_registers(int_lanes(ty, lane_bytes), lane_bytes, registers);
    lowest_bits(ops, lanes)
}

pub(crate) fn pack(ops: &mut Ops<'_>, ty: Type, lanes: &[Val]) -> Val {
    let lane_bytes = usual_lane_bytes(ty);
    let mut filled = Vals::from_slice(lanes);
    if ty.lane_bits() == 1 {
        let wide = Type::working_int(u32::from(lane_bytes) * 8);
        filled = lanes.iter().map(|&lane| ops.resize(lane, wide, true)).collect();
    }
    let groups = filled.chunks(REGISTER / usize::from(lane_bytes));
    let registers: Values = groups.map(|group| pack_register(ops, group, lane_bytes)).collect();
    ops.parts.join_packed(ty, lane_bytes, &registers, lanes)
}

/// Starts from the constant lanes, or from a splat of the commonest value, and replaces what differs.
fn pack_register(ops: &mut Ops<'_>, lanes: &[Val], lane_bytes: u8) -> Value {
    let count = |wanted: Value| lanes.iter().filter(|lane| lane.value() == wanted).count();
    let (constants, variables): (Vals, Vals) =
        lanes.iter().copied().partition(|&lane| ops.as_constant(lane).is_some());
    let variables = variables
        .iter()
        .map(|lane| lane.value())
        .filter(|&value| ops.out.body().opcode(value) != Opcode::Any);
    let commonest = variables
        .rev()
        .max_by_key(|&value| count(value))
        .filter(|&value| count(value) > constants.len());
    let mut register = match commonest {
        Some(value) => ops.out.simd(Simd::Splat, lane_bytes, &[value], V128),
        None => {
            let bits = |lane| u128::from(ops.as_constant(lane).unwrap_or(0));
            let bits =
                lanes.iter().rev().fold(0, |above, &lane| above << (8 * lane_bytes) | bits(lane));
            ops.out.register_constant(bits)
        }
    };
    for (&lane, position) in lanes.iter().zip(0..) {
        let is_there =
            commonest.map_or(ops.as_constant(lane).is_some(), |value| value == lane.value());
        if !is_there && ops.out.body().opcode(lane.value()) != Opcode::Any {
            register =
                ops.out.simd(Simd::Replace(position), lane_bytes, &[register, lane.value()], V128);
        }
    }
    register
}

pub(crate) fn packed_lane(ops: &mut Ops<'_>, val: Val, index: usize) -> Val {
    if let Some(lanes) = ops.parts.known_lanes(val) {
        return lanes[index];
    }
    let (register, position) = locate_lane(val, index);
    let held =
        if val.bits() == 1 { int_lanes(val.ty, val.lane_bytes()) } else { val.ty }.lane_type();
    let register = ops.parts.registers(val)[register];
    let scalar = ops.out.simd(
        Simd::Extract(position),
        val.lane_bytes(),
        &[register],
        ops.machine_type(held),
    );
    ops.resize(Val::new(held, scalar, Upper::ZEROS), val.ty.lane_type(), false)
}

pub(crate) fn replace_packed_lane(ops: &mut Ops<'_>, val: Val, index: usize, mut new: Val) -> Val {
    if let Some(lanes) = ops.parts.known_lanes(val).filter(|lanes| lanes.len() <= REGISTER) {
        let mut lanes = Vals::from_slice(lanes);
        lanes[index] = new;
        return pack(ops, val.ty, &lanes);
    }
    if val.bits() == 1 {
        new = ops.resize(new, int_lanes(val.ty, val.lane_bytes()).lane_type(), true);
    }
    let ((register, position), mut registers) = (locate_lane(val, index), ops.parts.registers(val));
    let operands = [registers[register], new.value()];
    registers[register] = ops.out.simd(Simd::Replace(position), val.lane_bytes(), &operands, V128);
    ops.parts.pack_registers(val.ty, val.lane_bytes(), &registers)
}

fn locate_lane(val: Val, index: usize) -> (usize, u8) {
    let per_register = REGISTER / usize::from(val.lane_bytes());
    (index / per_register, (index % per_register) as u8)
}

/// A mask as integers of all ones or all zeros, of so many bytes.
pub(super) fn mask_bits(ops: &mut Ops<'_>, mask: Val, lane_bytes: u8) -> Val {
    let bits = ops.parts.repack(mask, int_lanes(mask.ty, mask.lane_bytes()));
    resize_packed(ops, bits, int_lanes(mask.ty, lane_bytes), true)
}

/// The same vector; if it is a mask, with lanes of so many bytes.
pub(crate) fn with_lane_bytes(ops: &mut Ops<'_>, val: Val, lane_bytes: u8) -> Val {
    if val.lane_bytes() == lane_bytes {
        return val;
    }
    let bits = mask_bits(ops, val, lane_bytes);
    ops.parts.repack(bits, val.ty)
}

pub(super) fn lowest_bits(ops: &mut Ops<'_>, val: Val) -> Val {
    let raised = ops.binary(Opcode::Shl, val, i64::from(val.bits()) - 1);
    let spread = ops.binary(Opcode::Ashr, raised, i64::from(val.bits()) - 1);
    ops.parts.repack(spread, val.ty.with_lane_type(Type::I1))
}

/// As many lanes as `like` has, each an integer of so many bytes.
pub(super) fn int_lanes(like: Type, lane_bytes: u8) -> Type {
    like.with_lane_type(Type::working_int(u32::from(lane_bytes) * 8))
}
