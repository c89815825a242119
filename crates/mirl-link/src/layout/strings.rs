//! Finds the strings that need no bytes of their own, because another string ends with them: tail merging.
//!
//! Invariant: a segment is merged as a whole, so every offset into it keeps its meaning.
//! Cost: one sort of the strings, read from their ends.

use mirl_object::SegmentFlags;

use crate::program::{Program, SegmentDef, SegmentId};

/// The segment `tail` lies at `offset` in the segment `whole`.
pub(super) struct Merged {
    pub(super) tail: SegmentId,
    pub(super) whole: SegmentId,
    pub(super) offset: u64,
}

pub(super) fn merge(program: &Program<'_>, segments: &[SegmentId]) -> Vec<Merged> {
    let strings = segments.iter().filter_map(|&id| Some((id, string(&program.segments[id])?)));
    let mut strings: Vec<_> = strings.collect();
    // A string now follows the longest that ends with it, with only such strings in between.
    strings.sort_by(|(_, a), (_, b)| b.iter().rev().cmp(a.iter().rev()));

    let mut merged = Vec::new();
    let mut last_whole: Option<(SegmentId, &[u8])> = None;
    for (tail, bytes) in strings {
        match last_whole {
            Some((whole, longer)) if let Some(head) = longer.strip_suffix(bytes) => {
                merged.push(Merged { tail, whole, offset: head.len() as u64 });
            }
            _ => last_whole = Some((tail, bytes)),
        }
    }
    merged
}

fn string<'o>(definition: &SegmentDef<'o>) -> Option<&'o [u8]> {
    let segment = definition.segment;
    let may_move = segment.align_log2() == 0
        && segment.relocs().is_empty()
        && definition.named_section.is_none();
    segment
        .contents()
        .as_bytes()
        .filter(|_| may_move && segment.flags().contains(SegmentFlags::STRINGS))
}
