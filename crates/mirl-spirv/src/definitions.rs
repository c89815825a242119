//! Where each id is defined.
//!
//! Ids are dense in practice, but the bound may be anything, so memory follows the module's size instead.

use rustc_hash::FxHashMap;

use crate::{Cause, Id};

#[derive(Clone, Debug)]
pub(crate) struct Definitions {
    bound: u32,
    /// The offsets for the low ids. No instruction is at offset 0.
    dense: Vec<usize>,
    sparse: FxHashMap<Id, usize>,
}

impl Definitions {
    pub(crate) fn new(bound: u32, words: usize) -> Self {
        Self { bound, dense: vec![0; words.min(bound as usize)], sparse: FxHashMap::default() }
    }

    pub(crate) fn check_bounds(&self, id: Id) -> Result<(), Cause> {
        if (1..self.bound).contains(&id) { Ok(()) } else { Err(Cause::IdOutOfBounds(id)) }
    }

    pub(crate) fn offset(&self, id: Id) -> Option<usize> {
        self.dense.get(id as usize).or_else(|| self.sparse.get(&id)).copied().filter(|&it| it != 0)
    }

    pub(crate) fn define(&mut self, id: Id, offset: usize) -> Result<(), Cause> {
        self.check_bounds(id)?;
        let slot =
            self.dense.get_mut(id as usize).unwrap_or_else(|| self.sparse.entry(id).or_default());
        if std::mem::replace(slot, offset) == 0 { Ok(()) } else { Err(Cause::Redefined(id)) }
    }
}
