//! The WebAssembly type of each type that legal IR has.
//!
//! A defined heap type has the index of its id here. It gets its index in the object when that is assembled.

use mirl_abi::MachineType;
use mirl_ir::{HeapType, Signature, Type};
use mirl_object::{AbstractHeapType, FuncType, RefType, ValType};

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
        MachineType::Reference(ty) => ValType::Ref(ref_type(ty)),
    }
}

/// What a value of the type `reference` refers to.
#[inline]
pub(crate) fn heap_of(reference: Type) -> HeapType {
    reference.heap_type().expect("the type is that of a reference")
}

pub(crate) fn ref_type(reference: Type) -> RefType {
    RefType::new(heap_type(heap_of(reference)), reference.is_nullable())
}

pub(crate) fn heap_type(heap: HeapType) -> mirl_object::HeapType {
    mirl_object::HeapType::Abstract(match heap {
        HeapType::Defined(id) => return mirl_object::HeapType::Concrete(id.index() as u32),
        HeapType::Any => AbstractHeapType::Any,
        HeapType::Eq => AbstractHeapType::Eq,
        HeapType::I31 => AbstractHeapType::I31,
        HeapType::Struct => AbstractHeapType::Struct,
        HeapType::Array => AbstractHeapType::Array,
        HeapType::None => AbstractHeapType::None,
        HeapType::Func => AbstractHeapType::Func,
        HeapType::NoFunc => AbstractHeapType::NoFunc,
        HeapType::Extern => AbstractHeapType::Extern,
        HeapType::NoExtern => AbstractHeapType::NoExtern,
        HeapType::Exn => AbstractHeapType::Exn,
        HeapType::NoExn => AbstractHeapType::NoExn,
    })
}

/// Whether `ty` is a reference that is never null.
#[inline]
pub(crate) fn is_non_null(ty: Type) -> bool {
    ty.is_reference() && !ty.is_nullable()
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
