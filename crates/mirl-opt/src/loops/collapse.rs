//! Replaces a counted loop with its last turn, if the others only count, or fill or copy neighbouring elements.
//!
//! Those turns become a `mem.fill` or a `mem.copy`. The addresses must be `inbounds`: a loop that ran off the end of
//! memory would leave its earlier stores there, and the one instruction would not. Cost: a look at each short loop.

use mirl_ir::Opcode::*;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Type, Value};

use super::counted::{Appender, Counted, is_invariant, walks_in_bounds};
use crate::alias::{Aliases, is_ordered};
use crate::interprocedural::Interprocedural;
use crate::renaming::{Renaming, append_jump};
use crate::work::{Context, Known, Work, defined_in, is_movable, mask};

/// What the turns of a loop do besides counting.
#[derive(Clone, Copy)]
enum Effect {
    Nothing,
    /// `source` is the byte to fill with, or the address to copy from.
    Bulk {
        opcode: mirl_ir::Opcode,
        store: Value,
        source: Value,
        stride: i64,
    },
}

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, ipo: Interprocedural<'_>, work: &mut Work) -> bool {
    work.analyse(Known::Loops);
    let only_counts = |it: &Counted| {
        it.is_exact(&work.body)
            && (0..work.body.params(it.block).len()).all(|at| it.step_of(&work.body, at).is_some())
    };
    let loops: Vec<Counted> =
        work.headers().filter_map(|it| Counted::of(cx, work, it)).filter(only_counts).collect();
    if loops.is_empty() {
        return false;
    }
    work.trace_pointers(cx, ipo, false);
    let aliases = Aliases { cx, body: &work.body, provenance: &work.provenance };
    let plans: Vec<_> = loops.iter().filter_map(|it| Some((it, effect(aliases, it)?))).collect();
    let mut renaming = Renaming::default();
    for &(counted, effect) in &plans {
        collapse(cx, &mut work.body, &mut renaming, counted, effect);
        work.graph_changed();
    }
    !plans.is_empty()
}

fn effect(aliases: Aliases<'_>, counted: &Counted) -> Option<Effect> {
    let Aliases { cx, body, .. } = aliases;
    let (_, insts) = body.insts(counted.block).split_last()?;
    let mut accesses = insts.iter().copied().filter(|&inst| !is_movable(body, inst));
    let (load, store) = match [(); 3].map(|()| accesses.next()) {
        [None, ..] => return Some(Effect::Nothing),
        [Some(store), None, _] => (None, store),
        [load, Some(store), None] => (load, store),
        _ => return None,
    };
    let &[address, stored] = body.operands(store) else { return None };
    let (ty, stride) = (body.ty(stored), cx.layouts.store_size(body.ty(stored)) as i64);
    let walks = |access: Value, opcode| {
        let inst = body.inst(access);
        inst.opcode == opcode
            && !is_ordered(inst)
            && walks_in_bounds(body, counted.block, inst.operand(0))
            && counted.stride_of(cx, body, inst.operand(0)) == Some(stride)
    };
    if !ty.is_scalar() || i64::from(cx.layouts.bits(ty)) != 8 * stride || !walks(store, Store) {
        return None;
    }
    let (opcode, source) = match load {
        None => (MemFill, stored),
        Some(load) => {
            (load == stored && walks(load, Load)).then(|| (MemCopy, body.inst(load).operand(0)))?
        }
    };
    let is_sound = match opcode {
        MemCopy => !aliases.may_share_object(address, source),
        _ if ty == Type::I8 => is_invariant(body, counted.block, source),
        _ => body
            .as_constant(source)
            .is_some_and(|bits| bits == (bits & 0xff) * (mask(8 * stride as u32) / 0xff)),
    };
    is_sound.then_some(Effect::Bulk { opcode, store, source, stride })
}

fn collapse(
    cx: &Context<'_>,
    body: &mut Body,
    renaming: &mut Renaming,
    counted: &Counted,
    effect: Effect,
) {
    let block = counted.block;
    let steps: Vec<i64> =
        (0..body.params(block).len()).filter_map(|at| counted.step_of(body, at)).collect();
    let (mut out, first) = Appender::before(cx, body, counted);
    let distance = counted.distance(&mut out, first[counted.counter]);
    let skipped = out.with_constant(Udiv, distance, counted.step.abs());

    if let Effect::Bulk { opcode, store, source, stride } = effect {
        out.body
            .params(block)
            .iter()
            .zip(&first)
            .for_each(|(&param, &value)| renaming.set(param, value));
        let address = out.body.inst(store).operand(0);
        renaming.copy_pure_work(out.body, block, out.block);
        let source = match out.body.as_constant(source) {
            Some(bits) if opcode == MemFill => out.body.constant(Type::I8, bits),
            _ => renaming.get(source),
        };
        let count = out.resize(skipped, address);
        let count = out.with_constant(Add, count, 1);
        let length = out.with_constant(Mul, count, stride);
        out.add(opcode, &[renaming.get(address), source, length], Type::VOID);
        renaming.forget(defined_in(out.body, block));
        let kept: Vec<Value> =
            out.body.insts(block).iter().copied().filter(|&it| it != store).collect();
        out.body.set_insts(block, &kept);
    }

    let last_value = |(&value, &step): (&Value, &i64)| {
        let turns = out.resize(skipped, value);
        let distance = out.with_constant(Mul, turns, step);
        out.advance(value, distance)
    };
    let last: Vec<Value> = first.iter().zip(&steps).map(last_value).collect();
    let before = out.block;
    append_jump(body, before, None);
    body.add_edge(before, block, &last);
    body.keep_only_edge(block, body.edge(block, 1 - counted.again));
    *body.inst_mut(body.terminator(block)) = Inst::new(Br, &[]);
}
