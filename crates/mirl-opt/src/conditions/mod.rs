//! What the branches on the way to a block say of its integers, pointers and references.
//!
//! Each value has a list of the comparisons that are known of it, each in one block and all that this dominates.
//! Cost: constant for each branch and each question, since only the latest few entries of a list are read.

mod range;
mod references;

use mirl_ir::Opcode::{self, *};
use mirl_ir::analysis::{Cfg, Dominators};
use mirl_ir::internal::Body;
use mirl_ir::{Block, Edge, Flags, Resolution, Type, Value};
use rustc_hash::FxHashMap;

pub(crate) use self::range::Range;
use crate::orderings::Orderings;
use crate::work::{Context, mask};

/// How many entries of a list are read, and how many of a switch's cases are ruled out for its default.
const MAX_FACTS: usize = 8;
/// How many instructions are looked through, from a condition or toward a bound.
const MAX_DEPTH: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operand {
    Value(Value),
    Constant(u64),
    /// A reference "equals" the types that it has.
    Type(Type),
}

impl Operand {
    #[inline]
    fn of(body: &Body, value: Value) -> Self {
        body.as_constant(value).map_or(Self::Value(value), Self::Constant)
    }
}

/// `subject opcode other` holds.
#[derive(Clone, Copy, Debug)]
struct Fact {
    subject: Value,
    opcode: Opcode,
    other: Operand,
    since: Block,
    /// The position of the subject's previous fact.
    earlier: Option<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Conditions {
    facts: Vec<Fact>,
    latest: FxHashMap<Value, u32>,
}

impl Conditions {
    pub(crate) fn clear(&mut self) {
        self.forget_since(0);
    }

    /// How much is known, for [`Self::forget_since`].
    pub(crate) fn count(&self) -> usize {
        self.facts.len()
    }

    pub(crate) fn forget_since(&mut self, count: usize) {
        for Fact { subject, earlier, .. } in self.facts.drain(count..).rev() {
            match earlier {
                Some(earlier) => self.latest.insert(subject, earlier),
                None => self.latest.remove(&subject),
            };
        }
    }

    /// Learns what holds in `block` because one edge is the only way into it.
    pub(crate) fn enter(&mut self, body: &Body, cfg: &Cfg, dominators: &Dominators, block: Block) {
        if let [first, others @ ..] = cfg.incoming(block)
            && others.first().is_none_or(|second| cfg.rank(second.from) >= cfg.rank(block))
            && others.iter().all(|other| dominators.dominates(block, other.from))
        {
            self.learn_edge(body, first.from, first.edge, block);
        }
    }

    /// Learns that `edge`, which leaves `from`, has been taken wherever `since` dominates.
    pub(crate) fn learn_edge(&mut self, body: &Body, from: Block, edge: Edge, since: Block) {
        let terminator = body.terminator(from);
        let position = || edge.index() - body.edge(from, 0).index();
        match (body.opcode(terminator), body.operands(terminator)) {
            (BrIf, &[condition]) => self.learn(body, condition, position() == 0, since, MAX_DEPTH),
            (Switch, [selector, cases @ ..]) if body.ty(*selector).bits() <= 64 => {
                let (opcode, cases) = match position().checked_sub(1) {
                    Some(case) => (Eq, &cases[case..=case]),
                    None => (Ne, &cases[..cases.len().min(MAX_FACTS / 2)]),
                };
                cases.iter().for_each(|&it| {
                    self.add(body, *selector, opcode, Operand::of(body, it), since)
                });
            }
            _ => {}
        }
    }

    fn learn(&mut self, body: &Body, condition: Value, truth: bool, since: Block, depth: u32) {
        self.add(body, condition, Eq, Operand::Constant(truth.into()), since);
        let &[a, b] = body.operands(condition) else {
            return self.learn_test(body, condition, truth, since);
        };
        match (body.opcode(condition), truth) {
            (And, true) | (Or, false) if depth > 0 => {
                [a, b].into_iter().for_each(|part| self.learn(body, part, truth, since, depth - 1));
            }
            (Xor, _) if depth > 0 && body.as_constant(b) == Some(1) => {
                self.learn(body, a, !truth, since, depth - 1);
            }
            (opcode, _) if Orderings::of(opcode).is_some() && body.ty(a).bits() <= 64 => {
                let holds =
                    if truth { opcode } else { opcode.negated().expect("it is a comparison") };
                self.add(body, a, holds, Operand::of(body, b), since);
                self.add(
                    body,
                    b,
                    holds.swapped().expect("it is a comparison"),
                    Operand::of(body, a),
                    since,
                );
            }
            _ => {}
        }
    }

    fn add(&mut self, body: &Body, subject: Value, opcode: Opcode, other: Operand, since: Block) {
        if !body.opcode(subject).is_literal() {
            let earlier = self.latest.insert(subject, self.facts.len() as u32);
            self.facts.push(Fact { subject, opcode, other, since, earlier });
        }
    }
}

/// Asks about one place of a function.
#[derive(Clone, Copy)]
pub(crate) struct Oracle<'a> {
    pub(crate) cx: &'a Context<'a>,
    pub(crate) body: &'a Body,
    pub(crate) cfg: &'a Cfg,
    pub(crate) dominators: &'a Dominators,
    pub(crate) conditions: &'a Conditions,
    pub(crate) block: Block,
    /// The bits of a small integer that may be set.
    pub(crate) possible: &'a dyn Fn(Value) -> u64,
}

impl Oracle<'_> {
    #[inline]
    fn facts(&self, subject: Value) -> impl Iterator<Item = &Fact> {
        let at = |position: Option<u32>| Some(&self.conditions.facts[position? as usize]);
        let latest = at(self.conditions.latest.get(&subject).copied());
        std::iter::successors(latest, move |fact| at(fact.earlier))
            .take(MAX_FACTS)
            .filter(|fact| self.dominators.dominates(fact.since, self.block))
    }

    /// The constant that a value is, or that a branch has found it to be.
    pub(crate) fn constant(&self, value: Value) -> Option<u64> {
        self.body.as_constant(value).or_else(|| {
            self.facts(value).find_map(|fact| match (fact.opcode, fact.other) {
                (Eq, Operand::Constant(bits)) => Some(bits),
                _ => None,
            })
        })
    }

    /// The answer of a comparison, if it is known.
    pub(crate) fn compare(&self, opcode: Opcode, a: Value, b: Value) -> Option<bool> {
        let (test, width) = (Orderings::of(opcode)?, self.cx.width(self.body.ty(a))?);
        let mut possible =
            self.bounds(a, width, MAX_DEPTH).orderings(self.bounds(b, width, MAX_DEPTH));
        let other = Operand::of(self.body, b);
        for fact in self.facts(a).filter(|fact| fact.other == other) {
            possible = possible.and(Orderings::of(fact.opcode)?);
        }
        if a == b {
            possible = Orderings::of(Eq)?;
        }
        possible.decides(test)
    }

    /// The answer of a comparison with a constant, if it is known.
    pub(crate) fn compare_with(&self, opcode: Opcode, a: Value, bits: u64) -> Option<bool> {
        let (test, width) = (Orderings::of(opcode)?, self.cx.width(self.body.ty(a))?);
        let mut possible = self.bounds(a, width, MAX_DEPTH).orderings(Range::exactly(bits, width));
        for fact in self.facts(a).filter(|fact| fact.other == Operand::Constant(bits)) {
            possible = possible.and(Orderings::of(fact.opcode)?);
        }
        possible.decides(test)
    }

    pub(crate) fn range(&self, value: Value) -> Option<Range> {
        Some(self.bounds(value, self.cx.width(self.body.ty(value))?, MAX_DEPTH))
    }

    fn bounds(&self, value: Value, width: u32, depth: u32) -> Range {
        if let Some(bits) = self.body.as_constant(value) {
            return Range::exactly(bits & mask(width), width);
        }
        let mut range = match self.body.ty(value) {
            Type::PTR => {
                Range::between(self.is_never_null(value, depth).into(), mask(width), width)
            }
            _ => Range::between(0, (self.possible)(value), width),
        };
        let Some(depth) = depth.checked_sub(1) else { return range };
        if let Some(derived) = self.bounds_by_operand(value, width, depth) {
            range = range.and(derived);
        }
        for fact in self.facts(value) {
            let other = match fact.other {
                Operand::Constant(bits) => Range::exactly(bits & mask(width), width),
                Operand::Value(other) => self.bounds(other, width, 0),
                Operand::Type(_) => unreachable!("only a reference has such a fact"),
            };
            range = range.such_that(fact.opcode, other);
        }
        range
    }

    fn bounds_by_operand(&self, value: Value, width: u32, depth: u32) -> Option<Range> {
        let inst = self.body.inst(value);
        let of_operand = || {
            let operand = inst.operand(0);
            Some(self.bounds(operand, self.cx.width(self.body.ty(operand))?, depth))
        };
        let unsigned = |change: &dyn Fn(u64) -> u64| {
            let (least, greatest) = of_operand()?.unsigned;
            Some(Range::between(
                change(least.try_into().ok()?),
                change(greatest.try_into().ok()?),
                width,
            ))
        };
        let constant = || self.body.as_constant(inst.operand(1));
        match inst.opcode {
            Param => self.merged_bounds(value, width, depth),
            Add => constant().and_then(|bits| Some(of_operand()?.plus(bits))),
            Zext => unsigned(&|bits| bits),
            Lshr => {
                constant().filter(|&by| by < width.into()).and_then(|by| unsigned(&|it| it >> by))
            }
            Urem => constant()
                .map(|divisor| Range::between(0, divisor.wrapping_sub(1) & mask(width), width)),
            Umin => constant().map(|bits| Range::between(0, bits, width)),
            Umax => constant().map(|bits| Range::between(bits, mask(width), width)),
            _ => None,
        }
    }

    /// The bounds of a parameter that merges a few values, none of which comes round a loop.
    fn merged_bounds(&self, param: Value, width: u32, depth: u32) -> Option<Range> {
        let (block, position) =
            (self.body.block_of_param(param), self.body.inst(param).immediate() as usize);
        let incoming = Some(self.cfg.incoming(block)).filter(|it| it.len() <= MAX_FACTS / 2)?;
        (self.cfg.rank(incoming.last()?.from) < self.cfg.rank(block)).then_some(())?;
        incoming
            .iter()
            .map(|it| self.bounds(self.body.args(it.edge)[position], width, depth))
            .reduce(Range::or)
    }

    /// No object lies at address zero.
    fn is_never_null(&self, address: Value, depth: u32) -> bool {
        let inst = self.body.inst(address);
        match inst.opcode {
            SlotAddress => u64::try_from(inst.offset())
                .is_ok_and(|it| it <= self.cx.slot_size(self.body.slots[inst.slot()])),
            Address => {
                inst.offset() == 0
                    && self.cx.module.declaration(inst.symbol()).resolution() == Resolution::Own
            }
            PtrAdd if inst.flags.intersects(Flags::NOWRAP | Flags::INBOUNDS) => {
                let goes_up = self
                    .body
                    .as_signed_constant(inst.operand(1))
                    .is_some_and(|it| self.cx.wrapped(it) > 0);
                let base = |depth| self.bounds(inst.operand(0), self.cx.pointer.bits(), depth);
                goes_up || depth > 0 && base(depth - 1).unsigned.0 > 0
            }
            _ => false,
        }
    }
}
