//! Answers the instructions that ask what the compiler knows, where it does know.
//!
//! The others stay open, because a caller that inlines this function may know more.

use mirl_ir::internal::Inst;
use mirl_ir::{Item, Opcode, Type, Value};

use super::Walk;

impl Walk<'_> {
    pub(super) fn answer(&mut self, query: &Inst) -> Option<Value> {
        let subject = self.body.inst(query.operand(0));
        if query.opcode == Opcode::IsConstant {
            return self.is_constant(query.operand(0)).then(|| self.constant(Type::I1, 1));
        }
        // A negative offset is outside the object too.
        let left = self.object_size(subject)?.saturating_sub(subject.offset() as u64);
        Some(self.constant(Type::I64, left))
    }

    /// A constant pointer or wide integer is asked about through a conversion, which does not fold.
    fn is_constant(&self, value: Value) -> bool {
        let converted =
            self.operand_of(value, Opcode::PtrToInt).or(self.operand_of(value, Opcode::Trunc));
        self.body.opcode(converted.unwrap_or(value)) == Opcode::Const
    }

    /// The size of the slot or global that `address` names, unless another definition may take its place.
    fn object_size(&self, address: &Inst) -> Option<u64> {
        match address.opcode {
            Opcode::SlotAddress => Some(self.cx.slot_size(self.body.slots[address.slot()])),
            Opcode::Address => {
                let declaration = self.cx.module.declaration(address.symbol());
                let Item::Data(data) = &declaration.item else { return None };
                let is_known = declaration.address_resolution(self.cx.relocation_model).is_known();
                is_known.then(|| data.initializer.size(self.cx.pointer.bits() / 8))
            }
            _ => None,
        }
    }
}
