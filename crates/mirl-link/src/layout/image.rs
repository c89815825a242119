//! Turns the live segments into the module's data segments, which leave out long stretches of zeroes.
//!
//! Invariant: runs rise in address, and none holds both thread-local and other data.
//! Cost: one scan of the bytes that objects spell out. A zeroed segment costs nothing.

use super::holes::Holes;
use crate::program::{Address, SegmentId};

/// Fewer zeroes than this are not worth the header and the copying of another segment.
const MIN_GAP: u64 = 32;
/// Past this many runs no zeroes are left out, as engines accept at most 100,000 segments.
const MAX_RUNS: usize = 40_000;
/// More zeroes than this that no object spells out are left out even then, or alignment could fill terabytes.
const MAX_PADDING: u64 = 4096;

pub(crate) struct Image {
    /// The thread-local runs, then the others.
    pub(crate) runs: Vec<Run>,
    pub(super) thread_local_runs: usize,
}

/// One data segment of the module.
pub(crate) struct Run {
    pub(crate) address: u64,
    pub(crate) bytes: Vec<u8>,
}

impl Image {
    /// A memory that the host brings may hold anything, so it `needs_zeroes` too.
    pub(super) fn new(holes: Holes<'_>, needs_zeroes: bool) -> Self {
        let mut runs = runs_of(holes, &holes.memory.thread_local, needs_zeroes);
        let thread_local_runs = runs.len();
        runs.append(&mut runs_of(holes, &holes.memory.ordinary, needs_zeroes));
        Self { runs, thread_local_runs }
    }
}

fn runs_of(holes: Holes<'_>, segments: &[SegmentId], needs_zeroes: bool) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut bytes = Vec::new();
    let (mut spelled_end, mut padding) = (0, 0);
    for &id in segments {
        let definition = &holes.program.segments[id];
        let mut address = holes.memory.value(Address::InSegment(id, 0));
        bytes.clear();
        holes.append_padded(
            &mut bytes,
            definition.input,
            address,
            definition.segment.contents.bytes(),
            &definition.segment.relocs,
        );
        if needs_zeroes {
            bytes.resize(definition.segment.contents.size() as usize, 0);
        }
        padding += address - spelled_end;
        spelled_end = address + bytes.len() as u64;
        for stretch in bytes.split(|&byte| byte == 0 && !needs_zeroes) {
            if !stretch.is_empty() {
                append(&mut runs, address, stretch, std::mem::take(&mut padding));
            }
            address += stretch.len() as u64 + 1;
        }
    }
    runs
}

/// `padding` counts the zeroes since the last run that no object spells out.
fn append(runs: &mut Vec<Run>, address: u64, bytes: &[u8], padding: u64) {
    let must_join = runs.len() >= MAX_RUNS && padding <= MAX_PADDING;
    match runs.last_mut() {
        Some(run) if must_join || address - run.address < run.bytes.len() as u64 + MIN_GAP => {
            run.bytes.resize((address - run.address) as usize, 0);
            run.bytes.extend_from_slice(bytes);
        }
        _ => runs.push(Run { address, bytes: bytes.to_vec() }),
    }
}
