//! Where each value that needs a local is live, on one line of positions.
//!
//! Blocks lie in reverse postorder. Each has a position at which its parameters are defined, one per step,
//! and a last one at which its edges read their arguments. A definition precedes all of its range.

use cranelift_entity::SecondaryMap;
use mirl_abi::MachineType;
use mirl_ir::internal::Liveness;
use mirl_ir::{Block, Value};
use mirl_legal::internal::Legal;

use super::coalesce::Copy;
use super::range::Range;
use super::{Locals, Web};
use crate::stackify::{Schedule, Step};
use crate::terminator::ends_in_jump;
use crate::types::machine_type;
use crate::uses::Uses;

/// The edges that all walks together may follow, for each position. Real functions need about three.
const BUDGET_PER_POSITION: usize = 32;
/// The edges that any one walk may follow, even after that.
const SHORT_WALK: usize = 64;
const NONE: u32 = u32::MAX;

/// A read outside the value's own block, in a list per value.
#[derive(Clone, Copy, Debug)]
struct FarRead {
    block: Block,
    position: u32,
    next: u32,
}

/// What is known of a web's one value while the steps are read.
#[derive(Clone, Copy, Debug)]
struct Definition {
    block: Block,
    far_reads: u32,
    is_on_edge: bool,
}

#[derive(Debug, Default)]
pub(super) struct Timeline {
    blocks: SecondaryMap<Block, Range>,
    definitions: Vec<Definition>,
    far_reads: Vec<FarRead>,
    liveness: Liveness,
    budget: usize,
    /// The stretches that hold cycles, sorted and apart. Found when the budget runs out.
    cycles: Option<Vec<Range>>,
    scratch: Vec<Range>,
}

impl Timeline {
    pub(super) fn of(&self, block: Block) -> Range {
        self.blocks[block]
    }

    /// Grows a web from the range in its own block to all of its range.
    fn complete(&mut self, legal: &Legal, definition: Definition, web: &mut Web) {
        let Self { blocks, far_reads, liveness, scratch, .. } = self;
        let reads = std::iter::successors(far_reads.get(definition.far_reads as usize), |read| {
            far_reads.get(read.next as usize)
        });
        let limit = self.budget.max(SHORT_WALK);
        let walked = liveness.compute(
            &legal.cfg,
            definition.block,
            reads.clone().map(|read| read.block),
            limit,
        );
        self.budget = self.budget.saturating_sub(walked.unwrap_or(limit));
        if walked.is_none() {
            let last_read = reads.map(|read| read.position).fold(web.hull.to, u32::max);
            web.hull.to = self.end_of_cycles(legal, last_read);
            return web.ranges.push(web.hull);
        }
        let first = web.hull.from;
        let through = liveness
            .live_out()
            .iter()
            .map(|&block| Range { from: blocks[block].from.max(first), ..blocks[block] });
        let into = reads.map(|read| Range { from: blocks[read.block].from, to: read.position });
        let parts = through.chain(into).chain([web.hull]);
        if !definition.is_on_edge {
            web.hull = parts.fold(web.hull, Range::hull);
            return;
        }
        scratch.clear();
        scratch.extend(parts);
        unite(scratch);
        web.ranges.extend_from_slice(scratch);
        web.hull = web.hull.hull(scratch[scratch.len() - 1]);
    }

    /// The last position from which control can come back to `position`, or else `position` itself.
    pub(super) fn end_of_cycles(&mut self, legal: &Legal, position: u32) -> u32 {
        let cycles = self.cycles.get_or_insert_with(|| {
            let edges = legal
                .cfg
                .order()
                .iter()
                .flat_map(|&to| legal.cfg.incoming(to).iter().map(move |edge| (edge.from, to)));
            let spans = edges
                .map(|(from, to)| Range { from: self.blocks[to].from, to: self.blocks[from].to });
            let mut cycles = spans.filter(|span| span.from < span.to).collect();
            unite(&mut cycles);
            cycles
        });
        let around = cycles.get(cycles.partition_point(|cycle| cycle.to < position));
        around.filter(|cycle| cycle.from < position).map_or(position, |cycle| cycle.to)
    }
}

/// Sorts ranges, and joins those that touch.
fn unite(ranges: &mut Vec<Range>) {
    ranges.sort_unstable_by_key(|range| range.from);
    ranges.dedup_by(|later, kept| {
        let touches = later.from <= kept.to;
        if touches {
            *kept = kept.hull(*later);
        }
        touches
    });
}

impl Locals {
    /// Makes one web for each value that needs a local. The function's parameters get the first ones.
    pub(super) fn find_ranges(&mut self, legal: &Legal, uses: &Uses, schedule: &Schedule) {
        self.timeline.definitions.clear();
        self.timeline.far_reads.clear();
        let mut end = 0;
        for &block in legal.cfg.order() {
            let from = end;
            end += schedule.spans[block].all().len() as u32 + 2;
            self.timeline.blocks[block] = Range { from, to: end };
            self.read_block(legal, uses, schedule, block);
            self.read_edges(legal, uses, schedule, block);
        }

        let timeline = &mut self.timeline;
        timeline.liveness.prepare(&legal.cfg);
        (timeline.budget, timeline.cycles) = (BUDGET_PER_POSITION * end as usize, None);
        for (index, web) in self.webs.iter_mut().enumerate() {
            match timeline.definitions[index] {
                Definition { far_reads: NONE, .. } => web.ranges.push(web.hull),
                definition => timeline.complete(legal, definition, web),
            }
        }
    }

    fn read_block(&mut self, legal: &Legal, uses: &Uses, schedule: &Schedule, block: Block) {
        let (body, start) = (&legal.body, self.timeline.of(block).from);
        for &param in body.params(block) {
            if block == body.entry()
                || uses[param].count > 0 && !schedule.is_on_stack(body, block, param)
            {
                self.define(legal, param, block, start).is_on_edge = block != body.entry();
                if block != body.entry() {
                    // Only the copies of its edges write a parameter.
                    let web = self.webs.last_mut().expect("the parameter has a web");
                    web.first_write = NONE;
                    if uses.arbitrary.contains(&param) {
                        web.ty = MachineType::Reference(body.ty(param).with_null(true));
                    }
                }
            }
        }
        for (&step, position) in schedule.steps[schedule.spans[block].all()].iter().zip(start + 1..)
        {
            match step {
                Step::Set(value) | Step::Tee(value) => {
                    _ = self.define(legal, value, block, position)
                }
                Step::Get(value) => self.read(value, block, position),
                Step::Push(_) | Step::Run(_) | Step::RunSwapped(_) | Step::Drop => {}
                Step::NonNull(..) => unreachable!("null is ruled out once the locals are known"),
            }
        }
    }

    fn read_edges(&mut self, legal: &Legal, uses: &Uses, schedule: &Schedule, block: Block) {
        let (body, end) = (&legal.body, self.timeline.of(block).to);
        let is_jump = ends_in_jump(body, block);
        for edge in body.edges(block) {
            let to = body.destination(edge);
            for (&arg, &param) in body
                .args(edge)
                .iter()
                .zip(body.params(to))
                .filter(|(_, param)| uses[**param].count > 0)
            {
                let is_result = schedule.is_on_stack(body, to, param);
                // A jump computes its result among its steps.
                if let Some(web) = self.web(arg).filter(|_| !(is_result && is_jump)) {
                    self.read(arg, block, end);
                    self.timeline.definitions[web].is_on_edge = true;
                }
                if !is_result {
                    let copy = self.copies.push_mut(Copy::new(legal, block, to, arg, param, end));
                    if copy.is_of_zero {
                        self.zeros.add_copy(edge, end, param);
                    }
                }
            }
        }
    }

    #[inline]
    fn define(
        &mut self,
        legal: &Legal,
        value: Value,
        block: Block,
        position: u32,
    ) -> &mut Definition {
        self.web_numbers[value] = 1 + self.add_web(
            machine_type(legal.body.ty(value)),
            Range { from: position, to: position + 1 },
            1,
        );
        self.timeline.definitions.push_mut(Definition { block, far_reads: NONE, is_on_edge: false })
    }

    #[inline]
    fn read(&mut self, value: Value, block: Block, position: u32) {
        let index = self.web(value).expect("a definition precedes its uses");
        let (web, definition) = (&mut self.webs[index], &mut self.timeline.definitions[index]);
        web.accesses += 1;
        if definition.block == block {
            web.hull.to = position;
        } else {
            let next =
                std::mem::replace(&mut definition.far_reads, self.timeline.far_reads.len() as u32);
            self.timeline.far_reads.push(FarRead { block, position, next });
        }
    }
}
