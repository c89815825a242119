//! Structs, unions and arrays as values.
//!
//! Invariant: an aggregate value is the address of bytes that only its defining instruction writes. That
//! instruction dominates every use, so it cannot run again while the value is needed, except through a block
//! parameter, which therefore takes a copy. A member, or a choice between aggregates, needs none.

use mirl_ir::internal::FieldKind;
use mirl_ir::{Aggregate, Opcode, Type};

use super::bulk::copy_bytes;
use super::{int_of_bytes, load, store};
use crate::emit::access::Access;
use crate::ops::Ops;
use crate::val::{Upper, Val, Vals};

/// Where a member lies.
struct Member {
    place: Access,
    ty: Type,
    /// For a bit-field, its first bit within the place.
    first_bit: Option<i64>,
}

impl Member {
    /// The integer that covers the bytes of a bit-field.
    fn covering_type(&self, first_bit: i64) -> Type {
        int_of_bytes((first_bit as u64 + u64::from(self.ty.bits())).div_ceil(8))
    }
}

/// An aggregate with arbitrary contents, in a slot of its own.
pub(crate) fn temporary(ops: &mut Ops<'_>, ty: Type) -> Val {
    let layout = ops.cx.abi.layouts().of(ty);
    let slot = ops.out.add_slot(layout.size, layout.align);
    ops.slot_address(slot, 0).retyped(ty, Upper::BOTH)
}

pub(crate) fn duplicate(ops: &mut Ops<'_>, val: Val) -> Val {
    load_aggregate(ops, ops.natural(val, val.ty), val.ty)
}

/// The value at a place that is never written again.
pub(crate) fn view_place(ops: &mut Ops<'_>, place: Access, ty: Type) -> Val {
    if ty.is_aggregate() {
        ops.address_of(place).retyped(ty, Upper::BOTH)
    } else {
        load(ops, place, ty)
    }
}

pub(super) fn load_aggregate(ops: &mut Ops<'_>, access: Access, ty: Type) -> Val {
    let copy = temporary(ops, ty);
    copy_bytes(ops, ops.natural(copy, ty), access, ops.cx.abi.layouts().of(ty).size, false);
    copy
}

pub(super) fn store_aggregate(ops: &mut Ops<'_>, access: Access, val: Val) {
    copy_bytes(ops, access, ops.natural(val, val.ty), ops.cx.abi.layouts().of(val.ty).size, false);
}

/// The scalar that is all of `val`.
pub(crate) fn only_scalar(ops: &mut Ops<'_>, val: Val, scalar: Type) -> Val {
    if val.ty.is_aggregate() {
        load(ops, ops.natural(val, val.ty), ops.lowered_type(scalar))
    } else {
        val
    }
}

/// The value of type `ty` of which `scalar` is all.
pub(crate) fn wrap_scalar(ops: &mut Ops<'_>, scalar: Val, ty: Type) -> Val {
    if !ty.is_aggregate() {
        return scalar;
    }
    let whole = temporary(ops, ty);
    store(ops, ops.natural(whole, ty), scalar);
    whole
}

pub(crate) fn make_aggregate(ops: &mut Ops<'_>, ty: Type, members: &Vals) -> Val {
    let whole = temporary(ops, ty);
    let types = ops.cx.module.types();
    for (&val, index) in
        members.iter().zip((0..).filter(|&index| types.member_type(ty, index).is_some()))
    {
        write_member(ops, whole, index, val);
    }
    whole
}

pub(crate) fn extract_member(ops: &mut Ops<'_>, whole: Val, index: Val) -> Val {
    let member = locate_member(ops, whole, member_index(ops, index));
    let Some(first_bit) = member.first_bit else { return view_place(ops, member.place, member.ty) };
    let bytes = load(ops, member.place, member.covering_type(first_bit));
    let lowered = ops.binary(Opcode::Lshr, bytes, first_bit);
    ops.resize(lowered, member.ty, false)
}

pub(crate) fn insert_member(ops: &mut Ops<'_>, whole: Val, index: Val, val: Val) -> Val {
    let copy = duplicate(ops, whole);
    write_member(ops, copy, member_index(ops, index), val);
    copy
}

fn member_index(ops: &Ops<'_>, index: Val) -> u64 {
    ops.as_constant(index).expect("a verified index into an aggregate is a constant")
}

fn write_member(ops: &mut Ops<'_>, whole: Val, index: u64, val: Val) {
    let member = locate_member(ops, whole, index);
    let Some(first_bit) = member.first_bit else { return store(ops, member.place, val) };
    let covering = member.covering_type(first_bit);
    let ones = ops.int(member.ty, -1);
    let [new, mask] = [val, ones].map(|bits| {
        let widened = ops.resize(bits, covering, false);
        ops.binary(Opcode::Shl, widened, first_bit)
    });
    let (old, others) = (load(ops, member.place, covering), ops.binary(Opcode::Xor, mask, -1));
    let kept = ops.binary(Opcode::And, old, others);
    let merged = ops.binary(Opcode::Or, kept, new);
    store(ops, member.place, merged);
}

fn locate_member(ops: &Ops<'_>, whole: Val, index: u64) -> Member {
    let types = ops.cx.module.types();
    let ty = types.member_type(whole.ty, index).expect("a verified index names a member");
    let offset =
        ops.cx.abi.layouts().member_bit_offset(whole.ty, index).expect("a member has an offset");
    let is_bit_field = match types.get(whole.ty) {
        Some(Aggregate::Struct(record) | Aggregate::Union(record)) => {
            record.fields[index as usize].kind() != FieldKind::Plain
        }
        Some(Aggregate::Array(..)) => false,
        _ => unreachable!("{} is no aggregate", whole.ty),
    };
    let place = ops.natural(whole, whole.ty).at(offset / 8);
    Member {
        place,
        ty: ops.lowered_type(ty),
        first_bit: is_bit_field.then_some((offset % 8) as i64),
    }
}
