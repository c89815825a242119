//! What a target cannot do.

use mirl_ir::Type;
use mirl_ir::internal::Origin;

/// Something in a valid module that the target does not allow.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{symbol}`: {refusal}")]
pub struct LegalError {
    pub(crate) symbol: String,
    pub(crate) origin: Origin,
    pub(crate) refusal: Unsupported,
}

impl LegalError {
    /// The function or global that is refused.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// The byte offset of the place in the source text, if the module came from text.
    pub fn offset(&self) -> Option<usize> {
        self.origin.offset()
    }

    /// The cause.
    pub fn cause(&self) -> &Unsupported {
        &self.refusal
    }
}

/// Why something is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unsupported {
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
    /// A call that must be a tail call, and cannot be.
    #[error("the required tail call cannot be made: {0}")]
    TailCall(&'static str),
    /// A call of a function that has a [`call_error`](mirl_ir::Function::call_error).
    #[error("it calls `{callee}`, which must not be called: {message}")]
    #[non_exhaustive]
    ForbiddenCall {
        /// The function.
        callee: String,
        /// What that says of itself.
        message: String,
    },
    /// A function that becomes more machine operations than this limit.
    #[error("it expands to more than {0} machine operations; split it, or use narrower types")]
    TooLarge(usize),
}
