//! The WebAssembly type of each type that legal IR has.

use mirl_ir::{Signature, Type, TypeKind};
use mirl_object::{FuncType, ValType};

/// The type of a legal value. Locals are declared in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MachineType {
    I32,
    I64,
    F32,
    F64,
    V128,
}

impl MachineType {
    pub(crate) const COUNT: usize = Self::V128 as usize + 1;

    #[inline]
    pub(crate) fn of(ty: Type) -> Self {
        match ty.kind() {
            TypeKind::Int(32) => Self::I32,
            TypeKind::Int(64) => Self::I64,
            TypeKind::Float(32) => Self::F32,
            TypeKind::Float(64) => Self::F64,
            TypeKind::Vector { lane, lanes } if lane.bits() * lanes == 128 => Self::V128,
            TypeKind::Void
            | TypeKind::Int(_)
            | TypeKind::Float(_)
            | TypeKind::Ptr
            | TypeKind::Vector { .. }
            | TypeKind::Aggregate => unreachable!("the legaliser leaves no value of type {ty}"),
        }
    }

    /// The type as an object has it.
    pub(crate) fn val_type(self) -> ValType {
        match self {
            Self::I32 => ValType::I32,
            Self::I64 => ValType::I64,
            Self::F32 => ValType::F32,
            Self::F64 => ValType::F64,
            Self::V128 => ValType::V128,
        }
    }

    /// The type's byte in the binary form.
    pub(crate) fn code(self) -> u8 {
        self.val_type() as u8
    }
}

/// The type of a function whose signature the ABI has lowered.
pub(crate) fn func_type(machine: &Signature) -> FuncType {
    let [params, results] = [&machine.params, &machine.results]
        .map(|list| list.iter().map(|param| MachineType::of(param.ty).val_type()));
    FuncType::new(params, results)
}
