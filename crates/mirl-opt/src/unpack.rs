//! Splits the `i64` block parameters that carry a pair of halves, as front ends and copies of small structs make them.
//!
//! Parameters that edges connect form a *web*, which is split if more is packed into it and taken apart after it than
//! goes in or comes out whole. `simplify` then folds the packing. Cost: two sweeps and a union-find.

use cranelift_entity::SecondaryMap;
use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Type, Value};

use crate::work::{Known, Work};

const HALF: u64 = 32;
/// A loss that no gain makes up for.
const NEVER: i64 = i64::MIN;

#[derive(Default)]
struct Webs {
    parents: SecondaryMap<Value, Option<Value>>,
    /// For the root of a web, what splitting it would save.
    gains: SecondaryMap<Value, i64>,
}

/// Says whether it changed anything.
pub(crate) fn run(work: &mut Work) -> bool {
    work.analyse(Known::Cfg);
    let (body, blocks) = (&mut work.body, work.cfg.order());
    if !blocks[1..].iter().flat_map(|&block| body.params(block)).any(|&it| body.ty(it) == Type::I64)
    {
        return false;
    }
    let mut webs = Webs::default();
    webs.connect(body, blocks);
    webs.weigh(body, blocks);
    let mut is_split = SecondaryMap::<Value, bool>::new();
    for &param in blocks.iter().flat_map(|&block| body.params(block)) {
        let root = webs.root(param);
        is_split[param] = is_member(body, param) && webs.gains[root] > 0;
    }
    blocks.iter().for_each(|&block| split_args(body, block, &is_split));
    blocks.iter().for_each(|&block| split_params(body, block, &is_split));
    is_split.values().any(|&it| it)
}

fn is_member(body: &Body, value: Value) -> bool {
    body.opcode(value) == Param
        && body.ty(value) == Type::I64
        && body.block_of_param(value) != body.entry()
}

/// Each `i64` parameter that an edge out of `block` gives a value, with that value.
fn assignments(body: &Body, block: Block) -> impl Iterator<Item = (Value, Value)> {
    let pairs = body
        .edges(block)
        .flat_map(|edge| body.params(body.destination(edge)).iter().zip(body.args(edge)));
    pairs.map(|(&param, &arg)| (param, arg)).filter(|&(param, _)| body.ty(param) == Type::I64)
}

impl Webs {
    fn root(&mut self, mut value: Value) -> Value {
        while let Some(parent) = self.parents[value] {
            self.parents[value] = self.parents[parent].or(Some(parent));
            value = parent;
        }
        value
    }

    fn connect(&mut self, body: &Body, blocks: &[Block]) {
        for (param, arg) in blocks.iter().flat_map(|&block| assignments(body, block)) {
            let (param, arg) = (self.root(param), self.root(arg));
            if is_member(body, arg) && param != arg {
                self.parents[param] = Some(arg);
            }
        }
    }

    fn weigh(&mut self, body: &Body, blocks: &[Block]) {
        let mut add = |member: Value, gain: i64| {
            let root = self.root(member);
            self.gains[root] = self.gains[root].saturating_add(gain);
        };
        for &block in blocks {
            for (param, arg) in assignments(body, block) {
                // What an edge defines cannot be taken apart before the edge.
                add(
                    param,
                    if body.is_edge_defined(arg) { NEVER } else { gain_of_input(body, arg).into() },
                );
            }
            for &user in body.insts(block) {
                let members = body.operands(user).iter().filter(|&&it| is_member(body, it));
                members.for_each(|&member| add(member, gain_of_use(body, user).into()));
            }
        }
    }
}

/// Whether `value` has bits in one half only, by its own instruction.
fn is_half(body: &Body, value: Value) -> bool {
    match (body.opcode(value), second_constant(body, value)) {
        (Zext | Const, _) | (Shl, Some(HALF..)) => true,
        (And, Some(kept)) => kept >> HALF == 0 || kept << HALF == 0,
        _ => false,
    }
}

fn second_constant(body: &Body, value: Value) -> Option<u64> {
    body.as_constant(*body.operands(value).get(1)?)
}

fn gain_of_input(body: &Body, value: Value) -> i32 {
    match body.opcode(value) {
        _ if is_member(body, value) => 0,
        Const | Any | Zext => 0,
        Or if body.operands(value).iter().all(|&it| is_half(body, it)) => 2,
        And | Or if second_constant(body, value).is_some() => 0,
        _ if is_half(body, value) => 1,
        _ => -1,
    }
}

fn gain_of_use(body: &Body, user: Value) -> i32 {
    match (body.opcode(user), second_constant(body, user)) {
        (Trunc, _) if body.ty(user).bits() <= 32 => 0,
        (Lshr, Some(HALF..)) => 1,
        (And, Some(_)) if is_half(body, user) => 1,
        (And | Or, Some(_)) => 0,
        _ => -2,
    }
}

fn split_args(body: &mut Body, block: Block, is_split: &SecondaryMap<Value, bool>) {
    let mut insts = body.insts(block).to_vec();
    let terminator = insts.pop().expect("a block has a terminator");
    body.cursor = body.origin(terminator);
    for edge in body.edges(block) {
        let mut args = Vec::new();
        for position in 0..body.args(edge).len() {
            let arg = body.args(edge)[position];
            if !is_split[body.params(body.destination(edge))[position]] {
                args.push(arg);
            } else if body.opcode(arg) == Any {
                args.extend([body.any(Type::I32); 2]);
            } else {
                let amount = body.constant(Type::I64, HALF);
                let high = emit(body, &mut insts, Lshr, &[arg, amount], Type::I64);
                args.extend(
                    [arg, high].map(|half| emit(body, &mut insts, Trunc, &[half], Type::I32)),
                );
            }
        }
        body.set_args(edge, &args);
    }
    insts.push(terminator);
    body.set_insts(block, &insts);
}

fn split_params(body: &mut Body, block: Block, is_split: &SecondaryMap<Value, bool>) {
    let (params, mut insts) = (body.params(block).to_vec(), Vec::new());
    body.clear_params(block);
    body.cursor = Default::default();
    for param in params {
        if !is_split[param] {
            body.attach_param(block, param);
            continue;
        }
        let halves = [(); 2].map(|()| body.add_param(block, Type::I32));
        let [low, high] = halves.map(|half| emit(body, &mut insts, Zext, &[half], Type::I64));
        let amount = body.constant(Type::I64, HALF);
        let raised = emit(body, &mut insts, Shl, &[high, amount], Type::I64);
        body.redefine(param, Inst::new(Or, &[low, raised]), Type::I64);
        insts.push(param);
    }
    insts.extend(body.insts(block));
    body.set_insts(block, &insts);
}

fn emit(
    body: &mut Body,
    insts: &mut Vec<Value>,
    opcode: Opcode,
    operands: &[Value],
    ty: Type,
) -> Value {
    *insts.push_mut(body.make(Inst::new(opcode, operands), ty))
}
