//! The order of sections: wasm's own, and for the known custom ones that which LLVM demands.

use super::{
    DYLINK_SECTION, FEATURES_SECTION, LINKING_SECTION, NAME_SECTION, PRODUCERS_SECTION,
    RELOC_PREFIX, SectionId,
};
use crate::coded::Coded;

/// The custom sections that follow all of wasm's own.
const LAST: [&str; 4] = [LINKING_SECTION, NAME_SECTION, PRODUCERS_SECTION, FEATURES_SECTION];

/// Follows the sections of one file.
#[derive(Default)]
pub(crate) struct Order {
    /// The lowest rank that may still come.
    next: usize,
}

impl Order {
    /// Returns whether this section may come next.
    pub(crate) fn admits(&mut self, id: SectionId, name: &str) -> bool {
        let linking = SectionId::ROWS.len();
        let rank = match id {
            SectionId::Custom if name == DYLINK_SECTION => Some(0),
            SectionId::Custom if name.starts_with(RELOC_PREFIX) => {
                self.next = self.next.max(linking + 1);
                None
            }
            SectionId::Custom => LAST.iter().position(|&last| last == name).map(|at| linking + at),
            _ => SectionId::ROWS.iter().position(|row| row.0 == id),
        };
        rank.is_none_or(|rank| rank >= std::mem::replace(&mut self.next, rank + 1))
    }
}
