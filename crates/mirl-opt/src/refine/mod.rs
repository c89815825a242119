//! Gives each block parameter and select of a reference the most exact type that all its values have.
//!
//! `simplify` then drops the casts and the checks that the type proves. Cost: three sweeps, and the [flow] of types.

pub(crate) mod flow;

use mirl_ir::internal::Body;
use mirl_ir::{Block, Opcode, Type, Value};

use self::flow::{Nodes, TypeFlow};
use crate::work::{Context, Known, Work};

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, work: &mut Work) -> bool {
    work.analyse(Known::Cfg);
    let (body, blocks, nodes) = (&mut work.body, work.cfg.order(), Nodes::default());
    let mut flow = TypeFlow::new(cx.module.types(), body.value_count());
    declare_merges(&mut flow, nodes, body, blocks);
    if flow.is_empty() {
        return false;
    }
    connect_merges(&mut flow, nodes, body, blocks);
    flow.solve();
    let has_changed = body.values().any(|value| flow.refined(nodes.of(value)).is_some());
    if has_changed {
        retype(&flow, nodes, body, blocks);
    }
    has_changed
}

/// Lets the parameters of all `blocks` but the entry, and their selects, be refined.
pub(crate) fn declare_merges(flow: &mut TypeFlow<'_>, nodes: Nodes, body: &Body, blocks: &[Block]) {
    for &block in blocks {
        let params = body.params(block).iter().copied().filter(|_| block != body.entry());
        params
            .chain(selects(body, block))
            .for_each(|merge| flow.declare(nodes.of(merge), body.ty(merge)));
    }
}

/// Has the values of those flow to them.
pub(crate) fn connect_merges(flow: &mut TypeFlow<'_>, nodes: Nodes, body: &Body, blocks: &[Block]) {
    for &block in blocks {
        for select in selects(body, block) {
            body.operands(select)[1..]
                .iter()
                .for_each(|&arm| flow.give(nodes, body, arm, nodes.of(select)));
        }
        for edge in body.edges(block) {
            let pairs = body.args(edge).iter().zip(body.params(body.destination(edge)));
            pairs.for_each(|(&arg, &param)| flow.give(nodes, body, arg, nodes.of(param)));
        }
    }
}

/// Gives the values of `body` the types that were found.
pub(crate) fn retype(flow: &TypeFlow<'_>, nodes: Nodes, body: &mut Body, blocks: &[Block]) {
    for value in body.values() {
        flow.refined(nodes.of(value)).into_iter().for_each(|ty| body.set_type(value, ty));
    }
    for &block in blocks {
        for select in selects(body, block).collect::<Vec<_>>() {
            for arm in [1, 2] {
                body.operands_mut(select)[arm] =
                    literal_as(body, body.operands(select)[arm], body.ty(select));
            }
        }
        for edge in body.edges(block) {
            for position in 0..body.args(edge).len() {
                let ty = body.ty(body.params(body.destination(edge))[position]);
                body.args_mut(edge)[position] = literal_as(body, body.args(edge)[position], ty);
            }
        }
    }
}

/// `value`, or if it is null or an arbitrary reference, the same as a `ty`. Their own types count for nothing.
pub(crate) fn literal_as(body: &mut Body, value: Value, ty: Type) -> Value {
    let is_untyped = ty.is_reference() && matches!(body.opcode(value), Opcode::Const | Opcode::Any);
    if is_untyped && body.ty(value) != ty { body.make(*body.inst(value), ty) } else { value }
}

fn selects(body: &Body, block: Block) -> impl Iterator<Item = Value> {
    body.insts(block).iter().copied().filter(|&inst| body.opcode(inst) == Opcode::Select)
}
