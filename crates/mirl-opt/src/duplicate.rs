//! Gives an edge its own copy of the block that it leads to, and repairs SSA afterwards.
//!
//! This is all that jump threading and loop rotation do; the next simplification reaps the gain. Each value of
//! a copied block that is used elsewhere becomes a variable, which the block and its copies define.
//! Cost: the copies, one sweep over the function, and the construction of SSA.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Value, Var};

use crate::renaming::{Renaming, append_jump};
use crate::work::{Work, defined_in};

/// Each edge gets a copy of its destination. If its position is given, the copy takes only that edge out.
/// No edge of the list may leave a block that another leads to.
pub(crate) fn duplicate(work: &mut Work, edges: &[(Edge, Option<usize>)]) {
    let body = &mut work.body;
    let (variables, mut renaming) = (&mut work.variables, Renaming::default());
    let mut definitions = SecondaryMap::<Value, Option<(Var, Block)>>::new();
    let mut copies = Vec::new();
    for &(edge, way_out) in edges {
        let original = body.destination(edge);
        let values: Vec<_> = defined_in(body, original).collect();
        let copy = copy_block(body, &mut renaming, original, way_out);
        body.set_destination(edge, copy);
        for &value in &values {
            let (var, _) = *definitions[value].get_or_insert_with(|| {
                let var = variables.declare(body.ty(value));
                variables.define(var, original, value);
                (var, original)
            });
            variables.define(var, copy, renaming.get(value));
        }
        renaming.forget(values);
        copies.push(copy);
    }
    for &block in work.cfg.order().iter().chain(&copies) {
        body.map_uses(block, |body, used| match definitions[used] {
            Some((var, defining)) if defining != block => variables.read(body, var, block),
            _ => used,
        });
        // A binding must not cause a parameter, so it learns its value only from a use in its block.
        body.map_bound(block, |bound| match definitions[bound] {
            Some((var, defining)) if defining != block => variables.peek(var, block),
            _ => Some(bound),
        });
    }
    variables.resolve(body);
    work.graph_changed();
}

fn copy_block(
    body: &mut Body,
    renaming: &mut Renaming,
    original: Block,
    way_out: Option<usize>,
) -> Block {
    let copy = body.add_block();
    for position in 0..body.params(original).len() {
        let param = body.params(original)[position];
        renaming.set(param, body.add_param(copy, body.ty(param)));
    }
    renaming.copy_work(body, original, copy);
    let terminator = body.terminator(original);
    match way_out {
        Some(_) => append_jump(body, copy, Some(terminator)),
        None => renaming.copy(body, terminator, copy),
    }
    let taken = way_out.map_or(0..usize::MAX, |position| position..position + 1);
    for edge in body.edges(original).take(taken.end).skip(taken.start) {
        let args = renaming.all(body.args(edge));
        body.add_edge(copy, body.destination(edge), &args);
    }
    copy
}
