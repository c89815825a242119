//! The types that the machine computes with.

use std::fmt;

use mirl_ir::Type;

/// The type of a machine value. Every argument and result travels in values of these types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MachineType {
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary64.
    F64,
    /// A 128-bit vector, whatever its lanes.
    V128,
    /// A reference of this type.
    Reference(Type),
}

impl MachineType {
    /// The machine type that `ty` stands for in a lowered signature or in legal IR, if it stands for one.
    #[inline]
    pub fn of(ty: Type) -> Option<Self> {
        let numbers = [Self::I32, Self::I64, Self::F32, Self::F64, Self::V128];
        numbers
            .into_iter()
            .find(|machine| machine.ty() == ty)
            .or(ty.is_reference().then_some(Self::Reference(ty)))
    }

    /// The IR type that stands for this machine type.
    #[inline]
    pub const fn ty(self) -> Type {
        match self {
            Self::I32 => Type::I32,
            Self::I64 => Type::I64,
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
            Self::V128 => const { Type::I64.by(2).unwrap() },
            Self::Reference(ty) => ty,
        }
    }

    /// The size of a value, in bytes. A reference has none.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.ty().bits() / 8
    }
}

impl fmt::Display for MachineType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::V128 => "v128",
            Self::Reference(ty) => return f.pad(&ty.to_string()),
        })
    }
}
