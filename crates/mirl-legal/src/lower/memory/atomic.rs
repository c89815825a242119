//! Atomics: plain accesses where the row says that one thread runs, and the machine's own where threads do.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::{Inst, Threading};
use mirl_ir::{Flags, Type, Value};

use super::{Access, is_machine_access, loaded_upper, stored_bytes};
use crate::Unsupported;
use crate::lower::Legaliser;
use crate::lower::val::{Val, container};

impl Legaliser<'_> {
    /// Whether an atomic access of this type must really be one.
    fn is_shared(&mut self, ty: Type) -> bool {
        match self.cx.target.threading() {
            Threading::Single => self.out.assumes_one_thread = true,
            Threading::Unstated => self.refuse(Unsupported::ThreadsUnstated),
            Threading::Threaded { .. } if is_machine_access(ty) && ty.bits().is_multiple_of(8) => {
                return true;
            }
            Threading::Threaded { .. } => self.refuse(Unsupported::AtomicType(ty)),
        }
        false
    }

    pub(super) fn atomic_load(&mut self, access: Access, ty: Type) -> Val {
        if !self.is_shared(ty) {
            return self.load(access.with_flags(access.flags.difference(Flags::ATOMIC)), ty);
        }
        let bits = self.machine_load(indivisible(access), Type::working_int(ty.bits()));
        self.reinterpret(bits, ty)
    }

    pub(super) fn atomic_store(&mut self, access: Access, val: Val) {
        if !self.is_shared(val.ty) {
            return self.store(access.with_flags(access.flags.difference(Flags::ATOMIC)), val);
        }
        let bits = self.float_bits(val);
        self.machine_store(indivisible(access), bits);
    }

    pub(in crate::lower) fn atomic_update(
        &mut self,
        opcode: Opcode,
        address: Val,
        operand: Val,
    ) -> Val {
        let (access, ty) = (self.natural(address, operand.ty), operand.ty);
        if !self.is_shared(ty) {
            let old = self.load(access, ty);
            let new = self.updated(opcode, old, operand);
            self.store(access, new);
            return old;
        }
        let old = if matches!(
            opcode,
            AtomicSwap | AtomicAdd | AtomicSub | AtomicAnd | AtomicOr | AtomicXor
        ) {
            let bits = self.float_bits(operand);
            let inst = self.access_instruction(
                opcode,
                indivisible(access),
                stored_bytes(ty),
                &[bits.value()],
            );
            Val::new(bits.ty, self.emit(inst, container(ty)), loaded_upper(ty))
        } else {
            self.update_by_exchange(opcode, address, operand)
        };
        self.reinterpret(old, ty)
    }

    /// Tries again until no other thread came between the load and the store, and gives the old bits.
    fn update_by_exchange(&mut self, opcode: Opcode, address: Val, operand: Val) -> Val {
        let first =
            self.atomic_load(self.natural(address, operand.ty), Type::working_int(operand.bits()));
        let (retry, [expected]) = self.start_loop([first]);
        let old = self.reinterpret(expected, operand.ty);
        let new = self.updated(opcode, old, operand);
        let new = self.float_bits(new);
        let found = self.atomic_exchange(address, expected, new);
        let was_disturbed = self.compare(Ne, found, expected);
        self.repeat_if(was_disturbed, retry, &[found]);
        found
    }

    fn updated(&mut self, opcode: Opcode, old: Val, operand: Val) -> Val {
        match opcode {
            AtomicSwap => operand,
            AtomicNand => {
                let both = self.binary(And, old, operand);
                self.binary(Xor, both, -1)
            }
            _ => {
                let step = opcode.name().strip_prefix("atomic.").and_then(Opcode::from_name);
                let step = step.expect("an update is named after its step");
                self.scalar_operation(step, Flags::empty(), old.ty, &[old, operand])
            }
        }
    }

    pub(in crate::lower) fn atomic_exchange(
        &mut self,
        address: Val,
        expected: Val,
        new: Val,
    ) -> Val {
        let (access, ty) = (self.natural(address, new.ty), new.ty);
        if self.is_shared(ty) {
            return Val::new(
                ty,
                self.emit_sized(AtomicCas, [address, expected, new], container(ty)),
                loaded_upper(ty),
            );
        }
        let old = self.load(access, ty);
        let matches = self.compare(Eq, old, expected);
        let stored = self.select(matches, new, old);
        self.store(access, stored);
        old
    }

    /// With one thread nobody could end the wait, and the machine traps on memory that is not shared.
    pub(in crate::lower) fn atomic_wait(
        &mut self,
        address: Val,
        expected: Val,
        timeout: Val,
    ) -> Val {
        if self.is_shared(expected.ty) {
            return Val::whole(
                Type::I32,
                self.emit_sized(AtomicWait, [address, expected, timeout], Type::I32),
            );
        }
        let always = self.int(Type::I1, 1);
        self.trap_if(always);
        self.any(Type::I32)
    }

    pub(in crate::lower) fn atomic_notify(&mut self, address: Val, count: Val) -> Val {
        if !self.is_shared(Type::I32) {
            return self.int(Type::I32, 0);
        }
        let inst =
            self.access_instruction(AtomicNotify, Access::new(address, 4), 4, &[count.value()]);
        Val::whole(Type::I32, self.emit(inst, Type::I32))
    }

    pub(in crate::lower) fn fence(&mut self) {
        if self.is_shared(Type::I32) {
            self.emit_plain(Fence, &[], Type::VOID);
        }
    }

    /// An access as wide as its second operand. With three operands it has no room for a displacement.
    fn emit_sized(&mut self, opcode: Opcode, operands: [Val; 3], ty: Type) -> Value {
        let bytes = stored_bytes(operands[1].ty) as u8;
        let mut inst = Inst::new(opcode, &operands.map(Val::value)).with_align(bytes.into());
        inst.part_bytes = bytes;
        self.emit(inst, ty)
    }
}

/// An atomic access states its natural alignment, to which any larger one is cut.
fn indivisible(access: Access) -> Access {
    Access { align: 8, flags: Flags::ATOMIC, ..access }
}
