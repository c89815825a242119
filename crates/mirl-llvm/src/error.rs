//! Why a file is refused, and where.

use std::fmt;

use mirl_ir::Type;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A refusal, with its place in the text. It displays as its [`kind`](Self::kind).
// Boxed, so that the results of the parser's many small functions fit in registers.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.kind)]
pub struct Error(Box<Placed>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Placed {
    offset: usize,
    kind: ErrorKind,
}

impl Error {
    /// The byte offset of the fault; the length of the text if it ends too soon.
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    #[cold]
    pub(crate) fn new(offset: usize, kind: ErrorKind) -> Self {
        Self(Box::new(Placed { offset, kind }))
    }

    #[cold]
    pub(crate) fn unsupported(offset: usize, what: impl fmt::Display) -> Self {
        Self::new(offset, ErrorKind::Unsupported(what.to_string()))
    }

    /// Refuses something of a `class`, such as "the type", by its `spelling`.
    #[cold]
    pub(crate) fn unsupported_word(offset: usize, class: &str, spelling: &[u8]) -> Self {
        Self::unsupported(offset, format_args!("{class} `{}`", excerpt(spelling)))
    }

    #[cold]
    pub(crate) fn invalid(offset: usize, rule: &'static str) -> Self {
        Self::new(offset, ErrorKind::Invalid(rule))
    }

    #[cold]
    pub(crate) fn undefined(offset: usize, sigil: char, name: impl fmt::Display) -> Self {
        Self::new(offset, ErrorKind::Undefined(format!("{sigil}{name}")))
    }

    #[cold]
    pub(crate) fn redefined(offset: usize, sigil: char, name: impl fmt::Display) -> Self {
        Self::new(offset, ErrorKind::Redefined(format!("{sigil}{name}")))
    }

    #[cold]
    pub(crate) fn limit(offset: usize, what: &'static str, limit: impl Into<u64>) -> Self {
        Self::new(offset, ErrorKind::Limit { what, limit: limit.into() })
    }
}

/// The cause of an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file is LLVM bitcode.
    #[error("this is LLVM bitcode, and mirl reads only text: convert it with `llvm-dis`")]
    Bitcode,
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
    /// The text is LLVM IR, but mirl lacks what is named.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// A name has no definition.
    #[error("`{0}` is not defined")]
    Undefined(String),
    /// A metadata node or an attribute group, which LLVM prints at the end of a file, has no definition.
    #[error("`{0}` is not defined: the file may be cut short")]
    CutShort(String),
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
    /// The text breaks this rule of LLVM IR.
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
