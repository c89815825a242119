//! Between a global of an object and the constant that initialises it in a file.

use super::Constant;
use crate::model::Global;
use crate::types::{GlobalType, ValType};

impl Global {
    /// The global that starts as `constant`, if that has the type `ty`.
    pub(crate) fn from_constant(ty: GlobalType, constant: Constant) -> Option<Self> {
        let bits = match constant {
            Constant::I32(value) => value.cast_unsigned().into(),
            Constant::I64(value) => value.cast_unsigned().into(),
            Constant::F32(bits) => bits.into(),
            Constant::F64(bits) => bits.into(),
            Constant::V128(bits) => bits,
            Constant::Null(_) | Constant::Global(_) | Constant::Function(_) => 0,
        };
        Some(Self::new(ty, bits)).filter(|global| global.constant() == constant)
    }

    pub(crate) fn constant(&self) -> Constant {
        match self.ty.value {
            ValType::I32 => Constant::I32(self.initial_bits() as i32),
            ValType::I64 => Constant::I64(self.initial_bits() as i64),
            ValType::F32 => Constant::F32(self.initial_bits() as u32),
            ValType::F64 => Constant::F64(self.initial_bits() as u64),
            ValType::V128 => Constant::V128(self.initial_bits()),
            ValType::FuncRef | ValType::ExternRef | ValType::ExnRef => {
                Constant::Null(self.ty.value)
            }
        }
    }
}
