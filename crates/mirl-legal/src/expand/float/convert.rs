//! Conversions between floats, and between floats and integers of every width.

use mirl_ir::Opcode::*;
use mirl_ir::internal::Inst;
use mirl_ir::{Features, Flags, Type};

use super::format::Format;
use super::{compare_floats, float_binary, float_constant, power_of_two};
use crate::expand::call::libcall::{call_helper, call_library};
use crate::helper::HelperKind;
use crate::ops::Ops;
use crate::val::{Upper, Val, container, spare_bits};

pub(crate) fn resize_float(ops: &mut Ops<'_>, val: Val, to: Type) -> Val {
    match (val.ty, to) {
        (from, _) if from == to => val,
        (Type::F16, _) => {
            let single = call_helper(ops, HelperKind::HalfToSingle, &[val], Type::F32);
            resize_float(ops, single, to)
        }
        (Type::F128, _) => call_library(ops, Fptrunc, to, &[val], to),
        (from, Type::F128) => call_library(ops, Fpext, from, &[val], to),
        (_, Type::F16) => {
            let double = resize_float(ops, val, Type::F64);
            call_helper(ops, HelperKind::DoubleToHalf, &[double], to)
        }
        (Type::F32, Type::F64) => Val::whole(to, ops.out.plain(Fpext, &[val.value()], to)),
        (Type::F64, Type::F32) => Val::whole(to, ops.out.plain(Fptrunc, &[val.value()], to)),
        (from, _) => unreachable!("{from} and {to} are not both floats"),
    }
}

pub(crate) fn int_to_float(ops: &mut Ops<'_>, val: Val, to: Type, signed: bool) -> Val {
    let (whole, opcode) = (ops.widen(val, signed), if signed { Sitofp } else { Uitofp });
    match to {
        // Every integer that stays finite as an `f16` is exact as an `f32`.
        Type::F16 => {
            let single = int_to_float(ops, whole, Type::F32, signed);
            resize_float(ops, single, to)
        }
        Type::F128 if whole.bits() <= 128 => call_library(ops, opcode, whole.ty, &[whole], to),
        _ if whole.is_wide() => {
            let kind = if signed {
                HelperKind::SignedWideToFloat
            } else {
                HelperKind::UnsignedWideToFloat
            };
            call_helper(ops, kind, &[whole], to)
        }
        Type::F32 | Type::F64 => Val::whole(to, ops.out.plain(opcode, &[whole.value()], to)),
        _ => unreachable!("{to} is no float"),
    }
}

/// A conversion that gives an arbitrary value, and never traps, if the number does not fit.
pub(crate) fn float_to_int(ops: &mut Ops<'_>, val: Val, to: Type, signed: bool) -> Val {
    let (val, whole) = (at_least_single(ops, val), container(to));
    let converted = if val.ty == Type::F128 && whole.bits() <= 128 {
        call_library(ops, if signed { Fptosi } else { Fptoui }, whole, &[val], whole)
    } else if whole.bits() > 64 {
        // The helper wraps, so it serves both signs.
        let val = if val.ty == Type::F32 { resize_float(ops, val, Type::F64) } else { val };
        call_helper(ops, HelperKind::FloatToWide, &[val], whole)
    } else if ops.features.contains(Features::NONTRAPPING_FPTOINT) {
        saturate_to_int(ops, val, whole, signed)
    } else {
        let fits = fits_in(ops, val, whole, signed);
        let zero = float_constant(ops, val.ty, 0);
        let safe = ops.select(fits, val, zero);
        trapping_conversion(ops, safe, whole, signed, Flags::UNCHECKED)
    };
    converted.retyped(to, Upper::UNKNOWN)
}

pub(crate) fn checked_to_int(ops: &mut Ops<'_>, val: Val, to: Type, signed: bool) -> Val {
    let val = at_least_single(ops, val);
    if is_machine_conversion(val, to) {
        return trapping_conversion(ops, val, to, signed, Flags::empty());
    }
    let fits = fits_in(ops, val, to, signed);
    let is_outside = ops.not(fits);
    ops.trap_if(is_outside);
    float_to_int(ops, val, to, signed)
}

pub(crate) fn saturate_to_int(ops: &mut Ops<'_>, val: Val, to: Type, signed: bool) -> Val {
    let val = at_least_single(ops, val);
    if is_machine_conversion(val, to) && ops.features.contains(Features::NONTRAPPING_FPTOINT) {
        return Val::whole(
            to,
            ops.out.plain(if signed { FptosiSat } else { FptouiSat }, &[val.value()], to),
        );
    }
    let mut result = float_to_int(ops, val, to, signed);
    let (floor, ceiling) = bounds(ops, val.ty, to, signed);
    let least = if signed { ops.single_bit(to, to.bits() - 1) } else { ops.int(to, 0) };
    let (greatest, zero) = (ops.binary(Xor, least, -1), ops.int(to, 0));
    for (order, bound, clamped) in
        [(Fole, floor, least), (Foge, ceiling, greatest), (Fune, val, zero)]
    {
        let is_beyond = compare_floats(ops, order, val, bound);
        result = ops.select(is_beyond, clamped, result);
    }
    result
}

fn at_least_single(ops: &mut Ops<'_>, val: Val) -> Val {
    if val.ty == Type::F16 { resize_float(ops, val, Type::F32) } else { val }
}

fn trapping_conversion(ops: &mut Ops<'_>, val: Val, to: Type, signed: bool, flags: Flags) -> Val {
    let inst = Inst::new(if signed { Fptosi } else { Fptoui }, &[val.value()]).with_flags(flags);
    Val::whole(to, ops.out.emit(inst, to))
}

/// The least integer of type `to`, and the one after the greatest. Both are exact or infinite.
fn bounds(ops: &mut Ops<'_>, ty: Type, to: Type, signed: bool) -> (Val, Val) {
    let format = Format::of(ty);
    let ceiling = format.power_of_two(i64::from(to.bits()) - i64::from(signed));
    let floor = if signed { ceiling | format.sign_bit() } else { 0 };
    (float_constant(ops, ty, floor), float_constant(ops, ty, ceiling))
}

/// Whether a float, rounded toward zero, is an integer of type `to`.
fn fits_in(ops: &mut Ops<'_>, val: Val, to: Type, signed: bool) -> Val {
    let (floor, ceiling) = bounds(ops, val.ty, to, signed);
    // `floor - 1` may have no float, but a difference that is near 1 is exact.
    let shortfall = float_binary(ops, Fsub, floor, val);
    let one = power_of_two(ops, val.ty, 0);
    let is_high_enough = compare_floats(ops, Folt, shortfall, one);
    let is_low_enough = compare_floats(ops, Folt, val, ceiling);
    ops.binary(And, is_high_enough, is_low_enough)
}

fn is_machine_conversion(val: Val, to: Type) -> bool {
    !val.is_wide() && to.bits() <= 64 && spare_bits(to) == 0
}
