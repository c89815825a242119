//! Jump threading: an edge whose arguments decide the next branch goes straight to where that leads.
//!
//! This undoes the truth values that front ends make for `&&` and `||`, and the status that an inlined callee
//! returns. Only blocks with a few pure instructions are passed, and never a loop's header, which would give
//! the loop a second entry.

#![deny(clippy::wildcard_enum_match_arm)]

use cranelift_entity::SecondaryMap;
use mirl_ir::TerminatorKind::{Branch, Jump, Return, Switch, Table, Trap, Unreachable};
use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Opcode, Type, Value};

use crate::duplicate::duplicate;
use crate::work::{Known, Work, edge_for, is_movable};

const MAX_INSTRUCTIONS: usize = 4;
/// Finding a switch's case takes a search, and each parameter has to be copied.
const MAX_OPERANDS: usize = 64;
/// Each threaded edge repeats the arguments of its way out.
const MAX_REPEATED_ARGUMENTS: usize = 256;

/// Says whether it changed anything.
pub(crate) fn run(work: &mut Work) -> bool {
    work.analyse(Known::Cfg);
    let (body, cfg) = (&work.body, &work.cfg);
    let (mut edges, mut is_copied) = (Vec::new(), SecondaryMap::<Block, bool>::new());
    for &block in cfg.order() {
        let incoming = cfg.incoming(block);
        if incoming.len() < 2 || work.is_led_back_to(block) || !is_passable(body, block) {
            continue;
        }
        for incoming in incoming {
            if !is_copied[incoming.from]
                && let Some(position) = way_out(body, block, incoming.edge)
            {
                edges.push((incoming.edge, Some(position)));
                is_copied[block] = true;
            }
        }
    }
    if !edges.is_empty() {
        duplicate(work, &edges);
    }
    !edges.is_empty()
}

fn is_passable(body: &Body, block: Block) -> bool {
    let (&terminator, insts) = body.insts(block).split_last().expect("a block has a terminator");
    let is_branch = match body.opcode(terminator).terminator_kind() {
        Some(Branch | Switch) => true,
        Some(Jump) => {
            insts.is_empty() && has_branch_on_param(body, body.destination(body.edge(block, 0)))
        }
        Some(Table | Return | Trap | Unreachable) | None => false,
    };
    is_branch
        && (1..=MAX_OPERANDS).contains(&body.params(block).len())
        && body.operands(terminator).len() <= MAX_OPERANDS
        && body.edges(block).all(|edge| body.args(edge).len() <= MAX_REPEATED_ARGUMENTS)
        && insts.len() <= MAX_INSTRUCTIONS
        && insts.iter().all(|&inst| is_movable(body, inst))
}

/// A hint that a constant which gets there will decide something.
fn has_branch_on_param(body: &Body, block: Block) -> bool {
    let is_own =
        |value: Value| body.opcode(value) == Opcode::Param && body.block_of_param(value) == block;
    matches!(*body.insts(block), [only] if body.opcode(only) == Opcode::BrIf && is_own(body.inst(only).operand(0)))
}

/// The position of the edge that `block` takes when it is entered by `entry`, if that is known.
fn way_out(body: &Body, block: Block, entry: Edge) -> Option<usize> {
    let terminator = body.terminator(block);
    let known = |value| evaluate(body, block, entry, value, MAX_INSTRUCTIONS);
    match body.operands(terminator).first() {
        Some(&selector) => edge_for(body, terminator, known(selector)),
        None => body
            .args(body.edge(block, 0))
            .iter()
            .any(|&arg| body.ty(arg) == Type::I1 && known(arg).is_some())
            .then_some(0),
    }
}

/// The constant that `value` is when `block` is entered by `entry`, if `depth` instructions of the block tell.
fn evaluate(body: &Body, block: Block, entry: Edge, value: Value, depth: usize) -> Option<u64> {
    let (inst, ty) = (body.inst(value), body.ty(value));
    if inst.opcode == Opcode::Param && body.block_of_param(value) == block {
        return body.as_constant(body.args(entry)[inst.immediate() as usize]);
    }
    if !body.insts(block).contains(&value) {
        return body.as_constant(value);
    }
    let operand = |index| evaluate(body, block, entry, inst.operand(index), depth.checked_sub(1)?);
    let bits = match *body.operands(value) {
        _ if !ty.is_int() || ty.bits() > 64 => return None,
        [_] if matches!(inst.opcode, Opcode::Zext | Opcode::Trunc) => operand(0)?,
        [first, _] if body.ty(first).is_int() => {
            inst.opcode.evaluate(operand(0)?, operand(1)?, body.ty(first).bits())?
        }
        [first, _] if body.ty(first) == Type::PTR && (operand(0)?, operand(1)?) == (0, 0) => {
            inst.opcode.evaluate(0, 0, 32)?
        }
        _ => return None,
    };
    Some(bits & u64::MAX >> (64 - ty.bits()))
}
