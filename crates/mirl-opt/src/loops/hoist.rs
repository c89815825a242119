//! Computes before a loop what is the same in each of its turns.
//!
//! A hoisted value takes a local, so only code that runs in every turn is looked at. A load is hoisted if no
//! write of the loop can touch it, and if it cannot trap or would have run first anyway.
//! Cost: two sweeps. Each instruction leaves one loop at a time, since its new block was visited before.

use cranelift_entity::SecondaryMap;
use mirl_ir::{Block, Opcode, Value};

use super::writes::LoopWrites;
use crate::alias::{Aliases, Place, is_ordered};
use crate::interprocedural::Interprocedural;
use crate::renaming::append_jump;
use crate::work::{Context, Work, defined_in, is_movable};

/// A loop whose header has more edges is left alone: each of its blocks searches them for the entry.
const MAX_HEADER_EDGES: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Hoister {
    writes: LoopWrites,
    hoisted: SecondaryMap<Block, Vec<Value>>,
    /// The rank of the block that defines each value; zero for a literal.
    ranks: SecondaryMap<Value, u32>,
    kept: Vec<Value>,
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
        let Work { body, cfg, loops, .. } = &*work;
        self.writes.compute(body, cfg, loops, |inst| ipo.clobber(cx, body, inst));
        for position in 0..work.cfg.order().len() {
            self.visit(cx, work, work.cfg.order()[position]);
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

    /// A value that a loop uses is defined outside it exactly if its block ranks before the header.
    fn visit(&mut self, cx: &Context<'_>, work: &mut Work, block: Block) {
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
            if is_invariant
                && self.can_hoist(
                    Aliases { cx, body, provenance: &work.provenance },
                    header,
                    value,
                    runs_first,
                )
            {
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
        aliases: Aliases<'_>,
        header: Block,
        value: Value,
        runs_first: bool,
    ) -> bool {
        let Aliases { cx, body, .. } = aliases;
        let is_unchanged =
            |place| !self.writes.of(header).iter().any(|&it| aliases.may_touch(it, place));
        match body.opcode(value) {
            Opcode::Load => {
                let place = Place::of_access(cx, body, value);
                !is_ordered(body.inst(value))
                    && !body.ty(value).is_aggregate()
                    && (runs_first || place.is_always_readable(cx, body))
                    && is_unchanged(place)
            }
            _ => is_movable(body, value),
        }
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
