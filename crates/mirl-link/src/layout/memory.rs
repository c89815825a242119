//! Gives every live segment its address.
//!
//! From 0 upwards: the stack, the main thread's thread-locals, data, named sections, zeroed data, the heap.
//! Invariant: every address fits in a pointer, and no data lies at 0. A stack that overflows runs off
//! the low end of the memory and traps, instead of overwriting data, unless the options put it last.
//! Position-independent output has only the data, which starts at 0 and counts from `__memory_base`.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use mirl_object::PAGE_SIZE;

use super::strings;
use crate::error::LinkError;
use crate::live::Live;
use crate::options::Options;
use crate::program::{Address, NamedSectionId, Program, SegmentDef, SegmentId};

/// The alignment of the stack and of the heap.
const ALIGNMENT: u128 = 16;
const FLAG_SIZE: u128 = 4;

const LIMIT_32: u64 = 1 << 32;
const LIMIT_64: u64 = 1 << 48;
/// The largest 64-bit memory that the JavaScript API admits.
const SHARED_MAXIMUM_64: u64 = 1 << 34;

#[derive(Default)]
pub(crate) struct Memory {
    /// The live segments that have bytes of their own, by rising address.
    pub(crate) thread_local: Vec<SegmentId>,
    pub(crate) ordinary: Vec<SegmentId>,
    addresses: SecondaryMap<SegmentId, u64>,
    named_sections: SecondaryMap<NamedSectionId, Range<u64>>,
    /// From the first segment to the end of the last.
    pub(super) data: Range<u64>,
    stack: Range<u64>,
    image_base: u64,
    pub(super) tls_base: u64,
    pub(super) tls_size: u64,
    tls_align: u64,
    /// The word through which instances agree on who fills a shared memory.
    pub(super) init_flag: u64,
    pub(crate) data_end: u64,
    /// The greatest alignment that any data needs.
    pub(crate) alignment: u64,
    heap_base: u64,
    pub(crate) pages: u64,
    pub(crate) max_pages: Option<u64>,
}

impl Memory {
    pub(super) fn new(
        program: &Program<'_>,
        live: &Live,
        options: &Options,
    ) -> Result<Self, LinkError> {
        let mut memory = Self::default();
        (memory.thread_local, memory.ordinary) =
            live.segments.iter().partition(|&id| program.segments[id].is_thread_local());
        let merged = if options.merge_strings {
            strings::merge(program, &memory.ordinary)
        } else {
            Vec::new()
        };
        let mut tails = EntitySet::new();
        tails.extend(merged.iter().map(|string| string.tail));
        memory.ordinary.retain(|&id| !tails.contains(id));
        memory.ordinary.sort_by_cached_key(|&id| {
            let definition = &program.segments[id];
            let rank = program.objects[definition.file].role.rank;
            match definition.named_section {
                Some(named_section) => (false, Some((named_section.index(), rank))),
                None => (is_zeroed(definition), None),
            }
        });
        let needed = memory.place(program, options) + u128::from(options.initial_heap);
        memory.size(program, options, needed)?;
        for string in merged {
            memory.addresses[string.tail] = memory.addresses[string.whole] + string.offset;
        }
        Ok(memory)
    }

    /// Chooses the pages of the memory, if the `needed` bytes fit.
    fn size(
        &mut self,
        program: &Program<'_>,
        options: &Options,
        needed: u128,
    ) -> Result<(), LinkError> {
        let (widest, shared_maximum) =
            if program.memory64 { (LIMIT_64, SHARED_MAXIMUM_64) } else { (LIMIT_32, LIMIT_32) };
        let maximum = options.max_memory.or(program.shared_memory.then_some(shared_maximum));
        self.max_pages = maximum.map(|bytes| bytes.min(widest) / PAGE_SIZE);
        // The end of the last page is `__heap_end`, so it too must fit in a pointer.
        let mut limit =
            self.max_pages.map_or(widest, |pages| pages * PAGE_SIZE).min(widest - PAGE_SIZE);
        if let Some(initial) = options.initial_memory {
            if initial > limit {
                return Err(LinkError::InitialMemory { initial, limit });
            }
            limit = initial.next_multiple_of(PAGE_SIZE);
        }
        if needed > limit.into() {
            return Err(LinkError::MemoryOverflow { needed, limit });
        }
        self.pages = options.initial_memory.unwrap_or(needed as u64).div_ceil(PAGE_SIZE);
        if !options.growable_memory {
            self.max_pages = Some(self.pages);
        }
        Ok(())
    }

    /// Returns the bytes needed. If they are too many, the addresses are cut short and must not be used.
    fn place(&mut self, program: &Program<'_>, options: &Options) -> u128 {
        let alignment = |id: &SegmentId| 1_u128 << program.segments[*id].segment.align_log2();
        let greatest_alignment = |ids: &[SegmentId]| ids.iter().map(alignment).max().unwrap_or(1);
        let mut place_all = |cursor: &mut Cursor, ids: &[SegmentId], start_alignment| {
            let start = cursor.take(0, start_alignment);
            for id in ids {
                let size = program.segments[*id].segment.contents().size();
                self.addresses[*id] = cursor.take(size.into(), alignment(id));
            }
            start..cursor.take(0, 1)
        };
        let place_stack = |cursor: &mut Cursor| {
            cursor.take(options.stack_size.into(), ALIGNMENT)..cursor.take(0, ALIGNMENT)
        };

        let mut cursor = Cursor(0);
        let has_stack = !program.is_pic();
        if has_stack {
            if options.stack_first {
                self.stack = place_stack(&mut cursor);
            }
            cursor.0 = cursor.0.max(options.image_base.max(1).into());
        }
        self.image_base = cursor.take(0, ALIGNMENT);
        let tls_align = greatest_alignment(&self.thread_local);
        let tls = place_all(&mut cursor, &self.thread_local, tls_align);
        (self.tls_base, self.tls_size) = (tls.start, tls.end.wrapping_sub(tls.start));
        self.tls_align = tls_align as u64;
        let flag_align = if program.shared_memory { FLAG_SIZE } else { 1 };
        self.alignment = greatest_alignment(&self.ordinary).max(tls_align).max(flag_align) as u64;
        let named_section = |&id: &SegmentId| program.segments[id].named_section;
        for part in self.ordinary.chunk_by(|a, b| named_section(a) == named_section(b)) {
            match named_section(&part[0]) {
                Some(named_section) => {
                    self.named_sections[named_section] =
                        place_all(&mut cursor, part, greatest_alignment(part))
                }
                None => _ = place_all(&mut cursor, part, 1),
            }
        }
        self.data = tls.start..cursor.take(0, 1);
        if program.shared_memory {
            self.init_flag = cursor.take(FLAG_SIZE, FLAG_SIZE);
        }
        self.data_end = cursor.take(0, 1);
        if has_stack && !options.stack_first {
            self.stack = place_stack(&mut cursor);
        }
        self.heap_base = cursor.take(0, ALIGNMENT);
        cursor.0
    }

    pub(crate) fn value(&self, address: Address) -> u64 {
        match address {
            Address::InSegment(segment, offset) => self.addresses[segment] + offset,
            Address::Constant(value) => value,
            Address::SectionStart(named_section) => self.named_sections[named_section].start,
            Address::SectionEnd(named_section) => self.named_sections[named_section].end,
            Address::StackLow => self.stack.start,
            Address::StackHigh => self.stack.end,
            Address::ImageBase => self.image_base,
            Address::DataEnd => self.data_end,
            Address::HeapBase => self.heap_base,
            Address::HeapEnd => self.pages * PAGE_SIZE,
            Address::TlsBase => self.tls_base,
            Address::TlsSize => self.tls_size,
            Address::TlsAlign => self.tls_align,
        }
    }
}

/// The first free address, in a type so wide that no sum of sizes overflows it.
struct Cursor(u128);

impl Cursor {
    fn take(&mut self, size: u128, alignment: u128) -> u64 {
        let address = self.0.next_multiple_of(alignment);
        self.0 = address + size;
        address as u64
    }
}

fn is_zeroed(definition: &SegmentDef<'_>) -> bool {
    definition.segment.relocs().is_empty() && definition.segment.contents().is_zero()
}
