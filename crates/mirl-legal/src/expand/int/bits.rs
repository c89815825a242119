//! Counting, reversing and rotating bits. None of it branches.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use super::checked::modulo_width;
use crate::ops::Ops;
use crate::val::{Upper, Val, Vals, container, spare_bits};

/// `clz`, `ctz` or `popcnt`.
pub(crate) fn count_bits(ops: &mut Ops<'_>, opcode: Opcode, val: Val) -> Val {
    let spare = spare_bits(val.ty);
    let whole = if opcode == Ctz && spare > 0 {
        let stop = ops.single_bit(container(val.ty), val.bits());
        ops.binary(Or, val.retyped(stop.ty, Upper::BOTH), stop)
    } else {
        ops.widen(val, false)
    };
    let mut count = match whole.is_wide() {
        true => count_in_limbs(ops, opcode, whole),
        false => Val::whole(whole.ty, ops.out.plain(opcode, &[whole.value()], whole.ty)),
    };
    if opcode == Clz {
        count = ops.binary(Sub, count, i64::from(spare));
    }
    ops.resize(count, whole.ty, false).retyped(val.ty, Upper::ZEROS)
}

fn count_in_limbs(ops: &mut Ops<'_>, opcode: Opcode, whole: Val) -> Val {
    let mut limbs = ops.parts.of(whole);
    if opcode == Ctz {
        limbs.reverse();
    }
    let mut total = count_bits(ops, opcode, limbs[0]);
    for &limb in &limbs[1..] {
        let own = count_bits(ops, opcode, limb);
        let sum = ops.binary(Add, own, total);
        let is_zero = ops.compare(Eq, limb, 0);
        total = if opcode == Popcnt { sum } else { ops.select(is_zero, sum, own) };
    }
    total
}

/// Reverses the order of the bytes, or of all bits.
pub(crate) fn reverse_order(ops: &mut Ops<'_>, val: Val, each_bit: bool) -> Val {
    if val.ty == Type::I16 && !each_bit {
        return ops.binary(Rotl, val, 8);
    }
    let mut whole = val.retyped(container(val.ty), Upper::BOTH);
    if whole.is_wide() {
        let limbs: Vals = ops
            .parts
            .of(whole)
            .into_iter()
            .rev()
            .map(|limb| reverse_order(ops, limb, each_bit))
            .collect();
        whole = ops.parts.join(whole.ty, &limbs, Upper::BOTH);
    } else {
        let half = whole.bits() / 2;
        for level in if each_bit { 0 } else { 3 }..half.ilog2() {
            whole = swap_neighbours(ops, whole, 1 << level);
        }
        whole = ops.binary(Rotl, whole, i64::from(half));
    }
    ops.binary(Lshr, whole, i64::from(spare_bits(val.ty))).retyped(val.ty, Upper::ZEROS)
}

/// Exchanges each group of `size` bits with its neighbour.
fn swap_neighbours(ops: &mut Ops<'_>, val: Val, size: i64) -> Val {
    let even_groups = (u64::MAX / ((1 << size) + 1)) as i64;
    let even = ops.binary(And, val, even_groups);
    let raised = ops.binary(Shl, even, size);
    let lowered = ops.binary(Lshr, val, size);
    let odd = ops.binary(And, lowered, even_groups);
    ops.binary(Or, raised, odd)
}

/// Shifts `high:low`, and returns the upper half of a left shift or the lower half of a right one.
pub(crate) fn funnel_shift(
    ops: &mut Ops<'_>,
    is_left: bool,
    high: Val,
    low: Val,
    amount: Val,
) -> Val {
    let (ty, width) = (high.ty, i64::from(high.bits()));
    if high == low && matches!(width, 32 | 64) && !high.is_packed() {
        let opcode = if is_left { Rotl } else { Rotr };
        return Val::whole(ty, ops.out.binary(opcode, high.value(), amount.value(), ty));
    }
    let (kept, toward, other, back) =
        if is_left { (high, Shl, low, Lshr) } else { (low, Lshr, high, Shl) };
    let amount = modulo_width(ops, amount);
    let filling = match ops.as_constant(amount).map(|known| (known % width as u64) as i64) {
        Some(0) => return kept,
        Some(known) => ops.binary(back, other, width - known),
        None => {
            // In two steps, because the whole width is out of range for one.
            let last = ops.int(ty, width - 1);
            let rest = ops.binary(Sub, last, amount);
            let begun = ops.binary(back, other, 1);
            ops.binary(back, begun, rest)
        }
    };
    let shifted = ops.binary(toward, kept, amount);
    ops.binary(Or, shifted, filling)
}
