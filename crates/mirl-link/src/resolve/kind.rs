//! Says what a symbol is, for the message when two inputs disagree on that.

use mirl_object::{GlobalType, Limits, Symbol, TableType};

use crate::program::{ObjectFile, Program, Target, TypeId};

/// The kind of a symbol, with its type.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Function(TypeId),
    Data,
    Global(GlobalType),
    Tag(TypeId),
    Table(TableType),
    Memory(Limits),
}

impl Kind {
    pub(super) fn of_symbol(file: &ObjectFile<'_>, symbol: &Symbol<'_>) -> Self {
        let object = file.object;
        if let Some(ty) = object.function_type(symbol) {
            Self::Function(file.types[ty as usize])
        } else if let Some(ty) = object.global_type(symbol) {
            Self::Global(file.with_type_ids(&ty))
        } else if let Some(ty) = object.tag_type(symbol) {
            Self::Tag(file.types[ty as usize])
        } else if let Some(ty) = object.table_type(symbol) {
            Self::Table(file.with_type_ids(&ty))
        } else {
            object.memory_type(symbol).map_or(Self::Data, Self::Memory)
        }
    }

    /// Of the targets that are not there, only imported data can be contradicted.
    pub(super) fn of_target(program: &Program<'_>, target: Target) -> Self {
        match target {
            Target::Function(id) => Self::Function(program.functions[id].ty),
            Target::Data(_) | Target::Null | Target::Missing => Self::Data,
            Target::Global(id) => Self::Global(program.globals[id].ty),
            Target::Tag(id) => Self::Tag(program.tags[id].ty),
            Target::Table(id) => Self::Table(program.tables[id].ty),
            Target::Memory(id) => Self::Memory(program.memories[id].limits),
        }
    }

    /// The defined type that the symbol has or refers to.
    pub(super) fn type_id(self) -> Option<TypeId> {
        match self {
            Self::Function(ty) | Self::Tag(ty) => Some(ty),
            Self::Global(ty) => ty.value().type_index().map(TypeId::from_u32),
            Self::Table(ty) => ty.element().type_index().map(TypeId::from_u32),
            Self::Data | Self::Memory(_) => None,
        }
    }

    pub(super) fn describe(self, program: &Program<'_>) -> Box<str> {
        let text = match self {
            Self::Function(ty) => format!("a function `{}`", program.signature(ty)),
            Self::Data => "data".to_owned(),
            Self::Global(ty) if ty.is_mutable() => format!("a mutable global `{}`", ty.value()),
            Self::Global(ty) => format!("a constant global `{}`", ty.value()),
            Self::Tag(ty) => format!("a tag `{}`", program.signature(ty)),
            Self::Table(ty) => format!("a table `{} {}`", ty.limits(), ty.element()),
            Self::Memory(limits) => format!("a memory `{limits}`"),
        };
        text.into()
    }
}
