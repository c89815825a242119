//! Conversions of packed vectors. Lanes double or halve one step at a time.

use mirl_ir::Opcode::{self, *};
use mirl_ir::{Flags, Type, Value};

use super::each_register;
use super::packing::{int_lanes, lowest_bits, mask_bits, pack, with_lane_bytes};
use super::permute::gather;
use crate::emit::{REGISTER, V128, Values};
use crate::ops::Ops;
use crate::simd::{Extra, Simd};
use crate::val::{Upper, Val, usual_lane_bytes};

fn register_count(ty: Type) -> usize {
    (ty.bits() as usize).div_ceil(8 * REGISTER)
}

pub(super) fn convert_packed(
    ops: &mut Ops<'_>,
    opcode: Opcode,
    flags: Flags,
    val: Val,
    to: Type,
) -> Option<Val> {
    let (ints, is_unchecked) = (int_lanes(to, 4), flags.contains(Flags::UNCHECKED));
    Some(match opcode {
        Trunc | Zext | Sext | PtrToInt | IntToPtr => resize_packed(ops, val, to, opcode == Sext),
        TruncSsat | TruncUsat => narrow_saturating(ops, opcode, val, to)?,
        Fpext => widen_halves(ops, opcode, val, to),
        Fptrunc => narrow_halves(ops, opcode, 4, val, to),
        Uitofp | Sitofp if val.bits() <= 32 => {
            let val = resize_packed(ops, val, ints, opcode == Sitofp);
            if to.lane_bits() == 32 {
                each_register(ops, opcode, to, &[val])
            } else {
                widen_halves(ops, opcode, val, to)
            }
        }
        FptouiSat | FptosiSat if to == ints => saturate_to_i32(ops, opcode, val),
        Fptoui | Fptosi if is_unchecked && to.lane_bits() <= 32 => {
            let whole =
                saturate_to_i32(ops, if opcode == Fptoui { FptouiSat } else { FptosiSat }, val);
            resize_packed(ops, whole, to, false)
        }
        _ => return None,
    })
}

fn saturate_to_i32(ops: &mut Ops<'_>, opcode: Opcode, val: Val) -> Val {
    let ints = int_lanes(val.ty, 4);
    if val.bits() == 32 {
        each_register(ops, opcode, ints, &[val])
    } else {
        narrow_halves(ops, opcode, 8, val, ints)
    }
}

pub(super) fn resize_packed(ops: &mut Ops<'_>, mut val: Val, to: Type, signed: bool) -> Val {
    if val.ty == to {
        return val;
    }
    if let Some(scalar) = ops.splatted(val) {
        let scalar = ops.resize(scalar, to.lane_type(), signed);
        return pack(ops, to, &vec![scalar; to.lane_count() as usize]);
    }
    if val.bits() == 1 {
        let ones = mask_bits(ops, val, usual_lane_bytes(to));
        return if signed { ones } else { ops.negate(ones) };
    }
    if to.lane_bits() == 1 {
        return lowest_bits(ops, val);
    }
    if to.lane_bits() < val.bits() {
        let (kept, stride) = (usize::from(usual_lane_bytes(to)), usize::from(val.lane_bytes()));
        return gather(ops, &ops.parts.registers(val), to, |byte| {
            byte / kept * stride + byte % kept
        });
    }
    while val.ty != to {
        val = double_lanes(ops, val, signed);
    }
    val
}

fn double_lanes(ops: &mut Ops<'_>, val: Val, signed: bool) -> Val {
    let (bytes, sources) = (2 * val.lane_bytes(), ops.parts.registers(val));
    let (ty, halves) = (
        int_lanes(val.ty, bytes),
        if signed { [Extra::SextLow, Extra::SextHigh] } else { [Extra::ZextLow, Extra::ZextHigh] },
    );
    let half = |index: usize| {
        let (source, half) =
            match ops.out.moved_down(sources[index / 2], val.ty.bits() as usize / 8) {
                Some(source) => (source, 1),
                None => (sources[index / 2], index % 2),
            };
        ops.out.simd(halves[half], bytes, &[source], V128)
    };
    let registers: Values = (0..register_count(ty)).map(half).collect();
    ops.parts.pack_registers(ty, bytes, &registers)
}

/// An instruction that makes two 8-byte lanes from the lower half of a register.
fn widen_halves(ops: &mut Ops<'_>, opcode: Opcode, val: Val, to: Type) -> Val {
    let sources = ops.parts.registers(val);
    let half = |index: usize| {
        let lower = ops.out.gather_register(&sources, (0..8).map(|byte| 8 * index + byte));
        ops.out.simd(opcode, 8, &[lower], V128)
    };
    let registers: Values = (0..register_count(to)).map(half).collect();
    ops.parts.pack_registers(to, 8, &registers)
}

/// An instruction that makes the lower half of a register from two 8-byte lanes.
fn narrow_halves(ops: &mut Ops<'_>, opcode: Opcode, stated_bytes: u8, val: Val, to: Type) -> Val {
    let sources = ops.parts.registers(val);
    let half = |&source: &Value| ops.out.simd(opcode, stated_bytes, &[source], V128);
    let halves: Values = sources.iter().map(half).collect();
    gather(ops, &halves, to, |byte| byte / 8 * REGISTER + byte % 8)
}

fn narrow_saturating(ops: &mut Ops<'_>, opcode: Opcode, val: Val, to: Type) -> Option<Val> {
    let bytes = usual_lane_bytes(to);
    if val.bits() != 2 * to.lane_bits() || !Simd::exists(opcode, bytes) {
        return None;
    }
    let sources = ops.parts.registers(val);
    let pairs = sources.chunks(2).map(|pair| [pair[0], pair[pair.len() - 1]]);
    let registers: Values = pairs.map(|pair| ops.out.simd(opcode, bytes, &pair, V128)).collect();
    Some(ops.parts.pack_registers(to, bytes, &registers))
}

pub(super) fn bitcast_packed(ops: &mut Ops<'_>, val: Val, to: Type) -> Option<Val> {
    let is_word = |ty: Type| {
        ty.is_scalar()
            && matches!(ty.bits(), 8 | 16 | 32 | 64 | 128)
            && ty != Type::F16
            && ty != Type::F128
    };
    let is_plain = |ops: &Ops<'_>, ty: Type| ops.is_packed(ty) && ty.lane_bits() > 1;
    // A scalar of up to 64 bits is a vector of one lane, and a wider one of its limbs.
    let as_lanes = |ty: Type| if ty.bits() > 64 { Type::I64.by(2) } else { ty.by(1) };
    if val.is_packed() && val.bits() == 1 && to.is_int() {
        return Some(sign_bits(ops, val, to));
    }
    match (is_plain(ops, val.ty), is_plain(ops, to)) {
        (true, true) => Some(ops.parts.repack(val, to)),
        (true, false) if is_word(to) => {
            let limbs = ops.parts.repack(val, as_lanes(to)?);
            let limbs = ops.lanes(limbs);
            Some(if limbs.len() == 1 { limbs[0] } else { ops.parts.join(to, &limbs, Upper::BOTH) })
        }
        (false, true) if is_word(val.ty) => {
            let limbs = if val.is_wide() { ops.parts.of(val) } else { [val][..].into() };
            let limbs = pack(ops, as_lanes(val.ty)?, &limbs);
            Some(ops.parts.repack(limbs, to))
        }
        _ => None,
    }
}

/// One bit for each lane of a mask.
fn sign_bits(ops: &mut Ops<'_>, mask: Val, to: Type) -> Val {
    let (bytes, mut register) = mask_register(ops, mask);
    if let Some(compared) = ops
        .out
        .made_by(register, Slt, bytes)
        .filter(|compared| ops.out.is_zero_register(compared[1]))
    {
        register = compared[0];
    }
    Val::new(to, ops.out.simd(Extra::Bitmask, bytes, &[register], Type::I32), Upper::ZEROS)
}

/// A mask as exactly one register, with the bytes of its lanes.
pub(super) fn mask_register(ops: &mut Ops<'_>, mask: Val) -> (u8, Value) {
    let mask = with_lane_bytes(ops, mask, usual_lane_bytes(mask.ty));
    (mask.lane_bytes(), ops.parts.registers(mask)[0])
}
