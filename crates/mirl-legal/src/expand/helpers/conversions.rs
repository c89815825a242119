//! The conversions that neither the machine nor a library is asked for. None of them branches.

use mirl_ir::Opcode::*;
use mirl_ir::Type;

use crate::expand::float::convert::{int_to_float, resize_float};
use crate::expand::float::format::Format;
use crate::expand::float::{
    compare_floats, float_binary, float_bits, float_operation, power_of_two,
};
use crate::ops::Ops;
use crate::val::Val;

/// How many more fraction bits an `f32` has than an `f16`.
const EXTRA_FRACTION_BITS: i64 = 13;
/// How much larger the bias of an `f32` is.
const EXTRA_BIAS: i64 = 112;

/// Moves the fields into place, and lets a multiplication mend the bias and normalise.
pub(super) fn half_to_single(ops: &mut Ops<'_>, half: Val) -> Val {
    let bits = float_bits(ops, half);
    let bits = ops.resize(bits, Type::I32, false);
    let magnitude = ops.binary(And, bits, 0x7fff);
    let moved = ops.binary(Shl, magnitude, EXTRA_FRACTION_BITS);
    let (tiny, scale) =
        (ops.reinterpret(moved, Type::F32), power_of_two(ops, Type::F32, EXTRA_BIAS));
    let finite = float_binary(ops, Fmul, tiny, scale);
    let special = ops.binary(Or, moved, Format::of(Type::F32).infinity() as i64);
    let special = ops.reinterpret(special, Type::F32);
    let is_finite = ops.compare(Ult, magnitude, Format::of(Type::F16).infinity() as i64);
    let (unsigned, sign) = (ops.select(is_finite, finite, special), ops.binary(Shl, bits, 16));
    let sign = ops.reinterpret(sign, Type::F32);
    float_binary(ops, Copysign, unsigned, sign)
}

/// Rounds by adding and subtracting a number whose last place is the result's; the rest is exact.
pub(super) fn double_to_half(ops: &mut Ops<'_>, double: Val) -> Val {
    let (from, to) = (Format::of(Type::F64), Format::of(Type::F16));
    let (magnitude, overflow) =
        (float_operation(ops, Fabs, &[double]), power_of_two(ops, Type::F64, to.bias + 1));
    let (clamped, least_normal) =
        (float_binary(ops, Fmin, magnitude, overflow), power_of_two(ops, Type::F64, 1 - to.bias));
    let normal = float_binary(ops, Fmax, clamped, least_normal);
    let normal = float_bits(ops, normal);
    let exponent = ops.binary(And, normal, from.infinity() as i64);
    let rounder =
        ops.binary(Add, exponent, (from.fraction_bits - to.fraction_bits) << from.fraction_bits);
    let rounder = ops.reinterpret(rounder, Type::F64);
    let raised = float_binary(ops, Fadd, clamped, rounder);
    let (rounded, scale) =
        (float_binary(ops, Fsub, raised, rounder), power_of_two(ops, Type::F64, -EXTRA_BIAS));
    let tiny = float_binary(ops, Fmul, rounded, scale);
    let tiny = resize_float(ops, tiny, Type::F32);
    let tiny = float_bits(ops, tiny);
    let number = ops.binary(Lshr, tiny, EXTRA_FRACTION_BITS);
    let (number, is_number) =
        (ops.resize(number, Type::I16, false), compare_floats(ops, Foeq, double, double));
    let (unsigned, bits) = (
        ops.select(is_number, number, to.nan(ops.cx.target.nan()) as i64),
        float_bits(ops, double),
    );
    let top = ops.binary(Lshr, bits, 48);
    let top = ops.resize(top, Type::I16, false);
    let [unsigned, sign] = [unsigned, top].map(|bits| ops.reinterpret(bits, Type::F16));
    float_binary(ops, Copysign, unsigned, sign)
}

/// Shifts the significand into place. The result wraps, or is arbitrary, if it does not fit.
pub(super) fn float_to_wide(ops: &mut Ops<'_>, val: Val, to: Type) -> Val {
    let (format, bits) = (Format::of(val.ty), float_bits(ops, val));
    let leading_one = ops.single_bit(bits.ty, format.fraction_bits as u32);
    let fraction_mask = ops.binary(Sub, leading_one, 1);
    let fraction = ops.binary(And, bits, fraction_mask);
    let significand = ops.binary(Or, fraction, leading_one);
    let stored = ops.binary(Lshr, bits, format.fraction_bits);
    let stored = ops.resize(stored, Type::I32, false);
    let stored = ops.binary(And, stored, format.exponent_mask());
    let raise = ops.binary(Sub, stored, format.bias + format.fraction_bits);

    let lower = ops.negate(raise);
    let [lower, raise] = [lower, raise].map(|amount| ops.binary(Smax, amount, 0));
    let lower = ops.binary(Smin, lower, format.fraction_bits + 1);
    let (lower, raise) = (ops.resize(lower, bits.ty, false), ops.resize(raise, to, false));
    let whole_part = ops.binary(Lshr, significand, lower);
    let whole_part = ops.resize(whole_part, to, false);
    let (magnitude, is_negative) = (ops.binary(Shl, whole_part, raise), ops.is_negative(bits));
    ops.negate_if(is_negative, magnitude)
}

/// Converts the leading bits, with the lowest set if any after them is, which rounds as the whole
/// number would. Then scales by a power of two, which is exact.
pub(super) fn wide_to_float(ops: &mut Ops<'_>, val: Val, to: Type) -> Val {
    let (head_type, scaled_type) =
        if to == Type::F128 { (Type::I128, to) } else { (Type::I64, Type::F64) };
    let (format, tail_bits) = (Format::of(scaled_type), i64::from(val.bits() - head_type.bits()));
    let zeros = ops.unary(Clz, val);
    let normalised = ops.binary(Shl, val, zeros);
    let (head, tail) = (
        ops.binary(Lshr, normalised, tail_bits),
        ops.binary(Shl, normalised, i64::from(head_type.bits())),
    );
    let is_inexact = ops.compare(Ne, tail, 0);
    let [head, sticky, zeros] =
        [head, is_inexact, zeros].map(|part| ops.resize(part, head_type, false));
    let head = ops.binary(Or, head, sticky);
    let rounded = int_to_float(ops, head, to, false);

    let unshifted = ops.int(head_type, tail_bits + format.bias);
    let exponent = ops.binary(Sub, unshifted, zeros);
    let exponent = ops.binary(Smin, exponent, 2 * format.bias);
    let scale = ops.binary(Shl, exponent, format.fraction_bits);
    let (rounded, scale) =
        (resize_float(ops, rounded, scaled_type), ops.reinterpret(scale, scaled_type));
    let scaled = float_binary(ops, Fmul, rounded, scale);
    resize_float(ops, scaled, to)
}

pub(super) fn signed_wide_to_float(ops: &mut Ops<'_>, val: Val, to: Type) -> Val {
    let magnitude = ops.unary(Abs, val);
    let positive = int_to_float(ops, magnitude, to, false);
    let (negative, is_negative) = (float_operation(ops, Fneg, &[positive]), ops.is_negative(val));
    ops.select(is_negative, negative, positive)
}
