//! Vectors in 128-bit registers, for the types that the ABI passes that way.
//!
//! Such a *packed* vector fills its registers from the lowest lane, and what lies beyond its last lane is
//! arbitrary. A vector of `i1` is a *mask*: each lane is all ones or all zeros, as wide as the instruction
//! that made it left it. The basic operations here take packed vectors, so the expansions of compound ones
//! work on them unchanged. Only what the machine has no instruction for is done lane by lane.

mod arithmetic;
mod convert;
mod memory;
mod packing;
mod permute;
mod reduce;

use mirl_abi::Pieces;
use mirl_ir::internal::{Inst, Shape};
use mirl_ir::{Flags, Opcode, Type, Value};

pub(super) use self::packing::usual_lane_bytes;
use super::Legaliser;
use super::val::{Val, Values};
use crate::simd::Simd;

/// The bytes of a register.
const REGISTER: usize = 16;

impl Legaliser<'_> {
    #[inline]
    pub(super) fn is_packed(&self, ty: Type) -> bool {
        ty.is_vector() && self.cx.abi.pieces(ty).ty == Pieces::V128
    }

    /// An operation with a packed operand or result, unless it has to go lane by lane.
    pub(super) fn packed_operation(&mut self, inst: &Inst, ty: Type, args: &[Val]) -> Option<Val> {
        use Opcode::*;
        match inst.opcode.shape() {
            Shape::Reduce(_) => return self.reduce_packed(inst.opcode, args[0]),
            Shape::Shuffle => return self.shuffle_packed(ty, args[0], args[1], args[2]),
            _ if inst.opcode == Bitcast => return self.bitcast_packed(args[0], ty),
            _ if !self.is_packed(ty) || !args.iter().all(|arg| arg.is_packed()) => return None,
            Shape::Convert(..) => return self.convert_packed(inst.opcode, inst.flags, args[0], ty),
            _ => {}
        }
        let is_whole = match inst.opcode {
            And | Or | Xor | Select => true,
            _ if args[0].bits() == 1 => false,
            Udiv | Sdiv | Urem | Srem | Clz | Ctz | UmulOverflow | SmulOverflow | Powi | Ldexp => {
                false
            }
            Bitrev | FrexpFraction | FrexpExponent => false,
            SmulFixed | Swizzle => Simd::exists(inst.opcode, args[0].lane_bytes()),
            PtrAdd => args[0].ty == args[1].ty,
            _ => true,
        };
        is_whole.then(|| match inst.opcode {
            PtrAdd => self.binary(Add, args[0], args[1]),
            Swizzle if args[0].ty.bits() != 128 => self.swizzle(args[0], args[1]),
            opcode => self.scalar_operation(opcode, inst.flags, ty, args),
        })
    }

    fn emit_simd(
        &mut self,
        operation: impl Into<Simd>,
        lane_bytes: u8,
        operands: &[Value],
        ty: Type,
    ) -> Value {
        let mut inst = self.out.body.list(Opcode::Vector, operands.iter().copied());
        inst.part_bytes = lane_bytes;
        self.emit(inst.with_immediate(operation.into().to_immediate()), ty)
    }

    /// One instruction for each register of the operands, whose lanes are as wide as those of the result.
    fn each_register(&mut self, operation: impl Into<Simd> + Copy, ty: Type, args: &[Val]) -> Val {
        let lane_bytes = args[0].lane_bytes();
        self.map_registers(ty, args, |this, operands| {
            this.emit_simd(operation, lane_bytes, operands, Pieces::V128)
        })
    }

    fn map_registers(
        &mut self,
        ty: Type,
        args: &[Val],
        mut make: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Val {
        let all: Vec<_> = args.iter().map(|&arg| self.registers(arg)).collect();
        let register =
            |index| make(self, &all.iter().map(|registers| registers[index]).collect::<Values>());
        let registers: Values = (0..all[0].len()).map(register).collect();
        self.pack_registers(ty, args[0].lane_bytes(), &registers)
    }

    /// The operands of `value`, if it is this instruction on lanes of this size.
    fn made_by(&self, value: Value, operation: impl Into<Simd>, lane_bytes: u8) -> Option<Values> {
        let inst = self.out.body.inst(value);
        let is_match = Simd::of(inst) == Some(operation.into()) && inst.part_bytes == lane_bytes;
        is_match.then(|| self.out.body.operands(value).into())
    }

    /// A basic operation that the machine has only for scalars.
    fn lane_by_lane(&mut self, opcode: Opcode, args: &[Val]) -> Val {
        self.scalarise(opcode, Flags::UNCHECKED, args[0].ty, args)
    }
}
