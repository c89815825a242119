//! Gives an edge its own copy of the block that it leads to, and repairs SSA afterwards.
//!
//! This is all that jump threading and loop rotation do; the next simplification reaps the gain. Each value of
//! a copied block that is used elsewhere becomes a variable, which the block and its copies define.
//! Cost: the copies, one sweep over the function, and the construction of SSA.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use mirl_ir::internal::{Body, Edge, Inst, Variables};
use mirl_ir::{Block, Opcode, Type, Value, Var};
use smallvec::SmallVec;

use crate::work::Work;

/// What each value of a block is in the copy in hand. Other values stay themselves.
#[derive(Debug, Default)]
pub(crate) struct Renaming(SecondaryMap<Value, PackedOption<Value>>);

impl Renaming {
    #[inline]
    pub(crate) fn get(&self, value: Value) -> Value {
        self.0[value].expand().unwrap_or(value)
    }

    pub(crate) fn set(&mut self, value: Value, copy: Value) {
        self.0[value] = copy.into();
    }

    pub(crate) fn all(&self, values: &[Value]) -> SmallVec<[Value; 8]> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// Makes a copy of an instruction in its own body, without placing it.
    pub(crate) fn copy(&mut self, body: &mut Body, value: Value) -> Value {
        let (operands, results) = (self.all(body.operands(value)), body.results(value));
        let inst = body.with_operands(*body.inst(value), &operands);
        body.cursor = body.origin(value);
        let copy = body.make(inst, body.ty(value));
        self.set(value, copy);
        for result in results.skip(1) {
            self.set(result, body.add_result(copy, body.ty(result)));
        }
        copy
    }

    pub(crate) fn forget(&mut self, values: &[Value]) {
        for &value in values {
            self.0[value] = None.into();
        }
    }
}

/// The parameters of a block, and the results of its instructions.
pub(crate) fn defined_in(body: &Body, block: Block) -> Vec<Value> {
    body.params(block)
        .iter()
        .copied()
        .chain(body.insts(block).iter().flat_map(|&inst| body.results(inst)))
        .collect()
}

/// Each edge gets a copy of its destination. If its position is given, the copy takes only that edge out.
/// No edge of the list may leave a block that another leads to.
pub(crate) fn duplicate(work: &mut Work, edges: &[(Edge, Option<usize>)]) {
    let body = &mut work.body;
    let (mut variables, mut renaming) = (Variables::arbitrary_at_first(), Renaming::default());
    let mut homes = SecondaryMap::<Value, Option<(Var, Block)>>::new();
    let mut copies = Vec::new();
    for &(edge, way_out) in edges {
        let original = body.destination(edge);
        let values = defined_in(body, original);
        let copy = copy_block(body, &mut renaming, original, way_out);
        body.set_destination(edge, copy);
        for &value in &values {
            let (var, _) = *homes[value].get_or_insert_with(|| {
                let var = variables.declare(body.ty(value));
                variables.define(var, original, value);
                (var, original)
            });
            variables.define(var, copy, renaming.get(value));
        }
        renaming.forget(&values);
        copies.push(copy);
    }
    for &block in work.cfg.order().iter().chain(&copies) {
        body.map_uses(block, |body, used| match homes[used] {
            Some((var, home)) if home != block => variables.read(body, var, block),
            _ => used,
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
    for position in 0..body.insts(original).len() - usize::from(way_out.is_some()) {
        let inst = renaming.copy(body, body.insts(original)[position]);
        body.place(copy, inst);
    }
    if way_out.is_some() {
        body.append(copy, Inst::new(Opcode::Br, &[]), Type::VOID);
    }
    for edge in body.edges(original).skip(way_out.unwrap_or(0)).take(if way_out.is_some() {
        1
    } else {
        usize::MAX
    }) {
        let args = renaming.all(body.args(edge));
        body.add_edge(copy, body.destination(edge), &args);
    }
    copy
}
