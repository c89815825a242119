//! Atomics: plain accesses where the row says that one thread runs, and the machine's own where threads do.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Features, Flags, Threading, Type, Value};

use super::{
    is_machine_access, load, loaded_upper, machine_load, machine_store, store, stored_bytes,
};
use crate::Unsupported;
use crate::emit::access::Access;
use crate::expand::arithmetic::scalar_operation;
use crate::expand::float::float_bits;
use crate::ops::Ops;
use crate::val::{Val, container};

/// Whether an atomic access of this type must really be one.
fn is_shared(ops: &mut Ops<'_>, ty: Type) -> bool {
    match ops.cx.target.threading() {
        Threading::Single => ops.out.legal_mut().assumes_one_thread = true,
        Threading::Unstated => ops.out.refuse(Unsupported::ThreadsUnstated),
        Threading::Threaded { .. } if !ops.features.contains(Features::ATOMICS) => {
            ops.out
                .refuse(Unsupported::Feature("an atomic operation where threads run", "atomics"));
        }
        Threading::Threaded { .. } if is_machine_access(ty) && ty.bits().is_multiple_of(8) => {
            return true;
        }
        Threading::Threaded { .. } => ops.out.refuse(Unsupported::AtomicType(ty)),
    }
    false
}

pub(super) fn atomic_load(ops: &mut Ops<'_>, access: Access, ty: Type) -> Val {
    if !is_shared(ops, ty) {
        return load(ops, access.with_flags(access.flags.difference(Flags::ATOMIC)), ty);
    }
    let bits = machine_load(ops, indivisible(access), Type::working_int(ty.bits()));
    ops.reinterpret(bits, ty)
}

pub(super) fn atomic_store(ops: &mut Ops<'_>, access: Access, val: Val) {
    if !is_shared(ops, val.ty) {
        return store(ops, access.with_flags(access.flags.difference(Flags::ATOMIC)), val);
    }
    let bits = float_bits(ops, val);
    machine_store(ops, indivisible(access), bits);
}

pub(crate) fn atomic_update(ops: &mut Ops<'_>, opcode: Opcode, address: Val, operand: Val) -> Val {
    let (access, ty) = (ops.natural(address, operand.ty), operand.ty);
    if !is_shared(ops, ty) {
        let old = load(ops, access, ty);
        let new = updated(ops, opcode, old, operand);
        store(ops, access, new);
        return old;
    }
    let old = if matches!(
        opcode,
        AtomicSwap | AtomicAdd | AtomicSub | AtomicAnd | AtomicOr | AtomicXor
    ) {
        let bits = float_bits(ops, operand);
        let old = ops.access(
            opcode,
            indivisible(access),
            stored_bytes(ty),
            Some(bits.value()),
            container(ty),
        );
        Val::new(bits.ty, old, loaded_upper(ty))
    } else {
        update_by_exchange(ops, opcode, address, operand)
    };
    ops.reinterpret(old, ty)
}

/// Tries again until no other thread came between the load and the store, and returns the old bits.
fn update_by_exchange(ops: &mut Ops<'_>, opcode: Opcode, address: Val, operand: Val) -> Val {
    let first =
        atomic_load(ops, ops.natural(address, operand.ty), Type::working_int(operand.bits()));
    let (retry, [expected]) = ops.start_loop([first]);
    let old = ops.reinterpret(expected, operand.ty);
    let new = updated(ops, opcode, old, operand);
    let new = float_bits(ops, new);
    let found = atomic_exchange(ops, address, expected, new);
    let was_disturbed = ops.compare(Ne, found, expected);
    ops.repeat_if(was_disturbed, retry, &[found]);
    found
}

fn updated(ops: &mut Ops<'_>, opcode: Opcode, old: Val, operand: Val) -> Val {
    match opcode {
        AtomicSwap => operand,
        AtomicNand => {
            let both = ops.binary(And, old, operand);
            ops.binary(Xor, both, -1)
        }
        _ => {
            let step = opcode.name().strip_prefix("atomic.").and_then(Opcode::from_name);
            let step = step.expect("an update is named after its step");
            scalar_operation(ops, step, Flags::empty(), old.ty, &[old, operand])
        }
    }
}

pub(crate) fn atomic_exchange(ops: &mut Ops<'_>, address: Val, expected: Val, new: Val) -> Val {
    let (access, ty) = (ops.natural(address, new.ty), new.ty);
    if is_shared(ops, ty) {
        return Val::new(
            ty,
            emit_sized(ops, AtomicCas, [address, expected, new], container(ty)),
            loaded_upper(ty),
        );
    }
    let old = load(ops, access, ty);
    let matches = ops.compare(Eq, old, expected);
    let stored = ops.select(matches, new, old);
    store(ops, access, stored);
    old
}

/// With one thread nobody could end the wait, and the machine traps on memory that is not shared.
pub(crate) fn atomic_wait(ops: &mut Ops<'_>, address: Val, expected: Val, timeout: Val) -> Val {
    if is_shared(ops, expected.ty) {
        return Val::whole(
            Type::I32,
            emit_sized(ops, AtomicWait, [address, expected, timeout], Type::I32),
        );
    }
    ops.trap();
    ops.any(Type::I32)
}

pub(crate) fn atomic_notify(ops: &mut Ops<'_>, address: Val, count: Val) -> Val {
    if !is_shared(ops, Type::I32) {
        return ops.int(Type::I32, 0);
    }
    let woken = ops.access(
        AtomicNotify,
        Access::new(address.value(), 4),
        4,
        Some(count.value()),
        Type::I32,
    );
    Val::whole(Type::I32, woken)
}

pub(crate) fn fence(ops: &mut Ops<'_>) {
    if is_shared(ops, Type::I32) {
        ops.out.plain(Fence, &[], Type::VOID);
    }
}

/// An access as wide as its second operand. With three operands it has no room for a displacement.
fn emit_sized(ops: &mut Ops<'_>, opcode: Opcode, operands: [Val; 3], ty: Type) -> Value {
    let bytes = stored_bytes(operands[1].ty) as u8;
    let mut inst = Inst::new(opcode, &operands.map(Val::value)).with_align(bytes.into());
    inst.set_part_bytes(bytes);
    ops.out.emit(inst, ty)
}

/// An atomic access states its natural alignment, to which any larger one is cut.
fn indivisible(access: Access) -> Access {
    Access { align: 8, flags: Flags::ATOMIC, ..access }
}
