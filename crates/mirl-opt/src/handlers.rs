//! Drops the handlers that no exception can reach or that only pass it on, and turns a throw that its own function
//! catches into a jump.
//!
//! Cost: three sweeps. A handler is followed past one block in each run.

#![deny(clippy::wildcard_enum_match_arm)]

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Catch, EdgeArg, Flags, HeapType, Opcode, TerminatorKind, Type, Value};

use crate::interprocedural::Interprocedural;
use crate::renaming::append_jump;
use crate::throws::{Handler, Throws, add_handlers, handlers_of};
use crate::work::{Context, Known, Work, is_never_reached};

/// The most handlers and arguments that one handler may take over from the block that it leads to.
const MAX_TAKEN_OVER: usize = 32;

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, ipo: Interprocedural<'_>, work: &mut Work) -> bool {
    if !work.body.has_handlers() && !ipo.admitted().has_invokes {
        return false;
    }
    work.analyse(Known::Cfg);
    let (is_passable, may_throw_null) = (passable_blocks(work), has_null_exception(&work.body));
    let (body, mut has_changed) = (&mut work.body, false);
    // From the end, so that the cleanups which a handler leads to are settled first.
    for &block in work.cfg.order().iter().rev() {
        use TerminatorKind::*;
        has_changed |= mark_silent_calls(cx, ipo, body, block);
        has_changed |= match body.opcode(body.terminator(block)).terminator_kind() {
            Some(Invoke) => settle_invoke(cx, ipo, body, &is_passable, block),
            // That traps, and no handler would run.
            Some(Throw)
                if may_throw_null && body.opcode(body.terminator(block)) == Opcode::ThrowRef =>
            {
                empty_cleanup(body, block)
            }
            Some(Throw) => settle_throw(cx, body, &is_passable, block) | empty_cleanup(body, block),
            Some(Jump) => empty_cleanup(body, block),
            Some(Branch | Switch | Table | Return | Trap | Unreachable) | None => false,
        };
    }
    if has_changed {
        work.graph_changed();
    }
    has_changed
}

/// Whether `body` may have a reference to an exception that none of its own handlers has caught.
fn has_null_exception(body: &Body) -> bool {
    let is_own = |value: Value| {
        let opcode = body.opcode(value);
        matches!(opcode, Opcode::Exception | Opcode::Any | Opcode::Select)
            || opcode == Opcode::Param && body.block_of_param(value) != body.entry()
    };
    let may_be_null = |ty: Type| ty == Type::EXN || ty == HeapType::NoExn.nullable();
    body.values().any(|value| may_be_null(body.ty(value)) && !is_own(value))
}

/// Whether each block's parameters have no use outside it, so that an edge may go past it.
type Passable = SecondaryMap<Block, bool>;

fn passable_blocks(work: &Work) -> Passable {
    let (body, mut is_passable) = (&work.body, Passable::with_default(true));
    for &block in work.cfg.order() {
        let operands = body.insts(block).iter().flat_map(|&inst| body.operands(inst));
        for &used in operands.chain(body.edges(block).flat_map(|edge| body.args(edge))) {
            if body.opcode(used) == Opcode::Param && body.block_of_param(used) != block {
                is_passable[body.block_of_param(used)] = false;
            }
        }
    }
    is_passable
}

/// Flags the calls that are found not to throw, so that a back end may put them under other calls' handlers.
fn mark_silent_calls(
    cx: &Context<'_>,
    ipo: Interprocedural<'_>,
    body: &mut Body,
    block: Block,
) -> bool {
    let mut has_changed = false;
    for position in 0..body.insts(block).len() {
        let inst = body.inst_mut(body.insts(block)[position]);
        if inst.is_call()
            && !cx.module.promises_not_to_throw(inst)
            && ipo.throws(cx, inst) < Throws::Anything
        {
            inst.flags = inst.flags | Flags::NOTHROW;
            has_changed = true;
        }
    }
    has_changed
}

fn settle_invoke(
    cx: &Context<'_>,
    ipo: Interprocedural<'_>,
    body: &mut Body,
    is_passable: &Passable,
    block: Block,
) -> bool {
    let (call, old) = (body.terminator(block), handlers_of(body, block));
    let is_reached = ipo.throws(cx, body.inst(call)).reaches(cx, &old);
    let handlers =
        if is_reached { useful(body, is_passable, block, old.clone()) } else { Vec::new() };
    if handlers == old && !handlers.is_empty() {
        return false;
    }
    let next = body.edge(block, 0);
    if handlers.is_empty() {
        let inst = body.inst_mut(call);
        inst.opcode =
            if inst.opcode == Opcode::Invoke { Opcode::Call } else { Opcode::CallIndirect };
        append_jump(body, block, Some(call));
    }
    let (to, args) = (body.destination(next), body.args(next).to_vec());
    body.clear_edges(block);
    body.add_edge(block, to, &args);
    add_handlers(body, block, &handlers);
    true
}

fn settle_throw(cx: &Context<'_>, body: &mut Body, is_passable: &Passable, block: Block) -> bool {
    let (throw, old) = (body.terminator(block), handlers_of(body, block));
    let is_caught = |catch| match body.inst(throw).named_symbol() {
        Some(tag) => cx.module.catches(catch, tag),
        None => (catch == Catch::All).then_some(true),
    };
    let possible = old.iter().filter(|handler| is_caught(handler.catch) != Some(false));
    let handlers = useful(body, is_passable, block, possible.cloned().collect());
    let sure = handlers.first().filter(|first| is_caught(first.catch) == Some(true));
    if let Some((to, args)) =
        sure.and_then(|first| Some((first.to, thrown_args(body, block, first)?)))
    {
        *body.inst_mut(throw) = Inst::new(Opcode::Br, &[]);
        body.clear_edges(block);
        body.add_edge(block, to, &args);
        return true;
    }
    if handlers != old {
        body.clear_edges(block);
        add_handlers(body, block, &handlers);
    }
    handlers != old
}

/// The arguments of `handler` when the throw that ends `block` goes to it, unless it wants an exception that only a
/// real throw would make.
fn thrown_args(body: &Body, block: Block, handler: &Handler) -> Option<Vec<Value>> {
    let throw = body.terminator(block);
    let (operands, is_again) = (body.operands(throw), body.opcode(throw) == Opcode::ThrowRef);
    let given = |&arg: &Value| match body.edge_arg(block, arg) {
        EdgeArg::Payload(position) => Some(operands[position as usize]),
        EdgeArg::Exception => is_again.then(|| operands[0]),
        EdgeArg::Value(_) | EdgeArg::Result(_) => Some(arg),
    };
    handler.args.iter().map(given).collect()
}

/// The handlers that do what `handlers` of `block` do. Only the last can go: what it lets pass, no later one catches.
fn useful(
    body: &Body,
    is_passable: &Passable,
    block: Block,
    mut handlers: Vec<Handler>,
) -> Vec<Handler> {
    if let Some(all) = handlers.iter().position(|handler| handler.catch == Catch::All) {
        handlers.truncate(all + 1);
    }
    while let Some(last) = handlers.last() {
        let outer = match is_never_reached(body, last.to) {
            true => Some(Vec::new()),
            false => passed_on_to(body, block, last).filter(|_| is_passable[last.to]),
        };
        let Some(outer) = outer else { break };
        handlers.pop();
        if !outer.is_empty() {
            handlers.extend(outer);
            break;
        }
    }
    handlers
}

/// If `handler` does nothing but throw its exception again, the handlers that can take its place.
fn passed_on_to(body: &Body, block: Block, handler: &Handler) -> Option<Vec<Handler>> {
    let &[throw] = body.insts(handler.to) else { return None };
    let given = |value: Value| {
        let is_own =
            body.opcode(value) == Opcode::Param && body.block_of_param(value) == handler.to;
        if is_own { handler.args[body.inst(value).immediate() as usize] } else { value }
    };
    let throws_again = body.opcode(throw) == Opcode::ThrowRef
        && body.edge_arg(block, given(body.operands(throw)[0])) == EdgeArg::Exception;
    let mut edges = body.edges(handler.to);
    if !throws_again || edges.len() > 0 && handler.catch != Catch::All {
        return None;
    }
    edges.try_fold(0, |size, edge| {
        Some(size + 1 + body.args(edge).len()).filter(|&it| it <= MAX_TAKEN_OVER)
    })?;
    let mut outer = handlers_of(body, handler.to);
    outer.iter_mut().flat_map(|it| &mut it.args).for_each(|arg| *arg = given(*arg));
    outer.iter().all(|it| it.to != handler.to).then_some(outer)
}

/// Takes the ends of lifetimes out of a block that otherwise only passes an exception on, so that it can be passed by.
fn empty_cleanup(body: &mut Body, block: Block) -> bool {
    let (&terminator, insts) = body.insts(block).split_last().expect("a block has a terminator");
    let is_empty = !insts.is_empty()
        && body.params(block).iter().any(|&param| body.ty(param) == Type::EXN)
        && insts.iter().all(|&inst| body.opcode(inst) == Opcode::LifetimeEnd);
    if is_empty {
        body.set_insts(block, &[terminator]);
    }
    is_empty
}
