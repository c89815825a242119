//! Computes before a loop what is the same in each of its turns.
//!
//! A hoisted value takes a local, so only code that runs in every turn is looked at. A load is hoisted if no
//! write of the loop can touch it, and if it cannot trap or would have run first anyway.
//! Cost: two sweeps. Each instruction leaves one loop at a time, since its new block was visited before.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Body;
use mirl_ir::{Block, Opcode, Value};
use smallvec::SmallVec;

use crate::alias::{Clobber, Place, is_ordered};
use crate::renaming::append_jump;
use crate::work::{Context, Known, Work, defined_in, is_movable};

/// A loop with more writes is taken to write everything.
const MAX_WRITES: usize = 8;
/// A loop whose header has more edges is left alone: each of its blocks searches them for the entry.
const MAX_HEADER_EDGES: usize = 64;

#[derive(Clone, Debug, Default)]
struct Summary {
    writes: SmallVec<[Clobber; 2]>,
    hoisted: Vec<Value>,
}

impl Summary {
    fn note(&mut self, clobber: Clobber) {
        match self.writes.len() {
            ..MAX_WRITES => self.writes.push(clobber),
            _ => self.writes[0] = Clobber::Everything,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Hoister {
    loops: SecondaryMap<Block, Summary>,
    /// The rank of the block that defines each value; zero for a literal.
    ranks: SecondaryMap<Value, u32>,
    kept: Vec<Value>,
}

impl Hoister {
    pub(crate) fn run(&mut self, cx: &Context<'_>, work: &mut Work) -> bool {
        work.analyse(Known::Loops);
        self.loops.clear();
        self.ranks.clear();
        self.summarise(cx, work);
        for position in 0..work.cfg.order().len() {
            self.visit(cx, work, work.cfg.order()[position]);
        }
        let block_count = work.body.block_count();
        let has_hoisted = |&header: &Block| !self.loops[header].hoisted.is_empty();
        let headers: Vec<Block> = work.headers().filter(has_hoisted).collect();
        for &header in &headers {
            place_before(work, header, &self.loops[header].hoisted);
        }
        if work.body.block_count() > block_count {
            work.graph_changed();
        }
        !headers.is_empty()
    }

    fn summarise(&mut self, cx: &Context<'_>, work: &Work) {
        for &block in work.cfg.order().iter().rev() {
            let Some(header) = work.loops.innermost(block) else { continue };
            for clobber in
                work.body.insts(block).iter().filter_map(|&inst| Clobber::of(cx, &work.body, inst))
            {
                self.loops[header].note(clobber);
            }
            if let Some(outer) = work.loops.enclosing(header).filter(|_| block == header) {
                for clobber in self.loops[header].writes.clone() {
                    self.loops[outer].note(clobber);
                }
            }
        }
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
            if is_invariant && self.can_hoist(cx, body, header, value, runs_first) {
                self.ranks[value] = header_rank - 1;
                self.loops[header].hoisted.push(value);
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
        body: &Body,
        header: Block,
        value: Value,
        runs_first: bool,
    ) -> bool {
        let inst = body.inst(value);
        if inst.opcode != Opcode::Load {
            return is_movable(body, value);
        }
        let place = Place::of_access(cx, body, value);
        !is_ordered(inst)
            && !body.ty(value).is_aggregate()
            && (runs_first || place.is_always_readable(cx, body))
            && !self.loops[header].writes.iter().any(|write| write.may_touch(cx, body, place))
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
