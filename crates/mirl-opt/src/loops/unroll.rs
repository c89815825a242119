//! Replaces a loop of one block that takes a few turns, known in advance, with that many copies of it.
//!
//! Its indices become constants, so the arrays that it walks can be split into variables.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Opcode, Value};

use super::counted::Counted;
use crate::function::cost;
use crate::renaming::{Renaming, append_jump};
use crate::work::{Context, Goal, Known, Work, defined_in};

const MAX_TURNS: u64 = 32;
/// The most that all copies together may cost, before their indices fold.
const MAX_COST: u32 = 400;

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, work: &mut Work) -> bool {
    work.analyse(Known::Loops);
    let limit = if cx.goal == Goal::Size { 0 } else { MAX_COST };
    let plan = |header| {
        let counted = Counted::of(cx, work, header)?;
        let (again, turns) =
            (counted.again, counted.turns(cx, &work.body).filter(|&it| it <= MAX_TURNS)? as u32);
        let each =
            work.body.insts(header).iter().map(|&inst| cost(&work.body, inst).max(1)).sum::<u32>();
        // An earlier optimiser has weighed the loop, but may have stopped before its slots could be promoted.
        let mut operands =
            work.body.insts(header).iter().flat_map(|&inst| work.body.operands(inst));
        let indexes_slot = operands.any(|&it| work.body.opcode(it) == Opcode::SlotAddress);
        let limit = if work.is_naive {
            limit
        } else if indexes_slot {
            limit / 4
        } else {
            limit / 16
        };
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
