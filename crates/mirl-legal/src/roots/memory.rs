//! Shows a collector the roots that lie in slots. Each run of them has a frame of its own, from the function's entry on.

use mirl_ir::internal::Inst;
use mirl_ir::{Aggregate, Opcode, Slot, Type};
use rustc_hash::FxHashSet;

use super::frame::{CONTENTS, COUNT, NEXT, field, innermost, set_innermost};
use crate::Unsupported;
use crate::expand::memory::bulk::copy_or_fill;
use crate::expand::memory::store;
use crate::ops::Ops;
use crate::val::Val;

/// The most runs in one function.
const MAX_RUNS: usize = 1 << 16;
const FRAME_WORDS: u64 = CONTENTS + 2;

/// So many values of a type with roots, which lie one after another in a slot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contents {
    pub(super) slot: Slot,
    pub(super) offset: u64,
    pub(super) ty: Type,
    pub(super) count: u64,
}

/// So many things at equal distances in a slot.
#[derive(Clone, Copy)]
pub(super) struct Run {
    slot: Slot,
    offset: u64,
    count: u64,
    stride: u64,
}

/// The roots in the slots that the function uses.
pub(super) fn runs(ops: &Ops<'_>) -> Result<Vec<Run>, Unsupported> {
    let (body, types, layouts) = (ops.out.body(), ops.cx.module.types(), ops.cx.abi.layouts());
    let addresses = body
        .values()
        .map(|value| body.inst(value))
        .filter(|inst| inst.opcode == Opcode::SlotAddress);
    let used: FxHashSet<Slot> = addresses.map(Inst::slot).collect();
    let contents =
        ops.roots.in_memory.iter().filter(|own| own.count > 0 && used.contains(&own.slot));
    let whole = |&Contents { slot, offset, ty, count }| {
        (ty, Run { slot, offset, count, stride: layouts.of(ty).size })
    };
    let (mut pending, mut runs): (Vec<(Type, Run)>, Vec<Run>) =
        (contents.map(whole).collect(), Vec::new());
    while let Some((ty, run)) = pending.pop() {
        match types.get(ty) {
            Some(&Aggregate::Array(element, count)) => {
                let inner = Run { count, stride: layouts.of(element).size, ..run };
                pending.extend(nested(run, inner).take(MAX_RUNS + 1).map(|run| (element, run)));
            }
            Some(record) => {
                for index in (0..record.member_count()).rev() {
                    let member =
                        types.member_type(ty, index).filter(|&member| types.holds_roots(member));
                    let offset = run
                        .offset
                        .saturating_add(layouts.member_bit_offset(ty, index).unwrap_or(0) / 8);
                    pending.extend(member.map(|member| (member, Run { offset, ..run })));
                }
            }
            None => append(&mut runs, run, layouts.of(ty).size),
        }
        if runs.len() + pending.len() > MAX_RUNS {
            return Err(Unsupported::ScatteredRoots(MAX_RUNS));
        }
    }
    Ok(runs)
}

/// The fewest runs that cover an `inner` run at each place of `outer`. Both start at the same offset.
fn nested(outer: Run, inner: Run) -> impl Iterator<Item = Run> {
    let (repeated, along) = if inner.count.saturating_mul(inner.stride) == outer.stride {
        (Run { count: inner.count.saturating_mul(outer.count), ..inner }, Run { count: 1, ..outer })
    } else if inner.count < outer.count {
        (outer, inner)
    } else {
        (inner, outer)
    };
    let offset =
        move |index: u64| repeated.offset.saturating_add(index.saturating_mul(along.stride));
    (0..along.count).map(move |index| Run { offset: offset(index), ..repeated })
}

/// Adds a run of roots. Neighbouring members of a struct share one.
fn append(runs: &mut Vec<Run>, run: Run, word: u64) {
    let run = Run { stride: if run.count == 1 { word } else { run.stride }, ..run };
    let leads_to_run = |last: &&mut Run| {
        (last.slot, last.stride, run.stride) == (run.slot, word, word)
            && last.offset.saturating_add(last.count.saturating_mul(word)) == run.offset
    };
    match runs.last_mut().filter(leads_to_run) {
        Some(last) => last.count = last.count.saturating_add(run.count),
        None => runs.push(run),
    }
}

/// Links the frames of `runs` before all else that the function does. Returns the innermost frame before and after that.
pub(super) fn start(ops: &mut Ops<'_>, runs: &[Run]) -> (Val, Val) {
    let (entry, rest) = (ops.out.body().entry(), ops.out.add_block());
    let body = ops.out.body_mut();
    let insts = body.insts(entry).to_vec();
    body.set_insts(rest, &insts);
    body.move_edges(entry, rest);
    body.cursor = body.origin(insts[0]);
    ops.out.switch_to(entry);
    let callers = innermost(ops);
    let own = if runs.is_empty() { callers } else { link(ops, runs, callers) };
    ops.out.jump(&rest.into());
    (callers, own)
}

/// Clears the slots of `runs`, and links a frame for each after the frame `next`. Returns the last.
fn link(ops: &mut Ops<'_>, runs: &[Run], mut next: Val) -> Val {
    let mut cleared = FxHashSet::default();
    for run in runs.iter().filter(|run| cleared.insert(run.slot)) {
        let room = ops.out.body().slots[run.slot];
        let (start, zero) = (ops.slot_address(run.slot, 0), ops.int(Type::I8, 0));
        let length = ops.int(ops.pointer, room.count as i64);
        let fill = Inst::new(Opcode::MemFill, &[start, zero, length].map(Val::value));
        copy_or_fill(ops, &fill.with_align(room.align.unwrap_or(1)), start, zero, length);
    }
    for run in runs {
        let slot = ops.add_slot_for(ops.pointer, FRAME_WORDS, None);
        let (frame, first) =
            (ops.slot_address(slot, 0), ops.slot_address(run.slot, run.offset as i64));
        let [count, stride] = [run.count.wrapping_neg(), run.stride]
            .map(|number| ops.int(ops.pointer, number as i64));
        for (position, val) in
            [(NEXT, next), (COUNT, count), (CONTENTS, first), (CONTENTS + 1, stride)]
        {
            store(ops, field(ops, frame.value(), position), val);
        }
        next = frame;
    }
    set_innermost(ops, next);
    next
}
