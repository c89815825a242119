//! One encoded function: bytes with holes, and the fixups that say what belongs in them.

use mirl_ir::{Signature, Symbol, Type};
use mirl_legal::Libcall;
use mirl_object::internal::{FuncType, RelocKind, ValType};

/// A function's code, and what a debugger should know of it.
#[derive(Debug)]
pub struct Encoded {
    /// The callee of each call that is to get a warning.
    pub discouraged_callees: Vec<Symbol>,
    pub(crate) code: Code,
    pub(crate) marks: Option<Box<mirl_dwarf::Function>>,
}

/// A function that depends on nothing but its own body and the module's declarations.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    pub(crate) ty: FuncType,
    pub(crate) bytes: Vec<u8>,
    pub(crate) fixups: Vec<Fixup>,
    pub(crate) libcalls: Vec<Libcall>,
    pub(crate) call_types: Vec<FuncType>,
    pub(crate) assumes_one_thread: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fixup {
    pub(crate) kind: RelocKind,
    pub(crate) offset: u32,
    pub(crate) referent: Referent,
    pub(crate) addend: i64,
}

/// What a hole refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Referent {
    Symbol(Symbol),
    /// An index into [`Code::libcalls`].
    Libcall(u32),
    /// An index into [`Code::call_types`].
    CallType(u32),
    Linker(Synthetic),
}

/// What the linker defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Synthetic {
    StackPointer,
    ThreadBase,
    FunctionTable,
}

#[inline]
pub(crate) fn val_type(machine: Type) -> ValType {
    match machine {
        Type::I32 => ValType::I32,
        Type::I64 => ValType::I64,
        Type::F32 => ValType::F32,
        Type::F64 => ValType::F64,
        _ => ValType::V128,
    }
}

pub(crate) fn func_type(machine: &Signature) -> FuncType {
    let [params, results] =
        [&machine.params, &machine.results].map(|list| list.iter().map(|param| val_type(param.ty)));
    FuncType::new(params, results)
}
