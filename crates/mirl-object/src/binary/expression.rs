//! Constant expressions: where one ends, and the instructions in it.

use super::{Binary, Reader};
use crate::constant::{ConstExpr, ConstOp};
use crate::error::ReadError;
use crate::file::Expression;

/// The opcodes that constant expressions are made of.
mod opcode {
    pub(super) use crate::reloc::REF_FUNC;

    pub(super) const END: u8 = 0x0b;
    pub(super) const GLOBAL_GET: u8 = 0x23;
    pub(super) const I32_CONST: u8 = 0x41;
    pub(super) const I64_CONST: u8 = 0x42;
    pub(super) const F32_CONST: u8 = 0x43;
    pub(super) const F64_CONST: u8 = 0x44;
    pub(super) const I32_ADD: u8 = 0x6a;
    pub(super) const I32_SUB: u8 = 0x6b;
    pub(super) const I32_MUL: u8 = 0x6c;
    pub(super) const I64_ADD: u8 = 0x7c;
    pub(super) const I64_SUB: u8 = 0x7d;
    pub(super) const I64_MUL: u8 = 0x7e;
    pub(super) const REF_NULL: u8 = 0xd0;
    pub(super) const GC: u8 = 0xfb;
    pub(super) const VECTOR: u8 = 0xfd;

    /// After [`GC`].
    pub(super) const STRUCT_NEW: u8 = 0;
    pub(super) const STRUCT_NEW_DEFAULT: u8 = 1;
    pub(super) const ARRAY_NEW: u8 = 6;
    pub(super) const ARRAY_NEW_DEFAULT: u8 = 7;
    pub(super) const ARRAY_NEW_FIXED: u8 = 8;
    pub(super) const ANY_CONVERT_EXTERN: u8 = 26;
    pub(super) const EXTERN_CONVERT_ANY: u8 = 27;
    pub(super) const REF_I31: u8 = 28;

    /// After [`VECTOR`].
    pub(super) const V128_CONST: u8 = 0x0c;
}

const WHAT: &str = "opcode in a constant expression";

impl<'a> Binary<'a> for Expression<'a> {
    fn read(input: &mut Reader<'a>) -> Result<Self, ReadError> {
        let bytes = input.rest();
        while input.take_one_of([opcode::END]).is_none() {
            input.read::<ConstOp>()?;
        }
        Ok(Self(bytes[..bytes.len() - input.rest().len()].into()))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.0);
    }
}

impl Binary<'_> for ConstOp {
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
            opcode::I32_ADD => Self::I32Add,
            opcode::I32_SUB => Self::I32Sub,
            opcode::I32_MUL => Self::I32Mul,
            opcode::I64_ADD => Self::I64Add,
            opcode::I64_SUB => Self::I64Sub,
            opcode::I64_MUL => Self::I64Mul,
            opcode::GC => read_gc(input)?,
            opcode::VECTOR => {
                input.number(WHAT, |code| (code == opcode::V128_CONST.into()).then_some(()))?;
                Self::V128(input.array()?)
            }
            code => return Err(ReadError::Unknown { offset, what: WHAT, code: code.into() }),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        fn with<'a>(out: &mut Vec<u8>, opcode: &[u8], operand: impl Binary<'a>) {
            out.extend_from_slice(opcode);
            operand.write(out);
        }
        match *self {
            Self::I32(value) => with(out, &[opcode::I32_CONST], value),
            Self::I64(value) => with(out, &[opcode::I64_CONST], value),
            Self::F32(bits) => {
                out.extend([opcode::F32_CONST].into_iter().chain(bits.to_le_bytes()))
            }
            Self::F64(bits) => {
                out.extend([opcode::F64_CONST].into_iter().chain(bits.to_le_bytes()))
            }
            Self::V128(bytes) => {
                out.extend([opcode::VECTOR, opcode::V128_CONST].into_iter().chain(bytes))
            }
            Self::Global(index) => with(out, &[opcode::GLOBAL_GET], index),
            Self::Null(heap) => with(out, &[opcode::REF_NULL], heap),
            Self::Function(index) => with(out, &[opcode::REF_FUNC], index),
            Self::I32Add => out.push(opcode::I32_ADD),
            Self::I32Sub => out.push(opcode::I32_SUB),
            Self::I32Mul => out.push(opcode::I32_MUL),
            Self::I64Add => out.push(opcode::I64_ADD),
            Self::I64Sub => out.push(opcode::I64_SUB),
            Self::I64Mul => out.push(opcode::I64_MUL),
            Self::RefI31 => out.extend([opcode::GC, opcode::REF_I31]),
            Self::StructNew(ty) => with(out, &[opcode::GC, opcode::STRUCT_NEW], ty),
            Self::StructNewDefault(ty) => with(out, &[opcode::GC, opcode::STRUCT_NEW_DEFAULT], ty),
            Self::ArrayNew(ty) => with(out, &[opcode::GC, opcode::ARRAY_NEW], ty),
            Self::ArrayNewDefault(ty) => with(out, &[opcode::GC, opcode::ARRAY_NEW_DEFAULT], ty),
            Self::ArrayNewFixed { ty, length } => {
                with(out, &[opcode::GC, opcode::ARRAY_NEW_FIXED], ty);
                length.write(out);
            }
            Self::AnyConvertExtern => out.extend([opcode::GC, opcode::ANY_CONVERT_EXTERN]),
            Self::ExternConvertAny => out.extend([opcode::GC, opcode::EXTERN_CONVERT_ANY]),
        }
    }
}

/// Reads what follows the prefix of the collector's instructions.
fn read_gc(input: &mut Reader<'_>) -> Result<ConstOp, ReadError> {
    let (offset, code) = (input.offset(), input.read::<u32>()?);
    Ok(match u8::try_from(code) {
        Ok(opcode::STRUCT_NEW) => ConstOp::StructNew(input.read()?),
        Ok(opcode::STRUCT_NEW_DEFAULT) => ConstOp::StructNewDefault(input.read()?),
        Ok(opcode::ARRAY_NEW) => ConstOp::ArrayNew(input.read()?),
        Ok(opcode::ARRAY_NEW_DEFAULT) => ConstOp::ArrayNewDefault(input.read()?),
        Ok(opcode::ARRAY_NEW_FIXED) => {
            ConstOp::ArrayNewFixed { ty: input.read()?, length: input.read()? }
        }
        Ok(opcode::ANY_CONVERT_EXTERN) => ConstOp::AnyConvertExtern,
        Ok(opcode::EXTERN_CONVERT_ANY) => ConstOp::ExternConvertAny,
        Ok(opcode::REF_I31) => ConstOp::RefI31,
        _ => return Err(ReadError::Unknown { offset, what: WHAT, code }),
    })
}

impl From<ConstOp> for Expression<'_> {
    fn from(op: ConstOp) -> Self {
        Self::new(&[op])
    }
}

impl Expression<'_> {
    pub(crate) fn new(ops: &[ConstOp]) -> Self {
        let mut bytes = Vec::new();
        ops.iter().for_each(|op| op.write(&mut bytes));
        bytes.push(opcode::END);
        Self(bytes.into())
    }

    /// The instructions of an expression that was read from the binary form, which has checked them.
    pub(crate) fn decode(&self) -> ConstExpr {
        let mut input = Reader::new(&self.0);
        ConstExpr(std::iter::from_fn(|| input.read().ok()).collect())
    }

    /// The expression's instruction, if it has just one.
    #[cfg(feature = "yaml")]
    pub(crate) fn constant(&self) -> Option<ConstOp> {
        let mut input = Reader::new(&self.0);
        input.read().ok().filter(|_| input.rest() == [opcode::END])
    }
}
