//! The name of a symbol, a type, a value or a block.

use std::fmt;

use crate::error::{Error, Result, excerpt};

/// LLVM numbers what has no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name<'a> {
    /// A whole word, so that a name is two registers and never passes through memory in halves.
    Number(u64),
    /// Within the decoder of text, it keeps its escapes.
    Text(&'a [u8]),
}

impl Name<'_> {
    /// Whether LLVM gives a global of this name a meaning of its own.
    pub(crate) fn is_reserved(self) -> bool {
        matches!(self, Self::Text(text) if text.starts_with(b"llvm."))
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => excerpt(text).fmt(f),
        }
    }
}

/// A name that goes into the output, where WebAssembly demands UTF-8.
pub(crate) fn text_of(name: &[u8], at: usize) -> Result<&str> {
    str::from_utf8(name).map_err(|_| Error::unsupported(at, "a name that is not UTF-8"))
}

/// The same for a symbol. A leading byte 1 only asks that no prefix be added, and WebAssembly adds none.
pub(crate) fn symbol_name(name: &[u8], at: usize) -> Result<&str> {
    text_of(name.strip_prefix(b"\x01").unwrap_or(name), at)
}
