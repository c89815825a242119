//! Why a run gives no results: the program traps or throws, or it cannot be run.

use mirl_ir::{Opcode, Type, VerifyErrors};

use crate::Bits;

/// Why a module cannot be run, or a call gave no results.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module does not verify.
    #[error(transparent)]
    Invalid(VerifyErrors),
    /// The module's data, or one of its types, does not fit in the interpreter's memory.
    #[error("`{0}` does not fit in the interpreter's memory")]
    TooLarge(String),
    /// The module imports data, a global, a table or a memory, which a host cannot give.
    #[error("`{0}` is imported, but only functions and tags can be")]
    Import(String),
    /// The module has no function of this name.
    #[error("no function is called `{0}`")]
    NoFunction(String),
    /// The caller gave too few or too many arguments.
    #[error("{found} arguments were given, expected {expected}")]
    #[non_exhaustive]
    Arguments {
        /// How many there are.
        found: usize,
        /// How many the function takes.
        expected: usize,
    },
    /// The program stopped.
    #[error("in `{function}`: {trap}")]
    #[non_exhaustive]
    Trapped {
        /// The innermost function, or the symbol that was being initialised.
        function: String,
        /// Why it stopped.
        trap: Trap,
    },
    /// An exception left the function that was called.
    #[error("an exception with the tag `{tag}` was not caught")]
    #[non_exhaustive]
    Uncaught {
        /// The name of the tag's symbol.
        tag: String,
        /// What was thrown with it.
        payload: Vec<Bits>,
    },
}

/// Why a running program stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Trap {
    /// A `trap` or `trap_if`.
    #[error("the program trapped")]
    Requested,
    /// The promise of an `unreachable` was broken.
    #[error("`unreachable` was reached")]
    Unreachable,
    /// The promise of a `nothrow` was broken.
    #[error("an exception left a function or a call that is `nothrow`")]
    Nothrow,
    /// The operand of a `throw_ref` was arbitrary.
    #[error("the reference that is thrown names no exception")]
    NoException,
    /// A divisor was zero.
    #[error("division by zero")]
    DivisionByZero,
    /// MIN was divided by -1.
    #[error("signed division overflows")]
    DivisionOverflow,
    /// A float was a NaN, or did not fit the integer.
    #[error("the float has no such integer")]
    Conversion,
    /// An access left the memory.
    #[error("the access at {0:#x} is out of bounds")]
    OutOfBounds(u64),
    /// A range passed the end of an array, a table, a declared memory or a segment.
    #[error("the range at {0} passes the end")]
    OutOfRange(u64),
    /// An atomic access of a declared memory was not naturally aligned.
    #[error("the atomic access at {0:#x} is not aligned")]
    Misaligned(u64),
    /// A `wait` was asked of a declared memory that threads do not share.
    #[error("the memory that is waited on is not shared")]
    Unshared,
    /// Null was accessed or called.
    #[error("the reference is null")]
    Null,
    /// A reference did not have the type that it was cast to.
    #[error("the cast failed")]
    Cast,
    /// The promise of an `unchecked` cast or access was broken.
    #[error("an `unchecked` {0} would have trapped")]
    Unchecked(Opcode),
    /// An operand was not of its reference type: it was arbitrary, or a host made it up.
    #[error("an operand of `{0}` is not a reference of its type")]
    Mistyped(Opcode),
    /// The heap, on which nothing is collected, has no room for an object.
    #[error("the heap is exhausted")]
    HeapExhausted,
    /// No function has the address that was called.
    #[error("no function is at {0:#x}")]
    NotAFunction(u64),
    /// An indirect call does not have its callee's machine type.
    #[error("the call's type is not that of `{0}`")]
    CallType(String),
    /// The stack is full, or calls nest too deeply.
    #[error("the stack is exhausted")]
    StackExhausted,
    /// The only thread waits with no time-out.
    #[error("the only thread waits for ever")]
    Deadlock,
    /// The fuel is used up.
    #[error("out of fuel")]
    OutOfFuel,
    /// The host has no such function, or it failed.
    #[error("the host did not answer a call to `{0}`")]
    Host(String),
    /// The interpreter has no library function for this: the transcendental functions of `f128`.
    #[error("the interpreter cannot compute `{0}` of {1}")]
    Unsupported(Opcode, Type),
}
