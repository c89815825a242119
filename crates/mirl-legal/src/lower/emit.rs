//! Adds machine instructions to the present block, unless they fold away.

use mirl_ir::internal::{Inst, Properties};
use mirl_ir::{Flags, Opcode, Slot, SlotRole, StackSlot, Symbol, Type, Value};

use super::Legaliser;
use super::val::Val;

impl Legaliser<'_> {
    #[inline]
    pub(super) fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        *self.insts.push_mut(self.out.body.make(inst, ty))
    }

    /// Ends the present block. Its edges follow.
    #[inline]
    pub(super) fn terminate(&mut self, terminator: Inst) {
        self.emit(terminator, Type::VOID);
        self.out.body.set_insts(self.block, &self.insts);
        self.insts.clear();
    }

    #[inline]
    pub(super) fn emit_plain(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
        self.emit(Inst::new(opcode, operands), ty)
    }

    /// Integer arithmetic or comparison, with a result of type `ty`. A division is taken to be safe.
    #[inline]
    pub(super) fn emit_binary(&mut self, opcode: Opcode, a: Value, b: Value, ty: Type) -> Value {
        if let Some(folded) = self.fold_binary(opcode, a, b, ty) {
            return folded;
        }
        let flags = if opcode.is(Properties::MAY_TRAP) { Flags::UNCHECKED } else { Flags::empty() };
        self.emit(Inst::new(opcode, &[a, b]).with_flags(flags), ty)
    }

    /// Arithmetic with a constant.
    pub(super) fn emit_with(&mut self, opcode: Opcode, a: Value, bits: u64) -> Value {
        let ty = self.out.body.ty(a);
        let b = self.out.body.constant(ty, bits);
        self.emit_binary(opcode, a, b, ty)
    }

    pub(super) fn emit_select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let (condition, is_negated) = self.condition(condition);
        let (yes, no) = if is_negated { (no, yes) } else { (yes, no) };
        let body = &self.out.body;
        match body.as_constant(condition) {
            Some(0) => no,
            Some(_) => yes,
            None if yes == no
                || body.opcode(yes) == Opcode::Const && body.inst(yes) == body.inst(no) =>
            {
                yes
            }
            None => self.emit_plain(Opcode::MachineSelect, &[yes, no, condition], body.ty(yes)),
        }
    }

    pub(super) fn trap_if(&mut self, condition: Val) {
        if self.as_constant(condition) != Some(0) {
            let condition = self.extend(condition, false).value();
            self.emit_plain(Opcode::TrapIf, &[condition], Type::VOID);
        }
    }

    /// The simplest `i32` whose being non-zero decides `truth`, and whether it says the opposite.
    pub(super) fn condition(&mut self, truth: Value) -> (Value, bool) {
        let (mut value, mut is_negated) = (truth, false);
        // Twice strips a negated test against zero; a longer chain is the optimiser's business.
        for _ in 0..2 {
            let body = &self.out.body;
            let inst = body.inst(value);
            let negates = match inst.opcode {
                Opcode::IsZero => true,
                Opcode::Ne if body.as_constant(inst.operand(1)) == Some(0) => false,
                _ => break,
            };
            if body.ty(inst.operand(0)) != Type::I32 {
                break;
            }
            (value, is_negated) = (inst.operand(0), is_negated != negates);
        }
        (value, is_negated)
    }

    pub(super) fn add_slot(&mut self, size: u64, align: u32) -> Slot {
        let (align, role) = (Some(align), SlotRole::Plain);
        self.out.body.slots.push(StackSlot { ty: Type::I8, count: size, align, role })
    }

    #[inline]
    pub(super) fn slot_address(&mut self, slot: Slot, offset: i64) -> Val {
        let address = self.out.body.slot_address(slot, self.wrapped(offset));
        self.as_machine_address(address)
    }

    pub(super) fn symbol_address(&mut self, symbol: Symbol, offset: i64) -> Val {
        let addend = if offset != 0 && self.cx.takes_addend(symbol) { offset } else { 0 };
        let address = self.out.body.address(symbol, self.wrapped(addend));
        let mut address = self.as_machine_address(address).value();
        if self.cx.is_thread_local(symbol) {
            let base = self.emit_plain(Opcode::ThreadBase, &[], self.pointer);
            address = self.emit_plain(Opcode::Add, &[base, address], self.pointer);
        }
        if addend != offset {
            let offset = self.out.body.constant(self.pointer, offset as u64);
            address = self.emit_plain(Opcode::Add, &[address, offset], self.pointer);
        }
        Val::whole(self.pointer, address)
    }

    #[inline]
    fn as_machine_address(&mut self, address: Value) -> Val {
        self.out.body.set_type(address, self.pointer);
        Val::whole(self.pointer, address)
    }

    /// An offset, wrapped to the width of a pointer.
    #[inline]
    fn wrapped(&self, offset: i64) -> i64 {
        mirl_ir::internal::signed(offset as u64, self.pointer.bits())
    }
}
