//! Why mirl makes no object of clang's bitcode, in the terms of the source.

use std::fmt;
use std::path::Path;

use mirl::debug::SourcePosition;
use mirl::{TargetError, Unsupported};

use crate::failure::Failure;

#[derive(Debug)]
pub(super) enum Refusal {
    /// The reader lacks something, so LLVM takes over.
    Unread(mirl_llvm::Error),
    /// mirl has no row for the triple, so LLVM takes over.
    Target(TargetError),
    /// The user's to mend.
    Error(Box<mirl::Error>),
}

impl From<mirl_llvm::Error> for Refusal {
    fn from(error: mirl_llvm::Error) -> Self {
        Self::Unread(error)
    }
}

impl From<TargetError> for Refusal {
    fn from(error: TargetError) -> Self {
        Self::Target(error)
    }
}

impl From<mirl::Error> for Refusal {
    fn from(error: mirl::Error) -> Self {
        match &error {
            mirl::Error::Read(cause) if let Some(cause) = cause.downcast_ref() => {
                Self::Unread(mirl_llvm::Error::clone(cause))
            }
            _ => Self::Error(error.into()),
        }
    }
}

impl Refusal {
    pub(super) fn position(&self) -> Option<&SourcePosition> {
        let Self::Error(error) = self else { return None };
        match &**error {
            mirl::Error::Unsupported(error) => error.source_position(),
            mirl::Error::Invalid(errors) => errors.first()?.source_position(),
            _ => None,
        }
    }

    /// The message starts with the line, or else with the name of `source`.
    pub(super) fn in_source(&self, source: &Path) -> Failure {
        match self.position() {
            Some(position) => Failure::new(format_args!("{position}: {self}")),
            None => Failure::new(format_args!("{}: {self}", source.display())),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unread(error) => error.fmt(f),
            Self::Target(error) => error.fmt(f),
            Self::Error(error) => match &**error {
                mirl::Error::Unsupported(refusal)
                    if let Unsupported::Feature(_, name) = refusal.cause() =>
                {
                    write!(f, "{error}; `-m{name}` turns it on")
                }
                _ => error.fmt(f),
            },
        }
    }
}
