//! Moves the test of a loop from its top to its bottom, which saves a jump in each turn.
//!
//! The edge into the loop gets its own copy of the test. That copy often folds away.

use cranelift_entity::SecondaryMap;
use mirl_ir::{Block, Opcode};

use crate::duplicate::duplicate;
use crate::function::cost;
use crate::work::{Context, Goal, Known, Work};

/// The most that a test may cost, for speed and for size.
const MAX_COST: u32 = 16;
const MAX_COST_FOR_SIZE: u32 = 5;
/// How many edges of a latch are looked at. Each case of a huge switch may lead back, and asks again.
const MAX_LATCH_EDGES: usize = 64;

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, work: &mut Work) -> bool {
    work.analyse(Known::Loops);
    let limit = if cx.goal == Goal::Size { MAX_COST_FOR_SIZE } else { MAX_COST };
    let (mut edges, mut is_copied) = (Vec::new(), SecondaryMap::<Block, bool>::new());
    for header in work.headers().filter(|&header| tests_at_top(work, header, limit)) {
        if let Some(entry) = work.only_entry(header).filter(|entry| !is_copied[entry.from]) {
            edges.push((entry.edge, None));
            is_copied[header] = true;
        }
    }
    if !edges.is_empty() {
        duplicate(work, &edges);
    }
    !edges.is_empty()
}

fn tests_at_top(work: &Work, header: Block, limit: u32) -> bool {
    let body = &work.body;
    let ends_with = |block, opcode| body.opcode(body.terminator(block)) == opcode;
    let mut latches = work
        .cfg
        .incoming(header)
        .iter()
        .filter(|incoming| work.dominators.dominates(header, incoming.from));
    ends_with(header, Opcode::BrIf)
        && body.edges(header).any(|edge| !work.loop_holds(header, body.destination(edge)))
        && body.insts(header).len() <= 2 * limit as usize
        && body.insts(header).iter().map(|&inst| cost(body, inst)).sum::<u32>() <= limit
        && latches.all(|latch| latch.from != header && !leaves(work, header, latch.from))
}

/// Whether a latch is itself a test of the loop.
fn leaves(work: &Work, header: Block, latch: Block) -> bool {
    let mut edges = work.body.edges(latch).take(MAX_LATCH_EDGES);
    edges.any(|edge| !work.loop_holds(header, work.body.destination(edge)))
}
