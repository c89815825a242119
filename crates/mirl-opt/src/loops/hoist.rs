//! Computes before a loop what is the same in each of its turns.
//!
//! A hoisted value takes a local, so only code that runs in every turn is looked at. A load is hoisted if no
//! write of the loop can touch it, and if it cannot trap or would have run first anyway. So is a read of a field, a
//! table or a declared memory, and a cast that would have run first. That keeps each trap in its place among the effects.
//! Cost: two sweeps. Each instruction leaves one loop at a time, since its new block was visited before.

use cranelift_entity::SecondaryMap;
use mirl_ir::{Block, Opcode, Type, Value};

use super::writes::LoopWrites;
use crate::alias::{Aliases, Place, is_ordered};
use crate::conditions::{Conditions, Oracle};
use crate::interprocedural::Interprocedural;
use crate::references::{dereferenced, may_be_arbitrary, traps_only_on_null, uncast};
use crate::renaming::append_jump;
use crate::work::{Context, Work, defined_in, is_movable};

/// A loop whose header has more edges is left alone: each of its blocks searches them for the entry.
const MAX_HEADER_EDGES: usize = 64;
/// How many hoisted instructions are searched for an access of the same object.
const MAX_ACCESSES: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Hoister {
    writes: LoopWrites,
    hoisted: SecondaryMap<Block, Vec<Value>>,
    /// The rank of the block that defines each value; zero for a literal.
    ranks: SecondaryMap<Value, u32>,
    kept: Vec<Value>,
    /// What the blocks so far show of references.
    conditions: Conditions,
}

impl Hoister {
    pub(crate) fn run(
        &mut self,
        cx: &Context<'_>,
        ipo: Interprocedural<'_>,
        work: &mut Work,
    ) -> bool {
        let has_gathered = work.gather_entries();
        work.trace_pointers(cx, ipo, false);
        self.hoisted.clear();
        self.ranks.clear();
        self.conditions.clear();
        let Work { body, cfg, loops, .. } = &*work;
        self.writes.compute(body, cfg, loops, |inst| ipo.clobber(cx, body, inst));
        for position in 0..work.cfg.order().len() {
            let block = work.cfg.order()[position];
            if work.has_references {
                self.learn(work, block);
            }
            self.visit(cx, ipo, work, block);
        }
        let block_count = work.body.block_count();
        let has_hoisted = |&header: &Block| !self.hoisted[header].is_empty();
        let headers: Vec<Block> = work.headers().filter(has_hoisted).collect();
        for &header in &headers {
            place_before(work, header, &self.hoisted[header]);
        }
        if work.body.block_count() > block_count {
            work.graph_changed();
        }
        has_gathered || !headers.is_empty()
    }

    fn learn(&mut self, Work { body, cfg, dominators, .. }: &Work, block: Block) {
        self.conditions.enter(body, cfg, dominators, block);
        for object in body.insts(block).iter().filter_map(|&inst| dereferenced(body, inst)) {
            self.conditions.learn_null(body, object, false, block);
        }
    }

    /// A value that a loop uses is defined outside it exactly if its block ranks before the header.
    fn visit(&mut self, cx: &Context<'_>, ipo: Interprocedural<'_>, work: &mut Work, block: Block) {
        let (body, rank) = (&work.body, work.cfg.rank(block));
        for value in defined_in(body, block) {
            self.ranks[value] = rank;
        }
        let latch =
            |header: Block| work.cfg.incoming(header).last().expect("a loop has a latch").from;
        let runs_each_turn = |&header: &Block| {
            work.dominators.dominates(block, latch(header))
                && work.cfg.incoming(header).len() <= MAX_HEADER_EDGES
        };
        let Some(header) = work
            .loops
            .innermost(block)
            .filter(runs_each_turn)
            .filter(|&header| work.only_entry(header).is_some())
        else {
            return;
        };
        let (header_rank, mut runs_first) = (work.cfg.rank(header), block == header);
        for &value in body.insts(block) {
            let is_invariant =
                body.operands(value).iter().all(|&operand| self.ranks[operand] < header_rank);
            if is_invariant && self.can_hoist(cx, ipo, work, header, value, runs_first) {
                self.ranks[value] = header_rank - 1;
                self.hoisted[header].push(value);
            } else {
                runs_first &= !body.inst(value).has_effect();
                self.kept.push(value);
            }
        }
        if self.kept.len() < body.insts(block).len() {
            work.body.set_insts(block, &self.kept);
        }
        self.kept.clear();
    }

    fn can_hoist(
        &self,
        cx: &Context<'_>,
        ipo: Interprocedural<'_>,
        work: &Work,
        header: Block,
        value: Value,
        runs_first: bool,
    ) -> bool {
        use Opcode::*;
        let (body, inst) = (&work.body, work.body.inst(value));
        let aliases = Aliases { cx, body, provenance: &work.provenance };
        let is_unchanged =
            |place| !self.writes.of(header).iter().any(|&it| aliases.may_touch(it, place));
        match inst.opcode {
            Load => {
                let (place, ty) = (Place::of_access(cx, body, value), body.ty(value));
                // A collector would follow a root that the program never loads.
                !is_ordered(inst)
                    && !ty.is_aggregate()
                    && (runs_first || ty != Type::ROOT && place.is_always_readable(cx, body))
                    && is_unchanged(place)
            }
            RootToPtr => is_unchanged(Place::of_roots(value)),
            // The read itself is as quick as that of a local, but what is read through it may follow.
            GlobalGet if body.ty(value).is_reference() => {
                ipo.summary.usage.constant(cx.module, inst.symbol()).is_some()
                    || Place::of_global(cx, body, value).is_some_and(is_unchanged)
            }
            RefCast => runs_first,
            StructGet | ArrayGet | ArrayLen | I31GetS | I31GetU | TableGet | MemoryLoad => {
                (runs_first
                    || traps_only_on_null(inst.opcode)
                        && self.is_object(cx, work, header, inst.operand(0)))
                    && (body.is_immutable_read(cx.module.types(), value)
                        || Place::of_declared(cx, body, value).is_some_and(is_unchanged))
            }
            _ => {
                is_movable(body, value)
                    && (runs_first
                        || !body.operands(value).iter().any(|&it| may_be_arbitrary(body, it)))
            }
        }
    }

    /// Whether `reference` is sure to lead to an object, once all has run that is hoisted from a loop so far.
    fn is_object(&self, cx: &Context<'_>, work: &Work, header: Block, reference: Value) -> bool {
        let Work { body, cfg, dominators, .. } = work;
        let block = work.only_entry(header).expect("only such loops are hoisted from").from;
        let oracle = Oracle {
            cx,
            body,
            cfg,
            dominators,
            conditions: &self.conditions,
            block,
            possible: &|_| u64::MAX,
        };
        let mut accessed = self.hoisted[header]
            .iter()
            .rev()
            .take(MAX_ACCESSES)
            .filter_map(|&it| dereferenced(body, it));
        let is_typed = !body.ty(reference).is_nullable() && !may_be_arbitrary(body, reference);
        is_typed
            || oracle.is_tested_not_null(reference)
            || accessed.any(|it| uncast(body, it) == uncast(body, reference))
    }
}

/// Puts instructions on the edge into a loop, in a block of their own unless a jump is that edge.
fn place_before(work: &mut Work, header: Block, insts: &[Value]) {
    let entry = work.only_entry(header).expect("only such loops are hoisted from");
    let (body, mut block) = (&mut work.body, entry.from);
    if body.opcode(body.terminator(block)) != Opcode::Br {
        let args = body.args(entry.edge).to_vec();
        block = body.add_block();
        append_jump(body, block, None);
        body.add_edge(block, header, &args);
        body.set_destination(entry.edge, block);
        body.set_args(entry.edge, &[]);
    }
    insts.iter().for_each(|&inst| body.forget_site(inst));
    let (terminator, earlier) = body.insts(block).split_last().expect("a block has a terminator");
    body.set_insts(block, &[earlier, insts, &[*terminator]].concat());
}
