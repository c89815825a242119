//! References as numbers, their types, and the opcodes that need nothing else of them.

use mirl_ir::internal::Inst;
use mirl_ir::{HeapType, Opcode, Symbol, Type};

use super::Interpreter;
use crate::ops::Operand;
use crate::{Bits, Trap};

/// What a reference refers to. The upper half of its bits tells the kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Referent {
    Null,
    /// Something of the host's, or an exception.
    Opaque(u32),
    I31(u32),
    /// The struct or array at this position of the heap.
    Object(u32),
    /// The function at this address.
    Function(u32),
}

impl From<&Bits> for Referent {
    fn from(bits: &Bits) -> Self {
        match (bits.low_u64() >> 32, bits.low_u64() as u32) {
            (0, 0) => Self::Null,
            (1, number) => Self::I31(number),
            (2, position) => Self::Object(position),
            (3, address) => Self::Function(address),
            (_, number) => Self::Opaque(number),
        }
    }
}

impl From<Referent> for Bits {
    fn from(referent: Referent) -> Self {
        let (kind, number): (u64, u32) = match referent {
            Referent::Null => (0, 0),
            Referent::Opaque(number) => (0, number),
            Referent::I31(number) => (1, number & u32::MAX >> 1),
            Referent::Object(position) => (2, position),
            Referent::Function(address) => (3, address),
        };
        (kind << 32 | u64::from(number)).into()
    }
}

impl Interpreter<'_> {
    pub(super) fn function_reference(&self, function: Symbol) -> Bits {
        match self.address(function, 0).low_u64() {
            0 => Referent::Null.into(),
            address => Referent::Function(address as u32).into(),
        }
    }

    /// Whether `reference`, which is of the hierarchy of `ty`, has that type.
    pub(super) fn has_type(&self, reference: &Bits, ty: Type) -> bool {
        let (types, wanted) =
            (self.module.types(), ty.heap_type().expect("it is a reference type"));
        let own = match reference.into() {
            Referent::Null => return ty.is_nullable(),
            _ if wanted == types.top(wanted) => return true,
            Referent::Opaque(_) => None,
            Referent::I31(_) => Some(HeapType::I31),
            Referent::Object(_) => self.heap.type_of(reference),
            Referent::Function(address) => {
                let function = self.function_at(address.into()).ok();
                function.and_then(|function| self.module.reference_type(function).heap_type())
            }
        };
        own.is_some_and(|own| types.is_heap_subtype(own, wanted))
    }

    pub(super) fn on_references(
        &self,
        inst: &Inst,
        ty: Type,
        operands: &[Operand],
    ) -> Result<Bits, Trap> {
        let first = &operands[0].bits;
        Ok(match (inst.opcode, first.into()) {
            (Opcode::RefIsNull, _) => Bits::truth(*first == Bits::default()),
            (Opcode::RefEq, _) => Bits::truth(*first == operands[1].bits),
            (Opcode::RefTest, _) => Bits::truth(self.has_type(first, inst.tested_type())),
            (Opcode::RefCast, _) if !self.has_type(first, ty) => return Err(Trap::Cast),
            (Opcode::RefCast | Opcode::RefConvert, _) => first.clone(),
            (Opcode::RefI31, _) => Referent::I31(first.low_u64() as u32).into(),
            (Opcode::I31GetS, Referent::I31(_)) => Bits::wrap(first.field(0, 31).signed(31), 32),
            (Opcode::I31GetU, Referent::I31(_)) => first.field(0, 31),
            (Opcode::I31GetS | Opcode::I31GetU, _) => return Err(Trap::Null),
            (opcode, _) => unreachable!("{opcode} needs more than references"),
        })
    }
}
