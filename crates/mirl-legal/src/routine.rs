//! Functions that legal code calls although the module never asked for them.

use mirl_ir::{Opcode, Signature, Type};

/// A helper of our own, or a routine of the C library.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Routine {
    /// Its symbol.
    pub name: String,
    /// Its machine type.
    pub signature: Signature,
    /// What it computes, if mirl supplies its body.
    pub helper: Option<Helper>,
}

impl Routine {
    /// Whether legal code may call a library routine of this name, so that a definition of it is never dead.
    pub fn may_be_called(name: &str) -> bool {
        let is_math = |stem| {
            matches!(stem, "fmod" | "rint" | "frexp")
                || Opcode::from_name(stem)
                    .is_some_and(|opcode| opcode == Opcode::Trunc || opcode.shape().is_on_floats())
        };
        name.starts_with("__") && name.contains("tf")
            || is_math(name)
            || name.strip_suffix(['f', 'l']).is_some_and(is_math)
    }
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
