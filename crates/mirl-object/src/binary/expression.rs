//! Constant expressions: where one ends, and the single instruction that most of them are.

use wasm_encoder::Encode;

use super::{Binary, Reader};
use crate::error::ReadError;
use crate::file::{Constant, Expression};

/// The opcodes that constant expressions are made of.
mod opcode {
    pub(super) const END: u8 = 0x0b;
    pub(super) const GLOBAL_GET: u8 = 0x23;
    pub(super) const I32_CONST: u8 = 0x41;
    pub(super) const I64_CONST: u8 = 0x42;
    pub(super) const F32_CONST: u8 = 0x43;
    pub(super) const F64_CONST: u8 = 0x44;
    /// `add`, `sub` and `mul` of `i32` and `i64`.
    pub(super) const ARITHMETIC: [u8; 6] = [0x6a, 0x6b, 0x6c, 0x7c, 0x7d, 0x7e];
    pub(super) const REF_NULL: u8 = 0xd0;
    pub(super) const REF_FUNC: u8 = 0xd2;
    pub(super) const VECTOR: u8 = 0xfd;
    /// After [`VECTOR`].
    pub(super) const V128_CONST: u8 = 0x0c;
}

const WHAT: &str = "opcode in a constant expression";

impl<'a> Binary<'a> for Expression<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let bytes = input.rest();
        while input.rest().first() != Some(&opcode::END) {
            match input.rest().first() {
                Some(code) if opcode::ARITHMETIC.contains(code) => _ = input.byte()?,
                _ => _ = input.read::<Constant>()?,
            }
        }
        input.byte()?;
        Ok(Self(bytes[..bytes.len() - input.rest().len()].into()))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.0);
    }
}

impl Binary<'_> for Constant {
    fn read(input: &mut Reader<'_>) -> Result<Self, ReadError> {
        let offset = input.offset();
        Ok(match input.byte()? {
            opcode::I32_CONST => Self::I32(input.read()?),
            opcode::I64_CONST => Self::I64(input.read()?),
            opcode::F32_CONST => Self::F32(u32::from_le_bytes(input.array()?)),
            opcode::F64_CONST => Self::F64(u64::from_le_bytes(input.array()?)),
            opcode::GLOBAL_GET => Self::Global(input.read()?),
            opcode::REF_NULL => Self::Null(input.read()?),
            opcode::REF_FUNC => Self::Function(input.read()?),
            opcode::VECTOR => {
                input.expect(WHAT, opcode::V128_CONST)?;
                Self::V128(u128::from_le_bytes(input.array()?))
            }
            code => return Err(ReadError::Unknown { offset, what: WHAT, code: code.into() }),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.opcode());
        match *self {
            Self::I32(value) => value.encode(out),
            Self::I64(value) => value.encode(out),
            Self::F32(bits) => out.extend(bits.to_le_bytes()),
            Self::F64(bits) => out.extend(bits.to_le_bytes()),
            Self::V128(bits) => {
                out.extend([opcode::V128_CONST].into_iter().chain(bits.to_le_bytes()))
            }
            Self::Global(index) | Self::Function(index) => index.encode(out),
            Self::Null(ty) => ty.write(out),
        }
    }
}

impl Constant {
    fn opcode(self) -> u8 {
        match self {
            Self::I32(_) => opcode::I32_CONST,
            Self::I64(_) => opcode::I64_CONST,
            Self::F32(_) => opcode::F32_CONST,
            Self::F64(_) => opcode::F64_CONST,
            Self::V128(_) => opcode::VECTOR,
            Self::Global(_) => opcode::GLOBAL_GET,
            Self::Null(_) => opcode::REF_NULL,
            Self::Function(_) => opcode::REF_FUNC,
        }
    }
}

impl From<Constant> for Expression<'_> {
    fn from(constant: Constant) -> Self {
        let mut bytes = Vec::new();
        constant.write(&mut bytes);
        bytes.push(opcode::END);
        Self(bytes.into())
    }
}

impl Expression<'_> {
    /// The expression's instruction, if it has just one.
    pub(crate) fn constant(&self) -> Option<Constant> {
        let mut input = Reader::new(&self.0);
        input.read().ok().filter(|_| input.rest() == [opcode::END])
    }
}
