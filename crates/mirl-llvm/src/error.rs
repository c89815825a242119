//! Why a file is refused, and where.

use std::fmt;

use mirl_ir::Type;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a file cannot be read, with the place. It displays as its [`cause`](Self::cause), after the function if that is known.
// Boxed, so that the results of the decoders' many small functions fit in registers.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error(Box<Placed>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Placed {
    offset: usize,
    function: Option<String>,
    cause: Cause,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(function) = self.function() {
            write!(f, "in the function `{}`: ", excerpt(function.as_bytes()))?;
        }
        self.cause().fmt(f)
    }
}

impl Error {
    /// The offset of the fault: of its byte in text, and of its bit in bitcode. It is at most the length of the file.
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// The function of bitcode that holds the fault, if one does. In text, the offset tells more.
    pub fn function(&self) -> Option<&str> {
        self.0.function.as_deref()
    }

    /// What is wrong.
    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }

    #[cold]
    pub(crate) fn new(offset: usize, cause: Cause) -> Self {
        Self(Box::new(Placed { offset, function: None, cause }))
    }

    #[cold]
    pub(crate) fn in_function(mut self, name: &str) -> Self {
        self.0.function = Some(name.to_owned());
        self
    }

    /// The same refusal, at a later use of what was refused.
    #[cold]
    pub(crate) fn repeated_at(&self, offset: usize) -> Self {
        Self::new(offset, self.cause().clone())
    }

    #[cold]
    pub(crate) fn malformed(offset: usize, fault: &'static str) -> Self {
        Self::new(offset, Cause::Malformed(fault))
    }

    #[cold]
    pub(crate) fn unsupported(offset: usize, what: impl fmt::Display) -> Self {
        Self::new(offset, Cause::Unsupported(what.to_string()))
    }

    /// Refuses something of a `class`, such as "the type", by its `spelling`.
    #[cold]
    pub(crate) fn unsupported_word(offset: usize, class: &str, spelling: &[u8]) -> Self {
        Self::unsupported(offset, format_args!("{class} `{}`", excerpt(spelling)))
    }

    #[cold]
    pub(crate) fn needs_exceptions(offset: usize, word: &str) -> Self {
        let (what, feature) = (format!("`{word}`"), "exception-handling");
        Self::new(offset, Cause::Feature { what, feature })
    }

    #[cold]
    pub(crate) fn invalid(offset: usize, rule: &'static str) -> Self {
        Self::new(offset, Cause::Invalid(rule))
    }

    #[cold]
    pub(crate) fn undefined(offset: usize, sigil: char, name: impl fmt::Display) -> Self {
        Self::new(offset, Cause::Undefined(format!("{sigil}{name}")))
    }

    #[cold]
    pub(crate) fn redefined(offset: usize, sigil: char, name: impl fmt::Display) -> Self {
        Self::new(offset, Cause::Redefined(format!("{sigil}{name}")))
    }

    #[cold]
    pub(crate) fn limit(offset: usize, what: &'static str, limit: impl Into<u64>) -> Self {
        Self::new(offset, Cause::Limit { what, limit: limit.into() })
    }
}

/// The cause of an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The file is bitcode that is older or newer than mirl reads, from this producer.
    #[error("this bitcode is from {0}, and mirl reads that of LLVM 15 to 22, with opaque pointers")]
    Version(String),
    /// The file is bitcode that breaks the rules of its format in this way.
    #[error("the bitcode is damaged: {0}")]
    Malformed(&'static str),
    /// The file is text in UTF-16.
    #[error("this is UTF-16, and mirl reads only UTF-8")]
    Utf16,
    /// The file was written for another machine, with this triple or data layout.
    #[error(
        "the file is for `{0}`, and mirl compiles only for wasm32 and wasm64: make it with `--target=wasm32-wasip1`"
    )]
    Target(String),
    /// The text does not follow LLVM's grammar.
    #[error("expected {expected}, found {found}")]
    #[non_exhaustive]
    Syntax {
        /// What could stand here.
        expected: String,
        /// What does.
        found: String,
    },
    /// The file is LLVM IR, but mirl lacks what is named.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The file uses something that it neither states the feature for, nor is [read with](crate::ReadOptions::enable).
    #[error("{what} needs the feature `{feature}`")]
    #[non_exhaustive]
    Feature {
        /// What is used.
        what: String,
        /// The name of the feature.
        feature: &'static str,
    },
    /// A name has no definition.
    #[error("`{0}` is not defined")]
    Undefined(String),
    /// A metadata node or an attribute group, which LLVM prints at the end of a file, has no definition.
    #[error("`{0}` is not defined: the file may be cut short")]
    Truncated(String),
    /// A name has two definitions.
    #[error("`{0}` is defined twice")]
    Redefined(String),
    /// A value is used as another type than its own.
    #[error("a value of type {found} is used as {expected}")]
    #[non_exhaustive]
    Mismatch {
        /// The type at the use.
        expected: Type,
        /// The type at the definition.
        found: Type,
    },
    /// The file breaks this rule of LLVM IR.
    #[error("{0}")]
    Invalid(&'static str),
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

/// Input as it appears in a message: short, and with nothing that steers a terminal.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    const LONGEST: usize = 120;
    let shown = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]);
    let ellipsis = if bytes.len() > LONGEST { "..." } else { "" };
    shown.replace(char::is_control, "\u{fffd}") + ellipsis
}
