//! The operations that vector instruction sets offer for signal processing, at any width.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use crate::expand::simd::arithmetic::native_simd;
use crate::ops::Ops;
use crate::val::Val;

/// `(a | b) - ((a ^ b) >> 1)` rounds up, and needs no wider type.
pub(crate) fn average(ops: &mut Ops<'_>, a: Val, b: Val) -> Val {
    let either = ops.binary(Or, a, b);
    if a.bits() == 1 {
        return either;
    }
    let differing = ops.binary(Xor, a, b);
    let half = ops.binary(Lshr, differing, 1);
    ops.binary(Sub, either, half)
}

pub(crate) fn fixed_product(ops: &mut Ops<'_>, a: Val, b: Val) -> Val {
    let double = Type::working_int((2 * a.bits()).max(32));
    let [left, right] = [a, b].map(|val| ops.resize(val, double, true));
    let mut product = ops.binary(Mul, left, right);
    if let Some(position) = a.bits().checked_sub(2) {
        let half = ops.single_bit(double, position);
        product = ops.binary(Add, product, half);
    }
    let scaled = ops.binary(Ashr, product, i64::from(a.bits()) - 1);
    clamp(ops, scaled, a.ty, true)
}

/// A signed integer as the nearest one of a narrower type, which is read as signed or unsigned.
pub(crate) fn clamp(ops: &mut Ops<'_>, val: Val, to: Type, signed: bool) -> Val {
    let beyond = ops.single_bit(val.ty, to.bits() - u32::from(signed));
    let greatest = ops.binary(Sub, beyond, 1);
    let least = if signed { ops.negate(beyond) } else { ops.int(val.ty, 0) };
    let capped = ops.binary(Smin, val, greatest);
    let clamped = ops.binary(Smax, capped, least);
    ops.resize(clamped, to, false)
}

pub(crate) fn add_halves(ops: &mut Ops<'_>, val: Val, signed: bool) -> Val {
    let [low, high] = extended_halves(ops, val, signed);
    ops.binary(Add, low, high)
}

pub(crate) fn dot_halves(ops: &mut Ops<'_>, a: Val, b: Val) -> Val {
    let [left, right] = [a, b].map(|val| extended_halves(ops, val, true));
    let [low, high] = [0, 1].map(|half| ops.binary(Mul, left[half], right[half]));
    ops.binary(Add, low, high)
}

fn extended_halves(ops: &mut Ops<'_>, val: Val, signed: bool) -> [Val; 2] {
    let half = i64::from(val.bits() / 2);
    let raised = ops.binary(Shl, val, half);
    [raised, val].map(|upper| ops.binary(if signed { Ashr } else { Lshr }, upper, half))
}

pub(crate) fn bit_select(ops: &mut Ops<'_>, yes: Val, no: Val, mask: Val) -> Val {
    native_simd(ops, Opcode::Bitselect, &[yes, no, mask]).unwrap_or_else(|| {
        let differing = ops.binary(Xor, yes, no);
        let taken = ops.binary(And, differing, mask);
        ops.binary(Xor, no, taken)
    })
}
