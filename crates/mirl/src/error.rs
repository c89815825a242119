//! Why a module does not compile.

use mirl_ct::Report;
use mirl_ir::internal::Lines;
use mirl_ir::{TargetError, VerifyError, VerifyErrors};
use mirl_legal::{LegalError, Unsupported};
use mirl_link::LinkError;
use mirl_opt::OptError;
use mirl_target_wasm::EmitError;

/// Why a module does not compile. If several functions fail, it is the same error at any thread count.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module breaks rules of the IR. This is every broken rule, in order.
    #[error(transparent)]
    Invalid(#[from] VerifyErrors),
    /// The module names a target that does not exist.
    #[error(transparent)]
    Target(#[from] TargetError),
    /// The target does not allow something.
    #[error(transparent)]
    Unsupported(LegalError),
    /// A secret of a constant-time function would show in its timing.
    #[error("{}", Lines(.0.findings()))]
    Leak(Report),
    /// The output cannot be made.
    #[error(transparent)]
    Emit(#[from] EmitError),
    /// The final module cannot be linked.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// A pass has broken a function.
    #[error(transparent)]
    Optimise(#[from] OptError),
    /// A body cannot be read. This is the error of the [`ModuleSource`](mirl_ir::ModuleSource).
    #[error(transparent)]
    Read(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Where the first fault is in the input that the module was read from, if that is known.
    ///
    /// For [`Error::Read`], ask the error that it holds.
    pub fn offset(&self) -> Option<usize> {
        match self {
            Self::Invalid(errors) => errors.iter().next()?.offset(),
            Self::Unsupported(error) => error.offset(),
            Self::Leak(report) => report.findings().first()?.place().offset,
            Self::Emit(error) => error.offset(),
            Self::Target(_) | Self::Link(_) | Self::Optimise(_) | Self::Read(_) => None,
        }
    }
}

impl From<LegalError> for Error {
    fn from(error: LegalError) -> Self {
        if let Unsupported::InvalidDeclarations(errors) = error.cause() {
            return Self::Invalid(errors.clone());
        }
        Self::Unsupported(error)
    }
}

#[doc(hidden)]
impl From<Vec<VerifyError>> for Error {
    fn from(errors: Vec<VerifyError>) -> Self {
        Self::Invalid(errors.into())
    }
}

/// All the values; or else the first failure, joined by the later ones if it is the verifier's.
pub(crate) fn gather<T>(
    results: impl IntoIterator<Item = Result<T, Error>>,
) -> Result<Vec<T>, Error> {
    let results = results.into_iter();
    let mut values = Vec::with_capacity(results.size_hint().0);
    let mut failure = None;
    for result in results {
        match (result, &mut failure) {
            (Ok(value), _) => values.push(value),
            (Err(error), None) => failure = Some(error),
            (Err(Error::Invalid(more)), Some(Error::Invalid(errors))) => errors.extend(more),
            (Err(_), Some(_)) => {}
        }
    }
    failure.map_or(Ok(values), Err)
}
