//! The order of the instructions while a body is edited: a linked list per block, so that an edit takes
//! constant time however long the block is.

use cranelift_entity::SecondaryMap;

use crate::body::Body;
use crate::{Block, Value};

#[derive(Clone, Copy, Debug)]
struct Link {
    block: Block,
    previous: Option<Value>,
    next: Option<Value>,
}

/// Invariant: each block keeps a terminator, from which the list is walked back.
#[derive(Debug, Default)]
pub(super) struct Order {
    /// `None` for a value that stands in no block.
    links: SecondaryMap<Value, Option<Link>>,
    is_stale: SecondaryMap<Block, bool>,
    /// The blocks whose lists in the body are out of date.
    stale: Vec<Block>,
}

impl Order {
    pub(super) fn new(body: &Body) -> Self {
        let mut order = Self::default();
        body.blocks().for_each(|block| order.link(block, body.insts(block)));
        order
    }

    /// Makes `insts` all the instructions of `block`.
    pub(super) fn link(&mut self, block: Block, insts: &[Value]) {
        for (position, &inst) in insts.iter().enumerate() {
            let previous = position.checked_sub(1).map(|before| insts[before]);
            self.links[inst] =
                Some(Link { block, previous, next: insts.get(position + 1).copied() });
        }
    }

    pub(super) fn block_of(&self, inst: Value) -> Option<Block> {
        self.links[inst].map(|link| link.block)
    }

    pub(super) fn insert_before(&mut self, anchor: Value, inst: Value) {
        let Link { block, previous, .. } = *self.link_mut(anchor);
        self.links[inst] = Some(Link { block, previous, next: Some(anchor) });
        self.link_mut(anchor).previous = Some(inst);
        if let Some(previous) = previous {
            self.link_mut(previous).next = Some(inst);
        }
        self.touch(block);
    }

    /// Takes out an instruction that is no terminator.
    pub(super) fn remove(&mut self, inst: Value) {
        let Link { block, previous, next } = self.links[inst].take().expect("it stands in a block");
        self.link_mut(next.expect("a terminator follows")).previous = previous;
        if let Some(previous) = previous {
            self.link_mut(previous).next = next;
        }
        self.touch(block);
    }

    /// Brings the body's lists up to date.
    pub(super) fn write_back(&mut self, body: &mut Body) {
        for block in std::mem::take(&mut self.stale) {
            let previous = |&inst: &Value| self.links[inst]?.previous;
            let mut insts: Vec<Value> =
                std::iter::successors(Some(body.terminator(block)), previous).collect();
            insts.reverse();
            body.set_insts(block, &insts);
            self.is_stale[block] = false;
        }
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
