//! The editor's methods that add, change and remove instructions.

use super::BodyEditor;
use crate::opcode::Properties;
use crate::{
    Flags, Immediate, Opcode, Signature, Symbol, Type, Value, VerifyCause, builder, typing,
};

/// Instructions. A new one goes `before` another, and takes over its place in the source.
impl BodyEditor<'_> {
    /// Adds an instruction that needs nothing but its operands, and is no terminator.
    pub fn instruction(&mut self, before: Value, opcode: Opcode, operands: &[Value]) -> Value {
        self.insert_by("instruction", before, opcode, operands, None)
    }

    /// Adds an instruction that states the type of its result, such as a load or a conversion.
    pub fn typed_instruction(
        &mut self,
        before: Value,
        opcode: Opcode,
        ty: Type,
        operands: &[Value],
    ) -> Value {
        self.insert_by("typed_instruction", before, opcode, operands, Some(ty))
    }

    /// Adds an instruction that has an immediate, such as a `struct.get` or a `ref.test`.
    pub fn instruction_with(
        &mut self,
        before: Value,
        opcode: Opcode,
        immediate: Immediate,
        operands: &[Value],
    ) -> Value {
        let has_immediate = matches!(
            (opcode, immediate),
            (Opcode::StructGet | Opcode::StructSet, Immediate::Field(_))
                | (Opcode::RefTest, Immediate::Type(_))
                | (Opcode::MemoryAtomic, Immediate::Atomic(_))
                | (Opcode::Relaxed, Immediate::Relaxed(_))
        );
        match builder::miscount(opcode, operands) {
            None if has_immediate => {
                return self.insert(before, opcode, operands, Some(immediate.bits()), None);
            }
            miscount => self.fail(miscount.unwrap_or(VerifyCause::Opcode(opcode))),
        }
        self.body.any(Type::VOID)
    }

    /// The operand that names a table, a segment, or a memory with an offset.
    pub fn entity(&mut self, symbol: Symbol, offset: u64) -> Value {
        self.body.entity(symbol, offset)
    }

    /// A reference to `function`.
    pub fn function_reference(&mut self, function: Symbol) -> Value {
        self.body.function_reference(function, self.module.reference_type(function))
    }

    /// Adds a read of a [`Global`](crate::Global).
    pub fn get_global(&mut self, before: Value, global: Symbol) -> Value {
        self.insert(before, Opcode::GlobalGet, &[], Some(global.as_bits()), None)
    }

    /// Adds a write of a [`Global`](crate::Global).
    pub fn set_global(&mut self, before: Value, global: Symbol, value: Value) {
        self.insert(before, Opcode::GlobalSet, &[value], Some(global.as_bits()), None);
    }

    /// Adds a call of `function`, and gives its results.
    pub fn call(&mut self, before: Value, function: Symbol, args: &[Value]) -> Vec<Value> {
        let call = self.insert(before, Opcode::Call, args, Some(function.as_bits()), None);
        builder::add_results(self.module, &mut self.body, call)
    }

    /// Adds a call of the function at `address`, and gives its results.
    pub fn call_indirect(
        &mut self,
        before: Value,
        signature: &Signature,
        address: Value,
        args: &[Value],
    ) -> Vec<Value> {
        let (signature, operands) =
            (self.body.import_signature(signature), [args, &[address]].concat());
        let call =
            self.insert(before, Opcode::CallIndirect, &operands, Some(signature.as_bits()), None);
        builder::add_results(self.module, &mut self.body, call)
    }

    /// Has `inst`, an access to memory or a `stack.alloc`, state an alignment.
    pub fn set_align(&mut self, inst: Value, bytes: u32) {
        if !bytes.is_power_of_two() {
            self.fail(VerifyCause::Alignment(bytes));
        } else if self.placed(inst).is_some() {
            let stored = self.body.inst_mut(inst);
            self.has_changed |= stored.align() != Some(bytes);
            *stored = stored.with_align(bytes);
        }
    }

    /// Gives `inst` exactly these flags.
    pub fn set_flags(&mut self, inst: Value, flags: Flags) {
        if self.placed(inst).is_some() {
            self.has_changed |=
                std::mem::replace(&mut self.body.inst_mut(inst).flags, flags) != flags;
        }
    }

    /// Removes an instruction that is no terminator, and whose results nothing uses.
    pub fn remove(&mut self, inst: Value) {
        if self.placed(inst).is_none() {
            return;
        }
        if self.body.opcode(inst).is(Properties::TERMINATES) {
            return self.refuse(inst, "an instruction that can be removed, which no terminator is");
        }
        if let Some(used) = self.body.results(inst).find(|&result| self.uses.count(result) > 0) {
            return self.refuse(used, "unused, as what is removed must be");
        }
        self.uses.remove_operands(&self.body, inst);
        self.order.remove(inst);
        self.has_changed = true;
    }

    /// Adds an instruction whose opcode the caller of `method` chose.
    fn insert_by(
        &mut self,
        method: &str,
        before: Value,
        opcode: Opcode,
        operands: &[Value],
        ty: Option<Type>,
    ) -> Value {
        let is_terminator = opcode.is(Properties::TERMINATES);
        match builder::misuse(method, opcode, operands) {
            None if !is_terminator => return self.insert(before, opcode, operands, None, ty),
            misuse => self.fail(misuse.unwrap_or(VerifyCause::EarlyTerminator)),
        }
        self.body.any(Type::VOID)
    }

    fn insert(
        &mut self,
        before: Value,
        opcode: Opcode,
        operands: &[Value],
        immediate: Option<u32>,
        stated: Option<Type>,
    ) -> Value {
        if self.placed(before).is_none() || !self.owns(operands) {
            return self.body.any(Type::VOID);
        }
        let inst = self.body.instruction(opcode, operands);
        self.body.cursor = self.body.origin(before);
        let value = self
            .body
            .make(immediate.map_or(inst, |immediate| inst.with_immediate(immediate)), Type::VOID);
        typing::assign_type(self.module, &mut self.body, value, stated);
        self.uses.add_operands(&self.body, value);
        self.order.insert_before(before, value);
        self.has_changed = true;
        value
    }
}
