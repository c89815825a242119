//! The basic operations on packed vectors.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use super::convert::resize_packed;
use super::packing::{int_lanes, pack, with_lane_bytes};
use super::permute::reverse_bytes;
use super::{each_register, lane_by_lane, map_registers};
use crate::emit::V128;
use crate::ops::Ops;
use crate::simd::{Extra, Simd};
use crate::val::{Val, Vals};

/// The machine's own instruction for an opcode whose operands and result have one type.
#[inline]
pub(crate) fn native_simd(ops: &mut Ops<'_>, opcode: Opcode, args: &[Val]) -> Option<Val> {
    let exists = args[0].is_packed() && Simd::exists(opcode, args[0].lane_bytes());
    exists.then(|| each_register(ops, opcode, args[0].ty, args))
}

/// A binary operation on integers, unless it is a compound one that has to be expanded.
pub(crate) fn packed_binary(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Option<Val> {
    let (bytes, all_ones) = (a.lane_bytes(), u64::MAX >> (64 - a.bits()));
    let (left, right) = (ops.as_constant(a), ops.as_constant(b));
    Some(match opcode {
        Add | Sub | Or | Xor | Shl | Lshr | Ashr if right == Some(0) => a,
        Sub if left == Some(0) => each_register(ops, Extra::Negate, a.ty, &[b]),
        Xor if right == Some(all_ones) => each_register(ops, Extra::Not, a.ty, &[a]),
        And | Or | Xor => {
            let b = with_lane_bytes(ops, b, bytes);
            map_registers(ops, a.ty, &[a, b], |ops, pair| {
                ops.out.simd_bitwise(opcode, bytes, pair[0], pair[1])
            })
        }
        Shl | Lshr | Ashr => packed_shift(ops, opcode, a, b),
        Mul if bytes == 1 => {
            let wider = int_lanes(a.ty, 2);
            let [a_wide, b_wide] = [a, b].map(|val| resize_packed(ops, val, wider, false));
            let product = ops.binary(Mul, a_wide, b_wide);
            resize_packed(ops, product, a.ty, false)
        }
        Mul => map_registers(ops, a.ty, &[a, b], |ops, pair| {
            ops.out.simd_product(bytes, pair[0], pair[1])
        }),
        Udiv | Sdiv | Urem | Srem => lane_by_lane(ops, opcode, &[a, b]),
        _ => return native_simd(ops, opcode, &[a, b]),
    })
}

/// The machine shifts all lanes by one amount, modulo their width.
fn packed_shift(ops: &mut Ops<'_>, opcode: Opcode, val: Val, amounts: Val) -> Val {
    if let Some(amount) = ops.splatted(amounts) {
        // The machine ignores the spare bits of a narrow amount, so code that was WebAssembly gets no mask for them.
        let is_bare = amount.bits() < 32 && ops.cx.module.is_standalone();
        let amount = if is_bare { amount } else { ops.resize(amount, Type::I32, false) };
        let (bytes, amount) = (val.lane_bytes(), amount.value());
        return map_registers(ops, val.ty, &[val], |ops, one| {
            ops.out.simd(opcode, bytes, &[one[0], amount], V128)
        });
    }
    let known = ops.parts.known_lanes(amounts).filter(|_| opcode == Shl);
    let known = known.and_then(|lanes| {
        lanes.iter().map(|&lane| ops.as_constant(lane)).collect::<Option<Vec<_>>>()
    });
    let Some(known) = known else { return lane_by_lane(ops, opcode, &[val, amounts]) };
    let factor = |amount: u64| ops.single_bit(val.ty.lane_type(), amount as u32 % val.bits());
    let factors: Vals = known.into_iter().map(factor).collect();
    let factors = pack(ops, val.ty, &factors);
    ops.binary(Mul, val, factors)
}

/// Applies an operation once to the scalars of two splats, so that its result is known to be a splat.
pub(crate) fn on_splats(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Option<Val> {
    let (left, right) = (ops.splatted(a).filter(|_| opcode != Swizzle)?, ops.splatted(b)?);
    let scalar = ops.binary(opcode, left, right);
    Some(ops.splat(a.ty, scalar))
}

pub(crate) fn packed_unary(ops: &mut Ops<'_>, opcode: Opcode, val: Val) -> Option<Val> {
    let bytes = val.lane_bytes();
    match opcode {
        Bswap => Some(reverse_bytes(ops, val)),
        Popcnt if bytes > 1 => {
            let halves = Type::working_int(val.bits() / 2).by(val.ty.lane_count() * 2);
            let Some(halves) = halves else { return Some(lane_by_lane(ops, opcode, &[val])) };
            let halves = ops.parts.repack(val, halves);
            let counts = ops.unary(Popcnt, halves);
            let counts = ops.parts.repack(counts, val.ty);
            Some(ops.unary(UaddHalves, counts))
        }
        _ => native_simd(ops, opcode, &[val]),
    }
}

/// A comparison of integers, or one of the six of floats that the machine has.
pub(crate) fn packed_compare(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Val {
    let mask = a.ty.with_lane_type(Type::I1);
    if a.bits() == 1 {
        let differs = ops.binary(Xor, a, b);
        return if opcode == Ne { differs } else { ops.binary(Xor, differs, -1) };
    }
    if Simd::exists(opcode, a.lane_bytes()) {
        return each_register(ops, opcode, mask, &[a, b]);
    }
    // With the sign bits flipped, the signed order is the unsigned one.
    let sign = ops.single_bit(a.ty, a.bits() - 1);
    let flipped = [a, b].map(|val| ops.binary(Xor, val, sign));
    let signed =
        [(Ult, Slt), (Ule, Sle), (Ugt, Sgt), (Uge, Sge)].into_iter().find(|pair| pair.0 == opcode);
    each_register(ops, signed.expect("the machine has the other comparisons").1, mask, &flipped)
}

pub(crate) fn packed_select(ops: &mut Ops<'_>, mask: Val, yes: Val, no: Val) -> Val {
    let (bytes, is_float) = (yes.lane_bytes(), yes.ty.lane_type().is_float());
    let [no, mask] = [no, mask].map(|val| with_lane_bytes(ops, val, bytes));
    map_registers(ops, yes.ty, &[yes, no, mask], |ops, operands| {
        let (yes, no, mask) = (operands[0], operands[1], operands[2]);
        let is_less = |a, b| {
            ops.out.made_by(mask, Folt, bytes).is_some_and(|found| found[..] == [a, b])
                || ops.out.made_by(mask, Fogt, bytes).is_some_and(|found| found[..] == [b, a])
        };
        match (is_float && is_less(yes, no), is_float && is_less(no, yes)) {
            (true, _) => ops.out.simd(Extra::PseudoMin, bytes, &[no, yes], V128),
            (_, true) => ops.out.simd(Extra::PseudoMax, bytes, &[no, yes], V128),
            _ => ops.out.simd(Bitselect, bytes, operands, V128),
        }
    })
}
