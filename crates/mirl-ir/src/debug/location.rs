//! Places in the source, and the parts of variables that debug info is about.

use std::fmt;

use super::{File, InlinedCall, Scope, Variable};

/// A place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The innermost scope around the place.
    pub scope: Scope,
    /// The line, counted from 1. Zero is for code that no line stands for.
    pub line: u32,
    /// The column, counted from 1, or zero for the whole line.
    pub column: u32,
    /// The file, if it is not that of the scope's function.
    pub file: Option<File>,
    /// The call whose place this code took, if it is of another function.
    pub inlined_at: Option<InlinedCall>,
}

impl Location {
    /// A place in the file of the scope's function.
    pub fn new(scope: Scope, line: u32, column: u32) -> Self {
        Self { scope, line, column, file: None, inlined_at: None }
    }
}

/// A [`Location`] as a message gives it. It shows as `path:line:column`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePosition {
    /// The path that the file was given.
    pub path: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, counted from 1, or zero for the whole line.
    pub column: u32,
}

impl fmt::Display for SourcePosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)?;
        if self.column > 0 { write!(f, ":{}", self.column) } else { Ok(()) }
    }
}

/// A variable, or some bytes of it, in a function's own code or in one inlined call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Part {
    /// The call, if the variable is of an inlined function.
    pub inlined_at: Option<InlinedCall>,
    /// The variable.
    pub variable: Variable,
    /// The offset and the number of the variable's bytes, if not all are meant.
    pub bytes: Option<(u32, u32)>,
}

impl From<Variable> for Part {
    fn from(variable: Variable) -> Self {
        Self { inlined_at: None, variable, bytes: None }
    }
}

#[doc(hidden)]
impl Part {
    pub fn is_same_variable(self, other: Self) -> bool {
        (self.inlined_at, self.variable) == (other.inlined_at, other.variable)
    }

    /// As many of the `size` bytes at `offset` in this part as it has, if any.
    pub fn within(self, offset: u64, size: u64) -> Option<Self> {
        let (offset, size) = (u32::try_from(offset).ok()?, u32::try_from(size).ok()?);
        let (first, room) = self.bytes.unwrap_or((0, u32::MAX));
        let taken = size.min(room.checked_sub(offset)?);
        (taken > 0).then_some(Self { bytes: Some((first.checked_add(offset)?, taken)), ..self })
    }

    pub fn overlaps(self, other: Self) -> bool {
        let ends_before =
            |(start, size): (u32, u32), (other, _)| start.saturating_add(size) <= other;
        self.is_same_variable(other)
            && self
                .bytes
                .zip(other.bytes)
                .is_none_or(|(a, b)| !ends_before(a, b) && !ends_before(b, a))
    }
}
