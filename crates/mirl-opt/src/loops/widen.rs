//! Partial unrolling: has a short counted loop do several turns between two tests.
//!
//! A new loop runs whole groups of turns, for as long as none of them can be the last. The old loop then runs the rest,
//! which is at least one turn, so all values that are used after it stay its own. If the number of turns is a known
//! multiple of the group, the old loop is just the last turn of each group. Where the target has vectors, a group
//! [runs in those](super::vectorise) if it can. Cost: the copies.

use mirl_ir::Opcode::*;
use mirl_ir::internal::{Body, Properties};
use mirl_ir::{Type, Value};

use super::counted::{Appender, Counted};
use super::vectorise::{self, vectorise};
use crate::function::cost;
use crate::renaming::Renaming;
use crate::work::{Context, Known, Work, defined_in, mask};

const MAX_GROUP: u32 = 8;
/// The most that the turns of a group may cost together.
const MAX_COST: u32 = 112;
/// How many instructions are looked through for a limit on the number of turns.
const MAX_DEPTH: u32 = 3;

struct Plan {
    counted: Counted,
    /// How many turns go between two tests.
    group: u32,
    vectors: Option<vectorise::Plan>,
}

/// Whether [`run`] would change anything.
pub(crate) fn has_work(cx: &Context<'_>, work: &mut Work) -> bool {
    !plans(cx, work).is_empty()
}

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, work: &mut Work) -> bool {
    let (plans, mut renaming) = (plans(cx, work), Renaming::default());
    for &Plan { ref counted, group, ref vectors } in &plans {
        let (body, renaming) = (&mut work.body, &mut renaming);
        match (vectors, counted.turns(cx, body)) {
            (Some(plan), _) => vectorise(cx, body, renaming, counted, plan, group),
            (None, Some(turns)) if turns % u64::from(group) == 0 => {
                widen_in_place(cx, body, renaming, counted, group)
            }
            (None, _) => widen(cx, body, renaming, counted, group),
        }
        work.graph_changed();
    }
    !plans.is_empty()
}

fn plans(cx: &Context<'_>, work: &mut Work) -> Vec<Plan> {
    work.analyse(Known::Loops);
    let is_wanted = cx.goal == crate::Goal::Speed;
    let loops =
        work.headers().filter(|_| is_wanted).filter_map(|header| Counted::of(cx, work, header));
    loops.filter_map(|counted| plan(cx, &work.body, counted)).collect()
}

fn plan(cx: &Context<'_>, body: &Body, counted: Counted) -> Option<Plan> {
    let insts = body.insts(counted.block);
    // Beside a call, an allocation or a copy, a test costs next to nothing.
    let is_slow = |&inst: &Value| {
        body.inst(inst).is_call()
            || body.opcode(inst).is(Properties::ALLOCATES)
            || matches!(
                body.opcode(inst),
                MemCopy | MemMove | MemFill | MemoryCopy | MemoryFill | ArrayCopy | ArrayFill
            )
    };
    let width = cx.width(body.ty(body.params(counted.block)[counted.counter]))?;
    if insts.iter().any(is_slow) || width < 32 {
        return None;
    }
    let each = insts.iter().map(|&inst| cost(body, inst)).sum::<u32>().max(1);
    let first = body.args(counted.entry)[counted.counter];
    let span = match (body.as_constant(first), body.as_constant(counted.bound)) {
        _ if let Some(turns) = counted.turns(cx, body) => {
            turns.saturating_mul(counted.step.unsigned_abs())
        }
        (Some(0), _) => greatest(body, counted.bound, MAX_DEPTH),
        (_, Some(0)) => greatest(body, first, MAX_DEPTH),
        _ => u64::MAX,
    };
    // A loop that does what another has left over takes too few turns.
    let most = (span / counted.step.unsigned_abs() / 4).min(u32::MAX.into()) as u32;
    let vectors = vectorise::Plan::of(cx, body, &counted).filter(|it| it.lanes <= most);
    let least = vectors.as_ref().map_or(1, |it| it.lanes);
    let group = most.min(MAX_COST / each * least).min(MAX_GROUP).max(least);
    (group >= 2).then(|| Plan { counted, group: 1 << group.ilog2(), vectors })
}

/// An upper bound on an integer, read as unsigned.
fn greatest(body: &Body, value: Value, depth: u32) -> u64 {
    let inst = body.inst(value);
    let operand =
        |index| depth.checked_sub(1).map_or(u64::MAX, |it| greatest(body, inst.operand(index), it));
    match inst.opcode {
        Const => body.as_constant(value).unwrap_or(u64::MAX),
        And | Umin => operand(0).min(operand(1)),
        Urem => operand(1),
        Zext => operand(0).min(mask(body.ty(inst.operand(0)).bits().min(64))),
        _ => u64::MAX,
    }
}

fn widen(
    cx: &Context<'_>,
    body: &mut Body,
    renaming: &mut Renaming,
    counted: &Counted,
    group: u32,
) {
    let Counted { block, counter, .. } = *counted;
    let (mut out, first) = Appender::before(cx, body, counted);
    let (has_group, stop) = counted.whole_groups(&mut out, first[counter], group);
    out.add(BrIf, &[has_group], Type::VOID);

    let (before, params) = (out.block, out.start_block_like(block));
    let wide = out.block;
    out.body.add_edge(before, wide, &first);
    out.body.add_edge(before, block, &first);
    let current = copy_turns(&mut out, renaming, counted, params, group);
    let goes_on = out.add(Ne, &[current[counter], stop], Type::I1);
    out.add(BrIf, &[goes_on], Type::VOID);
    body.add_edge(wide, wide, &current);
    body.add_edge(wide, block, &current);
}

fn widen_in_place(
    cx: &Context<'_>,
    body: &mut Body,
    renaming: &mut Renaming,
    counted: &Counted,
    group: u32,
) {
    let (mut out, first) = Appender::before(cx, body, counted);
    let (wide, last) = (out.block, copy_turns(&mut out, renaming, counted, first, group - 1));
    out.add(Br, &[], Type::VOID);
    body.add_edge(wide, counted.block, &last);
    body.set_destination(body.edge(counted.block, counted.again), wide);
}

/// Appends `count` turns, the first of which starts with `current`. Returns what the next would start with.
fn copy_turns(
    out: &mut Appender<'_>,
    renaming: &mut Renaming,
    counted: &Counted,
    mut current: Vec<Value>,
    count: u32,
) -> Vec<Value> {
    let block = counted.block;
    for _ in 0..count {
        out.body
            .params(block)
            .iter()
            .zip(&current)
            .for_each(|(&param, &value)| renaming.set(param, value));
        renaming.copy_work(out.body, block, out.block);
        current = renaming.all(out.body.args(out.body.edge(block, counted.again))).to_vec();
    }
    renaming.forget(defined_in(out.body, block));
    current
}
