//! Takes the zeros out of the active segments of a declared memory, which starts as zeros anyway.
//!
//! That holds only for a memory that the module defines. It is done only if each of the memory's segments has a constant
//! offset, fits and overlaps no other, so that no trap and no byte changes. Cost: a sort of the segments, and one pass
//! over their bytes.

use std::ops::Range;

use mirl_ir::{ConstOp, Segment, SegmentContents, Symbol};
use mirl_legal::Context;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::encoded::{EncodedFunction, Referent};

const PAGE_BYTES: u64 = 1 << 16;
/// Engines take no more data segments.
const MAX_SEGMENTS: usize = 100_000;
/// What a segment costs besides its bytes: its mode, its offset and its length. A longer run of zeros is left out.
const HEADER_BYTES: usize = 8;

/// For each segment that loses zeros, its address and the ranges of its bytes that stay.
pub(super) type Runs = FxHashMap<Symbol, (u64, Vec<Range<usize>>)>;

pub(super) fn find(cx: &Context<'_>, functions: &[EncodedFunction<'_>]) -> Runs {
    let module = cx.module();
    let (mut placed, mut count) = (FxHashMap::<Symbol, Vec<_>>::default(), 0);
    for symbol in cx.definitions() {
        let Some(Segment { contents: SegmentContents::Bytes(bytes), placement, .. }) =
            module.segment(symbol)
        else {
            continue;
        };
        count += 1;
        let Some((memory, offset)) = placement else { continue };
        let start = if let [ConstOp::Number(_, [at, _])] = *offset.ops() { at } else { u64::MAX };
        placed.entry(*memory).or_default().push((start, &bytes[..], symbol));
    }
    let mut segments = Vec::new();
    for (memory, mut own) in placed {
        own.sort_unstable_by_key(|&(start, bytes, _)| (start, bytes.len()));
        let end = own.iter().try_fold(0, |end, &(start, bytes, _)| {
            start.checked_add(bytes.len() as u64).filter(|&next| start >= end && next < u64::MAX)
        });
        let pages = module.limits(memory).expect("a verified segment lies in a memory").minimum;
        let fits = end.is_some_and(|end| end.div_ceil(PAGE_BYTES) <= pages);
        if fits && module.declaration(memory).linkage.is_definition() {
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
