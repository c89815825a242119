//! Why two modules cannot become one.

use crate::{TypeError, VerifyErrors};

/// Why a module cannot be [merged](crate::Module::merge) into another, or a patch not [applied](crate::Module::apply).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MergeError {
    /// Both modules define the symbol of this name, and neither definition gives way.
    #[error("@{0} is defined twice")]
    Duplicate(String),
    /// The two modules disagree on what a symbol is.
    #[error("@{name} is {own} in the module, but {other} in what is added to it")]
    #[non_exhaustive]
    Mismatch {
        /// The symbol's name.
        name: String,
        /// What the module says.
        own: String,
        /// What the other says.
        other: String,
    },
    /// The two modules lay types out differently.
    #[error("the module has the layout `{own}`, but what is added to it has `{other}`")]
    #[non_exhaustive]
    Layout {
        /// The module's data layout.
        own: String,
        /// The other's.
        other: String,
    },
    /// A fork has changed this, and it has been changed in another way since the fork was made.
    #[error("{0} was changed both in a fork and outside it")]
    Conflict(String),
    /// A merge into a fork needs the name of a local symbol, which only the module that declared it can rename.
    #[error("the local symbol @{0} is in the way, and a fork cannot rename what it inherited")]
    InheritedName(String),
    /// The patch was made for another module.
    #[error("the patch comes from a fork of another module")]
    ForeignPatch,
    /// The two modules have too many types together.
    #[error(transparent)]
    Type(#[from] TypeError),
    /// The other module breaks rules of the IR.
    #[error(transparent)]
    Invalid(#[from] VerifyErrors),
    /// A body of the other module cannot be read. This is the error of its [`ModuleSource`](crate::ModuleSource).
    #[error(transparent)]
    Read(Box<dyn std::error::Error + Send + Sync>),
}
