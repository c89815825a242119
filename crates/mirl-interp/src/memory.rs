//! One flat memory: a null guard, the stack growing down towards it, the module's data, then free pages.
//!
//! Invariant: the guard is out of bounds, and the length is a whole number of pages.

use std::ops::Range;

use crate::{Bits, Trap};

pub(crate) const PAGE_BYTES: u64 = 1 << 16;
/// The most that memory can grow to.
pub(crate) const MAX_BYTES: u64 = 1 << 30;
const GUARD_BYTES: u64 = 1024;
/// Where the stack starts, and the data too.
const STACK_BASE: u64 = 1 << 20;

pub(crate) struct Memory {
    bytes: Vec<u8>,
    /// The lowest address in use on the stack.
    pub(crate) stack_top: u64,
    data_end: u64,
}

impl Memory {
    pub(crate) fn new() -> Self {
        Self { bytes: vec![0; STACK_BASE as usize], stack_top: STACK_BASE, data_end: STACK_BASE }
    }

    /// The address of new, zeroed data, if there is room.
    pub(crate) fn reserve(&mut self, size: u64, align: u32) -> Option<u64> {
        let start = self.data_end.next_multiple_of(align.into());
        self.data_end = start.checked_add(size.max(1)).filter(|&end| end <= MAX_BYTES)?;
        self.grow(self.data_end.div_ceil(PAGE_BYTES) - self.pages())?;
        Some(start)
    }

    /// The address of new, zeroed room on the stack.
    pub(crate) fn push(&mut self, size: u64, align: u32) -> Result<u64, Trap> {
        let start = self.stack_top.saturating_sub(size) & !u64::from(align - 1);
        if start < GUARD_BYTES {
            return Err(Trap::StackExhausted);
        }
        self.stack_top = start;
        self.fill(start, 0, size)?;
        Ok(start)
    }

    pub(crate) fn pages(&self) -> u64 {
        self.bytes.len() as u64 / PAGE_BYTES
    }

    /// Adds pages if there is room, and gives their old number.
    pub(crate) fn grow(&mut self, pages: u64) -> Option<u64> {
        let old = self.pages();
        let new = old.checked_add(pages).filter(|&new| new <= MAX_BYTES / PAGE_BYTES)?;
        self.bytes.extend_from_slice(&vec![0; ((new - old) * PAGE_BYTES) as usize]);
        Some(old)
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    pub(crate) fn load(&self, address: u64, width: u64) -> Result<Bits, Trap> {
        let range = self.range(address, width.div_ceil(8))?;
        Ok(Bits::from_bytes(&self.bytes[range]).field(0, width))
    }

    pub(crate) fn store(&mut self, address: u64, width: u64, value: &Bits) -> Result<(), Trap> {
        let range = self.range(address, width.div_ceil(8))?;
        let bytes = value.to_bytes(range.len());
        self.bytes[range].copy_from_slice(&bytes);
        Ok(())
    }

    pub(crate) fn copy(&mut self, to: u64, from: u64, length: u64) -> Result<(), Trap> {
        let (to, from) = (self.range(to, length)?, self.range(from, length)?);
        self.bytes.copy_within(from, to.start);
        Ok(())
    }

    pub(crate) fn fill(&mut self, address: u64, byte: u8, length: u64) -> Result<(), Trap> {
        let range = self.range(address, length)?;
        self.bytes[range].fill(byte);
        Ok(())
    }

    /// The bytes that an access touches. One of length 0 touches none, wherever it is.
    fn range(&self, address: u64, length: u64) -> Result<Range<usize>, Trap> {
        match address.checked_add(length) {
            _ if length == 0 => Ok(0..0),
            Some(end) if address >= GUARD_BYTES && end <= self.bytes.len() as u64 => {
                Ok(address as usize..end as usize)
            }
            _ => Err(Trap::OutOfBounds(address)),
        }
    }
}
