//! Vectors in 128-bit registers, for the types that the ABI passes that way.
//!
//! Such a *packed* vector fills its registers from the lowest lane, and what lies beyond its last lane is
//! arbitrary. A vector of `i1` is a *mask*: each lane is all ones or all zeros, as wide as the instruction
//! that made it left it. The basic operations here take packed vectors, so the expansions of compound ones
//! work on them unchanged. Only what the machine has no instruction for is done lane by lane.

pub(crate) mod arithmetic;
mod convert;
pub(crate) mod memory;
pub(crate) mod packing;
mod permute;
mod reduce;

use mirl_ir::internal::{Class, Inst, Shape};
use mirl_ir::{Flags, Opcode, Type, Value};

use self::convert::{bitcast_packed, convert_packed};
use self::permute::shuffle_packed;
use self::reduce::reduce_packed;
use super::arithmetic::scalar_operation;
use super::vector::{scalarise, swizzle};
use crate::emit::{V128, Values};
use crate::ops::Ops;
use crate::simd::Simd;
use crate::val::Val;

/// An operation with a packed operand or result, unless it has to go lane by lane.
pub(super) fn packed_operation(
    ops: &mut Ops<'_>,
    inst: &Inst,
    ty: Type,
    args: &[Val],
) -> Option<Val> {
    use Opcode::*;
    match inst.opcode.shape() {
        Shape::Reduce(_) => return reduce_packed(ops, inst.opcode, args[0]),
        Shape::Shuffle => return shuffle_packed(ops, ty, args[0], args[1], args[2]),
        _ if inst.opcode == Bitcast => return bitcast_packed(ops, args[0], ty),
        _ if !ops.is_packed(ty) || !args.iter().all(|arg| arg.is_packed()) => return None,
        Shape::Convert(..) => return convert_packed(ops, inst.opcode, inst.flags, args[0], ty),
        _ => {}
    }
    let is_whole = match inst.opcode {
        And | Or | Xor | Select => true,
        _ if args[0].bits() == 1 => false,
        Add | Sub | Mul | Shl | Lshr | Ashr | Rotl | Rotr | Fshl | Fshr | Popcnt | Bswap | Abs
        | Umin | Umax | Smin | Smax | UaddSat | SaddSat | UsubSat | SsubSat | Uavg | UaddHalves
        | SaddHalves | DotHalves | Bitselect | UaddOverflow | SaddOverflow | UsubOverflow
        | SsubOverflow => true,
        _ if matches!(inst.opcode.shape(), Shape::Test(Class::IntOrPtr | Class::Float)) => true,
        Fadd | Fsub | Fmul | Fdiv | Fneg | Fabs | Copysign | Sqrt | Ceil | Floor | Ftrunc
        | Nearest | Fmin | Fmax | FminNum | FmaxNum => true,
        SmulFixed | Swizzle => Simd::exists(inst.opcode, args[0].lane_bytes()),
        PtrAdd => args[0].ty == args[1].ty,
        // Lane by lane is right for any operation.
        _ => false,
    };
    is_whole.then(|| match inst.opcode {
        PtrAdd => ops.binary(Add, args[0], args[1]),
        Swizzle if args[0].ty.bits() != 128 => swizzle(ops, args[0], args[1]),
        opcode => scalar_operation(ops, opcode, inst.flags, ty, args),
    })
}

/// One instruction for each register of the operands, whose lanes are as wide as those of the result.
fn each_register(
    ops: &mut Ops<'_>,
    operation: impl Into<Simd> + Copy,
    ty: Type,
    args: &[Val],
) -> Val {
    let lane_bytes = args[0].lane_bytes();
    map_registers(ops, ty, args, |ops, operands| {
        ops.out.simd(operation, lane_bytes, operands, V128)
    })
}

fn map_registers(
    ops: &mut Ops<'_>,
    ty: Type,
    args: &[Val],
    mut make: impl FnMut(&mut Ops<'_>, &[Value]) -> Value,
) -> Val {
    let all: Vec<_> = args.iter().map(|&arg| ops.parts.registers(arg)).collect();
    let register =
        |index| make(ops, &all.iter().map(|registers| registers[index]).collect::<Values>());
    let registers: Values = (0..all[0].len()).map(register).collect();
    ops.parts.pack_registers(ty, args[0].lane_bytes(), &registers)
}

/// A basic operation that the machine has only for scalars.
fn lane_by_lane(ops: &mut Ops<'_>, opcode: Opcode, args: &[Val]) -> Val {
    scalarise(ops, opcode, Flags::UNCHECKED, args[0].ty, args)
}
