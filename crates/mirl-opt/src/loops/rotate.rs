//! Moves the test of a loop from its top to its bottom, which saves a jump in each turn.
//!
//! The edge into the loop gets its own copy of the test. That copy often folds away.

use mirl_ir::{Block, Edge, Opcode};

use super::add_block_before;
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
    let has_gathered = work.gather_entries();
    let headers: Vec<Block> = work.headers().filter(|&it| tests_at_top(cx, work, it)).collect();
    if headers.is_empty() {
        return has_gathered;
    }
    // Each edge from a test to another loop gets a block. That keeps the copies apart, and so too the headers of a nest.
    let edges = headers.iter().flat_map(|&header| work.body.edges(header));
    let to_loops: Vec<Edge> =
        edges.filter(|&edge| work.loops.is_header(work.body.destination(edge))).collect();
    for edge in to_loops {
        let to = work.body.destination(edge);
        add_block_before(&mut work.body, to, [edge]);
    }
    work.graph_changed();
    work.analyse(Known::Dominators);
    let entries = headers.iter().filter_map(|&header| Some((work.only_entry(header)?.edge, None)));
    let entries: Vec<_> = entries.collect();
    duplicate(work, &entries);
    true
}

/// Whether a third of the loops test at their tops. Other optimisers leave a few that do. The loops must be known.
pub(crate) fn is_often_due(cx: &Context<'_>, work: &Work) -> bool {
    let due = work.headers().filter(|&header| tests_at_top(cx, work, header)).count();
    due > 0 && 3 * due >= work.headers().count()
}

fn tests_at_top(cx: &Context<'_>, work: &Work, header: Block) -> bool {
    let limit = if cx.goal == Goal::Size { MAX_COST_FOR_SIZE } else { MAX_COST };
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
