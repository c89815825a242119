//! Puts a copy of a callee's body in the place of a call.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Flags, Opcode, TerminatorKind, Type, Value};

use crate::copy::Copier;
use crate::throws::{Handler, add_handlers};
use crate::work::TAIL_FLAGS;

/// A call that is being replaced.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub(super) call: Value,
    /// If it is a tail call, those of the callee stay tail calls: the program may count on them not to grow the stack.
    pub(super) tail: Flags,
    /// Whatever the callee would have let out goes to these.
    pub(super) handlers: &'a [Handler],
    /// The block that goes on with the callee's code.
    pub(super) from: Block,
    /// The block that the callee's returns jump to. The call's results become its parameters.
    pub(super) rest: Block,
}

/// Copies `callee` into `body`. `is_caught` says whether one of its calls needs the site's handlers.
pub(super) fn splice(
    copier: &mut Copier,
    body: &mut Body,
    Site { call, tail, handlers, from, rest }: Site<'_>,
    callee: &Body,
    is_caught: impl Fn(&Inst) -> bool,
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
        let mut current = copy_of(block);
        for &inst in callee.insts(block) {
            let own = callee.inst(inst);
            if own_tail != Flags::empty() {
                let copy = copier.instruction(callee, body, current, inst);
                if !tail.contains(Flags::MUST_TAIL) && own.flags.contains(Flags::MUST_TAIL) {
                    body.inst_mut(copy).flags = own.flags.difference(TAIL_FLAGS) | Flags::TAIL;
                }
            } else if own.opcode == Opcode::Ret {
                copier.locate(callee, body, current, inst);
                let results = copier.values(callee, body, callee.operands(inst).iter().copied());
                body.append(current, Inst::new(Opcode::Br, &[]), Type::VOID);
                body.add_edge(current, rest, results);
            } else {
                // A tail call promised to leave the callee's frame alone, but not the caller's.
                let copy = copier.instruction(callee, body, current, inst);
                body.inst_mut(copy).flags = own.flags.difference(TAIL_FLAGS);
                if !handlers.is_empty()
                    && matches!(own.opcode, Opcode::Call | Opcode::CallIndirect)
                    && is_caught(own)
                {
                    current = protect(body, current, copy, handlers);
                    for (result, &param) in callee.results(inst).zip(body.params(current)) {
                        copier.define(result, param);
                    }
                }
            }
        }
        copier.leave(callee, body, current);
        for edge in callee.edges(block) {
            let args = copier.values(callee, body, callee.args(edge).iter().copied());
            let copy = body.add_edge(current, copy_of(callee.destination(edge)), args);
            callee.catch(edge).inspect(|&catch| body.set_catch(copy, catch));
        }
        let last = callee.opcode(callee.terminator(block)).terminator_kind();
        if matches!(last, Some(TerminatorKind::Invoke | TerminatorKind::Throw)) {
            add_handlers(body, current, handlers);
        }
    }
    copier.finish(callee, body);
}

/// Makes an `invoke` of the `call` that ends `block`, and returns the block in which its results arrive.
fn protect(body: &mut Body, block: Block, call: Value, handlers: &[Handler]) -> Block {
    let inst = body.inst_mut(call);
    inst.opcode = if inst.opcode == Opcode::Call { Opcode::Invoke } else { Opcode::InvokeIndirect };
    let (next, results) = (body.add_block(), body.results(call).collect::<Vec<Value>>());
    for &result in &results {
        body.add_param(next, body.ty(result));
    }
    body.add_edge(block, next, &results);
    add_handlers(body, block, handlers);
    next
}

/// The flags by which `call` may or must become a jump; none unless `next` returns just its results.
pub(super) fn tail_flags(body: &Body, call: Value, next: Value) -> Flags {
    let flags = body.inst(call).flags.intersection(TAIL_FLAGS);
    if body.returns_results_of(next, call) { flags } else { Flags::empty() }
}
