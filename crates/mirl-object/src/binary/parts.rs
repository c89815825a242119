//! Where the bytes of each function and data segment lie in their section, as relocations count.

use std::ops::Range;

use super::values::leb_width;
use super::{Binary, Reader};
use crate::error::ReadError;
use crate::file::Payload;
use crate::reloc::Reloc;

impl Payload<'_> {
    /// The range of each function's or segment's bytes in the section, as it is written.
    pub(crate) fn parts(&self) -> Vec<Range<usize>> {
        if let Self::Code(bodies) = self {
            ranges(bodies, |body| (0, body.0.len()))
        } else if let Self::Data(segments) = self {
            let mut head = Vec::new();
            ranges(segments, |segment| {
                head.clear();
                segment.write_head(&mut head);
                (head.len(), segment.contents.size() as usize)
            })
        } else {
            Vec::new()
        }
    }
}

/// `sizes` tells how many bytes of an item come before its size, and how many after.
fn ranges<T>(items: &[T], mut sizes: impl FnMut(&T) -> (usize, usize)) -> Vec<Range<usize>> {
    let mut end = leb_width(items.len());
    let range = |item| {
        let (head, size) = sizes(item);
        end += head + leb_width(size) + size;
        end - size..end
    };
    items.iter().map(range).collect()
}

/// Reads a list of functions or segments, and notes where each one ends in the section.
pub(super) fn read<'a, T: Binary<'a>>(
    input: &mut Reader<'a>,
    ends: &mut Vec<usize>,
) -> Result<Vec<T>, ReadError> {
    let start = input.offset();
    let items = (0..input.count()?).map(|_| {
        let item = input.read()?;
        ends.push(input.offset() - start);
        Ok(item)
    });
    items.collect()
}

/// Writing drops any padding of the counts and sizes between parts, so their relocations move with them.
pub(super) fn move_relocs(payload: &Payload<'_>, ends_as_read: &[usize], relocs: &mut [Reloc]) {
    let parts = payload.parts();
    if parts.last().map(|last| last.end) == ends_as_read.last().copied() {
        return;
    }
    for reloc in relocs {
        let index = ends_as_read.partition_point(|&end| end <= reloc.offset as usize);
        if let Some(part) = parts.get(index) {
            reloc.offset = reloc.offset.saturating_sub((ends_as_read[index] - part.end) as u32);
        }
    }
}
