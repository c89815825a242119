//! Why a module is refused, and where.

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a file cannot be read, with the place. It displays as its [`cause`](Self::cause).
// Boxed, so that the results of the translator's many small functions fit in registers.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.1)]
pub struct Error(Box<(usize, Cause)>);

impl Error {
    /// The offset of the byte at fault. It is at most the length of the module.
    pub fn offset(&self) -> usize {
        self.0.0
    }

    /// What is wrong.
    pub fn cause(&self) -> &Cause {
        &self.0.1
    }

    #[cold]
    pub(crate) fn new(offset: u64, cause: Cause) -> Self {
        Self(Box::new((offset as usize, cause)))
    }

    #[cold]
    pub(crate) fn unsupported(offset: u64, what: impl Into<String>) -> Self {
        Self::new(offset, Cause::Unsupported(what.into()))
    }
}

/// The cause of an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The bytes are cut short, are malformed, or break this rule of validation.
    #[error("the module is invalid: {0}")]
    Invalid(String),
    /// The bytes are a component.
    #[error(
        "this is a component, and mirl reads core modules: rewrite each of those before they are made a component"
    )]
    Component,
    /// The module has a `linking` section, whose symbols and relocations point into the code.
    #[error(
        "this is a relocatable object, as its `linking` section shows: link it first, without `--emit-relocs`"
    )]
    Object,
    /// The module uses `try`, `catch`, `delegate` or `rethrow`.
    #[error(
        "the legacy exception instructions are not supported: have the producer write `try_table`, as LLVM does with `-mllvm -wasm-use-legacy-eh=false`"
    )]
    LegacyExceptions,
    /// The module uses what is named, which is no part of WebAssembly 3.0.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// Something is larger than mirl allows.
    #[error("{what} exceeds the limit of {limit}")]
    #[non_exhaustive]
    Limit {
        /// What was measured.
        what: &'static str,
        /// The most that is allowed.
        limit: u64,
    },
}

/// Turns the errors of `wasmparser` into this crate's, which a public `From` would show to its users.
pub(crate) trait OrInvalid<T> {
    fn or_invalid(self) -> Result<T>;
}

impl<T> OrInvalid<T> for wasmparser::Result<T> {
    #[inline]
    fn or_invalid(self) -> Result<T> {
        self.map_err(|error| Error::new(error.offset(), Cause::Invalid(error.message().into())))
    }
}
