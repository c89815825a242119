//! Sends an operation that has no effect on memory to the expansion for its class.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::{Class, Shape};
use mirl_ir::{Flags, Type};

use super::float::convert::{
    checked_to_int, float_to_int, int_to_float, resize_float, saturate_to_int,
};
use super::float::{compare_floats, float_operation, frexp};
use super::int::bits::funnel_shift;
use super::int::checked::{checked_binary, wrapping_remainder};
use super::int::overflow::test_overflow;
use super::int::signal::{bit_select, clamp};
use crate::ops::Ops;
use crate::val::Val;

/// An operation on scalars, or on the packed vectors that its expansion takes.
#[inline]
pub(crate) fn scalar_operation(
    ops: &mut Ops<'_>,
    opcode: Opcode,
    flags: Flags,
    ty: Type,
    args: &[Val],
) -> Val {
    let is_checked =
        opcode.allowed_flags().contains(Flags::UNCHECKED) && !flags.contains(Flags::UNCHECKED);
    match opcode.shape() {
        Shape::Binary(Class::Int) if opcode == SremWrapping => {
            wrapping_remainder(ops, args[0], args[1])
        }
        Shape::Binary(Class::Int) if is_checked => checked_binary(ops, opcode, args[0], args[1]),
        Shape::Binary(Class::Int) => ops.binary(opcode, args[0], args[1]),
        Shape::Unary(Class::Int) => ops.unary(opcode, args[0]),
        Shape::Ternary(_) if opcode == Bitselect => bit_select(ops, args[0], args[1], args[2]),
        Shape::Ternary(_) if matches!(opcode, Fshl | Fshr) => {
            funnel_shift(ops, opcode == Fshl, args[0], args[1], args[2])
        }
        Shape::Test(Class::IntOrPtr) => ops.compare(opcode, args[0], args[1]),
        Shape::Test(Class::Int) => test_overflow(ops, opcode, args[0], args[1]),
        Shape::Test(Class::Float) => compare_floats(ops, opcode, args[0], args[1]),
        Shape::Convert(..) => convert(ops, opcode, is_checked, args[0], ty),
        Shape::PtrAdd => ops.pointer_add(args[0], args[1], flags),
        Shape::Select => ops.select(args[0], args[1], args[2]),
        Shape::Exponent => frexp(ops, args[0]).1,
        Shape::Unary(Class::Float)
        | Shape::Binary(Class::Float)
        | Shape::Ternary(Class::Float)
        | Shape::Scale => float_operation(ops, opcode, args),
        _ => unreachable!("`{opcode}` is no arithmetic"),
    }
}

fn convert(ops: &mut Ops<'_>, opcode: Opcode, is_checked: bool, val: Val, to: Type) -> Val {
    match opcode {
        Trunc | Zext | PtrToInt | IntToPtr => ops.resize(val, to, false),
        Sext => ops.resize(val, to, true),
        TruncSsat | TruncUsat => clamp(ops, val, to, opcode == TruncSsat),
        Bitcast => ops.reinterpret(val, to),
        Fptrunc | Fpext => resize_float(ops, val, to),
        Uitofp | Sitofp => int_to_float(ops, val, to, opcode == Sitofp),
        FptouiSat | FptosiSat => saturate_to_int(ops, val, to, opcode == FptosiSat),
        Fptoui | Fptosi if is_checked => checked_to_int(ops, val, to, opcode == Fptosi),
        Fptoui | Fptosi => float_to_int(ops, val, to, opcode == Fptosi),
        _ => unreachable!("`{opcode}` is no conversion"),
    }
}

/// Only an access could see another value than the other uses do, by taking apart a sum that wraps.
pub(crate) fn freeze(ops: &mut Ops<'_>, val: Val) -> Val {
    if val.ty.lane_type() != ops.pointer {
        return val;
    }
    ops.map_values(val, |ops, value| {
        let flags = &mut ops.out.body_mut().inst_mut(value).flags;
        *flags = flags.difference(Flags::NOWRAP);
        value
    })
}

/// Hides a value from folding. The machine's `opaque` and `declassify` take no code.
pub(crate) fn hide_from_folding(ops: &mut Ops<'_>, opcode: Opcode, val: Val) -> Val {
    ops.map_values(val, |ops, value| ops.out.plain(opcode, &[value], ops.out.body().ty(value)))
}
