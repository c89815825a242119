//! Turns a function's last call of itself into a jump to its start.
//!
//! The call's results must be returned, perhaps through blocks that only pass them on. One associative and commutative
//! operation may lie between, as in `n * factorial(n - 1)`: an accumulator then gathers its other operands on the way
//! down, and each `ret` applies it. Cost: one sweep.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Opcode, Symbol, Type, Value};
use smallvec::SmallVec;

use crate::function::moves_stack;
use crate::roots::has_slot_of_roots;
use crate::work::{Context, Known, TAIL_FLAGS, Work, is_movable};

/// How many jumps are followed on the way to a `ret`.
const MAX_JUMPS: usize = 32;

type Values = SmallVec<[Value; 4]>;

/// A call that can become a jump.
struct Site {
    block: Block,
    call: Value,
    /// The operation that is applied to the result, and its other operand.
    pending: Option<(Value, Value)>,
}

/// The value that a function still has to combine with its result, and how.
#[derive(Clone, Copy)]
struct Accumulator {
    opcode: Opcode,
    value: Value,
}

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, own: Symbol, work: &mut Work) -> bool {
    let body = &work.body;
    let calls_itself = body.values().any(|value| body.inst(value).direct_callee() == Some(own));
    if !calls_itself
        || !cx.module.can_restart(own)
        || has_slot_of_roots(cx, body)
        || body.values().any(|value| moves_stack(body.opcode(value)))
    {
        return false;
    }
    work.analyse(Known::Cfg);
    let (body, blocks) = (&mut work.body, work.cfg.order());
    let mut sites: Vec<Site> =
        blocks.iter().filter_map(|&block| site(cx, body, own, block)).collect();
    let operation = choose_operation(body, blocks, own, &sites);
    sites.retain(|site| site.pending.is_none_or(|(inst, _)| Some(body.opcode(inst)) == operation));
    if sites.is_empty() {
        return false;
    }
    make_loop(body, blocks, &sites, operation);
    work.graph_changed();
    true
}

fn site(cx: &Context<'_>, body: &Body, own: Symbol, block: Block) -> Option<Site> {
    let (_, insts) = body.insts(block).split_last()?;
    let position = insts.iter().rposition(|&inst| !is_movable(body, inst))?;
    let (call, later) = (insts[position], &insts[position + 1..]);
    // Unless the call promises otherwise, the callee may use an address in this frame.
    // In a standalone module a recursion without end must exhaust the stack, as WebAssembly's does.
    let may_jump = body.inst(call).flags.intersects(TAIL_FLAGS)
        || body.slots.is_empty() && !cx.module.is_standalone();
    if body.inst(call).direct_callee() != Some(own) || !may_jump {
        return None;
    }
    let (returned, results) =
        (returned_values(body, block)?, body.results(call).collect::<Values>());
    let uses_result = |&inst: &Value| body.operands(inst).iter().any(|it| results.contains(it));
    let users: Values = later.iter().copied().filter(uses_result).collect();
    let pending = match users[..] {
        [] if returned == results => None,
        [user] if returned[..] == [user] && results.len() == 1 => {
            identity(body.opcode(user), body.ty(user))?;
            let other = *body.operands(user).iter().find(|&&operand| operand != call)?;
            let is_used = later.iter().any(|&inst| body.operands(inst).contains(&user));
            Some(Some((user, other)).filter(|_| !is_used)?)
        }
        _ => return None,
    };
    Some(Site { block, call, pending })
}

/// What the function returns after `block`, if it does nothing else from there on.
fn returned_values(body: &Body, mut block: Block) -> Option<Values> {
    let mut arguments: SmallVec<[(Value, Value); 8]> = SmallVec::new();
    for _ in 0..MAX_JUMPS {
        let known = |value: &Value| {
            arguments.iter().rfind(|(param, _)| param == value).map_or(*value, |&(_, arg)| arg)
        };
        let terminator = body.terminator(block);
        if body.opcode(terminator) == Opcode::Ret {
            return Some(body.operands(terminator).iter().map(known).collect());
        }
        let edge = (body.opcode(terminator) == Opcode::Br).then(|| body.edge(block, 0))?;
        block = body.destination(edge);
        if body.insts(block).len() > 1 || body.params(block).len() > MAX_JUMPS {
            return None;
        }
        let args: Values = body.args(edge).iter().map(known).collect();
        arguments.extend(body.params(block).iter().copied().zip(args));
    }
    None
}

/// The constant that leaves the other operand as it is, if an accumulator can stand for `opcode` on `ty`.
fn identity(opcode: Opcode, ty: Type) -> Option<u64> {
    let bits = (ty.is_int() && ty.bits() <= 64).then(|| ty.bits())?;
    match opcode {
        Opcode::Add | Opcode::Or | Opcode::Xor => Some(0),
        Opcode::Mul => Some(1),
        Opcode::And => Some(u64::MAX >> (64 - bits)),
        _ => None,
    }
}

/// The operation of the accumulator, if there is to be one. It would stand between another tail call and its `ret`.
fn choose_operation(body: &Body, blocks: &[Block], own: Symbol, sites: &[Site]) -> Option<Opcode> {
    let leaves_for_another = |&block: &Block| match *body.insts(block) {
        [.., call, ret] => {
            body.inst(call).flags.intersects(TAIL_FLAGS)
                && body.inst(call).direct_callee() != Some(own)
                && body.returns_results_of(ret, call)
        }
        _ => false,
    };
    let (first, _) = sites.iter().find_map(|site| site.pending)?;
    (!blocks.iter().any(leaves_for_another)).then(|| body.opcode(first))
}

fn make_loop(body: &mut Body, blocks: &[Block], sites: &[Site], operation: Option<Opcode>) {
    let (entry, header) = (body.entry(), body.add_block());
    let moved = |block| if block == entry { header } else { block };
    let insts = body.insts(entry).to_vec();
    body.set_insts(header, &insts);
    body.set_insts(entry, &[]);
    body.move_edges(entry, header);
    let bindings = body.replace_bindings(entry, &[]);
    body.replace_bindings(header, &bindings);

    body.cursor = Default::default();
    let params = body.params(entry).to_vec();
    body.clear_params(entry);
    let (mut varying, mut first_args) = (Vec::new(), Values::new());
    for (position, &param) in params.iter().enumerate() {
        if sites.iter().all(|site| body.operands(site.call)[position] == param) {
            body.attach_param(entry, param);
        } else {
            first_args.push(body.add_param(entry, body.ty(param)));
            body.attach_param(header, param);
            varying.push(position);
        }
    }
    let accumulator = operation.map(|opcode| {
        let ty = body.ty(sites[0].call);
        first_args.push(body.constant(ty, identity(opcode, ty).expect("a site has it")));
        Accumulator { opcode, value: body.add_param(header, ty) }
    });
    jump(body, entry, header, &first_args);

    for site in sites {
        let block = moved(site.block);
        let is_kept =
            |&inst: &Value| inst != site.call && site.pending.is_none_or(|it| it.0 != inst);
        let (_, insts) = body.insts(block).split_last().expect("a block has a terminator");
        let kept: Vec<Value> = insts.iter().copied().filter(is_kept).collect();
        body.cursor = body.origin(body.terminator(block));
        body.set_insts(block, &kept);
        let mut args: Values = varying.iter().map(|&at| body.operands(site.call)[at]).collect();
        args.extend(accumulator.map(|sum| match site.pending {
            Some((_, other)) => sum.apply(body, block, other),
            None => sum.value,
        }));
        jump(body, block, header, &args);
        forget_bound_results(body, block, site);
    }
    if let Some(accumulator) = accumulator {
        blocks.iter().for_each(|&block| accumulator.apply_to_return(body, moved(block)));
    }
}

fn jump(body: &mut Body, from: Block, to: Block, args: &[Value]) {
    body.append(from, Inst::new(Opcode::Br, &[]), Type::VOID);
    body.clear_edges(from);
    body.add_edge(from, to, args);
}

fn forget_bound_results(body: &mut Body, block: Block, site: &Site) {
    let gone: Values = body.results(site.call).chain(site.pending.map(|(inst, _)| inst)).collect();
    body.map_bound(block, |bound| Some(bound).filter(|bound| !gone.contains(bound)));
}

impl Accumulator {
    fn apply(self, body: &mut Body, block: Block, operand: Value) -> Value {
        body.append(block, Inst::new(self.opcode, &[self.value, operand]), body.ty(operand))
    }

    fn apply_to_return(self, body: &mut Body, block: Block) {
        let insts = body.insts(block).to_vec();
        let Some((&ret, before)) =
            insts.split_last().filter(|it| body.opcode(*it.0) == Opcode::Ret)
        else {
            return;
        };
        body.cursor = body.origin(ret);
        body.set_insts(block, before);
        body.operands_mut(ret)[0] = self.apply(body, block, body.operands(ret)[0]);
        body.place(block, ret);
    }
}
