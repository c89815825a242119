//! Constant expressions, in the machine's types.

use mirl_ir::{ConstExpr, ConstOp, HeapType, Item, Opcode, Type};
use mirl_object::ConstOp as Op;

use super::assembly::Assembly;
use crate::error::EmitError;

/// A value on the stack of an expression.
#[derive(Clone, Copy)]
struct Operand {
    ty: Type,
    /// The position of its first operation.
    start: usize,
    /// Whether it is one literal, which is zero or null.
    is_default: bool,
}

impl Assembly<'_> {
    pub(super) fn constant(
        &mut self,
        expression: &ConstExpr,
    ) -> Result<mirl_object::ConstExpr, EmitError> {
        let module = self.cx.module();
        let (mut ops, mut stack) = (Vec::new(), Vec::<Operand>::new());
        for &op in expression.ops() {
            let operands = stack.split_off(stack.len() - op.arity(module.types()));
            let start = operands.first().map_or(ops.len(), |first| first.start);
            let (machine, ty) = match op {
                ConstOp::Number(ty, words) => (self.number(ty, words), ty),
                ConstOp::Null(heap) => {
                    (Op::Null(self.reference_type(heap.nullable()).heap()), heap.nullable())
                }
                ConstOp::Function(function) => {
                    (Op::Function(self.symbol(function)?), Type::FUNCREF)
                }
                ConstOp::Global(symbol) => {
                    let Some(Item::Global(global)) = module.resolved_item(symbol) else {
                        unreachable!("a verified constant reads a global")
                    };
                    (Op::Global(self.symbol(symbol)?), global.ty)
                }
                ConstOp::Arithmetic(opcode) => (arithmetic(opcode, operands[0].ty), operands[0].ty),
                ConstOp::I31 => (Op::RefI31, Type::ANYREF),
                ConstOp::Convert => {
                    match operands[0].ty.heap_type().map(|heap| module.types().top(heap)) {
                        Some(HeapType::Extern) => (Op::AnyConvertExtern, Type::ANYREF),
                        Some(_) | None => (Op::ExternConvertAny, Type::EXTERNREF),
                    }
                }
                ConstOp::Struct(heap) if operands.iter().all(|field| field.is_default) => {
                    ops.truncate(start);
                    (Op::StructNewDefault(self.defined_index(heap)), Type::ANYREF)
                }
                ConstOp::Struct(heap) => (Op::StructNew(self.defined_index(heap)), Type::ANYREF),
                ConstOp::Array(heap) if operands[0].is_default => {
                    ops.remove(start);
                    (Op::ArrayNewDefault(self.defined_index(heap)), Type::ANYREF)
                }
                ConstOp::Array(heap) => (Op::ArrayNew(self.defined_index(heap)), Type::ANYREF),
                ConstOp::FixedArray(heap, length) => {
                    (Op::ArrayNewFixed { ty: self.defined_index(heap), length }, Type::ANYREF)
                }
            };
            ops.push(machine);
            let is_default = matches!(op, ConstOp::Null(_) | ConstOp::Number(_, [0, 0]));
            stack.push(Operand { ty, start, is_default });
        }
        Ok(ops.into())
    }

    fn number(&self, ty: Type, [low, high]: [u64; 2]) -> Op {
        match ty {
            _ if ty.is_vector() => {
                Op::V128((u128::from(high) << 64 | u128::from(low)).to_le_bytes())
            }
            Type::F32 => Op::F32(low as u32),
            Type::F64 => Op::F64(low),
            _ if self.cx.abi().parts(ty).ty == Type::I64 => Op::I64(low as i64),
            _ => Op::I32(low as i32),
        }
    }
}

fn arithmetic(opcode: Opcode, ty: Type) -> Op {
    match (opcode, ty) {
        (Opcode::Add, Type::I32) => Op::I32Add,
        (Opcode::Sub, Type::I32) => Op::I32Sub,
        (Opcode::Mul, Type::I32) => Op::I32Mul,
        (Opcode::Add, Type::I64) => Op::I64Add,
        (Opcode::Sub, Type::I64) => Op::I64Sub,
        (Opcode::Mul, Type::I64) => Op::I64Mul,
        _ => unreachable!("no verified constant has `{opcode}` of {ty}"),
    }
}
