//! Moves bytes between registers. Shuffles, truncation and byte reversal are all one gathering of bytes.

use mirl_ir::{Type, Value};

use super::packing::{int_lanes, with_lane_bytes};
use crate::emit::{REGISTER, Values};
use crate::expand::vector::shuffle_indices;
use crate::ops::Ops;
use crate::val::{Val, usual_lane_bytes};

pub(super) fn shuffle_packed(
    ops: &mut Ops<'_>,
    ty: Type,
    first: Val,
    second: Val,
    indices: Val,
) -> Option<Val> {
    if !first.is_packed() || !ops.is_packed(ty) {
        return None;
    }
    let (count, indices) = (first.ty.lane_count() as usize, shuffle_indices(ops, indices));
    let is_known = |&index: &usize| {
        ops.parts.known_lanes(if index < count { first } else { second }).is_some()
    };
    if indices.iter().all(is_known) {
        return None;
    }
    let bytes = usize::from(first.lane_bytes());
    let (mut sources, second) =
        (ops.parts.registers(first), with_lane_bytes(ops, second, first.lane_bytes()));
    let second_start = sources.len() * REGISTER;
    sources.extend(ops.parts.registers(second));
    let start = |index: usize| {
        if index < count { index * bytes } else { second_start + (index - count) * bytes }
    };
    let shape = int_lanes(ty, first.lane_bytes());
    let gathered = gather(ops, &sources, shape, |byte| start(indices[byte / bytes]) + byte % bytes);
    Some(ops.parts.repack(gathered, ty))
}

pub(super) fn reverse_bytes(ops: &mut Ops<'_>, val: Val) -> Val {
    let last = usize::from(val.lane_bytes()) - 1;
    gather(ops, &ops.parts.registers(val), val.ty, |byte| byte ^ last)
}

/// The vector whose every byte is the one that `source_of` names, counting through all of `sources`.
pub(super) fn gather(
    ops: &mut Ops<'_>,
    sources: &[Value],
    ty: Type,
    source_of: impl Fn(usize) -> usize,
) -> Val {
    let size = ty.bits() as usize / 8;
    let register = |start| {
        ops.out.gather_register(sources, (start..size.min(start + REGISTER)).map(&source_of))
    };
    let registers: Values = (0..size).step_by(REGISTER).map(register).collect();
    ops.parts.pack_registers(ty, usual_lane_bytes(ty), &registers)
}
