//! The builder's methods for aggregates: their values, and their members in memory.

use super::FunctionBuilder;
use crate::{Aggregate, Flags, Opcode, Type, Value, VerifyCause};

/// Aggregates and vectors as values.
impl FunctionBuilder<'_> {
    /// A struct, an array or a vector of these members.
    #[track_caller]
    pub fn make(&mut self, ty: Type, members: &[Value]) -> Value {
        self.typed_instruction(Opcode::Make, ty, members)
    }

    /// A union that holds `member` in its field at `index`. Its other bytes are arbitrary.
    #[track_caller]
    pub fn make_union(&mut self, ty: Type, index: u32, member: Value) -> Value {
        if !matches!(self.module.types().get(ty), Some(Aggregate::Union(_))) {
            let found = self.module.type_name(ty);
            self.fail(VerifyCause::WrongKind { found, expected: "a union" }, None);
        }
        let empty = self.any(ty);
        self.insert(empty, index, member)
    }

    /// The member at `index` of an aggregate or a vector.
    #[track_caller]
    pub fn extract(&mut self, whole: Value, index: u32) -> Value {
        let index = self.iconst(Type::I32, index.into());
        self.binary(Opcode::Extract, whole, index)
    }

    /// A copy of an aggregate or a vector, with `member` at `index`.
    #[track_caller]
    pub fn insert(&mut self, whole: Value, index: u32, member: Value) -> Value {
        let index = self.iconst(Type::I32, index.into());
        self.ternary(Opcode::Insert, whole, index, member)
    }
}

/// Types in memory, by the module's [layout](crate::Module::layouts).
impl FunctionBuilder<'_> {
    /// The size of `ty` in bytes, as an integer that is as wide as a pointer.
    #[track_caller]
    pub fn size_of(&mut self, ty: Type) -> Value {
        if !self.module.types().is_storable(ty) {
            self.invalid_type("something in memory", ty);
            return self.any(self.module.pointer_int());
        }
        self.byte_count(ty, self.module.layout(ty).size)
    }

    /// The address of the member at `index` of the aggregate `ty` that lies at `base`.
    #[track_caller]
    pub fn member_address(&mut self, ty: Type, base: Value, index: u32) -> Value {
        let offset = self.module.member_offset(ty, index.into());
        if offset.is_none() {
            let (ty, index) = (self.module.type_name(ty), index.into());
            self.fail(VerifyCause::NoAddress { ty, index }, None);
        }
        let offset = self.byte_count(ty, offset.unwrap_or(0));
        self.with_flags(Flags::NOWRAP).binary(Opcode::PtrAdd, base, offset)
    }

    /// The address `index` elements of type `element` after `base`. The index is a signed integer of any width.
    #[track_caller]
    pub fn element_address(&mut self, element: Type, base: Value, index: Value) -> Value {
        let pending = std::mem::take(&mut self.pending);
        let (size, word) = (self.size_of(element), self.module.pointer_int());
        let index = match self.value_type(index) {
            ty if !ty.is_int() || ty == word => index,
            ty if ty.bits() < word.bits() => self.convert(Opcode::Sext, word, index),
            _ => self.convert(Opcode::Trunc, word, index),
        };
        let offset = self.binary(Opcode::Mul, index, size);
        self.pending = pending;
        self.binary(Opcode::PtrAdd, base, offset)
    }

    /// The constant for a size of `ty`, or an offset in it.
    #[track_caller]
    fn byte_count(&mut self, ty: Type, bytes: u64) -> Value {
        let word = self.module.pointer_int();
        if bytes >= u64::MAX >> (64 - word.bits()) {
            let found = self.module.type_name(ty);
            self.fail(VerifyCause::WrongKind { found, expected: "small enough for memory" }, None);
        }
        self.constant(word, &[bytes])
    }
}
