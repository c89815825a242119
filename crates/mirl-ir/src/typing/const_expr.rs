//! The types in a constant expression. The parser gives them to literals, and the verifier demands them.

use super::declared::converted;
use crate::{ConstOp, HeapType, Item, Module, Opcode, Type};

/// The type that the operand at `position` of `op` must have or be a subtype of, where a `wanted` is expected of `op`.
pub(crate) fn operand_type(
    module: &Module,
    op: ConstOp,
    position: usize,
    wanted: Type,
) -> Option<Type> {
    let types = module.types();
    match op {
        ConstOp::Number(..) | ConstOp::Null(_) | ConstOp::Function(_) | ConstOp::Global(_) => None,
        ConstOp::Arithmetic(opcode) => {
            let is_constant = matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Mul);
            (is_constant && matches!(wanted, Type::I32 | Type::I64)).then_some(wanted)
        }
        ConstOp::I31 => Some(Type::I32),
        ConstOp::Convert => {
            Some(Type::reference(converted(wanted.heap_type()?)?, wanted.is_nullable()))
        }
        ConstOp::Struct(heap) => Some(types.heap_field(heap.reference(), position as u32)?.ty),
        ConstOp::Array(_) if position == 1 => Some(Type::I32),
        ConstOp::Array(heap) | ConstOp::FixedArray(heap, _) => {
            Some(types.heap_element(heap.reference())?.ty)
        }
    }
}

/// The type of `op`, where a `wanted` is expected of it. `None` if it names what it must not.
pub(crate) fn result_type(module: &Module, op: ConstOp, wanted: Type) -> Option<Type> {
    let types = module.types();
    match op {
        ConstOp::Number(ty, _) => Some(ty).filter(|ty| !ty.is_reference() && !ty.is_aggregate()),
        ConstOp::Null(heap) => Some(heap.nullable()).filter(|&ty| types.is_value_type(ty)),
        ConstOp::Function(function) => {
            module.signature(function).map(|_| module.reference_type(function))
        }
        ConstOp::Global(global) => match module.resolved_item(global)? {
            Item::Global(global) if !global.mutable => Some(global.ty),
            _ => None,
        },
        ConstOp::Arithmetic(_) | ConstOp::Convert => {
            operand_type(module, op, 0, wanted).map(|_| wanted)
        }
        ConstOp::I31 => Some(HeapType::I31.reference()),
        ConstOp::Struct(heap) => types.is_struct(heap).then_some(heap.reference()),
        ConstOp::Array(heap) | ConstOp::FixedArray(heap, _) => {
            types.heap_element(heap.reference()).map(|_| heap.reference())
        }
    }
}
