//! The values that a program learns only as it runs: a table with a row per run and a column per use.

use mirl_ir::Initializer;

use super::ROWS;
use crate::Bits;

#[derive(Default)]
pub(super) struct Inputs {
    rows: [Vec<u8>; ROWS as usize],
}

impl Inputs {
    /// Adds a column of `size` bytes, and gives its offset in a row.
    pub(super) fn add(&mut self, size: u64, mut cell: impl FnMut() -> Bits) -> u64 {
        let offset = self.row_size();
        for row in &mut self.rows {
            row.extend(cell().to_bytes(size as usize));
        }
        offset
    }

    pub(super) fn row_size(&self) -> u64 {
        self.rows[0].len() as u64
    }

    pub(super) fn into_initializer(self) -> Initializer {
        let mut initializer = Initializer::new();
        initializer.bytes(&self.rows.concat());
        initializer
    }
}
