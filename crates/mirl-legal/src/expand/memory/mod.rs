//! Loads and stores of every type.

pub(crate) mod atomic;
pub(crate) mod bulk;
pub(crate) mod declared;
pub(crate) mod stack;

use mirl_ir::internal::signed;
use mirl_ir::{Flags, Opcode, Type, TypeKind};

use self::atomic::{atomic_load, atomic_store};
use super::aggregate::{load_aggregate, store_aggregate};
use super::simd::memory::{is_packed_in_memory, load_packed, store_packed};
use super::vector::regroup;
use crate::Unsupported;
use crate::emit::access::Access;
use crate::ops::Ops;
use crate::val::{Upper, Val, Vals, container};

/// Cuts a number of bytes into machine accesses, the largest first: the offset and size of each.
fn chunks(bytes: u64) -> impl Iterator<Item = (u64, u64)> {
    let size_at =
        move |offset: u64| (bytes - offset).checked_ilog2().map(|log| (offset, 1 << log.min(3)));
    std::iter::successors(size_at(0), move |(offset, size)| size_at(offset + size))
}

fn int_of_bytes(bytes: u64) -> Type {
    Type::working_int(bytes as u32 * 8)
}

#[inline]
fn stored_bytes(ty: Type) -> u64 {
    ty.bits().div_ceil(8).into()
}

/// Whether one machine instruction accesses a value of this type.
#[inline]
fn is_machine_access(ty: Type) -> bool {
    ty.is_scalar() && matches!(stored_bytes(ty), 1 | 2 | 4 | 8)
}

#[inline]
#[deny(clippy::wildcard_enum_match_arm)]
pub(crate) fn load(ops: &mut Ops<'_>, access: Access, ty: Type) -> Val {
    if access.flags.contains(Flags::ATOMIC) {
        return atomic_load(ops, access, ty);
    }
    match ty.kind() {
        TypeKind::Int(_) | TypeKind::Float(_) if is_machine_access(ty) => {
            machine_load(ops, access, ty)
        }
        TypeKind::Int(_) | TypeKind::Float(_) => load_in_chunks(ops, access, ty),
        TypeKind::Vector { .. } if is_packed_in_memory(ops, ty) => load_packed(ops, access, ty),
        TypeKind::Vector { .. } => load_lanes(ops, access, ty),
        TypeKind::Aggregate => load_aggregate(ops, access, ty),
        TypeKind::Reference { .. } => {
            ops.out.refuse(Unsupported::ReferenceInMemory);
            ops.any(ty)
        }
        TypeKind::Void | TypeKind::Ptr | TypeKind::Root => {
            unreachable!("no lowered value has the type {ty}")
        }
    }
}

#[inline]
#[deny(clippy::wildcard_enum_match_arm)]
pub(crate) fn store(ops: &mut Ops<'_>, access: Access, val: Val) {
    if access.flags.contains(Flags::ATOMIC) {
        return atomic_store(ops, access, val);
    }
    match val.ty.kind() {
        TypeKind::Int(_) | TypeKind::Float(_) if is_machine_access(val.ty) => {
            machine_store(ops, access, val)
        }
        TypeKind::Int(_) | TypeKind::Float(_) => store_in_chunks(ops, access, val),
        TypeKind::Vector { .. } if is_packed_in_memory(ops, val.ty) => {
            store_packed(ops, access, val)
        }
        TypeKind::Vector { .. } => store_lanes(ops, access, val),
        TypeKind::Aggregate => store_aggregate(ops, access, val),
        TypeKind::Reference { .. } => ops.out.refuse(Unsupported::ReferenceInMemory),
        TypeKind::Void | TypeKind::Ptr | TypeKind::Root => {
            unreachable!("no lowered value has the type {}", val.ty)
        }
    }
}

/// Lanes that are no whole bytes are packed without gaps, and so are cut out of the bytes.
fn load_lanes(ops: &mut Ops<'_>, access: Access, ty: Type) -> Val {
    let (lane, count) = (ty.lane_type(), ty.lane_count());
    let lanes: Vals = if lane.bits().is_multiple_of(8) {
        (0..count.into())
            .map(|index: u64| load(ops, access.at(index * stored_bytes(lane)), lane))
            .collect()
    } else {
        let access = Access { align: 1, ..access };
        let bytes: Vals =
            (0..stored_bytes(ty)).map(|offset| load(ops, access.at(offset), Type::I8)).collect();
        regroup(ops, &bytes, lane, count)
    };
    ops.vector(ty, &lanes)
}

fn store_lanes(ops: &mut Ops<'_>, access: Access, val: Val) {
    let mut lanes = ops.lanes(val);
    if !val.bits().is_multiple_of(8) {
        lanes = regroup(ops, &lanes, Type::I8, stored_bytes(val.ty) as u32);
    }
    for (index, lane) in (0..).zip(lanes) {
        store(ops, access.at(index * stored_bytes(lane.ty)), lane);
    }
}

fn load_in_chunks(ops: &mut Ops<'_>, access: Access, ty: Type) -> Val {
    let whole = container(ty);
    let limb_type = if whole == Type::I32 { whole } else { Type::I64 };
    let mut limbs = Vals::from_elem(ops.int(limb_type, 0), whole.bits().div_ceil(64) as usize);
    for (offset, size) in chunks(stored_bytes(ty)) {
        let chunk = machine_load(ops, access.at(offset), int_of_bytes(size));
        let chunk = ops.resize(chunk, limb_type, false);
        let placed = ops.binary(Opcode::Shl, chunk, offset as i64 % 8 * 8);
        limbs[offset as usize / 8] = ops.binary(Opcode::Or, limbs[offset as usize / 8], placed);
    }
    let upper = loaded_upper(ty);
    if limbs.len() == 1 { limbs[0].retyped(ty, upper) } else { ops.parts.join(ty, &limbs, upper) }
}

fn store_in_chunks(ops: &mut Ops<'_>, access: Access, val: Val) {
    let whole = in_whole_bytes(ops, val).retyped(container(val.ty), Upper::BOTH);
    let limbs = if whole.is_wide() { ops.parts.of(whole) } else { Vals::from_slice(&[whole]) };
    for (offset, size) in chunks(stored_bytes(val.ty)) {
        let bits = ops.binary(Opcode::Lshr, limbs[offset as usize / 8], offset as i64 % 8 * 8);
        let chunk = ops.resize(bits, int_of_bytes(size), false);
        machine_store(ops, access.at(offset), chunk);
    }
}

fn in_whole_bytes(ops: &mut Ops<'_>, val: Val) -> Val {
    if val.bits().is_multiple_of(8) { val } else { ops.extend(val, false) }
}

/// A plain load of a type that needs no legalising.
#[inline]
pub(crate) fn load_word(ops: &mut Ops<'_>, access: Access, ty: Type) -> Val {
    Val::whole(ty, ops.access(Opcode::Load, access, u64::from(ty.lane_bits() / 8), None, ty))
}

#[inline]
fn machine_load(ops: &mut Ops<'_>, access: Access, ty: Type) -> Val {
    let (machine, bytes) = (ops.machine_type(ty), stored_bytes(ty));
    let opcode = if bytes == stored_bytes(machine) { Opcode::Load } else { Opcode::LoadPart };
    Val::new(ty, ops.access(opcode, access, bytes, None, machine), loaded_upper(ty))
}

#[inline]
fn machine_store(ops: &mut Ops<'_>, access: Access, val: Val) {
    let (mut value, bytes) = (in_whole_bytes(ops, val).value(), stored_bytes(val.ty));
    let body = ops.out.body_mut();
    match *body.inst(value) {
        inst if inst.opcode == Opcode::Trunc => value = inst.operand(0),
        // Only the stored bits matter, and the number nearest to zero is the shortest.
        inst if inst.opcode == Opcode::Const && bytes < 4 => {
            value = body.constant(Type::I32, signed(inst.bits(), bytes as u32 * 8) as u64);
        }
        _ => {}
    }
    let opcode =
        if bytes == stored_bytes(body.ty(value)) { Opcode::Store } else { Opcode::StorePart };
    ops.access(opcode, access, bytes, Some(value), Type::VOID);
}

/// A load widens whole bytes with zeros. The rest of a last byte is whatever memory held.
#[inline]
fn loaded_upper(ty: Type) -> Upper {
    if ty.bits().is_multiple_of(8) { Upper::ZEROS } else { Upper::UNKNOWN }
}
