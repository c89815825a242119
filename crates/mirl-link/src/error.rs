//! Why a link fails, and what it warns of.

use mirl_object::{FuncType, ObjectError};

/// Why objects cannot be linked. The names of symbols are [demangled](crate::Options::demangler), unless a field says otherwise.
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
    #[error("undefined symbol `{shown_name}`, which {}", needs(object, user.as_deref(), others))]
    #[non_exhaustive]
    Undefined {
        /// The symbol's name, as the objects have it.
        name: String,
        /// The same, demangled.
        shown_name: String,
        /// The name of the first object that needs the symbol.
        object: String,
        /// A function or a segment of that object that refers to the symbol.
        user: Option<Box<str>>,
        /// The other objects that need the symbol.
        others: Vec<String>,
    },
    /// Code has a fixed address for something whose address is known only when the module is loaded.
    #[error(
        "{object} has a fixed address for `{name}`, which only the loader knows; compile it with --pic or -fPIC"
    )]
    #[non_exhaustive]
    NotPositionIndependent {
        /// The symbol's name.
        name: String,
        /// The object's name.
        object: String,
    },
    /// Code finds a symbol by its distance from something in the module, but the symbol lies outside.
    #[error(
        "{object} expects `{name}` within the module, but no object defines it; define it, or declare it with default visibility"
    )]
    #[non_exhaustive]
    OutsideModule {
        /// The symbol's name.
        name: String,
        /// The object's name.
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
    #[error("`{name}` is {} in {object}, but {} in {other}{legend}", kinds[0], kinds[1])]
    #[non_exhaustive]
    KindMismatch {
        /// The symbol's name.
        name: String,
        /// The name of an object that disagrees.
        object: String,
        /// The name of the input that defines or first declares the symbol.
        other: String,
        /// What the symbol is in the one and in the other, with its type.
        kinds: Box<[Box<str>; 2]>,
        /// What the numbers of types in both stand for. It is empty, or starts with a semicolon.
        legend: Box<str>,
    },
    /// Two objects import one symbol from different places.
    #[error("{object} imports `{name}` from another module or by another name than {other} does")]
    #[non_exhaustive]
    ImportMismatch {
        /// The symbol's name.
        name: String,
        /// The later object's name.
        object: String,
        /// The earlier object's name.
        other: String,
    },
    /// The first value of a global depends on itself.
    #[error("{object}: the first value of the global `{name}` depends on itself")]
    #[non_exhaustive]
    GlobalCycle {
        /// The global's name.
        name: String,
        /// The name of the object that defines the global.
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
    /// An object uses a feature that the options do not list.
    #[error("{object} uses the feature `{feature}`, which is not among those that are allowed")]
    #[non_exhaustive]
    UnlistedFeature {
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
    /// The options ask for things that do not go together.
    #[error("{what}")]
    #[non_exhaustive]
    Conflict {
        /// What cannot be done.
        what: &'static str,
    },
    /// Two or more of the other errors, which are shown one to a line.
    #[error("{}", Vec::from_iter(.0.iter().map(Self::to_string)).join("\n"))]
    Several(Vec<LinkError>),
}

/// Says who needs an undefined symbol.
fn needs(object: &str, user: Option<&str>, others: &[String]) -> String {
    const NAMED: usize = 3;
    let place = user.map(|user| format!(" in `{user}`")).unwrap_or_default();
    let others = match others {
        [] => String::new(),
        [other] => format!(", as does {other}"),
        [first @ .., last] if others.len() <= NAMED => {
            format!(", as do {} and {last}", first.join(", "))
        }
        _ => format!(", as do {} and {} more", others[..NAMED].join(", "), others.len() - NAMED),
    };
    format!("{object} needs{place}{others}")
}

impl LinkError {
    /// The errors that this one stands for: itself, unless it is [`Several`](Self::Several).
    pub fn each(&self) -> &[Self] {
        if let Self::Several(errors) = self { errors } else { std::slice::from_ref(self) }
    }

    /// Fails with all the `errors`, if there are any.
    pub(crate) fn all(mut errors: Vec<Self>) -> Result<(), Self> {
        match errors.len() {
            0 => Ok(()),
            1 => Err(errors.remove(0)),
            _ => Err(Self::Several(errors)),
        }
    }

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
    #[error(
        "{object} calls `{name}` as `{called}`, but in {definer} it has another type, `{defined}`, so the call traps{legend}"
    )]
    #[non_exhaustive]
    SignatureMismatch {
        /// The function's name.
        name: String,
        /// The name of the object that calls the function.
        object: String,
        /// The type of the call.
        called: FuncType,
        /// The name of the input that defines or first calls the function.
        definer: String,
        /// The function's type there.
        defined: FuncType,
        /// What the numbers of types in both stand for. It is empty, or starts with a semicolon.
        legend: Box<str>,
    },
    /// An error that [`Unresolved::Warn`](crate::Unresolved::Warn) lets pass.
    #[error(transparent)]
    Undefined(Box<LinkError>),
}
