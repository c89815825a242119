//! Loads and stores in a declared memory. Each is one machine access, whose displacement names the memory.

use mirl_ir::internal::Inst;
use mirl_ir::{Features, Flags, Type};

use super::{load, machine_load, machine_store, store, stored_bytes};
use crate::emit::access::Access;
use crate::ops::Ops;
use crate::val::Val;

/// The `memory.load` `inst`, whose first operand is `entity`.
pub(crate) fn load_declared(
    ops: &mut Ops<'_>,
    inst: &Inst,
    entity: &Inst,
    address: Val,
    ty: Type,
) -> Val {
    let access = place(ops, inst, entity, address, ty);
    match inst.is_atomic() {
        true => machine_load(ops, access, ty),
        // It has to run for its trap.
        false => load(ops, access.with_flags(Flags::VOLATILE), ty),
    }
}

/// The `memory.store` `inst`, whose first operand is `entity`.
pub(crate) fn store_declared(
    ops: &mut Ops<'_>,
    inst: &Inst,
    entity: &Inst,
    address: Val,
    val: Val,
) {
    let access = place(ops, inst, entity, address, val.ty);
    if inst.is_atomic() { machine_store(ops, access, val) } else { store(ops, access, val) }
}

fn place(ops: &mut Ops<'_>, inst: &Inst, entity: &Inst, address: Val, ty: Type) -> Access {
    if inst.is_atomic() {
        ops.require(Features::ATOMICS, "an atomic access of a declared memory");
    } else if ty.is_vector() {
        ops.require(Features::SIMD128, "a vector in a declared memory");
    }
    let align = inst.align().filter(|_| !inst.is_atomic()).unwrap_or(stored_bytes(ty) as u32);
    let (offset, memory) = (entity.bits(), entity.symbol().into());
    Access { base: address.value(), offset, align, flags: inst.flags, memory }
}
