//! Visits and replaces the indices of types and symbols that a type, an expression or a definition holds.
//!
//! Invariant: the order of the visits depends only on the item, and is that of its binary form.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::constant::{ConstExpr, ConstOp};
use crate::model::{DataMode, ElementMode, ElementSegment, Elements, Global, Table};
use crate::types::{
    CompositeType, FieldType, FuncType, GlobalType, HeapType, RefType, StorageType, SubType,
    TableType, ValType,
};

/// An index that an item holds.
#[derive(Clone, Copy, Debug)]
pub enum Index {
    /// That of a type.
    Type(u32),
    /// That of a symbol. In a file it is the index of a function, global, table or memory.
    Symbol(u32),
}

/// An item that may name types and symbols.
#[doc(hidden)]
pub trait Renumber: Sized {
    /// A copy in which each index is what `new` returns for it.
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self;

    /// A copy in which the index of each type is what `new` returns for it.
    fn with_types(&self, mut new: impl FnMut(u32) -> u32) -> Self {
        self.renumbered(&mut |index| match index {
            Index::Type(ty) => new(ty),
            Index::Symbol(symbol) => symbol,
        })
    }

    /// A copy in which the index of each symbol is what `new` returns for it.
    fn with_symbols(&self, mut new: impl FnMut(u32) -> u32) -> Self {
        self.renumbered(&mut |index| match index {
            Index::Type(ty) => ty,
            Index::Symbol(symbol) => new(symbol),
        })
    }

    /// Hands each index to `visit`.
    fn for_each_index(&self, mut visit: impl FnMut(Index)) {
        self.renumbered(&mut |index| {
            visit(index);
            0
        });
    }
}

impl Renumber for HeapType {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        match *self {
            Self::Abstract(_) => *self,
            Self::Concrete(index) => Self::Concrete(new(Index::Type(index))),
        }
    }
}

impl Renumber for RefType {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        Self::new(self.heap().renumbered(new), self.is_nullable())
    }
}

impl Renumber for ValType {
    #[inline]
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        if let Self::Ref(ty) = self { Self::Ref(ty.renumbered(new)) } else { *self }
    }
}

impl Renumber for FieldType {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        match self.storage {
            StorageType::I8 | StorageType::I16 => *self,
            StorageType::Val(ty) => Self::new(ty.renumbered(new), self.mutable),
        }
    }
}

impl Renumber for FuncType {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        self.map(|ty| ty.renumbered(new))
    }
}

impl Renumber for SubType {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        let supertype = self.supertype.map(|index| new(Index::Type(index)));
        let composite = match &self.composite {
            CompositeType::Func(ty) => CompositeType::Func(ty.renumbered(new)),
            CompositeType::Struct(fields) => {
                CompositeType::Struct(fields.iter().map(|field| field.renumbered(new)).collect())
            }
            CompositeType::Array(element) => CompositeType::Array(element.renumbered(new)),
        };
        Self { composite, supertype, is_final: self.is_final }
    }
}

impl Renumber for GlobalType {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        Self { value: self.value.renumbered(new), ..*self }
    }
}

impl Renumber for TableType {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        Self { element: self.element.renumbered(new), ..*self }
    }
}

impl Renumber for ConstOp {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        match *self {
            Self::Global(symbol) => Self::Global(new(Index::Symbol(symbol))),
            Self::Function(symbol) => Self::Function(new(Index::Symbol(symbol))),
            Self::Null(heap) => Self::Null(heap.renumbered(new)),
            Self::StructNew(ty) => Self::StructNew(new(Index::Type(ty))),
            Self::StructNewDefault(ty) => Self::StructNewDefault(new(Index::Type(ty))),
            Self::ArrayNew(ty) => Self::ArrayNew(new(Index::Type(ty))),
            Self::ArrayNewDefault(ty) => Self::ArrayNewDefault(new(Index::Type(ty))),
            Self::ArrayNewFixed { ty, length } => {
                Self::ArrayNewFixed { ty: new(Index::Type(ty)), length }
            }
            Self::I32(_)
            | Self::I64(_)
            | Self::F32(_)
            | Self::F64(_)
            | Self::V128(_)
            | Self::I32Add
            | Self::I32Sub
            | Self::I32Mul
            | Self::I64Add
            | Self::I64Sub
            | Self::I64Mul
            | Self::RefI31
            | Self::AnyConvertExtern
            | Self::ExternConvertAny => *self,
        }
    }
}

impl Renumber for ConstExpr {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        Self(self.0.iter().map(|op| op.renumbered(new)).collect())
    }
}

/// The relocation of an [address](Global::address) stays as it is.
impl Renumber for Global {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        Self { ty: self.ty.renumbered(new), init: self.init.renumbered(new), address: self.address }
    }
}

impl Renumber for Table {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        Self {
            ty: self.ty.renumbered(new),
            init: self.init.as_ref().map(|init| init.renumbered(new)),
        }
    }
}

impl Renumber for ElementSegment {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        let mode = match &self.mode {
            ElementMode::Active { table, offset } => ElementMode::Active {
                table: new(Index::Symbol(*table)),
                offset: offset.renumbered(new),
            },
            ElementMode::Passive | ElementMode::Declarative => self.mode.clone(),
        };
        let ty = self.ty.renumbered(new);
        let elements = match &self.elements {
            Elements::Functions(symbols) => Elements::Functions(
                symbols.iter().map(|&symbol| new(Index::Symbol(symbol))).collect(),
            ),
            Elements::Expressions(list) => {
                Elements::Expressions(list.iter().map(|it| it.renumbered(new)).collect())
            }
        };
        Self { mode, ty, elements }
    }
}

impl Renumber for DataMode {
    fn renumbered(&self, new: &mut impl FnMut(Index) -> u32) -> Self {
        match self {
            Self::Active { memory, offset } => {
                Self::Active { memory: new(Index::Symbol(*memory)), offset: offset.renumbered(new) }
            }
            Self::Passive => Self::Passive,
        }
    }
}
