//! The order of the instructions while a body is edited: a linked list per block, so that an edit takes
//! constant time however long the block is.
//!
//! An instruction names its block through a *segment*. A split gives a new segment to the shorter half, so any
//! series of splits costs n log n.

use std::iter::successors;

use cranelift_entity::SecondaryMap;

use crate::body::Body;
use crate::{Block, Value};

#[derive(Clone, Copy, Debug)]
struct Link {
    segment: usize,
    previous: Option<Value>,
    next: Option<Value>,
}

/// Invariant: each block has a terminator, from which its list is walked back.
#[derive(Debug, Default)]
pub(super) struct Order {
    /// `None` for a value that stands in no block.
    links: SecondaryMap<Value, Option<Link>>,
    /// The block of each segment.
    blocks: Vec<Block>,
    terminators: SecondaryMap<Block, Option<Value>>,
    is_stale: SecondaryMap<Block, bool>,
    /// The blocks whose lists in the body are out of date.
    stale: Vec<Block>,
}

impl Order {
    pub(super) fn new(body: &Body) -> Self {
        let mut order = Self::default();
        body.blocks().for_each(|block| order.add_block(block, body.insts(block)));
        order
    }

    pub(super) fn add_block(&mut self, block: Block, insts: &[Value]) {
        let segment = self.add_segment(block);
        for (position, &inst) in insts.iter().enumerate() {
            let previous = position.checked_sub(1).map(|before| insts[before]);
            self.links[inst] =
                Some(Link { segment, previous, next: insts.get(position + 1).copied() });
        }
        self.terminators[block] = insts.last().copied();
    }

    pub(super) fn block_of(&self, inst: Value) -> Option<Block> {
        self.links[inst].map(|link| self.blocks[link.segment])
    }

    pub(super) fn terminator(&self, block: Block) -> Value {
        self.terminators[block].expect("each block has a terminator")
    }

    pub(super) fn insert_before(&mut self, anchor: Value, inst: Value) {
        let Link { segment, previous, .. } = *self.link_mut(anchor);
        self.links[inst] = Some(Link { segment, previous, next: Some(anchor) });
        self.link_mut(anchor).previous = Some(inst);
        if let Some(previous) = previous {
            self.link_mut(previous).next = Some(inst);
        }
        self.touch(self.blocks[segment]);
    }

    /// Takes out an instruction that is no terminator.
    pub(super) fn remove(&mut self, inst: Value) {
        let Link { segment, previous, next } =
            self.links[inst].take().expect("it stands in a block");
        self.link_mut(next.expect("a terminator follows")).previous = previous;
        if let Some(previous) = previous {
            self.link_mut(previous).next = next;
        }
        self.touch(self.blocks[segment]);
    }

    /// Moves `first` and all that follows it to the new block `rest`. `jump` ends the old one.
    pub(super) fn split(&mut self, first: Value, jump: Value, rest: Block) {
        self.insert_before(first, jump);
        (self.link_mut(jump).next, self.link_mut(first).previous) = (None, None);
        let segment = self.link_mut(first).segment;
        let block = self.blocks[segment];
        self.terminators[rest] = self.terminators[block].replace(jump);

        let shorter = self.backward(jump).zip(self.forward(first)).count();
        let is_tail_shorter = self.forward(first).nth(shorter).is_none();
        let (moved, owner): (Vec<Value>, Block) = if is_tail_shorter {
            (self.forward(first).collect(), rest)
        } else {
            self.blocks[segment] = rest;
            (self.backward(jump).collect(), block)
        };
        let segment = self.add_segment(owner);
        moved.into_iter().for_each(|inst| self.link_mut(inst).segment = segment);
        self.touch(rest);
    }

    /// Brings the body's lists up to date.
    pub(super) fn write_back(&mut self, body: &mut Body) {
        for block in std::mem::take(&mut self.stale) {
            let mut insts: Vec<Value> = self.backward(self.terminator(block)).collect();
            insts.reverse();
            body.set_insts(block, &insts);
            self.is_stale[block] = false;
        }
    }

    fn forward(&self, from: Value) -> impl Iterator<Item = Value> {
        successors(Some(from), |&inst| self.links[inst]?.next)
    }

    fn backward(&self, from: Value) -> impl Iterator<Item = Value> {
        successors(Some(from), |&inst| self.links[inst]?.previous)
    }

    fn add_segment(&mut self, block: Block) -> usize {
        self.blocks.push(block);
        self.blocks.len() - 1
    }

    fn touch(&mut self, block: Block) {
        if !std::mem::replace(&mut self.is_stale[block], true) {
            self.stale.push(block);
        }
    }

    fn link_mut(&mut self, inst: Value) -> &mut Link {
        self.links[inst].as_mut().expect("it stands in a block")
    }
}
