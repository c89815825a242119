//! Records where each block and step was written, for debug information.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use mirl_ir::{Block, Edge};

use super::Encoder;
use crate::check::Instr;
use crate::control::{Item, Kind};

/// The code of a block: its steps, and then the branch or return that follows them at once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TracedBlock {
    pub(crate) block: Block,
    pub(crate) start: u32,
    pub(crate) steps_end: u32,
    pub(crate) end: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Trace {
    /// In the order of their code.
    pub(crate) blocks: Vec<TracedBlock>,
    /// Where each step starts. One that its predecessor took in has no bytes.
    pub(crate) steps: Vec<u32>,
    /// The edge whose copies run before a block's branch.
    pub(crate) early_copies: SecondaryMap<Block, Option<Edge>>,
}

impl Encoder<'_> {
    /// Writes all items, with the same bytes as without a trace.
    pub(super) fn trace_items(&mut self) -> Trace {
        let (items, schedule) = (&self.plan.outline.items, self.plan.schedule);
        let mut trace = Trace { steps: vec![0; schedule.steps.len()], ..Trace::default() };
        // Whether only the last block's own code leads here.
        let mut is_in_block = false;
        for (item, next) in items.iter().zip(1..) {
            let start = self.offset();
            if let Item::Statements(block) = *item {
                self.list(|| Instr::Start(block));
                trace.blocks.push(TracedBlock { block, start, steps_end: start, end: start });
                self.trace_steps(&mut trace, schedule.spans[block].statements(), false);
                is_in_block = true;
            } else if let Item::Steps(steps) | Item::NegatedSteps(steps) = item {
                self.trace_steps(&mut trace, steps.clone(), matches!(item, Item::NegatedSteps(_)));
            } else {
                if let Item::BrOnCast { step, .. } = *item {
                    trace.steps[step] = start;
                }
                self.item(item);
            }
            let current = trace.blocks.last_mut().filter(|_| is_in_block);
            match (item, current) {
                (&Item::Copies(edge), Some(current)) => {
                    let is_early = self.plan.legal.body.edges(current.block).len() > 1
                        && self.branches(items.get(next));
                    trace.early_copies[current.block] = is_early.then_some(edge);
                    is_in_block = false;
                }
                (
                    Item::Fetch(..)
                    | Item::Drop
                    | Item::Receive(_)
                    | Item::SetSelector(_)
                    | Item::GetSelector,
                    _,
                )
                | (_, None) => is_in_block = false,
                (_, Some(current)) => {
                    current.end = self.offset();
                    is_in_block =
                        !matches!(item, Item::End(..) | Item::Else(..)) || current.end == start;
                }
            }
        }
        trace
    }

    fn branches(&self, item: Option<&Item>) -> bool {
        match item {
            Some(&Item::Open(label)) => self.plan.outline.scopes[label].kind == Kind::If,
            item => matches!(item, Some(Item::BrIf(_) | Item::Run(_))),
        }
    }

    fn trace_steps(&mut self, trace: &mut Trace, range: Range<usize>, is_negated: bool) {
        let all = &self.plan.schedule.steps[range.clone()];
        let (mut steps, last) = if is_negated { self.split_test(all) } else { (all, None) };
        self.list_steps(steps);
        let (end, mut next) = (range.start + steps.len(), range.start);
        while let Some(&step) = steps.split_off_first() {
            trace.steps[next] = self.offset();
            self.step(step, &mut steps);
            trace.steps[next + 1..end - steps.len()].fill(self.offset());
            next = end - steps.len();
        }
        trace.steps[end..range.end].fill(self.offset());
        if is_negated {
            self.negate(last);
        }
        trace.blocks.last_mut().expect("steps are of a block").steps_end = self.offset();
    }

    fn offset(&self) -> u32 {
        self.out.bytes.len() as u32
    }
}
