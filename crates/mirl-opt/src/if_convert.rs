//! Replaces a branch around a little arithmetic with that arithmetic and selects.
//!
//! A select cannot be mispredicted, and leaves a loop in one block. But both of its operands are computed, so each
//! arm must be short. Cost: one sweep.

use mirl_ir::internal::{Binding, Body, Inst};
use mirl_ir::{Block, Edge, Opcode, Type, Value};

use crate::function::cost;
use crate::references::{is_managed, may_be_arbitrary};
use crate::work::{Known, Work, is_movable};

/// The most that both arms and the selects may cost together.
const MAX_COST: u32 = 10;
const SELECT_COST: u32 = 3;
const MAX_INSTRUCTIONS: usize = 6;

/// One way from a branch to the merge.
#[derive(Clone, Copy)]
struct Arm {
    /// The block that it passes, if any.
    block: Option<Block>,
    /// The edge into the merge.
    edge: Edge,
}

/// Says whether it changed anything.
pub(crate) fn run(work: &mut Work) -> bool {
    work.analyse(Known::Cfg);
    let plans: Vec<_> =
        work.cfg.order().iter().filter_map(|&block| Some((block, arms(work, block)?))).collect();
    for &(block, arms) in &plans {
        convert(&mut work.body, block, arms);
        work.graph_changed();
    }
    !plans.is_empty()
}

fn arms(work: &Work, block: Block) -> Option<[Arm; 2]> {
    let body = &work.body;
    (body.opcode(body.terminator(block)) == Opcode::BrIf).then_some(())?;
    let [yes, no] = [0, 1].map(|position| {
        let edge = body.edge(block, position);
        let passed = Some(body.destination(edge)).filter(|&it| is_speculable(work, it));
        Arm { block: passed, edge: passed.map_or(edge, |it| body.edge(it, 0)) }
    });
    (body.destination(yes.edge) == body.destination(no.edge)).then_some(())?;
    let insts = [yes, no].into_iter().flat_map(|arm| arm.block).flat_map(|it| body.insts(it));
    let mut total: u32 = insts.map(|&inst| cost(body, inst)).sum();
    for (&a, &b) in body.args(yes.edge).iter().zip(body.args(no.edge)).filter(|(a, b)| a != b) {
        // The machine has no select for anything else, or makes a branch of it.
        let ty = body.ty(a);
        (ty == Type::PTR
            || is_managed(ty) && !may_be_arbitrary(body, a) && !may_be_arbitrary(body, b)
            || ty.is_int() && ty.bits() <= 64
            || ty.is_float() && ty.bits() <= 64 && total == 0)
            .then_some(())?;
        total += SELECT_COST;
    }
    (total <= MAX_COST).then_some([yes, no])
}

/// Whether `block` is reached by one edge, does a little that is quick and harmless, and jumps.
fn is_speculable(work: &Work, block: Block) -> bool {
    use Opcode::*;
    let body = &work.body;
    let (&terminator, insts) = body.insts(block).split_last().expect("a block has a terminator");
    let is_quick = |&inst: &Value| {
        let is_word = |value: &Value| body.ty(*value).is_scalar() && body.ty(*value).bits() <= 64;
        let is_simple = matches!(
            body.opcode(inst),
            Add | Sub
                | Mul
                | And
                | Or
                | Xor
                | Shl
                | Lshr
                | Ashr
                | Rotl
                | Rotr
                | PtrAdd
                | Select
                | Zext
                | Sext
                | Trunc
                | PtrToInt
                | IntToPtr
        );
        (is_simple || body.opcode(inst).negated().is_some())
            && is_movable(body, inst)
            && body.operands(inst).iter().chain([&inst]).all(is_word)
    };
    work.cfg.incoming(block).len() == 1
        && body.params(block).is_empty()
        && body.opcode(terminator) == Br
        && insts.len() <= MAX_INSTRUCTIONS
        && insts.iter().all(is_quick)
}

fn convert(body: &mut Body, block: Block, arms: [Arm; 2]) {
    let mut insts = body.insts(block).to_vec();
    let branch = insts.pop().expect("a block has a terminator");
    let (condition, origin) = (body.inst(branch).operand(0), body.origin(branch));
    for passed in arms.iter().flat_map(|arm| arm.block) {
        let (_, own) = body.insts(passed).split_last().expect("a block has a terminator");
        let start = insts.len();
        insts.extend(own);
        insts[start..].iter().for_each(|&inst| body.forget_site(inst));
        let unknown = |binding: &Binding| Binding::after(origin, binding.part, None);
        let mut bindings = body.bindings(passed).iter().map(unknown).collect();
        body.add_bindings(block, &mut bindings);
    }
    body.cursor = origin;
    let (merge, mut args) = (body.destination(arms[0].edge), body.args(arms[0].edge).to_vec());
    for (position, yes) in args.iter_mut().enumerate() {
        let no = body.args(arms[1].edge)[position];
        if *yes != no {
            *yes = *insts.push_mut(body.make(
                Inst::new(Opcode::Select, &[condition, *yes, no]),
                body.ty(body.params(merge)[position]),
            ));
        }
    }
    *body.inst_mut(branch) = Inst::new(Opcode::Br, &[]);
    insts.push(branch);
    body.set_insts(block, &insts);
    body.clear_edges(block);
    body.add_edge(block, merge, &args);
}
