//! Why debug information cannot be written.

use mirl_ir::VerifyCause;

/// Why debug information cannot be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A fact names something that does not exist.
    #[error(transparent)]
    BodyDebugInfo(#[from] VerifyCause),
    /// A mark lies before an earlier one, or outside its function.
    #[error("the mark at offset {0} is out of order, or past the end of its function")]
    Offset(u32),
    /// Something is larger than DWARF 4 can state.
    #[error("the debug information does not fit in DWARF 4: {0}")]
    TooLarge(String),
}
