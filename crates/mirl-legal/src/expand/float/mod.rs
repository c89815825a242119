//! Float arithmetic and comparison.
//!
//! The machine does the basic operations on `f32` and `f64`. The rest, and all of `f128`, goes to the usual
//! library names. `f16` is computed in a wider type, which is wide enough for the second rounding to be harmless.

pub(crate) mod convert;
pub(crate) mod format;

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use self::convert::resize_float;
use self::format::Format;
use super::call::libcall::{call_helper, call_library};
use super::memory::load;
use super::simd::arithmetic::{native_simd, packed_compare};
use crate::helper::HelperKind;
use crate::ops::Ops;
use crate::val::{Upper, Val, Vals};

/// An operation whose result has the float type of its first operand.
pub(super) fn float_operation(ops: &mut Ops<'_>, opcode: Opcode, args: &[Val]) -> Val {
    let ty = args[0].ty;
    if let Some(result) = native_simd(ops, opcode, args) {
        return result;
    }
    let is_machine = matches!(ty, Type::F32 | Type::F64);
    match opcode {
        Fadd | Fsub | Fmul | Fdiv | Fmin | Fmax | Copysign if is_machine => {
            Val::whole(ty, ops.out.plain(opcode, &[args[0].value(), args[1].value()], ty))
        }
        Fneg | Fabs | Sqrt | Ceil | Floor | Ftrunc | Nearest if is_machine => {
            Val::whole(ty, ops.out.plain(opcode, &[args[0].value()], ty))
        }
        Fneg | Fabs | Copysign => change_sign(ops, opcode, args),
        FrexpFraction => frexp(ops, args[0]).0,
        _ if ty == Type::F16 => {
            let wider = if opcode == Fma { Type::F64 } else { Type::F32 };
            let widen = |&arg: &Val| if arg.ty == ty { resize_float(ops, arg, wider) } else { arg };
            let args: Vals = args.iter().map(widen).collect();
            let result = float_operation(ops, opcode, &args);
            resize_float(ops, result, ty)
        }
        Powi => call_helper(ops, HelperKind::Power, args, ty),
        FminNum | FmaxNum if ty != Type::F128 => {
            skipping_nan(ops, if opcode == FminNum { Fmin } else { Fmax }, args)
        }
        Fmin | Fmax => passing_nan(ops, if opcode == Fmin { FminNum } else { FmaxNum }, args),
        _ => call_library(ops, opcode, ty, args, ty),
    }
}

pub(super) fn float_binary(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Val {
    float_operation(ops, opcode, &[a, b])
}

/// The fraction and the exponent.
pub(super) fn frexp(ops: &mut Ops<'_>, val: Val) -> (Val, Val) {
    let wider = if val.ty == Type::F16 { resize_float(ops, val, Type::F32) } else { val };
    let slot = ops.out.add_slot(4, 4);
    let address = ops.slot_address(slot, 0);
    let fraction = call_library(ops, FrexpFraction, wider.ty, &[wider, address], wider.ty);
    (resize_float(ops, fraction, val.ty), load(ops, ops.natural(address, Type::I32), Type::I32))
}

fn change_sign(ops: &mut Ops<'_>, opcode: Opcode, args: &[Val]) -> Val {
    let bits = float_bits(ops, args[0]);
    let sign_bit = ops.single_bit(bits.ty, bits.bits() - 1);
    let changed = if opcode == Fneg {
        ops.binary(Xor, bits, sign_bit)
    } else {
        let others = ops.binary(Xor, sign_bit, -1);
        let magnitude = ops.binary(And, bits, others);
        let donor = if opcode == Copysign { float_bits(ops, args[1]) } else { ops.int(bits.ty, 0) };
        let sign = ops.binary(And, donor, sign_bit);
        ops.binary(Or, magnitude, sign)
    };
    ops.reinterpret(changed, args[0].ty)
}

pub(super) fn float_bits(ops: &mut Ops<'_>, val: Val) -> Val {
    ops.reinterpret(val, val.ty.with_lane_type(Type::working_int(val.bits())))
}

/// Puts the other operand in the place of a NaN, so that only two NaNs give one.
fn skipping_nan(ops: &mut Ops<'_>, opcode: Opcode, args: &[Val]) -> Val {
    let [a, b] = [(args[0], args[1]), (args[1], args[0])].map(|(own, other)| {
        let is_number = compare_floats(ops, Foeq, own, own);
        ops.select(is_number, own, other)
    });
    float_binary(ops, opcode, a, b)
}

fn passing_nan(ops: &mut Ops<'_>, opcode: Opcode, args: &[Val]) -> Val {
    let number = float_operation(ops, opcode, args);
    let has_nan = compare_floats(ops, Funo, args[0], args[1]);
    let nan = float_constant(ops, args[0].ty, Format::of(args[0].ty).nan(ops.cx.target.nan()));
    ops.select(has_nan, nan, number)
}

pub(super) fn compare_floats(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Val {
    match (opcode, a.ty) {
        (_, Type::F16) => {
            let [a, b] = [a, b].map(|val| resize_float(ops, val, Type::F32));
            compare_floats(ops, opcode, a, b)
        }
        (Foeq | Fune | Folt | Fole | Fogt | Foge | Funo, Type::F128) => {
            compare_quads(ops, opcode, a, b)
        }
        (Foeq | Fune | Folt | Fole | Fogt | Foge, _) if a.is_packed() => {
            packed_compare(ops, opcode, a, b)
        }
        (Foeq | Fune | Folt | Fole | Fogt | Foge, _) => Val::new(
            Type::I1,
            ops.out.plain(opcode, &[a.value(), b.value()], Type::I32),
            Upper::ZEROS,
        ),
        (Fone, _) => {
            let [is_less, is_greater] = [Folt, Fogt].map(|order| compare_floats(ops, order, a, b));
            ops.binary(Or, is_less, is_greater)
        }
        (Funo, _) => {
            let [first, second] = [a, b].map(|val| is_nan(ops, val));
            ops.binary(Or, first, second)
        }
        (Ford | Fueq | Fult | Fule | Fugt | Fuge, _) => {
            let opposite = opcode.negated().expect("a comparison has an opposite");
            let opposite = compare_floats(ops, opposite, a, b);
            ops.not(opposite)
        }
        _ => unreachable!("`{opcode}` is no comparison of floats"),
    }
}

fn is_nan(ops: &mut Ops<'_>, val: Val) -> Val {
    let format = Format::of(val.ty);
    match ops.as_constant(val) {
        Some(bits) => ops.int(val.ty.with_lane_type(Type::I1), format.is_nan(bits.into()).into()),
        None => compare_floats(ops, Fune, val, val),
    }
}

/// Each libcall gives a number that relates to zero as `a` does to `b`, and fails that test for a NaN.
fn compare_quads(ops: &mut Ops<'_>, opcode: Opcode, a: Val, b: Val) -> Val {
    let test = match opcode {
        Foeq => Eq,
        Folt => Slt,
        Fole => Sle,
        Fogt => Sgt,
        Foge => Sge,
        Fune | Funo => Ne,
        _ => unreachable!("no libcall is called for `{opcode}`"),
    };
    // The result is a C `long`, which is as wide as a pointer.
    let order = call_library(ops, opcode, Type::F128, &[a, b], ops.pointer);
    ops.compare(test, order, 0)
}

fn float_constant(ops: &mut Ops<'_>, ty: Type, bits: u128) -> Val {
    ops.constant(ty, &[bits as u64, (bits >> 64) as u64])
}

/// Two to the power of `exponent`, or infinity if that is too large.
pub(super) fn power_of_two(ops: &mut Ops<'_>, ty: Type, exponent: i64) -> Val {
    float_constant(ops, ty, Format::of(ty).power_of_two(exponent))
}
