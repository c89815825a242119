//! Keeps a place that a loop of one block loads and stores in a parameter, from one turn to the next.
//!
//! The stores go too, and one follows the loop, if nothing else in it could see them or trap.
//! Cost: for each of a few stores of a short loop, a look at all its instructions.

use mirl_ir::Opcode::*;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Edge, Type, Value};

use super::add_block_before;
use super::counted::{is_invariant, walks_in_bounds};
use crate::alias::{Aliases, Place, is_ordered};
use crate::interprocedural::Interprocedural;
use crate::work::{Context, Known, Work, is_movable};

const MAX_INSTRUCTIONS: usize = 128;
/// Each place takes a local.
const MAX_PLACES: usize = 6;

struct Plan {
    /// The loads and stores of the place, in order. The first is a load.
    accesses: Vec<Value>,
    sinks_store: bool,
}

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, ipo: Interprocedural<'_>, work: &mut Work) -> bool {
    work.analyse(Known::Loops);
    let body = &work.body;
    let with_entry = |block: Block| {
        let is_simple = matches!(work.cfg.incoming(block), [_, back] if back.from == block)
            && body.opcode(body.terminator(block)) == BrIf
            && body.insts(block).len() <= MAX_INSTRUCTIONS;
        Some((block, work.only_entry(block)?.edge))
            .filter(|_| is_simple && fixed_stores(body, block).next().is_some())
    };
    let loops: Vec<(Block, Edge)> = work.headers().filter_map(with_entry).collect();
    if loops.is_empty() {
        return false;
    }
    work.trace_pointers(cx, ipo, false);
    let aliases = Aliases { cx, body: &work.body, provenance: &work.provenance };
    let plans = |block| {
        let plans =
            fixed_stores(aliases.body, block).filter_map(|store| plan(aliases, ipo, block, store));
        plans.take(MAX_PLACES).collect::<Vec<_>>()
    };
    let mut loops: Vec<_> =
        loops.into_iter().map(|(block, entry)| (block, entry, plans(block))).collect();
    loops.retain(|(.., plans)| !plans.is_empty());
    // The last first: the way out of one loop may be the edge into the next.
    for (block, entry, plans) in loops.iter().rev() {
        carry(&mut work.body, *block, *entry, plans);
        work.graph_changed();
    }
    !loops.is_empty()
}

/// The plain stores of scalars whose address is the same in each turn.
fn fixed_stores(body: &Body, block: Block) -> impl Iterator<Item = Value> {
    body.insts(block).iter().copied().filter(move |&value| {
        let inst = body.inst(value);
        inst.opcode == Store
            && !is_ordered(inst)
            && body.ty(inst.operand(1)).is_scalar()
            && is_invariant(body, block, inst.operand(0))
    })
}

/// What to do about the place of `store`, if that is the last one there.
fn plan(
    aliases: Aliases<'_>,
    ipo: Interprocedural<'_>,
    block: Block,
    store: Value,
) -> Option<Plan> {
    let Aliases { cx, body, .. } = aliases;
    let (place, &[address, stored]) = (Place::of_access(cx, body, store), body.operands(store))
    else {
        return None;
    };
    let mut plan = Plan { accesses: Vec::new(), sinks_store: true };
    let mut has_stored = false;
    for &value in body.insts(block).split_last()?.1.iter().filter(|&&it| !is_movable(body, it)) {
        let inst = body.inst(value);
        let other = (matches!(inst.opcode, Load | Store) && !is_ordered(inst))
            .then(|| Place::of_access(cx, body, value));
        if other.is_some() && inst.operand(0) == address {
            let moved = if inst.opcode == Load { value } else { inst.operand(1) };
            // The first load moves before the loop. `inbounds` counts only if nothing on the way can keep it from running.
            let can_move = place.is_always_readable(cx, body)
                || plan.sinks_store && (!has_stored || place.cannot_trap(cx, body));
            let is_sound = !plan.accesses.is_empty() || inst.opcode == Load && can_move;
            (is_sound && body.ty(moved) == body.ty(stored)).then(|| plan.accesses.push(value))?;
        } else if ipo.clobber(cx, body, value).is_some_and(|it| aliases.may_touch(it, place)) {
            return None;
        } else {
            let cannot_trap = |other: Place| {
                other.cannot_trap(cx, body) || walks_in_bounds(body, block, inst.operand(0))
            };
            has_stored |= inst.opcode == Store;
            plan.sinks_store &=
                other.is_some_and(|it| cannot_trap(it) && !aliases.may_overlap(it, place));
        }
    }
    (plan.accesses.iter().rfind(|&&it| body.opcode(it) == Store) == Some(&store)).then_some(plan)
}

fn carry(body: &mut Body, block: Block, entry: Edge, plans: &[Plan]) {
    let again = usize::from(body.destination(body.edge(block, 0)) != block);
    let (back, exit) = (body.edge(block, again), body.edge(block, 1 - again));
    let (before, after) = (
        add_block_before(body, block, [entry]),
        add_block_before(body, body.destination(exit), [exit]),
    );
    let mut insts = body.insts(block).to_vec();
    for Plan { accesses, sinks_store } in plans {
        let (load, ty) = (*body.inst(accesses[0]), body.ty(accesses[0]));
        let first = insert_before_jump(body, before, load, ty);
        body.add_arg(body.edge(before, 0), first);
        let (mut current, mut last_store) = (body.add_param(block, ty), load);
        for &access in accesses {
            let inst = *body.inst(access);
            if inst.opcode == Store {
                (current, last_store) = (inst.operand(1), inst);
            } else {
                // A select of one value is that value, to the next simplification.
                let always = body.constant(Type::I1, 1);
                *body.inst_mut(access) = Inst::new(Select, &[always, current, current]);
            }
        }
        body.add_arg(back, current);
        if *sinks_store {
            insts.retain(|inst| body.opcode(*inst) != Store || !accesses.contains(inst));
            insert_before_jump(body, after, last_store, Type::VOID);
        }
    }
    body.set_insts(block, &insts);
}

/// Adds an instruction to a block that only jumps, or that has only such instructions.
fn insert_before_jump(body: &mut Body, block: Block, inst: Inst, ty: Type) -> Value {
    let (mut insts, value) = (body.insts(block).to_vec(), body.make(inst, ty));
    insts.insert(insts.len() - 1, value);
    body.set_insts(block, &insts);
    value
}
