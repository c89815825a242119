//! Takes the zeros out of the active segments of a declared memory, which starts as zeros anyway.
//!
//! That holds only for a memory that the module defines. It is done only if each of the memory's segments has a constant
//! offset, fits and overlaps no other, so that no trap and no byte changes. Cost: a sort of the segments, and one pass
//! over their bytes.

use std::ops::Range;

use mirl_ir::{Segment, SegmentContents, Symbol};
use mirl_legal::Context;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::encoded::{EncodedFunction, Referent};

/// Engines take no more data segments.
const MAX_SEGMENTS: usize = 100_000;
/// What a segment costs besides its bytes: its mode, its offset and its length. A longer run of zeros is left out.
const HEADER_BYTES: usize = 8;

/// For each segment that loses zeros, its address and the ranges of its bytes that stay.
pub(super) type Runs = FxHashMap<Symbol, (u64, Vec<Range<usize>>)>;

pub(super) fn find(cx: &Context<'_>, functions: &[EncodedFunction<'_>]) -> Runs {
    let module = cx.module();
    let (mut placed, mut count) = (FxHashMap::<Symbol, Vec<_>>::default(), 0);
    // The memories with a segment that may not fit.
    let mut unsure = FxHashSet::default();
    for symbol in cx.definitions() {
        let Some(segment @ Segment { contents: SegmentContents::Bytes(bytes), placement, .. }) =
            module.segment(symbol)
        else {
            continue;
        };
        count += 1;
        let Some((memory, _)) = *placement else { continue };
        match module.fitting_offset(segment) {
            Some(start) => placed.entry(memory).or_default().push((start, &bytes[..], symbol)),
            None => _ = unsure.insert(memory),
        }
    }
    let mut segments = Vec::new();
    for (memory, mut own) in placed {
        own.sort_unstable_by_key(|&(start, bytes, _)| (start, bytes.len()));
        let lie_apart =
            own.is_sorted_by(|(start, bytes, _), (next, ..)| start + bytes.len() as u64 <= *next);
        if lie_apart
            && !unsure.contains(&memory)
            && module.declaration(memory).linkage.is_definition()
        {
            segments.append(&mut own);
        }
    }
    if segments.is_empty() {
        return Runs::default();
    }
    // An instruction needs the segment that it names, though that has been dropped by then.
    let fixups = functions.iter().flat_map(|function| &function.code.fixups);
    let named: FxHashSet<_> = fixups
        .filter_map(|it| if let Referent::Segment(own) = it.referent { Some(own) } else { None })
        .collect();
    segments.retain(|(.., symbol)| !named.contains(symbol));

    let mut gap = HEADER_BYTES;
    loop {
        let runs = segments.iter().map(|&(start, bytes, own)| (own, (start, runs(bytes, gap))));
        let runs: Runs = runs.collect();
        let added: usize = runs.values().map(|(_, own)| own.len().saturating_sub(1)).sum();
        if added == 0 || count + added <= MAX_SEGMENTS {
            return runs;
        }
        gap *= 2;
    }
}

/// The ranges that start and end with other bytes than zero, and have more than `gap` zeros between them.
fn runs(bytes: &[u8], gap: usize) -> Vec<Range<usize>> {
    let mut runs = Vec::<Range<usize>>::new();
    for position in (0..bytes.len()).filter(|&position| bytes[position] != 0) {
        match runs.last_mut() {
            Some(run) if position - run.end <= gap => run.end = position + 1,
            _ => runs.push(position..position + 1),
        }
    }
    runs
}
