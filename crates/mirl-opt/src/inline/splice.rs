//! Puts a copy of a callee's body in the place of a call.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Flags, Opcode, Type, Value};

use crate::copy::Copier;
use crate::work::TAIL_FLAGS;

/// Has `from` go on with a copy of `callee`, whose returns jump to `rest`. The call's results become its parameters.
/// If the call is a tail call, those of the callee stay tail calls: the program may count on them not to grow the stack.
pub(super) fn splice(
    copier: &mut Copier,
    body: &mut Body,
    from: Block,
    (call, tail): (Value, Flags),
    callee: &Body,
    rest: Block,
) {
    copier.start(callee, body, Some(call));
    for (&param, &arg) in callee.params(callee.entry()).iter().zip(body.operands(call)) {
        copier.define(param, arg);
    }
    for result in body.results(call) {
        body.attach_param(rest, result);
    }
    let first = body.block_count() as u32 - 1;
    let copy_of = |block: Block| {
        if block == callee.entry() { from } else { Block::from_bits(first + block.as_bits()) }
    };
    for block in callee.blocks().skip(1) {
        let copy = body.add_block();
        for &param in callee.params(block) {
            copier.define(param, body.add_param(copy, callee.ty(param)));
        }
    }
    for block in callee.blocks() {
        copier.enter(block);
        let own_tail = match *callee.insts(block) {
            [.., last, ret] if tail != Flags::empty() => tail_flags(callee, last, ret),
            _ => Flags::empty(),
        };
        for &inst in callee.insts(block) {
            if own_tail != Flags::empty() {
                let copy = copier.instruction(callee, body, copy_of(block), inst);
                if !tail.contains(Flags::MUST_TAIL)
                    && callee.inst(inst).flags.contains(Flags::MUST_TAIL)
                {
                    body.inst_mut(copy).flags = Flags::TAIL;
                }
            } else if callee.opcode(inst) == Opcode::Ret {
                copier.locate(callee, body, copy_of(block), inst);
                let results = copier.values(callee, body, callee.operands(inst).iter().copied());
                body.append(copy_of(block), Inst::new(Opcode::Br, &[]), Type::VOID);
                body.add_edge(copy_of(block), rest, results);
            } else {
                // A tail call promised to leave the callee's frame alone, but not the caller's.
                let copy = copier.instruction(callee, body, copy_of(block), inst);
                body.inst_mut(copy).flags = callee.inst(inst).flags.difference(TAIL_FLAGS);
            }
        }
        copier.leave(callee, body, copy_of(block));
        for edge in callee.edges(block) {
            let args = copier.values(callee, body, callee.args(edge).iter().copied());
            body.add_edge(copy_of(block), copy_of(callee.destination(edge)), args);
        }
    }
    copier.finish(callee, body);
}

/// The flags by which `call` may or must become a jump; none unless `next` returns just its results.
pub(super) fn tail_flags(body: &Body, call: Value, next: Value) -> Flags {
    let flags = body.inst(call).flags.intersection(TAIL_FLAGS);
    if body.returns_results_of(next, call) { flags } else { Flags::empty() }
}
