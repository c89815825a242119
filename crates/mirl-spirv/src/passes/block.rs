//! Splits a function into blocks, and a block where instructions may be inserted.

use crate::{Id, Instruction, Op, Transformer};

/// The instructions from one `OpLabel` to the next, in three parts.
pub(super) struct Block<'a> {
    pub(super) label: Id,
    /// The label, and all up to the last phi or variable.
    pub(super) head: &'a [Instruction<'a>],
    pub(super) body: &'a [Instruction<'a>],
    /// The merge instruction if there is one, the terminator, and any lines after it.
    pub(super) tail: &'a [Instruction<'a>],
}

impl<'a> Block<'a> {
    fn new(all: &'a [Instruction<'a>]) -> Self {
        let is_head = |op| matches!(op, Op::Phi | Op::Variable | Op::UntypedVariableKHR);
        let starts_tail = |op| {
            matches!(op, Op::LoopMerge | Op::SelectionMerge)
                || is_branch(op)
                || op == Op::Unreachable
        };
        let last = all.iter().rposition(|at| !matches!(at.op(), Op::Line | Op::NoLine));
        let tail = all.iter().position(|at| starts_tail(at.op())).or(last).unwrap_or(0).max(1);
        let body = all[..tail].iter().rposition(|at| is_head(at.op())).unwrap_or(0) + 1;
        Self {
            label: all[0].words()[1],
            head: &all[..body],
            body: &all[body..tail],
            tail: &all[tail..],
        }
    }

    pub(super) fn instructions(&self) -> impl Iterator<Item = Instruction<'a>> {
        self.head.iter().chain(self.body).chain(self.tail).copied()
    }

    /// The terminator, if it leads to other blocks.
    pub(super) fn branch(&self) -> Option<Instruction<'a>> {
        self.tail.iter().copied().find(|at| is_branch(at.op()))
    }

    pub(super) fn loop_merge(&self) -> Option<Instruction<'a>> {
        self.tail.first().copied().filter(|at| at.op() == Op::LoopMerge)
    }
}

fn is_branch(op: Op) -> bool {
    matches!(op, Op::Branch | Op::BranchConditional | Op::Switch)
}

/// What comes before the first block, the blocks, and the `OpFunctionEnd`.
pub(super) fn split<'a>(
    function: &'a [Instruction<'a>],
) -> (&'a [Instruction<'a>], Vec<Block<'a>>, &'a [Instruction<'a>]) {
    let (inside, end) = function.split_at(function.len().saturating_sub(1));
    let mut parts = inside.chunk_by(|_, next| next.op() != Op::Label);
    (parts.next().unwrap_or_default(), parts.map(Block::new).collect(), end)
}

pub(super) fn keep_all(instructions: &[Instruction<'_>], out: &mut Transformer<'_>) {
    instructions.iter().for_each(|&at| out.keep(at));
}
