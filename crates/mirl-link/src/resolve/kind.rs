//! Says what a symbol is, for the message when two inputs disagree on that.

use std::fmt;

use mirl_object::{FuncType, GlobalType, Object, SharedSymbol, SymbolKind};

use crate::program::{Program, Target};

/// The kind of a symbol, with its type.
pub(super) enum Kind {
    Function(FuncType),
    Data,
    Global(GlobalType),
    Tag(FuncType),
    Table,
}

impl Kind {
    pub(super) fn of_symbol(object: &Object<'_>, kind: SymbolKind) -> Self {
        let ty = |index: u32| object.types()[index as usize].clone();
        match kind {
            SymbolKind::Function(index) => {
                Self::Function(ty(object.functions()[index as usize].ty()))
            }
            SymbolKind::UndefinedFunction { ty: index } => Self::Function(ty(index)),
            SymbolKind::Data { .. } | SymbolKind::UndefinedData | SymbolKind::Section(_) => {
                Self::Data
            }
            SymbolKind::Global(index) => Self::Global(object.globals()[index as usize].ty()),
            SymbolKind::UndefinedGlobal(ty) => Self::Global(ty),
            SymbolKind::Tag(index) => Self::Tag(ty(object.tags()[index as usize])),
            SymbolKind::UndefinedTag { ty: index } => Self::Tag(ty(index)),
            SymbolKind::FunctionTable => Self::Table,
        }
    }

    /// Of the targets that are not there, only imported data can be contradicted.
    pub(super) fn of_target(program: &Program<'_>, target: Target) -> Self {
        match target {
            Target::Function(id) => Self::Function(program.types[program.functions[id].ty].clone()),
            Target::Data(_) | Target::Null | Target::Missing => Self::Data,
            Target::Global(id) => Self::Global(program.globals[id].ty),
            Target::Tag(id) => Self::Tag(program.types[program.tags[id].ty].clone()),
            Target::Table => Self::Table,
        }
    }

    pub(super) fn of_shared(symbol: &SharedSymbol) -> Self {
        match symbol {
            SharedSymbol::Function(ty) => Self::Function(ty.clone()),
            SharedSymbol::Data => Self::Data,
            SharedSymbol::Tag(ty) => Self::Tag(ty.clone()),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(ty) => write!(f, "a function `{ty}`"),
            Self::Data => f.write_str("data"),
            Self::Global(ty) if ty.is_mutable() => write!(f, "a mutable global `{}`", ty.value()),
            Self::Global(ty) => write!(f, "a constant global `{}`", ty.value()),
            Self::Tag(ty) => write!(f, "a tag `{ty}`"),
            Self::Table => f.write_str("a table"),
        }
    }
}
