//! What an instruction accesses of a struct or an array on the engine's heap.

use super::Body;
use crate::{HeapField, Opcode, Types, Value};

impl Body {
    /// The field or the element that a `get` or a `set` accesses, unless its object is sure to be null.
    #[inline]
    pub fn accessed_field<'t>(&self, types: &'t Types, access: Value) -> Option<&'t HeapField> {
        let inst = self.inst(access);
        match inst.opcode {
            Opcode::StructGet | Opcode::StructSet => {
                types.heap_field(self.ty(inst.operand(0)), inst.immediate())
            }
            Opcode::ArrayGet | Opcode::ArraySet => types.heap_element(self.ty(inst.operand(0))),
            _ => None,
        }
    }

    /// Whether `inst` reads a part of an object that never changes.
    #[inline]
    pub fn is_immutable_read(&self, types: &Types, inst: Value) -> bool {
        matches!(self.opcode(inst), Opcode::ArrayLen | Opcode::I31GetS | Opcode::I31GetU)
            || self.accessed_field(types, inst).is_some_and(|field| !field.mutable)
    }
}
