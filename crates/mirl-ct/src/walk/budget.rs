//! Keeps the time of a check linear in the size of the module.
//!
//! A step is an instruction that is run, or a cell of memory or a pointer that is passed on. All roots draw on one
//! pool, so that many of them cannot each take the most. Unchecked code has a pool of its own, so that it cannot
//! keep a leak from being found.

use super::{Exhausted, Mode, Walked};

/// The most that one run of a root may take, besides its allowance.
const MAX_STEPS: usize = 50_000_000;
const CHECKED_POOL: usize = 2 * MAX_STEPS;
const UNCHECKED_POOL: usize = MAX_STEPS / 2;
/// What each value of a root's body adds to the pool.
const STEPS_PER_VALUE: usize = 256;

#[derive(Debug)]
pub(super) struct Budget {
    /// For the runs that start from secret annotations, and for the others.
    pools: [usize; 2],
    /// The pool that the present run has drawn on, and what it has left.
    drawn_from: usize,
    left: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { pools: [CHECKED_POOL, UNCHECKED_POOL], drawn_from: 0, left: 0 }
    }
}

impl Budget {
    /// Starts the run of a root, whose body has `new_values` if this is its first.
    pub(super) fn start(&mut self, mode: Mode, new_values: usize) {
        self.pools[self.drawn_from] = self.pools[self.drawn_from].saturating_add(self.left);
        self.drawn_from = usize::from(mode != Mode::Annotated);
        let drawn = self.pools[self.drawn_from].min(MAX_STEPS);
        self.pools[self.drawn_from] -= drawn;
        self.left = drawn.saturating_add(new_values.saturating_mul(STEPS_PER_VALUE));
    }

    /// Leaves at most `steps` to be spent, and gives the rest.
    pub(super) fn set_aside(&mut self, steps: usize) -> usize {
        let rest = self.left.saturating_sub(steps);
        self.left -= rest;
        rest
    }

    pub(super) fn give_back(&mut self, rest: usize) {
        self.left += rest;
    }

    pub(super) fn spend(&mut self, steps: usize) -> Walked {
        let left = self.left.checked_sub(steps);
        self.left = left.unwrap_or(0);
        left.map(drop).ok_or(Exhausted)
    }
}
