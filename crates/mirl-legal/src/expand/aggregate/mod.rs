//! Structs, unions and arrays as values. A small one is its cells, and any other lies in the frame.
//!
//! Invariant: an aggregate in the frame is the address of bytes that only its defining instruction writes. That
//! instruction dominates every use, so it cannot run again while the value is needed, except through a block
//! parameter, which therefore takes a copy. A member, or a choice between aggregates, needs none.

mod bits;
pub(crate) mod members;

use mirl_ir::{Type, Value};

use self::bits::{read_bits, write_bits};
use super::memory::bulk::copy_bytes;
use super::memory::{load, store};
use crate::emit::access::Access;
use crate::ops::Ops;
use crate::val::{Upper, Val};

/// The address of a new slot for a `ty`.
fn new_slot(ops: &mut Ops<'_>, ty: Type) -> Val {
    let slot = ops.add_slot_for(ty, 1, None);
    ops.slot_address(slot, 0)
}

/// An aggregate that is not small, with arbitrary contents, in a slot of its own.
pub(crate) fn temporary(ops: &mut Ops<'_>, ty: Type) -> Val {
    new_slot(ops, ty).retyped(ty, Upper::BOTH)
}

/// The address of a new copy of `val` in the frame.
pub(crate) fn spill(ops: &mut Ops<'_>, val: Val) -> Value {
    let address = new_slot(ops, val.ty);
    store(ops, ops.natural(address, val.ty), val);
    address.value()
}

/// An aggregate that is not small, in a slot of its own.
pub(crate) fn duplicate(ops: &mut Ops<'_>, val: Val) -> Val {
    Val::whole(val.ty, spill(ops, val))
}

/// The value at a place that is never written again.
pub(crate) fn view_place(ops: &mut Ops<'_>, place: Access, ty: Type) -> Val {
    if ty.is_aggregate() && ops.cx.abi.cells(ty).is_none() {
        ops.address_of(place).retyped(ty, Upper::BOTH)
    } else {
        load(ops, place, ty)
    }
}

pub(crate) fn load_aggregate(ops: &mut Ops<'_>, access: Access, ty: Type) -> Val {
    let small = ops.fill_cells(ty, |ops, cell, ty| load(ops, access.at(cell.offset), ty));
    small.unwrap_or_else(|| {
        let copy = temporary(ops, ty);
        copy_bytes(ops, ops.natural(copy, ty), access, ops.cx.abi.layouts().of(ty).size, false);
        copy
    })
}

pub(crate) fn store_aggregate(ops: &mut Ops<'_>, access: Access, val: Val) {
    let Some((cells, vals)) = ops.cx.abi.cells(val.ty).zip(ops.cells(val)) else {
        let size = ops.cx.abi.layouts().of(val.ty).size;
        return copy_bytes(ops, access, ops.natural(val, val.ty), size, false);
    };
    for (cell, val) in cells.iter().zip(vals) {
        store(ops, access.at(cell.offset), val);
    }
}

/// The `scalar` that is all of `val`, as the C ABI has it.
#[inline]
pub(crate) fn only_scalar(ops: &mut Ops<'_>, val: Val, scalar: Type) -> Val {
    if !val.ty.is_aggregate() {
        return val;
    }
    let scalar = ops.lowered_type(scalar);
    let Some((cells, vals)) = ops.cx.abi.cells(val.ty).zip(ops.cells(val)) else {
        return load(ops, ops.natural(val, val.ty), scalar);
    };
    // The one cell is less than the scalar only if that is the declared type of a bit-field.
    let empty = ops.any(scalar);
    write_bits(ops, empty, 8 * cells[0].offset, vals[0].ty.bits(), vals[0])
}

/// The value of type `ty` of which `scalar` is all, as the C ABI has it.
#[inline]
pub(crate) fn wrap_scalar(ops: &mut Ops<'_>, scalar: Val, ty: Type) -> Val {
    if !ty.is_aggregate() {
        return scalar;
    }
    let small = ops.fill_cells(ty, |ops, cell, ty| read_bits(ops, scalar, 8 * cell.offset, ty));
    small.unwrap_or_else(|| {
        let whole = temporary(ops, ty);
        store(ops, ops.natural(whole, ty), scalar);
        whole
    })
}
