//! Finds the values and the results that an effect depends on, across the calls of open functions.

use mirl_ir::Opcode;

use super::program::{Program, Unit};
use crate::refine::flow::Graph;
use crate::work::TAIL_FLAGS;

/// For each node, whether it is needed. The results of a function are needed all together, or not at all.
pub(super) fn live_nodes(program: &Program<'_>) -> Vec<bool> {
    // An edge leads from a node to one that it needs.
    let (mut needs, mut pending) = (Graph::new(program.node_count), Vec::new());
    program.units.iter().for_each(|unit| connect(program, unit, &mut needs, &mut pending));
    for (Unit { nodes, body, .. }, call, callee) in program.calls() {
        callee
            .params()
            .zip(body.operands(call))
            .for_each(|(param, &arg)| needs.add(param, nodes.of(arg)));
        body.results(call).for_each(|result| needs.add(nodes.of(result), callee.results().start));
        // The two sides of a tail call must agree on their results.
        if body.inst(call).flags.intersects(TAIL_FLAGS) {
            pending.extend(callee.results());
        }
    }
    let mut is_live = vec![false; program.node_count];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_live[node], true) {
            pending.extend(needs.successors(node));
        }
    }
    is_live
}

fn connect(program: &Program<'_>, unit: &Unit<'_>, needs: &mut Graph, roots: &mut Vec<usize>) {
    let (nodes, body, mut keeps_results) = (unit.nodes, unit.body, !program.is_open(unit.symbol));
    for &block in &unit.blocks {
        for &value in body.insts(block) {
            let (inst, operands) =
                (body.inst(value), body.operands(value).iter().map(|&it| nodes.of(it)));
            keeps_results |= inst.flags.intersects(TAIL_FLAGS);
            match inst.direct_callee() {
                Some(callee) if program.is_open(callee) => {}
                _ if inst.opcode == Opcode::Ret => {}
                _ if inst.has_effect() => roots.extend(operands),
                _ => operands.for_each(|operand| needs.add(nodes.of(value), operand)),
            }
        }
        for edge in body.edges(block) {
            let pairs = body.params(body.destination(edge)).iter().zip(body.args(edge));
            pairs.for_each(|(&param, &arg)| needs.add(nodes.of(param), nodes.of(arg)));
        }
    }
    unit.results().skip(1).for_each(|result| needs.add(unit.results().start, result));
    unit.returned().for_each(|(value, result)| needs.add(result, nodes.of(value)));
    roots.extend(unit.results().filter(|_| keeps_results));
}
