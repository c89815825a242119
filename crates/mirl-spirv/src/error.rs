//! Why a module is not read or not rewritten.

use crate::{Id, Op};

/// A cause, and the word at which it lies.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("word {offset}: {cause}")]
pub struct Error {
    offset: usize,
    cause: Cause,
}

impl Error {
    pub(crate) fn new(offset: usize, cause: Cause) -> Self {
        Self { offset, cause }
    }

    /// The place in the module, in words from the magic number.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// What is wrong.
    pub fn cause(&self) -> &Cause {
        &self.cause
    }
}

/// The cause of an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The magic number is missing.
    #[error("this is not a SPIR-V binary; compile or assemble it first")]
    NotSpirv,
    /// The number of bytes is no multiple of four.
    #[error("the module ends inside a word")]
    CutWord,
    /// There are fewer than five words.
    #[error("the module ends inside its header")]
    CutHeader,
    /// The module ends inside this instruction.
    #[error("the module ends inside {0}")]
    CutInstruction(Op),
    /// A string has no zero byte.
    #[error("a string of {0} has no end")]
    CutString(Op),
    /// An instruction's word count is zero.
    #[error("{0} has a length of 0 words")]
    ZeroLength(Op),
    /// An instruction is shorter than its opcode demands.
    #[error("{0} lacks an operand")]
    MissingOperand(Op),
    /// An id is zero, or not below the header's bound.
    #[error("%{0} is 0, or not below the header's bound")]
    IdOutOfBounds(Id),
    /// Two instructions have this result.
    #[error("%{0} is defined twice")]
    Redefined(Id),
    /// No instruction has this result.
    #[error("%{0} is never defined")]
    Undefined(Id),
    /// An instruction breaks the nesting of functions and blocks.
    #[error("{0} cannot stand here")]
    Misplaced(Op),
    /// The module lacks an instruction that it must have.
    #[error("the module lacks {0}")]
    Missing(Op),
    /// A pass would take the id bound above this limit.
    #[error("the id bound would be above the limit of {0}")]
    TooManyIds(u32),
    /// A pass would write an instruction whose length does not fit its first word.
    #[error("{0} would have more than 65,535 words")]
    TooLong(Op),
    /// A pass cannot do its job on this module.
    #[error("{0}")]
    Refused(String),
    /// A pass wrote a module that cannot be read. The offset is one in that module.
    #[error("in the output of the pass, {0}")]
    BadOutput(Box<Cause>),
}
