//! Why a link fails, and what it warns of.

use mirl_object::ObjectError;

/// Why objects cannot be linked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// An input makes no sense on its own, or holds something that cannot be linked.
    #[error("{object}: {cause}")]
    #[non_exhaustive]
    Malformed {
        /// The object's name.
        object: String,
        /// What is wrong with the object.
        cause: String,
    },
    /// The [compiler](crate::LinkTimeCompiler) has refused inputs that are IR.
    #[error("{cause}")]
    #[non_exhaustive]
    Compile {
        /// The compiler's message.
        cause: String,
    },
    /// Something that is kept refers to a symbol that no object defines and that may not be imported.
    #[error("undefined symbol `{name}`, which {object} needs")]
    #[non_exhaustive]
    Undefined {
        /// The symbol's name.
        name: String,
        /// The name of an object that needs the symbol.
        object: String,
    },
    /// The options name an entry point that no object defines as a function.
    #[error("the entry point `{name}` is not a defined function")]
    #[non_exhaustive]
    UndefinedEntry {
        /// The symbol's name.
        name: String,
    },
    /// The options ask to export a symbol that nothing defines.
    #[error("cannot export the undefined symbol `{name}`")]
    #[non_exhaustive]
    UndefinedExport {
        /// The symbol's name.
        name: String,
    },
    /// A symbol has two strong definitions.
    #[error("symbol `{name}` is defined in both {first} and {second}")]
    #[non_exhaustive]
    Duplicate {
        /// The symbol's name.
        name: String,
        /// The earlier object's name.
        first: String,
        /// The later object's name.
        second: String,
    },
    /// One name stands for different kinds of things, or for globals of different types.
    #[error("{object} has symbol `{name}` with another kind or type than it has elsewhere")]
    #[non_exhaustive]
    KindMismatch {
        /// The symbol's name.
        name: String,
        /// The object's name.
        object: String,
    },
    /// Two objects import one symbol from different places.
    #[error(
        "{object} imports `{name}` from another module or by another name than an earlier object does"
    )]
    #[non_exhaustive]
    ImportMismatch {
        /// The symbol's name.
        name: String,
        /// The object's name.
        object: String,
    },
    /// Thread-local data is used as if it had one address, or other data as if it were thread-local.
    #[error("`{name}` must be thread-local in its definition and in every use, or in none")]
    #[non_exhaustive]
    ThreadLocalMismatch {
        /// The symbol's name.
        name: String,
    },
    /// Two different things would be exported by one name.
    #[error("two different things are exported as `{name}`")]
    #[non_exhaustive]
    DuplicateExport {
        /// The export's name.
        name: String,
    },
    /// wasm32 and wasm64 objects are mixed.
    #[error("{first} and {second} have pointers of different widths")]
    #[non_exhaustive]
    MixedWidths {
        /// The earlier object's name.
        first: String,
        /// The later object's name.
        second: String,
    },
    /// The objects have another width of pointers than the options ask for.
    #[error("{object} is for wasm{bits}, but this link is not")]
    #[non_exhaustive]
    WrongWidth {
        /// The object's name.
        object: String,
        /// The width of the object's pointers.
        bits: u32,
    },
    /// The options ask for a shared memory, but no object is compiled for one.
    #[error("a shared memory needs the feature `{feature}`, which no object uses")]
    #[non_exhaustive]
    MissingFeature {
        /// LLVM's name for the feature.
        feature: &'static str,
    },
    /// An object forbids a feature that the link has.
    #[error("{object} forbids the feature `{feature}`, which this link uses")]
    #[non_exhaustive]
    ForbiddenFeature {
        /// LLVM's name for the feature.
        feature: String,
        /// The object's name.
        object: String,
    },
    /// The stack and the data do not fit in the memory.
    #[error("the stack and the data need {needed} bytes of memory, but the limit is {limit}")]
    #[non_exhaustive]
    MemoryOverflow {
        /// The bytes that the stack and the data take.
        needed: u128,
        /// The most bytes that there may be.
        limit: u64,
    },
    /// The memory would start larger than it may be.
    #[error("the memory would start with {initial} bytes, but the limit is {limit}")]
    #[non_exhaustive]
    InitialMemory {
        /// The bytes that the options ask for.
        initial: u64,
        /// The most bytes that there may be.
        limit: u64,
    },
    /// The module would be larger in some way than engines accept.
    #[error("the module would have {needed} {what}, but engines accept at most {limit}")]
    #[non_exhaustive]
    EngineLimit {
        /// What there is too much of.
        what: &'static str,
        /// How much the module would have.
        needed: u64,
        /// The most that there may be.
        limit: u64,
    },
    /// Sections are added to an archive, or past the last input.
    #[error("input {input} is not an object, so no section can be added to it")]
    #[non_exhaustive]
    NotAnObject {
        /// The position among the inputs.
        input: usize,
    },
    /// An object holds something that the linker cannot handle.
    #[error("{object}: {what} cannot be linked")]
    #[non_exhaustive]
    Unsupported {
        /// What the object holds.
        what: &'static str,
        /// The object's name.
        object: String,
    },
}

impl LinkError {
    pub(crate) fn compile(cause: impl ToString) -> Self {
        Self::Compile { cause: cause.to_string() }
    }

    pub(crate) fn malformed(object: &str, cause: &ObjectError) -> Self {
        Self::Malformed { object: object.to_owned(), cause: cause.to_string() }
    }
}

/// What is probably a mistake in the objects.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkWarning {
    /// A function is called with a type that it does not have.
    #[error("{object} calls `{name}` with another type than it has, so the call traps")]
    #[non_exhaustive]
    SignatureMismatch {
        /// The function's name.
        name: String,
        /// The name of the object that calls the function.
        object: String,
    },
}
