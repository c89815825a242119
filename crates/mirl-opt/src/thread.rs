//! Jump threading: an edge that decides the next branch goes straight to where that leads.
//!
//! This undoes the truth values that front ends make for `&&` and `||`, and the status that an inlined callee returns.
//! An edge decides by its arguments, and by the conditions that hold on it. Only short blocks are passed. A loop's header
//! is passed only by its one edge back, so that the loop keeps one entry and the test stays before it.

#![deny(clippy::wildcard_enum_match_arm)]

use cranelift_entity::SecondaryMap;
use mirl_ir::TerminatorKind::{
    Branch, Invoke, Jump, Return, Switch, Table, Throw, Trap, Unreachable,
};
use mirl_ir::analysis::Incoming;
use mirl_ir::internal::{Body, signed};
use mirl_ir::{Block, Opcode, Value};
use smallvec::SmallVec;

use crate::conditions::{Conditions, Oracle};
use crate::duplicate::duplicate;
use crate::function::cost;
use crate::orderings::Orderings;
use crate::work::{Context, Goal, Known, Work, edge_for, mask};

/// The most that a passed block may cost without its test, for speed and for size.
const MAX_COST: u32 = 14;
const MAX_COST_FOR_SIZE: u32 = 4;
const MAX_INSTRUCTIONS: usize = 16;
/// Finding a switch's case takes a search, and each parameter has to be copied.
const MAX_OPERANDS: usize = 64;
/// Each threaded edge repeats the arguments of its way out.
const MAX_REPEATED_ARGUMENTS: usize = 256;
/// How many instructions may lie between a parameter and the branch.
const MAX_DEPTH: u32 = 4;

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, work: &mut Work) -> bool {
    work.analyse(Known::Cfg);
    let is_candidate =
        |&block: &Block| work.cfg.incoming(block).len() > 1 && is_passable(&work.body, block);
    let candidates: Vec<Block> = work.cfg.order().iter().copied().filter(is_candidate).collect();
    if candidates.is_empty() {
        return false;
    }
    work.analyse(Known::Loops);
    let (body, cfg) = (&work.body, &work.cfg);
    let (mut conditions, mut entered) = (Conditions::default(), 0);
    let (mut edges, mut is_copied) = (Vec::new(), SecondaryMap::<Block, bool>::new());
    let mut is_source = SecondaryMap::<Block, bool>::new();
    for block in candidates {
        let incoming = match cfg.incoming(block) {
            all if !work.is_led_back_to(block) => all,
            [entries @ .., back]
                if work.dominators.dominates(block, back.from)
                    && back.from != block
                    && entries.last().is_some_and(|last| cfg.rank(last.from) < cfg.rank(block)) =>
            {
                std::slice::from_ref(back)
            }
            _ => continue,
        };
        for incoming in incoming {
            while entered <= cfg.rank(incoming.from) as usize {
                conditions.enter(body, cfg, &work.dominators, cfg.order()[entered]);
                entered += 1;
            }
            if !is_copied[incoming.from]
                && !is_source[block]
                && let Some(position) = way_out(cx, work, &mut conditions, block, incoming)
                && keeps_loops_whole(work, block, body.destination(body.edge(block, position)))
            {
                edges.push((incoming.edge, Some(position)));
                (is_copied[block], is_source[incoming.from]) = (true, true);
            }
        }
    }
    if !edges.is_empty() {
        duplicate(work, &edges);
    }
    !edges.is_empty()
}

fn is_passable(body: &Body, block: Block) -> bool {
    let (&terminator, insts) = body.insts(block).split_last().expect("a block has a terminator");
    let is_branch = match body.opcode(terminator).terminator_kind() {
        Some(Branch | Switch) => true,
        Some(Jump | Table | Return | Trap | Unreachable | Invoke | Throw) | None => false,
    };
    is_branch
        && insts.len() <= MAX_INSTRUCTIONS
        && body.params(block).len() <= MAX_OPERANDS
        && body.operands(terminator).len() <= MAX_OPERANDS
        && body.edges(block).all(|edge| body.args(edge).len() <= MAX_REPEATED_ARGUMENTS)
}

/// An edge back may pass a header only into the rest of its loop, which must not begin with another loop.
fn keeps_loops_whole(work: &Work, passed: Block, to: Block) -> bool {
    !work.loops.is_header(passed) || !work.loops.is_header(to)
}

/// The position of the edge that `block` takes when it is entered by `entry`, if that is known and worth a copy.
fn way_out(
    cx: &Context<'_>,
    work: &Work,
    conditions: &mut Conditions,
    block: Block,
    entry: &Incoming,
) -> Option<usize> {
    let (body, before) = (&work.body, conditions.count());
    conditions.learn_edge(body, entry.from, entry.edge, entry.from);
    let possible = &|value| mask(body.ty(value).bits());
    let oracle = Oracle {
        cx,
        body,
        cfg: &work.cfg,
        dominators: &work.dominators,
        conditions,
        block: entry.from,
        possible,
    };
    let mut passage =
        Passage { oracle, block, args: body.args(entry.edge), folded: SmallVec::new() };
    let terminator = body.terminator(block);
    let selector = passage.constant(body.operands(terminator)[0], MAX_DEPTH);
    let folded = passage.folded;
    conditions.forget_since(before);

    let position = edge_for(body, terminator, selector)?;
    let left =
        body.insts(block).iter().filter(|&inst| *inst != terminator && !folded.contains(inst));
    let limit = if cx.goal == Goal::Size { MAX_COST_FOR_SIZE } else { MAX_COST };
    (left.map(|&inst| cost(body, inst)).sum::<u32>() <= limit).then_some(position)
}

/// One way through a block.
struct Passage<'a> {
    /// Knows what holds on the edge into the block.
    oracle: Oracle<'a>,
    block: Block,
    args: &'a [Value],
    /// The instructions of the block that have become constants.
    folded: SmallVec<[Value; 4]>,
}

impl Passage<'_> {
    /// The value from before the block that `value` is, unless the block computes it.
    fn outside(&self, value: Value) -> Option<Value> {
        let (body, inst) = (self.oracle.body, self.oracle.body.inst(value));
        if inst.opcode == Opcode::Param && body.block_of_param(value) == self.block {
            return Some(self.args[inst.immediate() as usize]);
        }
        let own = if inst.opcode == Opcode::Result { body.call_of(value) } else { value };
        (inst.opcode.is_literal() || !body.insts(self.block).contains(&own)).then_some(value)
    }

    fn constant(&mut self, value: Value, depth: u32) -> Option<u64> {
        let Oracle { cx, body, .. } = self.oracle;
        let width = cx.width(body.ty(value))?;
        if let Some(outside) = self.outside(value) {
            return self.oracle.constant(outside).or_else(|| self.known_comparison(outside));
        }
        let (opcode, depth) = (body.opcode(value), depth.checked_sub(1)?);
        let bits = match *body.operands(value) {
            [a, b] if Orderings::of(opcode).is_some() => self.compare(opcode, a, b, depth)?,
            [a] if matches!(opcode, Opcode::Zext | Opcode::Trunc) => self.constant(a, depth)?,
            [a] if matches!(opcode, Opcode::RefIsNull | Opcode::RefTest) => {
                self.oracle.answer(value, self.outside(a)?)?.into()
            }
            [a] if opcode == Opcode::Sext => {
                signed(self.constant(a, depth)?, body.ty(a).bits()) as u64
            }
            [a, b] => match (opcode, self.constant(a, depth), self.constant(b, depth)) {
                (_, Some(a), Some(b)) => opcode.evaluate(a, b, width)?,
                (Opcode::And, Some(0), _) | (Opcode::And, _, Some(0)) => 0,
                (Opcode::Or, Some(1), _) | (Opcode::Or, _, Some(1)) if width == 1 => 1,
                _ => return None,
            },
            [condition, yes, no] if opcode == Opcode::Select => {
                let chosen = if self.constant(condition, depth)? != 0 { yes } else { no };
                self.constant(chosen, depth)?
            }
            _ => return None,
        };
        self.folded.push(value);
        Some(bits & mask(width))
    }

    fn compare(&mut self, opcode: Opcode, a: Value, b: Value, depth: u32) -> Option<u64> {
        if let Some((a, b)) = self.outside(a).zip(self.outside(b)) {
            return self.oracle.compare(opcode, a, b).map(u64::from);
        }
        let (width, b) = (self.oracle.cx.width(self.oracle.body.ty(a))?, self.constant(b, depth)?);
        match self.outside(a) {
            Some(a) => self.oracle.compare_with(opcode, a, b).map(u64::from),
            None => opcode.evaluate(self.constant(a, depth)?, b, width),
        }
    }

    /// The answer of a comparison that was made before the block.
    fn known_comparison(&self, value: Value) -> Option<u64> {
        let &[a, b] = self.oracle.body.operands(value) else { return None };
        self.oracle.compare(self.oracle.body.opcode(value), a, b).map(u64::from)
    }
}
