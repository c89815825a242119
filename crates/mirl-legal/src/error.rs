//! What a target cannot do.

use std::fmt;

use mirl_ir::debug::SourcePosition;
use mirl_ir::{Capabilities, Type, VerifyErrors};

use crate::RuleError;

/// Something in a valid module that the target does not allow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LegalError {
    symbol: String,
    offset: Option<usize>,
    position: Option<Box<SourcePosition>>,
    cause: Unsupported,
}

impl LegalError {
    pub(crate) fn new(symbol: &str, cause: Unsupported) -> Self {
        Self { symbol: symbol.to_owned(), offset: None, position: None, cause }
    }

    pub(crate) fn at(self, offset: Option<usize>) -> Self {
        Self { offset, ..self }
    }

    pub(crate) fn in_source(self, position: Option<SourcePosition>) -> Self {
        Self { position: position.map(Box::new), ..self }
    }

    /// The name of the function or data that is refused, or else that of the row.
    pub fn name(&self) -> &str {
        &self.symbol
    }

    /// The byte offset of the place in the source text, if the module came from text.
    pub fn offset(&self) -> Option<usize> {
        self.offset
    }

    /// The place in the front end's source, if the code has a [location](mirl_ir::FunctionBuilder::set_location).
    pub fn source_position(&self) -> Option<&SourcePosition> {
        self.position.as_deref()
    }

    /// What is not supported.
    pub fn cause(&self) -> &Unsupported {
        &self.cause
    }
}

impl fmt::Display for LegalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Whoever has the text of the IR puts the place in that first.
        if let (Some(position), None) = (&self.position, self.offset) {
            write!(f, "{position}: ")?;
        }
        write!(f, "`{}`: {}", self.symbol, self.cause)
    }
}

impl std::error::Error for LegalError {}

impl From<RuleError> for LegalError {
    fn from(invalid: RuleError) -> Self {
        let (symbol, offset) = (invalid.function().to_owned(), invalid.offset());
        Self { symbol, offset, position: None, cause: Unsupported::InvalidResult(invalid) }
    }
}

/// Why something is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unsupported {
    /// A row that lacks these of the [capabilities that the legaliser needs](crate::Context::CAPABILITIES).
    #[error("the legaliser needs the capabilities {0:?}, which the row lacks")]
    Capabilities(Capabilities),
    /// An atomic or a thread-local, on a row that says nothing of threads.
    #[error("the target has no address model, so it allows neither atomics nor thread-locals")]
    ThreadsUnstated,
    /// A thread-local, where threads run without a model for it.
    #[error("the target is threaded, and has no model for a thread-local")]
    NoThreadLocalModel,
    /// Data that holds the address of a thread-local, where threads run.
    #[error(
        "the address of the thread-local `{0}` differs by thread, so no initialiser can hold it"
    )]
    ThreadLocalInInitializer(String),
    /// An atomic access of a type that the machine cannot access indivisibly.
    #[error("the target has no atomic access of type {0}")]
    AtomicType(Type),
    /// Something that has no equivalent without a feature.
    #[error("{0} needs the feature `{1}`")]
    Feature(&'static str, &'static str),
    /// A type that the row cannot name.
    #[error("the type {ty} needs the feature `{feature}`")]
    #[non_exhaustive]
    TypeFeature {
        /// The type, as the text form has it.
        ty: String,
        /// The feature.
        feature: &'static str,
    },
    /// A test or a cast for a heap type, when the machine takes a second one for it.
    #[error(
        "the machine cannot tell {0} from {1}, so it cannot test for either; put both in one group"
    )]
    SameMachineType(String, String),
    /// Something that needs the memory or the table of pointers, in a standalone module.
    #[error(
        "a standalone module has only the memories and tables that it declares, so it cannot have {0}"
    )]
    NoMemory(&'static str),
    /// A root that a collector must see, in a module that has no place for its frames.
    #[error("a root is live across a call that may collect, and no global has `root_frames`")]
    NoRootFrames,
    /// A root that would be saved only after its function has looked at the frames.
    #[error(
        "it reads the frames of roots, so it cannot itself hold a root across a call that may collect"
    )]
    RootInCollector,
    /// An exception that may have roots in it, and is held while objects may move.
    #[error(
        "an exception is held across a call that may collect, and no collector sees the roots in a payload; catch it by its tag"
    )]
    RootInException,
    /// Slots whose roots take more frames than this limit.
    #[error("the roots in its slots take more than {0} frames; keep them in arrays of roots")]
    ScatteredRoots(usize),
    /// A reference among results that travel in memory.
    #[error(
        "a reference has no bytes, and these results travel in memory: several need the feature `multivalue`, and no large aggregate"
    )]
    ReferenceInMemory,
    /// A tag whose payload has an aggregate that lies in the frame, which a throw leaves.
    #[error("an aggregate in a payload must be small; throw its address")]
    LargePayload,
    /// A call that must be a tail call, and cannot be.
    #[error("the required tail call cannot be made: {0}")]
    TailCall(&'static str),
    /// A call of a function that has a [`call_error`](mirl_ir::Function::call_error).
    #[error("it calls `{callee}`, which must not be called: {message}")]
    #[non_exhaustive]
    ForbiddenCall {
        /// The function.
        callee: String,
        /// The function's message.
        message: String,
    },
    /// A function that becomes more machine operations than this limit.
    #[error("it expands to more than {0} machine operations; split it, or use narrower types")]
    TooLarge(usize),
    /// A constant-time function, given to a [context](crate::Context::new) whose caller has not taken that on.
    #[error("it is constant-time, which `mirl::compile` ensures, and the legaliser alone does not")]
    ConstantTime,
    /// Declarations that do not verify.
    #[error(transparent)]
    InvalidDeclarations(VerifyErrors),
    /// A function of another module than the [context's](crate::Context).
    #[error("the function is not of the module that the legaliser was made for")]
    OtherModule,
    /// A change to the legaliser's last result, when it has none.
    #[error("the legaliser holds no function")]
    NoFunction,
    /// Code that the legaliser made, and its verifier refuses. This is a fault of mirl's.
    #[error("mirl made invalid legal IR, which is a bug: {}", .0.fault())]
    InvalidResult(RuleError),
}
