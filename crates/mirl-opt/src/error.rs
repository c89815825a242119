//! Why a module cannot be optimised.

use mirl_ir::VerifyErrors;

/// Why a module cannot be optimised.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OptError {
    /// The module broke rules of the IR before any pass ran.
    #[error(transparent)]
    Invalid(#[from] VerifyErrors),
    /// A pass has left a function that does not verify.
    #[error("the pass `{pass}` has left invalid IR: {errors}")]
    #[non_exhaustive]
    BrokenByPass {
        /// The name of the pass.
        pass: String,
        /// What is wrong.
        errors: VerifyErrors,
    },
    /// One of mirl's passes has changed a function, and says that it has not.
    #[error("the pass `{pass}` has changed `{function}`, and says that it has not")]
    #[non_exhaustive]
    SilentChange {
        /// The name of the pass.
        pass: &'static str,
        /// The name of the function.
        function: String,
    },
}
