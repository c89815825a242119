//! Estimates what would be left of a callee at one call, once its arguments are known.
//!
//! Constants are followed through arithmetic and branches, and blocks that they rule out count for nothing. Nor do the
//! accesses of a slot that is passed, unless the callee would keep it from being promoted.
//! Cost: one walk over the callee, which ends as soon as the limit is passed.

use mirl_ir::internal::Body;
use mirl_ir::{Block, ConstOp, Edge, HeapType, Item, Opcode, Value};

use crate::function::{Function, cost};
use crate::references::{accessed_position, initial_member};
use crate::work::{Context, edge_for, made_member, mask};

/// What a call through a pointer gains by becoming direct, which is mostly that it may be inlined in turn.
const DIRECT_CALL_BONUS: u32 = 60;
/// A callee that costs so many times the limit is not looked at.
const MAX_EXCESS: u32 = 6;

/// What is known of a value of the callee.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Fact {
    /// For a parameter, that no edge has given it a value yet.
    #[default]
    Unset,
    Constant(u64),
    /// A constant offset into a slot of the caller.
    InFrame,
    Function,
    /// This `make` of the caller.
    Members(Value),
    /// This allocation of the caller.
    Object(Value),
    /// A constant object that refers to a function.
    Closure,
    Unknown,
}

#[derive(Debug, Default)]
pub(super) struct Estimator {
    facts: Vec<Fact>,
    is_live: Vec<bool>,
    total: u32,
    /// The cost of the accesses to the caller's slots, and whether it has to be paid after all.
    in_frame: u32,
    pins_frame: bool,
    bonus: u32,
}

impl Estimator {
    /// Whether `callee` would cost at most `limit` in the place of `call`.
    pub(super) fn fits(
        &mut self,
        cx: &Context<'_>,
        callee: &Function,
        caller: &Body,
        call: Value,
        limit: u32,
    ) -> bool {
        let (body, args) = (&callee.body, caller.operands(call));
        if body.value_count() > 16 + 4 * (MAX_EXCESS * limit) as usize {
            return false;
        }
        let fact = |&arg: &Value| known_fact(cx, caller, arg).unwrap_or(Fact::Unknown);
        if callee.cost <= limit {
            return true;
        }
        if callee.cost > MAX_EXCESS * limit + DIRECT_CALL_BONUS
            || args.iter().all(|arg| fact(arg) == Fact::Unknown)
        {
            return false;
        }
        self.start(body);
        for (&param, arg) in body.params(body.entry()).iter().zip(args) {
            self.facts[param.index()] = fact(arg);
        }
        let may_name_function = |arg| {
            matches!(fact(arg), Fact::Function | Fact::Members(_) | Fact::Object(_) | Fact::Closure)
        };
        let most_bonus = if args.iter().any(may_name_function) { DIRECT_CALL_BONUS } else { 0 };
        for block in body.blocks() {
            // What comes round a loop is not known yet.
            if callee.headers.binary_search(&block).is_ok() {
                for &param in body.params(block) {
                    self.pins_frame |= self.facts[param.index()] == Fact::InFrame;
                    self.facts[param.index()] = Fact::Unknown;
                }
            }
            if self.is_live[block.index()] {
                self.block(cx, (caller, body), block);
            }
            if self.total > limit + most_bonus {
                return false;
            }
        }
        self.total + if self.pins_frame { self.in_frame } else { 0 } <= limit + self.bonus
    }

    fn start(&mut self, body: &Body) {
        self.facts.clear();
        self.facts.resize(body.value_count(), Fact::Unset);
        self.is_live.clear();
        self.is_live.resize(body.block_count(), false);
        self.is_live[0] = true;
        (self.total, self.in_frame, self.pins_frame, self.bonus) = (0, 0, false, 0);
    }

    fn fact(&self, cx: &Context<'_>, body: &Body, value: Value) -> Fact {
        match self.facts[value.index()] {
            Fact::Unset if body.opcode(value) == Opcode::Const => {
                known_fact(cx, body, value).unwrap_or(Fact::Unknown)
            }
            Fact::Unset => Fact::Unknown,
            known => known,
        }
    }

    fn block(&mut self, cx: &Context<'_>, (caller, body): (&Body, &Body), block: Block) {
        let (&terminator, insts) =
            body.insts(block).split_last().expect("a block has a terminator");
        for &value in insts {
            self.facts[value.index()] = self.instruction(cx, (caller, body), value);
        }
        let selector = body.operands(terminator).first().map(|&it| self.fact(cx, body, it));
        let selector = if let Some(Fact::Constant(bits)) = selector { Some(bits) } else { None };
        match edge_for(body, terminator, selector) {
            Some(position) => self.follow(cx, body, body.edge(block, position)),
            None => {
                let may_escape =
                    body.inst(terminator).is_call() || body.opcode(terminator) == Opcode::Throw;
                let mut operands = body.operands(terminator).iter();
                self.pins_frame |=
                    may_escape && operands.any(|it| self.facts[it.index()] == Fact::InFrame);
                self.total += cost(body, terminator);
                body.edges(block).for_each(|edge| self.follow(cx, body, edge));
            }
        }
    }

    fn follow(&mut self, cx: &Context<'_>, body: &Body, edge: Edge) {
        let to = body.destination(edge);
        self.is_live[to.index()] = true;
        for (&param, &arg) in body.params(to).iter().zip(body.args(edge)) {
            let (old, new) = (self.facts[param.index()], self.fact(cx, body, arg));
            self.pins_frame |= new == Fact::InFrame && old != Fact::Unset;
            self.facts[param.index()] =
                if old == Fact::Unset || old == new { new } else { Fact::Unknown };
        }
    }

    /// Whether `a` and `b` shift one value in opposite directions, by amounts that are now known to make its width.
    fn is_rotation(&self, cx: &Context<'_>, body: &Body, a: Value, b: Value) -> bool {
        use Opcode::{Lshr, Shl};
        let (width, a, b) = (body.ty(a).bits(), body.inst(a), body.inst(b));
        matches!((a.opcode, b.opcode), (Shl, Lshr) | (Lshr, Shl))
            && a.operand(0) == b.operand(0)
            && matches!(
                [a, b].map(|shift| self.fact(cx, body, shift.operand(1))),
                [Fact::Constant(a), Fact::Constant(b)] if a.checked_add(b) == Some(width.into())
            )
    }

    /// Counts an instruction, and returns what is known of its result.
    fn instruction(
        &mut self,
        cx: &Context<'_>,
        (caller, body): (&Body, &Body),
        value: Value,
    ) -> Fact {
        use Fact::{Constant, InFrame, Unknown};
        let (opcode, operands) = (body.opcode(value), body.operands(value));
        let [a, b, c] =
            [0, 1, 2].map(|at| operands.get(at).map_or(Unknown, |&it| self.fact(cx, body, it)));
        let widths = || Some((cx.width(body.ty(operands[0]))?, cx.width(body.ty(value))?));
        let folded = match (opcode, a, b, c) {
            (Opcode::Extract, Fact::Members(make), Constant(index), _) => {
                made_member(cx, caller, make, index)
                    .and_then(|member| known_fact(cx, caller, member))
            }
            (_, Fact::Object(object), ..) => folded_for_object(cx, (caller, object), body, value),
            (Opcode::RefCast, Fact::Function | Fact::Closure, ..) => Some(a),
            (Opcode::StructGet, Fact::Closure, ..)
                if body.is_immutable_read(cx.module.types(), value) =>
            {
                let top = body.ty(value).heap_type().map(|heap| cx.module.types().top(heap));
                Some(if top == Some(HeapType::Func) { Fact::Function } else { Unknown })
            }
            (Opcode::PtrAdd, InFrame, Constant(_), _) => Some(InFrame),
            (Opcode::Eq | Opcode::Ne, InFrame | Fact::Function, Constant(0), _) => {
                Some(Constant((opcode == Opcode::Ne).into()))
            }
            (Opcode::Select, Constant(truth), yes, no) => Some(if truth != 0 { yes } else { no }),
            (Opcode::Zext | Opcode::Trunc, Constant(bits), ..) => {
                widths().map(|(_, to)| Constant(bits & mask(to)))
            }
            (Opcode::Or | Opcode::Xor | Opcode::Add, Unknown, Unknown, _)
                if self.is_rotation(cx, body, operands[0], operands[1]) =>
            {
                // The shifts are counted already, and one instruction replaces all three.
                self.total = self.total.saturating_sub(cost(body, operands[0]));
                Some(Unknown)
            }
            (_, Constant(a), Constant(b), _) => widths()
                .and_then(|(from, to)| Some(Constant(opcode.evaluate(a, b, from)? & mask(to)))),
            _ => None,
        };
        if let Some(fact) = folded {
            return fact;
        }
        match (opcode, a, b, c) {
            (Opcode::Load, InFrame, ..)
            | (Opcode::MemCopy | Opcode::MemMove, InFrame, _, Constant(_))
            | (Opcode::MemCopy | Opcode::MemMove, _, InFrame, Constant(_)) => {
                self.in_frame += cost(body, value)
            }
            (Opcode::Store, InFrame, stored, _) if stored != InFrame => {
                self.in_frame += cost(body, value)
            }
            _ => {
                self.total += cost(body, value);
                self.pins_frame |= operands.iter().any(|it| self.facts[it.index()] == InFrame);
                let is_direct = |&address: &Value| self.facts[address.index()] == Fact::Function;
                if opcode == Opcode::CallIndirect && operands.last().is_some_and(is_direct) {
                    self.bonus = DIRECT_CALL_BONUS;
                }
            }
        }
        Unknown
    }
}

/// What is known of `value`, whose first operand is an `object` of the caller, if that makes it free.
fn folded_for_object(
    cx: &Context<'_>,
    (caller, object): (&Body, Value),
    body: &Body,
    value: Value,
) -> Option<Fact> {
    let inst = body.inst(value);
    let has_type = |ty| cx.module.types().is_subtype(caller.ty(object), ty);
    match inst.opcode {
        Opcode::RefIsNull => Some(Fact::Constant(0)),
        Opcode::RefTest => Some(Fact::Constant(has_type(inst.tested_type()).into())),
        Opcode::RefCast => Some(Fact::Object(object)),
        _ if body.is_immutable_read(cx.module.types(), value) => {
            let member = initial_member(caller, object, accessed_position(body, value)?)?;
            Some(known_fact(cx, caller, member).unwrap_or(Fact::Unknown))
        }
        _ => None,
    }
}

fn known_fact(cx: &Context<'_>, body: &Body, value: Value) -> Option<Fact> {
    let inst = body.inst(value);
    match inst.opcode {
        Opcode::Const => cx.width(body.ty(value)).map(|_| Fact::Constant(inst.bits())),
        Opcode::SlotAddress => Some(Fact::InFrame),
        Opcode::StructNew | Opcode::ArrayNewFixed => Some(Fact::Object(value)),
        Opcode::GlobalGet => {
            let Item::Global(global) = &cx.module.declaration(inst.symbol()).item else {
                return None;
            };
            let ops = global.expression.as_ref().filter(|_| !global.mutable)?.ops();
            matches!(ops, [ConstOp::Function(_), .., ConstOp::Struct(_)]).then_some(Fact::Closure)
        }
        Opcode::Make => Some(Fact::Members(value)),
        Opcode::Address => cx.attributes(inst.symbol()).map(|_| Fact::Function),
        _ => None,
    }
}
