//! What the verifier of legal IR can find.

use std::fmt;

use mirl_ir::{Block, Flags, Opcode, Type, Value};

use crate::text::TypeList;

/// Legal IR that breaks a rule. The fault is the legaliser's, and never the input's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{function}`: {fault}")]
pub struct RuleError {
    pub(super) function: String,
    pub(super) offset: Option<usize>,
    pub(super) fault: Box<Fault>,
}

impl RuleError {
    /// The name of the function.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// The block where the rule is broken.
    pub fn block(&self) -> Block {
        self.fault.block
    }

    /// The instruction that breaks the rule, with its opcode, unless the block as a whole does.
    pub fn instruction(&self) -> Option<(Value, Opcode)> {
        self.fault.instruction
    }

    /// The byte offset of the source text that the instruction was made for, if the module came from text.
    pub fn offset(&self) -> Option<usize> {
        self.offset
    }

    /// The rule that is broken.
    pub fn rule(&self) -> &Rule {
        &self.fault.rule
    }

    /// The message without the function's name.
    pub(crate) fn fault(&self) -> impl fmt::Display {
        &self.fault
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Fault {
    pub(super) block: Block,
    pub(super) instruction: Option<(Value, Opcode)>,
    pub(super) rule: Rule,
}

impl Fault {
    pub(super) fn in_block(block: Block, rule: Rule) -> Self {
        Self { block, instruction: None, rule }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((value, opcode)) = self.instruction {
            write!(f, "{value} (`{opcode}`) in ")?;
        }
        write!(f, "{} breaks the rule `{}`: {}", self.block, self.rule.name(), self.rule)
    }
}

/// A rule of legal IR, with how it is broken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are what was found, and what was expected")]
pub enum Rule {
    /// A block holds only the opcodes of legal IR.
    #[error("the opcode cannot stand in a block of legal IR")]
    Stage,
    /// Every value has a machine type.
    #[error("{value} has the type {found}, which is no machine type")]
    #[non_exhaustive]
    MachineType { value: Value, found: Type },
    /// The operands have the types that the machine's instruction takes.
    #[error("the operands are {}, expected {}", TypeList(found), TypeList(expected))]
    #[non_exhaustive]
    Operands { found: Vec<Type>, expected: Vec<Type> },
    /// The results have the types that the machine's instruction or the callee gives.
    #[error("the results are {}, expected {}", TypeList(found), TypeList(expected))]
    #[non_exhaustive]
    Results { found: Vec<Type>, expected: Vec<Type> },
    /// The machine has the operation for the types and lanes that it is used on.
    #[error("the machine has no such operation on these types or lanes")]
    Operation,
    /// An instruction carries only the flags that it can have.
    #[error("the instruction cannot have the flags {0:?}")]
    Flags(Flags),
    /// The row has the feature that an instruction or a type needs.
    #[error("the row lacks the feature `{0}`")]
    Feature(&'static str),
    /// An atomic instruction stands only where threads run.
    #[error("the instruction is atomic, but the row does not say that threads run")]
    Threads,
    /// An access has a size that the machine has for its type.
    #[error("the machine has no such access of {0} bytes")]
    AccessSize(u8),
    /// An access states an alignment of at most its size, and an atomic one exactly that.
    #[error("the alignment does not fit the size of the access")]
    Alignment,
    /// A displacement is a literal that the machine can add without wrapping.
    #[error("{0} cannot be the displacement of this access")]
    Displacement(Value),
    /// An address is formed as its symbol demands.
    #[error("{0} is not formed as its symbol's address must be")]
    Address(Value),
    /// Whatever an instruction names exists, and is of the right kind.
    #[error("there is no such {0}")]
    Reference(&'static str),
    /// A call passes the parameters of its callee's machine type.
    #[error("the arguments are {}, expected {}", TypeList(found), TypeList(expected))]
    #[non_exhaustive]
    Call { found: Vec<Type>, expected: Vec<Type> },
    /// A tail call stands last before `unreachable`, and its callee has the function's results.
    #[error("the call does not end its block, or its callee has other results than the function")]
    TailCall,
    /// The entry's parameters, and what a `ret` returns, are those of the function's machine type.
    #[error("the values are {}, expected {}", TypeList(found), TypeList(expected))]
    #[non_exhaustive]
    Signature { found: Vec<Type>, expected: Vec<Type> },
    /// A block ends in its only terminator, and has the edges of that.
    #[error("the block does not end in one terminator with the right number of edges")]
    Terminator,
    /// A table is not too long, and picks only edges of its block.
    #[error("the table is too long, or picks an edge that the block lacks")]
    Table,
    /// An edge passes the parameters of its destination, which is not the entry.
    #[error("the edge to {0} does not fit its destination")]
    Edge(Block),
    /// An `invoke` returns to a block of its own, with just its results. A handler leads to a landing pad, which takes
    /// first the whole payload and perhaps the exception. No other edge leads to either.
    #[error("the edge to {0} does not fit an `invoke` or a handler")]
    Landing(Block),
    /// A value is defined once, and on every path to each of its uses.
    #[error("{0} is not defined exactly once on every path to this place")]
    Dominance(Value),
    /// The stored graph, dominators and loops are those of the body.
    #[error("the stored analyses are not those of the body")]
    Analyses,
    /// The region tree holds each block once, and leads every edge to its destination.
    #[error("the region tree {0}")]
    Regions(&'static str),
}

impl Rule {
    /// The rule's name in messages and in the manual.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Stage => "stage",
            Self::MachineType { .. } => "machine-type",
            Self::Operands { .. } => "operands",
            Self::Results { .. } => "results",
            Self::Operation => "operation",
            Self::Flags(_) => "flags",
            Self::Feature(_) => "feature",
            Self::Threads => "threads",
            Self::AccessSize(_) => "access-size",
            Self::Alignment => "alignment",
            Self::Displacement(_) => "displacement",
            Self::Address(_) => "address",
            Self::Reference(_) => "reference",
            Self::Call { .. } => "call",
            Self::TailCall => "tail-call",
            Self::Signature { .. } => "signature",
            Self::Terminator => "terminator",
            Self::Table => "table",
            Self::Edge(_) => "edge",
            Self::Landing(_) => "landing",
            Self::Dominance(_) => "dominance",
            Self::Analyses => "analyses",
            Self::Regions(_) => "regions",
        }
    }
}

/// Breaks `rule` unless its condition `holds`.
pub(super) fn require(holds: bool, rule: Rule) -> Result<(), Rule> {
    if holds { Ok(()) } else { Err(rule) }
}
