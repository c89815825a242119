//! Tail merging: what several blocks do last, before they jump to one place, is done once in a block of its own.
//!
//! Operands that differ become parameters of that block. No way through the function does more or less than before, so
//! the gain is in size alone. Cost: a sort of the edges into each merge, and a bounded look at the end of each block.

mod tail;

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::Incoming;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Opcode, Value};

use self::tail::{Tail, is_same, last_effect, offset_of};
use crate::renaming::append_jump;
use crate::work::{Context, Known, Work, count_uses};

/// A merge with more parameters is left alone: each step compares them all.
const MAX_PARAMS: usize = 32;

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, work: &mut Work) -> bool {
    work.analyse(Known::Dominators);
    let (mut uses, mut has_changed) = (None, false);
    for &merge in work.cfg.order() {
        for group in groups(work, merge) {
            let uses = uses.get_or_insert_with(|| count_uses(&work.body, &work.cfg));
            has_changed |= merge_group(cx, &mut work.body, uses, group);
        }
    }
    if has_changed {
        work.graph_changed();
    }
    has_changed
}

/// The blocks that jump forward to `merge`, in groups whose last effects look alike. Such a block dominates no other.
fn groups(work: &Work, merge: Block) -> Vec<Vec<Block>> {
    let (body, incoming) = (&work.body, work.cfg.incoming(merge));
    if incoming.len() < 2 || body.params(merge).len() > MAX_PARAMS {
        return Vec::new();
    }
    let with_key = |&Incoming { from, .. }: &Incoming| {
        let jumps_forward = body.opcode(body.terminator(from)) == Opcode::Br
            && !work.dominators.dominates(merge, from);
        let last = body.inst(last_effect(body, from, &[]).filter(|_| jumps_forward)?);
        let place = match last.opcode {
            Opcode::Load | Opcode::Store => offset_of(body, last.operand(0)).unwrap_or(0),
            Opcode::MemoryLoad | Opcode::MemoryStore => body.inst(last.operand(0)).bits(),
            Opcode::Call | Opcode::StructGet | Opcode::StructSet => last.immediate().into(),
            _ => 0,
        };
        Some(((last.opcode as u32, place), from))
    };
    let mut keyed: Vec<_> = incoming.iter().filter_map(with_key).collect();
    keyed.sort_unstable();
    let alike = keyed.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1);
    alike.map(|group| group.iter().map(|&(_, block)| block).collect()).collect()
}

/// Merges all of `blocks` if that pays, and else those whose last effects have the same literals.
fn merge_group(
    cx: &Context<'_>,
    body: &mut Body,
    uses: &SecondaryMap<Value, u32>,
    mut blocks: Vec<Block>,
) -> bool {
    if let Some(tail) = Tail::best(cx, body, uses, &blocks) {
        share(cx, body, &blocks, &tail);
        return true;
    }
    let literals = |&block: &Block| -> Vec<_> {
        let operands = last_effect(body, block, &[]).map_or(&[][..], |it| body.operands(it));
        let key = |it: &Inst| it.opcode.is_literal().then(|| (it.bits(), it.immediate()));
        operands.iter().map(|&it| key(body.inst(it))).collect()
    };
    blocks.sort_by_cached_key(literals);
    let parts: Vec<&[Block]> = blocks.chunk_by(|a, b| literals(a) == literals(b)).collect();
    let mut has_changed = false;
    for part in parts.into_iter().filter(|part| (2..blocks.len()).contains(&part.len())) {
        if let Some(tail) = Tail::best(cx, body, uses, part) {
            share(cx, body, part, &tail);
            has_changed = true;
        }
    }
    has_changed
}

/// Takes `tail` out of each of `blocks`, and has them jump to one copy of it.
fn share(cx: &Context<'_>, body: &mut Body, blocks: &[Block], tail: &Tail) {
    let (shared, merge) = (body.add_block(), body.destination(body.edge(blocks[0], 0)));
    // What each row of values is in the shared block.
    let mut known: Vec<(&[Value], Value)> = Vec::new();
    for input in &tail.inputs {
        let common = |ty, &value: &Value| cx.module.types().common_supertype(ty, body.ty(value));
        let ty =
            input.row.iter().try_fold(body.ty(input.row[0]), common).expect("all fit one place");
        known.push((&input.row, body.add_param(shared, ty)));
    }
    let value_of = |body: &Body, known: &[(&[Value], Value)], row: &[Value]| {
        let found = known.iter().find(|(own, _)| *own == row).map(|&(_, value)| value);
        debug_assert!(found.is_some() || is_same(body, row));
        found.unwrap_or(row[0])
    };
    for step in tail.steps.iter().rev() {
        let model = step.row[0];
        let operands: Vec<Value> =
            tail::operand_rows(body, &step.row).map(|row| value_of(body, &known, &row)).collect();
        let inst = body.with_operands(*body.inst(model), &operands);
        body.cursor = body.origin(model);
        let copy = body.append(shared, inst, body.ty(model));
        body.forget_site(copy);
        // An offset may be copied twice. Each copy serves the steps that follow it.
        known.insert(0, (&step.row, copy));
    }
    let args: Vec<Value> =
        tail::argument_rows(body, blocks).map(|row| value_of(body, &known, &row)).collect();
    append_jump(body, shared, None);
    body.add_edge(shared, merge, &args);

    for (position, &block) in blocks.iter().enumerate() {
        let moved = tail.moved(position);
        let kept: Vec<Value> =
            body.insts(block).iter().copied().filter(|it| !moved.contains(it)).collect();
        body.set_insts(block, &kept);
        body.map_bound(block, |bound| Some(bound).filter(|it| !moved.contains(it)));
        let args: Vec<Value> = tail.inputs.iter().map(|input| input.row[position]).collect();
        body.set_destination(body.edge(block, 0), shared);
        body.set_args(body.edge(block, 0), &args);
    }
}
