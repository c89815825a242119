//! Why debug information cannot be written.

use mirl_ir::VerifyCause;

/// Why debug information cannot be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The debug info names something that does not exist.
    #[error(transparent)]
    Invalid(#[from] VerifyCause),
    /// A row of the line table lies before an earlier one, or a row or a range lies outside its function.
    #[error("the debug info at offset {0} is out of order, or past the end of its function")]
    Offset(u32),
    /// Something is larger than DWARF 4 can state.
    #[error("the debug information does not fit in DWARF 4: {0}")]
    TooLarge(String),
}
