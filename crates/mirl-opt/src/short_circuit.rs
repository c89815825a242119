//! Splits a branch on the `and` or the `or` of two tests into two branches, so that the second may not be needed.
//!
//! Cost: nothing much for a function without such a branch, and else one sweep to count uses.

use mirl_ir::Opcode::*;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Type, Value};

use crate::work::{Known, Work, count_uses};

/// Each split repeats the arguments of one edge.
const MAX_REPEATED_ARGUMENTS: usize = 8;

/// Says whether it changed anything.
pub(crate) fn run(work: &mut Work) -> bool {
    work.analyse(Known::Cfg);
    let body = &mut work.body;
    let mut blocks: Vec<Block> = work
        .cfg
        .order()
        .iter()
        .copied()
        .filter(|&it| compound_condition(body, it).is_some())
        .collect();
    if blocks.is_empty() {
        return false;
    }
    let (uses, block_count) = (count_uses(body, &work.cfg), body.block_count());
    while let Some(block) = blocks.pop() {
        let Some(condition) = compound_condition(body, block) else { continue };
        let parts = [0, 1].map(|index| body.inst(condition).operand(index));
        let is_test = |&part: &Value| {
            body.opcode(part).negated().is_some() || matches!(body.opcode(part), And | Or)
        };
        if uses[condition] == 1 && parts.iter().all(is_test) {
            blocks.extend([block, split(body, block, condition, parts)]);
        }
    }
    let has_changed = body.block_count() > block_count;
    if has_changed {
        work.graph_changed();
    }
    has_changed
}

fn compound_condition(body: &Body, block: Block) -> Option<Value> {
    let branch = Some(body.inst(body.terminator(block))).filter(|inst| inst.opcode == BrIf)?;
    let is_short = |edge| body.args(edge).len() <= MAX_REPEATED_ARGUMENTS;
    Some(branch.operand(0))
        .filter(|&it| matches!(body.opcode(it), And | Or) && body.edges(block).all(is_short))
}

/// Returns the block of the second branch.
fn split(body: &mut Body, block: Block, condition: Value, [first, second]: [Value; 2]) -> Block {
    let (branch, rest) = (body.terminator(block), body.add_block());
    let decided = usize::from(body.opcode(condition) == And);
    let shortcut = body.edge(block, decided);
    let (to, args) = (body.destination(shortcut), body.args(shortcut).to_vec());
    body.move_edges(block, rest);
    body.cursor = body.origin(branch);
    body.append(rest, Inst::new(BrIf, &[second]), Type::VOID);
    body.operands_mut(branch)[0] = first;
    for position in 0..2 {
        if position == decided {
            body.add_edge(block, to, &args)
        } else {
            body.add_edge(block, rest, &[])
        };
    }
    rest
}
