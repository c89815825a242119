//! Gives each loop a count of its turns, and a way out when that reaches the limit.
//!
//! `plan` chooses where each loop is left, `stranded` repairs what a new edge does to dominance, and
//! `rewrite` writes the function. No block is added or moved, so the control flow stays structured.

mod dominators;
mod plan;
mod rewrite;
mod stranded;

use std::num::NonZeroU32;

use self::plan::Plan;
use self::rewrite::Rewriter;
use super::block::{self, keep_all};
use crate::{Error, Instruction, Pass, Transformer};

/// Leaves a loop after a set number of whole turns, and goes on after it.
///
/// The count starts anew whenever the loop is entered. A cycle that is no structured loop is refused.
#[derive(Clone, Debug)]
pub struct LimitLoops {
    limit: NonZeroU32,
}

impl LimitLoops {
    /// A loop that ends within `limit` turns does what it did.
    pub fn new(limit: NonZeroU32) -> Self {
        Self { limit }
    }
}

impl Pass for LimitLoops {
    fn visit_function(
        &mut self,
        function: &[Instruction<'_>],
        out: &mut Transformer<'_>,
    ) -> Result<(), Error> {
        let (start, blocks, end) = block::split(function);
        keep_all(start, out);
        if !blocks.is_empty() {
            let plan = Plan::new(out.module(), &blocks)?;
            Rewriter::new(start[0], &plan, self.limit.get(), out)?.write(out);
        }
        keep_all(end, out);
        Ok(())
    }
}
