//! The WebAssembly type of each type that legal IR has.

use mirl_abi::MachineType;
use mirl_ir::{Signature, Type};
use mirl_object::{FuncType, ValType};

/// The type of a legal value, or of a parameter or result that the ABI has lowered.
#[inline]
pub(crate) fn machine_type(ty: Type) -> MachineType {
    MachineType::of(ty)
        .unwrap_or_else(|| unreachable!("the legaliser leaves no value of type {ty}"))
}

#[inline]
pub(crate) fn val_type(ty: MachineType) -> ValType {
    match ty {
        MachineType::I32 => ValType::I32,
        MachineType::I64 => ValType::I64,
        MachineType::F32 => ValType::F32,
        MachineType::F64 => ValType::F64,
        MachineType::V128 => ValType::V128,
        MachineType::ExnRef => ValType::EXNREF,
    }
}

/// The type of a function whose signature the ABI has lowered.
pub(crate) fn func_type(machine: &Signature) -> FuncType {
    let [params, results] = [&machine.params, &machine.results]
        .map(|list| list.iter().map(|param| val_type(machine_type(param.ty))));
    FuncType::new(params, results)
}

pub(crate) fn scope_type(results: &[MachineType]) -> FuncType {
    FuncType::new([], results.iter().copied().map(val_type))
}
