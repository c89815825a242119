//! Functions that legal code calls although the module never asked for them.

use mirl_ir::{Opcode, Signature, Type};

/// A helper of our own, or a libcall.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Libcall {
    /// Its symbol.
    pub name: String,
    /// Its machine type.
    pub signature: Signature,
    /// The operation that it carries out.
    pub opcode: Opcode,
    /// How to make its body, if mirl supplies that.
    pub helper: Option<Helper>,
}

/// One operation whose expansion is too long to repeat at each use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Helper {
    pub(crate) opcode: Opcode,
    pub(crate) operand: Type,
    pub(crate) result: Type,
}

impl Helper {
    pub(crate) fn name(self) -> String {
        let Self { opcode, operand, result } = self;
        if result == operand || result == Type::VOID {
            format!("__mirl.{opcode}.{operand}")
        } else {
            format!("__mirl.{opcode}.{operand}.{result}")
        }
    }

    pub(crate) fn signature(self) -> Signature {
        let Self { opcode, operand, result } = self;
        let params = match opcode {
            Opcode::MemMove => vec![operand; 3],
            Opcode::MemFill => vec![operand, Type::I8, operand],
            Opcode::Powi => vec![operand, Type::I32],
            Opcode::Udiv | Opcode::Urem => vec![operand; 2],
            _ => vec![operand],
        };
        Signature::new(params, (result != Type::VOID).then_some(result))
    }
}
