//! Turns the live segments into the module's data segments, which leave out long stretches of zeros.
//!
//! Invariant: runs rise in address, and in a shared memory none holds both thread-local and other data.
//! Cost: one scan of the bytes that objects store. Other zeros cost nothing, unless the module must hold them.

use std::ops::Range;

use super::relocate::Relocator;
use crate::error::LinkError;
use crate::limits::Limit;
use crate::program::{Address, NamedSectionId, SegmentId};

/// Fewer zeros than this are not worth the header and the copying of another segment.
const MIN_GAP: u64 = 32;
/// Tools look for a named section in one data segment, so only this many zeros or more split it.
const MIN_GAP_IN_NAMED_SECTION: u64 = 4096;

#[derive(Default)]
pub(crate) struct Image {
    /// The thread-local runs, then the others.
    pub(crate) runs: Vec<Run>,
    pub(crate) thread_local_runs: usize,
    /// The zeros between the runs, if the start section must clear them.
    pub(super) gaps: Vec<Range<u64>>,
}

/// One data segment of the module.
pub(crate) struct Run {
    pub(crate) address: u64,
    pub(crate) bytes: Vec<u8>,
    /// The named section that the run holds, or holds a part of.
    pub(crate) named_section: Option<NamedSectionId>,
}

impl Run {
    fn end(&self) -> u64 {
        self.address + self.bytes.len() as u64
    }

    fn append(&mut self, address: u64, bytes: &[u8]) {
        self.bytes.resize((address - self.address) as usize, 0);
        self.bytes.extend_from_slice(bytes);
    }
}

impl Image {
    /// With `keeps_zeros`, every segment lies whole in one run.
    pub(super) fn new(relocator: Relocator<'_>, keeps_zeros: bool) -> Result<Self, LinkError> {
        let Relocator { program, memory, .. } = relocator;
        let writes_zeros = keeps_zeros || program.has_dirty_memory() && !program.clears_memory();
        if writes_zeros {
            Limit::ModuleBytes.check(memory.data.end - memory.data.start)?;
        }
        let mut image = Self::default();
        image.add_part(relocator, &memory.thread_local, writes_zeros);
        image.thread_local_runs = image.runs.len();
        let named_section = |&id: &SegmentId| program.segments[id].named_section;
        for part in memory.ordinary.chunk_by(|a, b| named_section(a) == named_section(b)) {
            image.add_part(relocator, part, writes_zeros);
        }
        if program.is_pic() && !program.shared_memory {
            image.join_all()?;
        }
        image.join_closest(relocator.indices.data_segments.order.len())?;
        if program.clears_memory() {
            image.find_gaps(&memory.data);
        }
        Ok(image)
    }

    /// Adds the runs of `segments`, which lie side by side, in one named section or in none.
    fn add_part(&mut self, relocator: Relocator<'_>, segments: &[SegmentId], writes_zeros: bool) {
        let (Some(&first), Some(&last)) = (segments.first(), segments.last()) else { return };
        let address = |id, offset| relocator.memory.value(Address::InSegment(id, offset));
        let named_section = relocator.program.segments[first].named_section;
        let min_gap = match named_section {
            _ if writes_zeros => u64::MAX,
            Some(_) => MIN_GAP_IN_NAMED_SECTION,
            None => MIN_GAP,
        };
        let mut runs = Vec::<Run>::new();
        let mut add = |address: u64, bytes: &[u8]| match runs.last_mut() {
            Some(run) if address - run.end() < min_gap => run.append(address, bytes),
            _ => runs.push(Run { address, bytes: bytes.to_vec(), named_section }),
        };
        // No bytes at an end draw the nearest run out to there.
        let reaches_ends = min_gap > MIN_GAP;
        if reaches_ends {
            add(address(first, 0), &[]);
        }
        for &id in segments {
            for (offset, bytes) in relocator.contents(id).spans() {
                nonzero_stretches(bytes)
                    .for_each(|range| add(address(id, offset + range.start as u64), &bytes[range]));
            }
        }
        if reaches_ends {
            add(address(last, relocator.program.segments[last].segment.contents().size()), &[]);
        }
        self.runs.extend(runs.into_iter().filter(|run| !run.bytes.is_empty()));
    }

    /// Makes one run that starts at 0. In wasm 1.0 a segment can start at `__memory_base`, but not at a distance from it.
    fn join_all(&mut self) -> Result<(), LinkError> {
        let Some(last) = self.runs.last() else { return Ok(()) };
        Limit::ModuleBytes.check(last.end())?;
        let mut whole = Run { address: 0, bytes: Vec::new(), named_section: None };
        self.runs.iter().for_each(|run| whole.append(run.address, &run.bytes));
        (self.runs, self.thread_local_runs) = (vec![whole], 0);
        Ok(())
    }

    /// Writes out the shortest gaps, until engines accept the runs beside the `stated` segments.
    fn join_closest(&mut self, stated: usize) -> Result<(), LinkError> {
        let excess = (self.runs.len() + stated).saturating_sub(Limit::DataSegments.most() as usize);
        if excess == 0 {
            return Ok(());
        }
        let joinable = (1..self.runs.len()).filter(|&index| index != self.thread_local_runs);
        let gap_before = |index: usize| self.runs[index].address - self.runs[index - 1].end();
        let mut gaps: Vec<_> = joinable.map(|index| (gap_before(index), index)).collect();
        gaps.sort_unstable();
        gaps.truncate(excess);
        Limit::ModuleBytes.check(gaps.iter().map(|&(size, _)| size).sum())?;

        let mut is_joined = vec![false; self.runs.len()];
        gaps.iter().for_each(|&(_, index)| is_joined[index] = true);
        self.thread_local_runs -= gaps.iter().filter(|gap| gap.1 < self.thread_local_runs).count();
        for (run, is_joined) in std::mem::take(&mut self.runs).into_iter().zip(is_joined) {
            match self.runs.last_mut() {
                Some(last) if is_joined => {
                    last.append(run.address, &run.bytes);
                    last.named_section
                        .take_if(|named_section| Some(*named_section) != run.named_section);
                }
                _ => self.runs.push(run),
            }
        }
        Ok(())
    }

    fn find_gaps(&mut self, data: &Range<u64>) {
        let starts = [data.start].into_iter().chain(self.runs.iter().map(Run::end));
        let ends = self.runs.iter().map(|run| run.address).chain([data.end]);
        self.gaps =
            starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect();
    }
}

fn nonzero_stretches(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|&byte| byte != 0)?;
        end =
            bytes[start..].iter().position(|&byte| byte == 0).map_or(bytes.len(), |at| start + at);
        Some(start..end)
    })
}
