//! What the verifier can find wrong, and where.

use std::fmt;
use std::panic::Location as Caller;

use crate::body::Origin;
use crate::debug::SourcePosition;
use crate::{Block, Module, Opcode, Symbol, Value};

/// A rule of the IR that is broken, and the place where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    pub(super) name: String,
    /// The block, and what the text form calls it.
    pub(crate) block: Option<(Block, String)>,
    /// The instruction, and words that tell it from the others in its block.
    pub(crate) instruction: Option<(Value, String)>,
    pub(super) origin: Origin,
    pub(crate) position: Option<SourcePosition>,
    pub(crate) caller: Option<&'static Caller<'static>>,
    pub(super) cause: VerifyCause,
}

impl VerifyError {
    /// An error in the declaration of `symbol`, or in its body as a whole.
    pub(crate) fn of_symbol(module: &Module, symbol: Symbol, cause: VerifyCause) -> Self {
        let (name, origin) = match module.get(symbol) {
            Some(declaration) => (module.name(symbol).to_owned(), declaration.origin),
            None => (symbol.to_string(), Origin::default()),
        };
        Self { name, origin, ..Self::of_module(cause) }
    }

    pub(crate) fn of_module(cause: VerifyCause) -> Self {
        Self {
            name: String::new(),
            block: None,
            instruction: None,
            origin: Origin::default(),
            position: None,
            caller: None,
            cause,
        }
    }

    #[doc(hidden)]
    pub fn missing_body(module: &Module, function: Symbol) -> Self {
        Self::of_symbol(module, function, VerifyCause::MissingBody)
    }

    /// The name of the function or other symbol that is wrong; empty for the module as a whole.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The block, if the error lies in one.
    pub fn block(&self) -> Option<Block> {
        self.block.as_ref().map(|(block, _)| *block)
    }

    /// The instruction, if the error lies in one.
    pub fn instruction(&self) -> Option<Value> {
        self.instruction.as_ref().map(|(inst, _)| *inst)
    }

    /// The byte offset of the place in the source text, if the module was read from text.
    pub fn offset(&self) -> Option<usize> {
        self.origin.offset()
    }

    /// The place in the front end's source, if the code has a [location](crate::FunctionBuilder::set_location).
    pub fn source_position(&self) -> Option<&SourcePosition> {
        self.position.as_ref()
    }

    /// The call in the front end that made the instruction or the block, if the error comes from a builder.
    pub fn caller(&self) -> Option<&'static Caller<'static>> {
        self.caller
    }

    /// What is wrong.
    pub fn cause(&self) -> &VerifyCause {
        &self.cause
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Whoever has the text of the IR puts the place in that first.
        if let (Some(position), None) = (&self.position, self.offset()) {
            write!(f, "{position}: ")?;
        }
        match &*self.name {
            "" => write!(f, "in the module")?,
            name => write!(f, "in @{name}")?,
        }
        if let Some((_, block)) = &self.block {
            write!(f, ", block `{block}`")?;
        }
        if let Some((_, instruction)) = &self.instruction {
            write!(f, ", {instruction}")?;
        }
        write!(f, ": {}", self.cause)?;
        self.caller.map_or(Ok(()), |caller| write!(f, " (built at {caller})"))
    }
}

impl std::error::Error for VerifyError {}

/// The rule that is broken. Names and types are spelled as in the text form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum VerifyCause {
    #[error("the function is defined here, but has no body")]
    MissingBody,
    #[error("only a function that is defined here can have a body")]
    UnexpectedBody,
    #[error("{0} belongs to another function or module")]
    Foreign(String),
    #[error("{what} cannot have the type {found}")]
    #[non_exhaustive]
    InvalidType { what: &'static str, found: String },
    #[error("{what} has type {found}, expected {expected}")]
    #[non_exhaustive]
    Type { what: String, found: String, expected: String },
    #[error("expected {expected} {what}{}, found {found}", if *expected == 1 { "" } else { "s" })]
    #[non_exhaustive]
    Count { what: &'static str, found: u64, expected: u64 },
    #[error("the alignment {0} is not a power of two")]
    Alignment(u32),
    #[error("{found} is not {expected}")]
    #[non_exhaustive]
    WrongKind { found: String, expected: &'static str },
    #[error("the address of the function @{0} cannot have an offset")]
    FunctionOffset(String),
    #[error("{0} cannot have {1}")]
    Attribute(&'static str, &'static str),

    #[error("the block does not end in a terminator")]
    MissingTerminator,
    #[error("a terminator must be the last instruction of its block")]
    EarlyTerminator,
    #[error("no branch may lead to the entry block")]
    BranchToEntry,
    #[error("block `{block}` takes {expected} argument{}, found {found}", if *expected == 1 { "" } else { "s" })]
    #[non_exhaustive]
    BlockArguments { block: String, found: usize, expected: usize },
    #[error("{0} is not defined on every path to this use")]
    NotDominated(String),
    #[error("{0} is an instruction that gives no value")]
    NoValue(String),
    #[error("{0} is defined in more than one place")]
    Redefined(String),

    #[error("`{0}` is not an instruction that a front end can use here")]
    Opcode(Opcode),
    #[error("`{0}` does not take the flag `{1}`")]
    Flag(Opcode, &'static str),
    #[error("`{0}` does not take an alignment")]
    UnexpectedAlignment(Opcode),
    #[error("cannot convert {from} to {to}: {rule}")]
    #[non_exhaustive]
    Conversion { from: String, to: String, rule: &'static str },
    #[error("the index is not a constant that picks a member of {0}")]
    Member(String),
    #[error("the index {index} is past the {lanes} lanes of the two vectors")]
    #[non_exhaustive]
    ShuffleIndex { index: u64, lanes: u64 },
    #[error("the case {0} occurs more than once")]
    DuplicateCase(String),
    #[error("the function is not variadic")]
    NotVariadic,
    #[error("a `musttail` call must be followed at once by a `ret` of exactly its results")]
    MustTail,
    #[error("only the edges of a `throw`, and those after the first of an `invoke`, are handlers")]
    HandlerPlace,
    #[error("`{0}` can only be an argument of a handler")]
    OutsideHandler(Opcode),
    #[error(
        "{0} is the result of an `invoke`, and can only be an argument of the edge that it returns to"
    )]
    OutsideReturnEdge(String),
    #[error("there is no `payload {position}`: the handler catches {count} value{}", if *count == 1 { "" } else { "s" })]
    #[non_exhaustive]
    Payload { position: u32, count: usize },

    #[error("{ty} has no field {position}")]
    #[non_exhaustive]
    NoField { ty: String, position: u32 },
    #[error("{field} of {ty} is not mutable")]
    #[non_exhaustive]
    Immutable { ty: String, field: String },
    #[error(
        "an `array.new_fixed` has at most {} elements; use a segment",
        crate::HeapType::MAX_FIELDS
    )]
    TooManyElements,
    #[error(
        "a `memory.atomic` does `swap`, `add`, `sub`, `and`, `or`, `xor`, `cas`, `wait` or `notify`"
    )]
    AtomicOperation,
    #[error("a reference without null needs an initial value")]
    NoInitialValue,
    #[error("its initial value depends on itself")]
    InitialCycle,
    #[error("the steps of the constant expression do not leave exactly one value")]
    Unbalanced,
    #[error("{step} gives no constant of type {expected}")]
    #[non_exhaustive]
    ConstStep { step: String, expected: String },
    #[error("the minimum must not pass the maximum, and neither may pass {0}")]
    Limits(u64),
    #[error("the module has another {0}")]
    Second(&'static str),

    #[error("the block already has its terminator")]
    Terminated,
    #[error("`{0}` is made with `FunctionBuilder::{1}`")]
    Method(Opcode, &'static str),
    #[error("`{0}` applies to the instruction that is made on its result, and none was")]
    Unapplied(&'static str),
    #[error("{0} was not made by `create_handler`")]
    NotHandler(Block),
    #[error("no handlers have been pushed")]
    NoHandlers,
    #[error(
        "a tail call cannot be made while handlers are pushed, since it leaves the function first"
    )]
    TailCallInTry,
    #[error("member {index} of {ty} does not exist, or has no address")]
    #[non_exhaustive]
    NoAddress { ty: String, index: u64 },
    #[error("its types were laid out by `{own}`, but the target `{target}` has `{other}`")]
    #[non_exhaustive]
    Layout { own: String, target: String, other: String },
}
