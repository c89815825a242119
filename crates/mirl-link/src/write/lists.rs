//! The framing that wasm's own sections and the custom sections of WebAssembly/tool-conventions share.

use wasm_encoder::{Encode, Section, SectionId};

/// The flags of a symbol in the binary form.
pub(super) mod flags {
    pub(crate) const WEAK: u32 = 0x1;
    pub(crate) const LOCAL: u32 = 0x2;
    pub(crate) const HIDDEN: u32 = 0x4;
    pub(crate) const UNDEFINED: u32 = 0x10;
    pub(crate) const EXPLICIT_NAME: u32 = 0x40;
    pub(crate) const TLS: u32 = 0x100;
    pub(crate) const ABSOLUTE: u32 = 0x200;
}

pub(super) fn subsection(out: &mut Vec<u8>, id: u8, contents: &[u8]) {
    out.push(id);
    contents.encode(out);
}

/// Encoded items, whose count comes before them.
#[derive(Default)]
pub(super) struct List {
    pub(super) count: u32,
    items: Vec<u8>,
}

impl List {
    pub(super) fn of<T>(
        items: impl IntoIterator<Item = T>,
        encode: impl Fn(T, &mut Vec<u8>),
    ) -> Self {
        let mut list = Self::default();
        items.into_iter().for_each(|item| encode(item, list.push()));
        list
    }

    /// Counts one more item, and returns where to encode it.
    pub(super) fn push(&mut self) -> &mut Vec<u8> {
        self.count += 1;
        &mut self.items
    }

    pub(super) fn append_to(&self, out: &mut Vec<u8>) {
        self.count.encode(out);
        out.extend_from_slice(&self.items);
    }

    /// Appends the list as a subsection, unless it is empty.
    pub(super) fn write(&self, out: &mut Vec<u8>, id: u8) {
        if self.count > 0 {
            let mut contents = Vec::new();
            self.append_to(&mut contents);
            subsection(out, id, &contents);
        }
    }
}

/// A section that is one list.
pub(super) struct ListSection<'l>(pub(super) SectionId, pub(super) &'l List);

impl Encode for ListSection<'_> {
    fn encode(&self, out: &mut Vec<u8>) {
        let List { count, items } = self.1;
        let count_size = (count | 1).ilog2() as usize / 7 + 1;
        (count_size + items.len()).encode(out);
        self.1.append_to(out);
    }
}

impl Section for ListSection<'_> {
    fn id(&self) -> u8 {
        self.0 as u8
    }
}
