//! The buffers that a finished builder leaves with its module, for the next one.
//!
//! Growing them anew for each function took a sixth of the time from the first instruction to the final module.

use cranelift_entity::{EntityList, ListPool, SecondaryMap};

use super::Variables;
use super::errors::Callers;
use crate::body::Body;
use crate::{Block, Value, Verifier};

/// A body with more values than this is not copied out of its buffers, and leaves none behind.
pub(super) const MAX_VALUES: usize = 1 << 14;

/// All of them are empty.
#[derive(Debug, Default)]
pub(super) struct Buffers {
    pub(super) body: Body,
    pub(super) params: SecondaryMap<Block, EntityList<Value>>,
    pub(super) param_pool: ListPool<Value>,
    pub(super) variables: Variables,
    pub(super) callers: Callers,
    pub(super) verifier: Verifier,
}

/// The place of the buffers in a module. A clone of the module starts without any.
#[derive(Debug, Default)]
pub(crate) struct Spare(Option<Box<Buffers>>);

impl Clone for Spare {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Spare {
    pub(super) fn take(&mut self) -> Buffers {
        self.0.take().map(|buffers| *buffers).unwrap_or_default()
    }

    pub(super) fn keep(&mut self, mut buffers: Buffers) {
        buffers.body.clear();
        buffers.params.clear();
        buffers.param_pool.clear();
        buffers.callers.blocks.clear();
        buffers.callers.instructions.clear();
        self.0 = Some(buffers.into());
    }
}
