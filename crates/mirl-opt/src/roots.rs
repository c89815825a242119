//! Where the roots lie in a slot. A collector finds them by the slot's type, and may change them.

use mirl_ir::internal::Body;
use mirl_ir::{Aggregate, StackSlot, Type};

use crate::work::Context;

/// No longer access is compared with the roots of its slot.
const MAX_ACCESS_BYTES: u64 = 64;

/// Whether a slot of `body` holds roots. Those start as null in each call, so the body needs a frame of its own.
pub(crate) fn has_slot_of_roots(cx: &Context<'_>, body: &Body) -> bool {
    body.slots.values().any(|slot| cx.module.types().holds_roots(slot.ty))
}

/// Whether an access of a `ty` at `offset` takes a root of `slot` as a root, or else keeps clear of them all.
pub(crate) fn respects_roots(cx: &Context<'_>, slot: StackSlot, offset: u64, ty: Type) -> bool {
    let size = cx.layouts.store_size(ty);
    ty == Type::ROOT && root_around(cx, slot, offset) == Some(offset)
        || size <= MAX_ACCESS_BYTES
            && (0..size).all(|byte| root_around(cx, slot, offset.wrapping_add(byte)).is_none())
}

/// The offset of the root of `slot` that has the byte at `offset`, if one does.
pub(crate) fn root_around(cx: &Context<'_>, slot: StackSlot, offset: u64) -> Option<u64> {
    let (types, size) = (cx.module.types(), |ty| cx.layouts.of(ty).size);
    let (mut ty, mut within) = (slot.ty, offset.checked_rem(size(slot.ty))?);
    while types.holds_roots(ty) && within < size(ty) {
        (ty, within) = match types.get(ty) {
            None => return Some(offset - within),
            Some(&Aggregate::Array(element, _)) => (element, within % size(element)),
            Some(record) => {
                let start = |index| Some(cx.layouts.member_bit_offset(ty, index)? / 8);
                let index =
                    last_such_that(record.member_count(), |index| start(index) <= Some(within));
                (types.member_type(ty, index)?, within - start(index)?)
            }
        };
    }
    None
}

/// The last number below `count` that passes `test`, which zero does, and which none does after one that fails.
fn last_such_that(count: u64, test: impl Fn(u64) -> bool) -> u64 {
    let (mut passes, mut fails) = (0, count);
    while passes + 1 < fails {
        let middle = passes.midpoint(fails);
        if test(middle) { passes = middle } else { fails = middle }
    }
    passes
}
