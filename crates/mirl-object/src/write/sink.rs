//! The output buffer, and the framing of sections in it.
//!
//! Invariant: a size is a padded LEB that is filled in afterwards, so no byte is ever moved.

use wasm_encoder::{Encode, SectionId};

use crate::reloc::Hole;

/// The bytes written so far.
pub(super) struct Sink {
    pub(super) bytes: Vec<u8>,
    sections: u32,
}

/// A section or subsection whose size is still to be filled in.
#[must_use]
pub(super) struct Frame {
    start: usize,
}

impl Sink {
    pub(super) fn new(capacity: usize) -> Self {
        let mut bytes = Vec::with_capacity(capacity);
        bytes.extend_from_slice(&wasm_encoder::Module::HEADER);
        Self { bytes, sections: 0 }
    }

    pub(super) fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    /// Appends an integer as its shortest LEB, a string with its length, or one of wasm's types.
    pub(super) fn put(&mut self, value: &(impl Encode + ?Sized)) {
        value.encode(&mut self.bytes);
    }

    /// The index that the next section will have.
    pub(super) fn next_section(&self) -> u32 {
        self.sections
    }

    pub(super) fn section(&mut self, id: SectionId) -> Frame {
        self.sections += 1;
        self.subsection(id as u8)
    }

    pub(super) fn custom_section(&mut self, name: &str) -> Frame {
        let frame = self.section(SectionId::Custom);
        self.put(name);
        frame
    }

    pub(super) fn subsection(&mut self, id: u8) -> Frame {
        self.byte(id);
        self.bytes.extend_from_slice(&[0; Hole::Leb32.size()]);
        Frame { start: self.bytes.len() }
    }

    /// How many bytes `frame` holds so far.
    pub(super) fn offset_in(&self, frame: &Frame) -> u32 {
        (self.bytes.len() - frame.start) as u32
    }

    pub(super) fn close(&mut self, frame: Frame) {
        let size = self.offset_in(&frame);
        Hole::Leb32.fill(&mut self.bytes[frame.start - Hole::Leb32.size()..], size.into());
    }
}
