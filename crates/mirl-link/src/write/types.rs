//! The types and constants of `mirl-object`, as the encoder of modules wants them.

use mirl_object::{Global, GlobalType, ValType};
use wasm_encoder::{ConstExpr, HeapType, Ieee32, Ieee64, RefType};

pub(super) fn val_type(ty: ValType) -> wasm_encoder::ValType {
    match ty {
        ValType::I32 => wasm_encoder::ValType::I32,
        ValType::I64 => wasm_encoder::ValType::I64,
        ValType::F32 => wasm_encoder::ValType::F32,
        ValType::F64 => wasm_encoder::ValType::F64,
        ValType::V128 => wasm_encoder::ValType::V128,
        ValType::FuncRef => wasm_encoder::ValType::FUNCREF,
        ValType::ExternRef => wasm_encoder::ValType::EXTERNREF,
        ValType::ExnRef => wasm_encoder::ValType::EXNREF,
    }
}

pub(super) fn global_type(ty: GlobalType) -> wasm_encoder::GlobalType {
    wasm_encoder::GlobalType {
        val_type: val_type(ty.value()),
        mutable: ty.is_mutable(),
        shared: false,
    }
}

/// The expression that gives a global its first value.
pub(super) fn initializer(global: &Global) -> ConstExpr {
    let bits = global.initial_bits();
    match global.ty().value() {
        ValType::I32 => ConstExpr::i32_const(bits as i32),
        ValType::I64 => ConstExpr::i64_const(bits as i64),
        ValType::F32 => ConstExpr::f32_const(Ieee32::new(bits as u32)),
        ValType::F64 => ConstExpr::f64_const(Ieee64::new(bits as u64)),
        ValType::V128 => ConstExpr::v128_const(bits.cast_signed()),
        ValType::FuncRef => ConstExpr::ref_null(HeapType::FUNC),
        ValType::ExternRef => ConstExpr::ref_null(HeapType::EXTERN),
        ValType::ExnRef => ConstExpr::ref_null(RefType::EXNREF.heap_type),
    }
}
