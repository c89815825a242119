//! The opcodes that are functions of their operands alone.
//!
//! This file takes vectors apart into lanes; its children define each opcode on scalars.

pub(crate) mod convert;
pub(crate) mod float;
pub(crate) mod int;
mod members;
mod relaxed;

use mirl_ir::internal::{Class, Shape};
use mirl_ir::{Layouts, Opcode, Type, TypeKind, Types};

use crate::{Bits, Trap};

/// A value with its type.
#[derive(Clone)]
pub(crate) struct Operand {
    pub(crate) ty: Type,
    pub(crate) bits: Bits,
}

/// One module's types on one target: all that the pure opcodes depend on.
pub(crate) struct Evaluator<'a> {
    pub(crate) types: &'a Types,
    pub(crate) layouts: Layouts,
}

impl Evaluator<'_> {
    /// How many bits a value of `ty` has.
    pub(crate) fn width(&self, ty: Type) -> u64 {
        match ty.kind() {
            TypeKind::Aggregate => self.layouts.of(ty).size * 8,
            TypeKind::Reference { .. } => 64,
            TypeKind::Void
            | TypeKind::Int(_)
            | TypeKind::Float(_)
            | TypeKind::Ptr
            | TypeKind::Root
            | TypeKind::Vector { .. } => self.layouts.bits(ty).into(),
        }
    }

    /// The result, of type `ty`, of an opcode that touches no state.
    pub(crate) fn evaluate(
        &self,
        opcode: Opcode,
        ty: Type,
        operands: &[Operand],
    ) -> Result<Bits, Trap> {
        Ok(match (opcode, operands) {
            _ if let Some(answer) = opcode.default_answer() => answer.into(),
            (
                Opcode::Bitcast
                | Opcode::Freeze
                | Opcode::Opaque
                | Opcode::Declassify
                | Opcode::RootToPtr
                | Opcode::PtrToRoot,
                [operand],
            ) => operand.bits.clone(),
            (Opcode::Select, [condition, ..]) if condition.ty == Type::I1 => select(operands),
            (Opcode::Make, _) => self.make(ty, operands),
            (Opcode::Extract, [whole, index]) => self.extract(whole, index.bits.count()),
            (Opcode::Insert, [whole, index, member]) => {
                self.insert(whole, index.bits.count(), &member.bits)
            }
            (Opcode::Splat, [lane]) => self.make(ty, &vec![lane.clone(); ty.lane_count() as usize]),
            (Opcode::Shuffle, [first, second, indices]) => self.shuffle(first, second, indices),
            (Opcode::Swizzle, [vector, indices]) => self.swizzle(vector, indices),
            (_, [vector]) if matches!(opcode.shape(), Shape::Reduce(_)) => {
                self.reduce(opcode, vector)?
            }
            _ if ty.is_vector() => self.lane_by_lane(opcode, ty, operands)?,
            _ => self.scalar(opcode, ty, operands)?,
        })
    }

    fn lane_by_lane(&self, opcode: Opcode, ty: Type, operands: &[Operand]) -> Result<Bits, Trap> {
        let lanes = (0..ty.lane_count().into()).map(|index| {
            let lanes: Vec<_> = operands.iter().map(|vector| self.lane(vector, index)).collect();
            self.scalar(opcode, ty.lane_type(), &lanes)
        });
        Ok(Bits::pack(lanes.collect::<Result<Vec<_>, _>>()?, self.width(ty.lane_type())))
    }

    fn lane(&self, vector: &Operand, index: u64) -> Operand {
        Operand { ty: vector.ty.lane_type(), bits: self.extract(vector, index) }
    }

    fn scalar(&self, opcode: Opcode, ty: Type, operands: &[Operand]) -> Result<Bits, Trap> {
        use Shape::*;
        let (first, width) = (&operands[0], self.width(operands[0].ty));
        let bits: Vec<_> = operands.iter().map(|operand| &operand.bits).collect();
        match opcode.shape() {
            Select => Ok(select(operands)),
            PtrAdd => {
                let offset = bits[1].signed(self.width(operands[1].ty));
                Ok(Bits::wrap(bits[0].unsigned() + offset, width))
            }
            Convert(..) => convert::apply(opcode, &first.bits, width, self.width(ty)),
            Test(Class::Float) => Ok(Bits::truth(float::test(opcode, width, bits[0], bits[1]))),
            Test(_) => Ok(Bits::truth(int::test(opcode, width, bits[0], bits[1]))),
            _ if first.ty.is_float() => float::apply(opcode, first.ty, &bits),
            _ => int::apply(opcode, width, &bits),
        }
    }

    fn reduce(&self, opcode: Opcode, vector: &Operand) -> Result<Bits, Trap> {
        use Opcode::*;
        let step = match opcode {
            ReduceAdd => Add,
            ReduceMul => Mul,
            ReduceAnd => And,
            ReduceOr => Or,
            ReduceXor => Xor,
            ReduceUmin => Umin,
            ReduceUmax => Umax,
            ReduceSmin => Smin,
            ReduceSmax => Smax,
            _ => unreachable!("{opcode} is no reduction"),
        };
        let width = self.width(vector.ty.lane_type());
        (1..vector.ty.lane_count().into()).try_fold(self.extract(vector, 0), |total, index| {
            int::apply(step, width, &[&total, &self.extract(vector, index)])
        })
    }
}

fn select(operands: &[Operand]) -> Bits {
    operands[if operands[0].bits.is_true() { 1 } else { 2 }].bits.clone()
}
