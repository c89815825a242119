//! Splits small structs and arrays into their members, so that the other passes see scalars.
//!
//! Each block parameter, `select`, `insert`, load and store of one becomes one for each *leaf*: a member, at any depth,
//! that is not split itself. The old value is then a `make` of those leaves, and `simplify` folds each `extract` of it.
//! So a struct stays whole only where it is a parameter, an argument, a result or a payload. A union is a leaf.
//! Cost: one sweep, in which an aggregate takes as many instructions as it has members.

mod debug_info;
mod members;
mod memory;

use mirl_ir::analysis::Cfg;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Edge, Opcode, Value};

use self::members::{Leaves, Writer};
use crate::work::{Context, Known, Work, add_block_before};

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, work: &mut Work) -> bool {
    let has_aggregates = |body: &Body| body.values().any(|value| body.ty(value).is_aggregate());
    if cx.module.types().iter().next().is_none() || !has_aggregates(&work.body) {
        return false;
    }
    let mut has_changed = isolate_landings(cx, work);
    let mut writer = Writer::new(cx, &mut work.body);
    for &block in work.cfg.order() {
        has_changed |= split_block(&mut writer, &work.cfg, block);
    }
    for &block in work.cfg.order() {
        debug_info::bind_members(cx, &mut work.body, block);
    }
    has_changed
}

/// Gives a block of its own to each edge that defines an aggregate. That block takes it whole. Leaves the graph known.
fn isolate_landings(cx: &Context<'_>, work: &mut Work) -> bool {
    work.analyse(Known::Cfg);
    let writer = Writer::new(cx, &mut work.body);
    let merges =
        work.cfg.order().iter().map(|&block| work.cfg.incoming(block)).filter(|it| it.len() > 1);
    let edges: Vec<Edge> =
        merges.flatten().map(|it| it.edge).filter(|&it| stays_whole(&writer, it)).collect();
    for &edge in &edges {
        add_block_before(writer.body, writer.body.destination(edge), [edge]);
    }
    if !edges.is_empty() {
        work.graph_changed();
        work.analyse(Known::Cfg);
    }
    !edges.is_empty()
}

/// Whether `edge` defines a value that would be split, which no instruction before the edge can do.
fn stays_whole(writer: &Writer<'_>, edge: Edge) -> bool {
    let body = &*writer.body;
    body.args(edge).iter().any(|&arg| body.is_edge_defined(arg) && writer.is_split(body.ty(arg)))
}

fn split_block(writer: &mut Writer<'_>, cfg: &Cfg, block: Block) -> bool {
    let old = writer.body.insts(block).to_vec();
    let (&terminator, insts) = old.split_last().expect("a verified block has a terminator");
    let mut has_changed = writer.has_split_type(writer.body.params(block))
        && cfg.incoming(block).first().is_some_and(|first| !stays_whole(writer, first.edge));
    if has_changed {
        split_params(writer, block);
    }
    for &value in insts {
        writer.body.cursor = writer.body.origin(value);
        if split_instruction(writer, value) {
            has_changed = true;
        } else {
            writer.insts.push(value);
        }
    }
    writer.body.cursor = writer.body.origin(terminator);
    for edge in writer.body.edges(block) {
        if writer.has_split_type(writer.body.args(edge)) && !stays_whole(writer, edge) {
            let mut args = Leaves::new();
            for position in 0..writer.body.args(edge).len() {
                writer.leaves(writer.body.args(edge)[position], &mut args);
            }
            writer.body.set_args(edge, &args);
            has_changed = true;
        }
    }
    writer.insts.push(terminator);
    writer.body.set_insts(block, &writer.insts);
    writer.insts.clear();
    has_changed
}

fn split_params(writer: &mut Writer<'_>, block: Block) {
    let params = writer.body.params(block).to_vec();
    writer.body.clear_params(block);
    writer.body.cursor = Default::default();
    for param in params {
        if writer.is_split(writer.body.ty(param)) {
            writer.redefine(param, &mut |writer, ty| writer.body.add_param(block, ty));
        } else {
            writer.body.attach_param(block, param);
        }
    }
}

/// Says whether it has written something in the place of the instruction.
fn split_instruction(writer: &mut Writer<'_>, value: Value) -> bool {
    let (inst, is_split) = (*writer.body.inst(value), writer.is_split(writer.body.ty(value)));
    match inst.opcode {
        Opcode::Select if is_split => split_select(writer, value, &inst),
        Opcode::Insert if is_split => split_insert(writer, value, &inst),
        Opcode::Load => return memory::split_load(writer, value, &inst),
        Opcode::Store => return memory::split_store(writer, &inst),
        _ => return false,
    }
    true
}

fn split_select(writer: &mut Writer<'_>, select: Value, inst: &Inst) {
    let (mut yes, mut no) = (Leaves::new(), Leaves::new());
    writer.leaves(inst.operand(1), &mut yes);
    writer.leaves(inst.operand(2), &mut no);
    let mut pairs = yes.into_iter().zip(no);
    writer.redefine(select, &mut |writer, ty| {
        let (yes, no) = pairs.next().expect("the types agree");
        writer.emit(Inst::new(Opcode::Select, &[inst.operand(0), yes, no]), ty)
    });
}

fn split_insert(writer: &mut Writer<'_>, insert: Value, inst: &Inst) {
    let replaced = writer.body.as_constant(inst.operand(1));
    let members: Leaves = members::members(writer.cx, writer.body.ty(insert))
        .map(|member| match replaced == Some(member.index) {
            true => inst.operand(2),
            false => writer.extract(inst.operand(0), member),
        })
        .collect();
    writer.redefine_as_make(insert, &members);
}
