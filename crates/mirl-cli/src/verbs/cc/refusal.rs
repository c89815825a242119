//! Why mirl makes no object of clang's bitcode, in the terms of the source.

use std::path::Path;

use mirl::Unsupported;
use mirl::debug::SourcePosition;

use crate::failure::Failure;

#[derive(Debug)]
pub(super) enum Refusal {
    /// The reader lacks something, so LLVM takes over.
    Unread(mirl_llvm::Error),
    /// The user's to mend.
    Error(Box<mirl::Error>),
}

impl From<mirl_llvm::Error> for Refusal {
    fn from(error: mirl_llvm::Error) -> Self {
        Self::Unread(error)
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
            mirl::Error::Refused(error) => error.source_position(),
            mirl::Error::Invalid(errors) => errors.first()?.source_position(),
            _ => None,
        }
    }

    /// The message starts with the line, or else with the name of `source`.
    pub(super) fn in_source(&self, source: &Path) -> Failure {
        let place =
            self.position().map_or_else(|| source.display().to_string(), |it| it.to_string());
        let cause = match self {
            Self::Unread(error) => error.to_string(),
            Self::Error(error) => match &**error {
                mirl::Error::Refused(refusal)
                    if let Unsupported::Feature(_, name) = refusal.cause() =>
                {
                    format!("{error}; `-m{name}` turns it on")
                }
                _ => error.to_string(),
            },
        };
        Failure::new(format_args!("{place}: {cause}"))
    }
}
