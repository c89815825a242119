//! Variadic arguments, which lie in an area of the caller's frame.

use mirl_abi::{Area, Passing};
use mirl_ir::{Opcode, Slot, Type};

use crate::emit::access::Access;
use crate::expand::aggregate::{only_scalar, spill};
use crate::expand::memory::{load, store};
use crate::ops::Ops;
use crate::val::Val;

/// Stores `args` in `slot`, which grows to hold them.
pub(crate) fn store_variadics(ops: &mut Ops<'_>, slot: Slot, args: &[Val]) {
    let mut area = Area::EMPTY;
    for &arg in args {
        let stored = match ops.cx.abi.argument(arg.ty) {
            Passing::Ignored => continue,
            Passing::Direct(scalar) => only_scalar(ops, arg, scalar),
            Passing::ByReference | Passing::Expanded => Val::whole(ops.pointer, spill(ops, arg)),
        };
        let is_narrow = stored.ty.is_int() && stored.bits() < 32;
        let stored = if is_narrow { ops.widen(stored, false) } else { stored };
        let room =
            ops.cx.abi.variadic_slot(arg.ty).expect("only an ignored argument takes no room");
        let address = ops.out.slot_address(slot, area.push(room) as i64);
        store(ops, Access::new(address, room.align), stored);
    }
    let slot = &mut ops.out.body_mut().slots[slot];
    (slot.count, slot.align) = (slot.count.max(area.size()), slot.align.max(Some(area.align())));
}

/// Reads the argument that the pointer at `list` points to, and moves that pointer on.
pub(crate) fn next_variadic(ops: &mut Ops<'_>, list: Val, ty: Type) -> Val {
    let Some(room) = ops.cx.abi.variadic_slot(ty) else { return ops.any(ty) };
    let list = ops.natural(list, ops.pointer);
    let mut address = load(ops, list, ops.pointer);
    if room.align > 4 {
        address = ops.binary(Opcode::Add, address, i64::from(room.align) - 1);
        address = ops.binary(Opcode::And, address, -i64::from(room.align));
    }
    let next = ops.binary(Opcode::Add, address, room.size as i64);
    store(ops, list, next);
    let address = match ops.cx.abi.argument(ty) {
        Passing::ByReference | Passing::Expanded => {
            load(ops, Access::new(address.value(), room.align), ops.pointer)
        }
        Passing::Direct(_) | Passing::Ignored => address,
    };
    load(ops, ops.natural(address, ty), ty)
}
