//! The bytes of a segment or a file, in a form in which long runs of zeros take no memory.
//!
//! Invariant: spans are not empty, rise in offset and do not touch. Every byte outside them is zero.

use std::borrow::Cow;

/// Fewer zeros than this between two spans cost less than a span does, so they are stored.
const MIN_GAP: u64 = 64;

/// The bytes of a segment or a file, stored sparsely: long runs of zeros take no memory.
///
/// Any bytes convert [`into`](Into::into) contents. The size saturates at `u64::MAX`, which no object can hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents<'a> {
    size: u64,
    spans: Vec<Span<'a>>,
}

/// A run of stored bytes.
#[derive(Clone, Debug, PartialEq)]
struct Span<'a> {
    offset: u64,
    bytes: Cow<'a, [u8]>,
}

impl Span<'_> {
    fn end(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }
}

impl<'a, Bytes: Into<Cow<'a, [u8]>>> From<Bytes> for Contents<'a> {
    fn from(bytes: Bytes) -> Self {
        let mut contents = Self::default();
        contents.push(bytes);
        contents
    }
}

impl<'a> Contents<'a> {
    /// Contents of `size` zeros, none of which is stored.
    pub fn zeroed(size: u64) -> Self {
        Self { size, spans: Vec::new() }
    }

    /// Appends bytes and stores them, so that a relocation may lie in them.
    pub fn push(&mut self, bytes: impl Into<Cow<'a, [u8]>>) {
        let bytes = bytes.into();
        if self.size.checked_add(bytes.len() as u64).is_none() {
            self.size = u64::MAX;
        } else if self.joins_last_span() {
            self.extend(&bytes);
        } else if !bytes.is_empty() {
            let span = self.spans.push_mut(Span { offset: self.size, bytes });
            self.size = span.end();
        }
    }

    /// As [`push`](Self::push), with a copy of the bytes.
    pub fn extend(&mut self, bytes: &[u8]) {
        let joins = self.joins_last_span() && self.size.checked_add(bytes.len() as u64).is_some();
        match self.spans.last_mut() {
            Some(last) if joins => {
                let joined = last.bytes.to_mut();
                joined.resize((self.size - last.offset) as usize, 0);
                joined.extend_from_slice(bytes);
                self.size = last.end();
            }
            _ => self.push(bytes.to_vec()),
        }
    }

    fn joins_last_span(&self) -> bool {
        self.spans.last().is_some_and(|last| self.size - last.end() < MIN_GAP)
    }

    /// Appends zeros without storing them, so no relocation may lie in them.
    pub fn push_zeros(&mut self, count: u64) {
        self.size = self.size.saturating_add(count);
    }

    /// The number of bytes, stored or not.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Each run of stored bytes, with its offset. All other bytes are zero.
    pub fn spans(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.spans.iter().map(|span| (span.offset, &*span.bytes))
    }

    /// All the bytes in order, as pairs of a number of zeros and the stored bytes that follow them.
    pub fn runs(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let mut end = 0;
        self.spans().chain([(self.size, &[][..])]).map(move |(offset, bytes)| {
            (offset - std::mem::replace(&mut end, offset + bytes.len() as u64), bytes)
        })
    }

    /// Whether every byte is zero.
    pub fn is_zero(&self) -> bool {
        self.spans().all(|(_, bytes)| bytes.iter().all(|&byte| byte == 0))
    }

    /// All the bytes, if there are any and all of them are stored.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        self.spans().map(|(_, bytes)| bytes).find(|bytes| bytes.len() as u64 == self.size)
    }

    /// All the bytes. The allocator's zeros are left untouched, so they take no real memory.
    ///
    /// # Panics
    /// If the [size](Self::size) is more than a `Vec` can hold.
    pub fn into_vec(mut self) -> Vec<u8> {
        if let Some(whole) = self.spans.pop_if(|span| span.bytes.len() as u64 == self.size) {
            return whole.bytes.into_owned();
        }
        let mut all = vec![0; usize::try_from(self.size).unwrap_or(usize::MAX)];
        for (offset, bytes) in self.spans() {
            all[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        all
    }

    /// All the bytes, which are copied only if they are not stored in one piece.
    pub(crate) fn into_bytes(mut self) -> Cow<'a, [u8]> {
        match self.spans.pop_if(|span| span.bytes.len() as u64 == self.size) {
            Some(whole) => whole.bytes,
            None => self.into_vec().into(),
        }
    }

    /// The same contents, with no copy of the bytes until they are changed.
    pub fn borrowed(&self) -> Contents<'_> {
        let spans = self.spans().map(|(offset, bytes)| Span { offset, bytes: bytes.into() });
        Contents { size: self.size, spans: spans.collect() }
    }

    /// Whether the bytes from `start` to `end` are stored.
    pub(crate) fn stores(&self, start: u64, end: u64) -> bool {
        let span = self.spans.get(self.span_at(start));
        span.is_some_and(|span| span.offset <= start && end <= span.end())
    }

    /// The stored bytes from `offset` to the end of their run, to patch them. None if that byte is not stored.
    pub fn stored_mut(&mut self, offset: u64) -> Option<&mut [u8]> {
        let index = self.span_at(offset);
        let span = self.spans.get_mut(index)?;
        let start = offset.checked_sub(span.offset)?;
        Some(&mut span.bytes.to_mut()[start as usize..])
    }

    /// The index of the first span that ends after `offset`.
    fn span_at(&self, offset: u64) -> usize {
        self.spans.partition_point(|span| span.end() <= offset)
    }
}
