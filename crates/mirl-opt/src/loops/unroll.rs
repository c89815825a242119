//! Replaces a loop of one block that takes a few turns, known in advance, with that many copies of it.
//!
//! Its indices become constants, so the arrays that it walks can be split into variables.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Edge, Opcode, Value};

use crate::function::cost;
use crate::renaming::{Renaming, append_jump};
use crate::work::{Context, Goal, Known, Work, defined_in};

const MAX_TURNS: u32 = 32;
/// The most that all copies together may cost, before their indices fold.
const MAX_COST: u32 = 400;

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, work: &mut Work) -> bool {
    work.analyse(Known::Loops);
    let limit = if cx.goal == Goal::Size { 0 } else { MAX_COST };
    let plan = |header| {
        let (entry, again) = (
            work.only_entry(header)?,
            work.body.edges(header).position(|edge| work.body.destination(edge) == header)?,
        );
        let turns = (work.cfg.incoming(header).len() == 2)
            .then(|| count_turns(&work.body, header, entry.edge, again))??;
        let each =
            work.body.insts(header).iter().map(|&inst| cost(&work.body, inst).max(1)).sum::<u32>();
        (turns == 1 || each.saturating_mul(turns) <= limit).then_some((header, again, turns))
    };
    let plans: Vec<_> = work.headers().filter_map(plan).collect();
    let mut renaming = Renaming::default();
    for &(block, again, turns) in &plans {
        unroll(&mut work.body, &mut renaming, block, again, turns);
        work.graph_changed();
    }
    !plans.is_empty()
}

/// Runs the counter that the loop's test reads. The edge at position `again` leads back.
fn count_turns(body: &Body, block: Block, entry: Edge, again: usize) -> Option<u32> {
    let branch =
        Some(body.inst(body.terminator(block))).filter(|inst| inst.opcode == Opcode::BrIf)?;
    let test = Some(body.inst(branch.operand(0))).filter(|test| test.opcode.negated().is_some())?;
    let (tested, bound) = (test.operand(0), body.as_constant(test.operand(1))?);
    let counter =
        if body.opcode(tested) == Opcode::Add { body.inst(tested).operand(0) } else { tested };
    let position = body
        .params(block)
        .iter()
        .position(|&param| param == counter)
        .filter(|_| body.ty(counter).is_int())?;
    let next = body.args(body.edge(block, again))[position];
    let step = Some(body.inst(next)).filter(|step| {
        step.opcode == Opcode::Add
            && step.operand(0) == counter
            && (tested == counter || tested == next)
    })?;
    let (step, width) = (body.as_constant(step.operand(1))?, body.ty(counter).bits());
    let mut now = body.as_constant(body.args(entry)[position])?;
    (1..=MAX_TURNS).find(|_| {
        let before = now;
        now = now.wrapping_add(step) & u64::MAX >> (64 - width);
        test.opcode.evaluate(if tested == counter { before } else { now }, bound, width)
            == Some(again as u64)
    })
}

/// The copies come first, in a new start of the block. The original is the last turn, so its values keep their uses.
fn unroll(body: &mut Body, renaming: &mut Renaming, block: Block, again: usize, turns: u32) {
    let (params, insts) = (body.params(block).to_vec(), body.insts(block).to_vec());
    let terminator = body.terminator(block);
    let (last, back) = (body.add_block(), body.edge(block, again));
    body.keep_only_edge(block, body.edge(block, 1 - again));
    *body.inst_mut(terminator) = Inst::new(Opcode::Br, &[]);
    body.move_edges(block, last);
    body.set_insts(last, &insts);
    body.set_insts(block, &[]);
    let bindings = body.replace_bindings(block, &[]);
    body.replace_bindings(last, &bindings);
    body.clear_params(block);

    let mut current: Vec<Value> =
        params.iter().map(|&param| body.add_param(block, body.ty(param))).collect();
    for _ in 1..turns {
        params.iter().zip(&current).for_each(|(&param, &value)| renaming.set(param, value));
        renaming.copy_work(body, last, block);
        current = renaming.all(body.args(back)).to_vec();
    }
    params.iter().for_each(|&param| body.attach_param(last, param));
    renaming.forget(defined_in(body, last));
    append_jump(body, block, None);
    body.add_edge(block, last, &current);
}
