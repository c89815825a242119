//! Bounds what a file may stand for. Its records share constants, types and names, so a few could ask for any amount.

use crate::error::{Error, Result};
use crate::limits::MAX_EXPANSION_PER_BIT;

/// How many more constants, parameters and bytes of names may be made.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Budget(u64);

impl Budget {
    /// That for a body of so many `bits`. Even the smallest may use a few wide vectors and aggregates.
    pub(super) fn of_body(bits: usize) -> Self {
        Self((bits as u64 + (1 << 12)) * MAX_EXPANSION_PER_BIT)
    }

    /// That for the symbols of a `file`. Even the smallest may fill a large table with copies of one entry.
    pub(super) fn of_symbols(file: &[u8]) -> Self {
        Self((file.len() as u64 * 8 + (1 << 18)) * MAX_EXPANSION_PER_BIT)
    }

    pub(super) fn spend(&mut self, count: usize, at: usize) -> Result<()> {
        let limit =
            || Error::limit(at, "what each bit of bitcode stands for", MAX_EXPANSION_PER_BIT);
        self.0 = self.0.checked_sub(count as u64).ok_or_else(limit)?;
        Ok(())
    }
}
