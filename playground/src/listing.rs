//! Text for the page to show, of a bounded length.

use serde::Serialize;

/// More would make the page slow, and nobody reads so much.
const MAX_BYTES: usize = 4 << 20;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listing {
    text: String,
    /// Whether the end is missing.
    is_cut: bool,
}

impl Listing {
    pub(crate) fn push(&mut self, text: &str) {
        if !self.is_cut {
            let fitting = text.floor_char_boundary(MAX_BYTES - self.text.len());
            self.text += &text[..fitting];
            self.is_cut = fitting < text.len();
        }
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.is_cut
    }
}
