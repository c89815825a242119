//! Why a link fails, and what it warns of.

use mirl_object::ObjectError;

/// Why objects cannot be linked. `object`, `first` and `second` are names of objects.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum LinkError {
    /// An input makes no sense on its own, or holds something that cannot be linked.
    #[error("{object}: {cause}")]
    Malformed { object: String, cause: String },
    /// Something that is kept refers to a symbol that no object defines and that may not be imported.
    #[error("undefined symbol `{name}`, which {object} needs")]
    Undefined { name: String, object: String },
    /// The options name an entry point that no object defines as a function.
    #[error("the entry point `{name}` is not a defined function")]
    UndefinedEntry { name: String },
    /// The options ask to export a symbol that nothing defines.
    #[error("cannot export the undefined symbol `{name}`")]
    UndefinedExport { name: String },
    /// A symbol has two strong definitions.
    #[error("symbol `{name}` is defined in both {first} and {second}")]
    Duplicate { name: String, first: String, second: String },
    /// One name stands for different kinds of things, or for globals of different types.
    #[error("{object} has symbol `{name}` with another kind or type than it has elsewhere")]
    KindMismatch { name: String, object: String },
    /// Two objects import one symbol from different places.
    #[error(
        "{object} imports `{name}` from another module or by another name than an earlier object does"
    )]
    ImportMismatch { name: String, object: String },
    /// Thread-local data is used as if it had one address, or other data as if it were thread-local.
    #[error("`{name}` must be thread-local in its definition and in every use, or in none")]
    ThreadLocalMismatch { name: String },
    /// Two different things would be exported by one name.
    #[error("two different things are exported as `{name}`")]
    DuplicateExport { name: String },
    /// wasm32 and wasm64 objects are mixed.
    #[error("{first} and {second} have pointers of different widths")]
    MixedWidths { first: String, second: String },
    /// The objects have another width of pointers than the options ask for.
    #[error("{object} is for wasm{bits}, but this link is not")]
    WrongWidth { object: String, bits: u32 },
    /// The options ask for a shared memory, but no object is compiled for one.
    #[error("a shared memory needs the feature `{feature}`, which no object uses")]
    MissingFeature { feature: &'static str },
    /// An object forbids a feature that the link has.
    #[error("{object} forbids the feature `{feature}`, which this link uses")]
    ForbiddenFeature { feature: String, object: String },
    /// The stack and the data do not fit in the memory.
    #[error("the stack and the data need {needed} bytes of memory, but the limit is {limit}")]
    MemoryOverflow { needed: u128, limit: u64 },
    /// The memory would start larger than it may be.
    #[error("the memory would start with {initial} bytes, but the limit is {limit}")]
    InitialMemory { initial: u64, limit: u64 },
    /// An object holds something that the linker cannot handle.
    #[error("{object}: {what} cannot be linked")]
    Unsupported { what: &'static str, object: String },
}

impl LinkError {
    pub(crate) fn malformed(object: String, cause: &ObjectError) -> Self {
        Self::Malformed { object, cause: cause.to_string() }
    }
}

/// What is probably a mistake in the objects.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum LinkWarning {
    /// A function is called with a type that it does not have.
    #[error("{object} calls `{name}` with another type than it has, so the call traps")]
    SignatureMismatch { name: String, object: String },
}
