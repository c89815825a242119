//! Memory for loaded code.
//!
//! Invariant: a page is writable until it is filled, and only then executable; never both.

use std::ffi::c_void;
use std::ops::Range;
use std::{io, ptr, slice};

use region::Protection;

use super::system;
use crate::{Access, Error, Image};

/// A private mapping, which is unmapped on drop.
pub(super) struct Pages {
    extent: Range<u64>,
    code: Vec<Range<u64>>,
}

impl Pages {
    /// Maps zeros, at `hint` if that is free.
    ///
    /// `region::alloc_at` would replace whatever is there, so this calls `mmap` itself.
    pub(super) fn map(hint: u64, size: u64) -> Result<Self, Error> {
        let hint = ptr::without_provenance_mut(hint as usize);
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: without `MAP_FIXED`, a new mapping disturbs no other.
        let start = unsafe { libc::mmap(hint, size as usize, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(system(format!("cannot map {size} bytes: {}", io::Error::last_os_error())));
        }
        let start = start.expose_provenance() as u64;
        Ok(Self { extent: start..start + size, code: Vec::new() })
    }

    pub(super) fn extent(&self) -> &Range<u64> {
        &self.extent
    }

    pub(super) fn is_code(&self, address: u64) -> bool {
        self.code.iter().any(|code| code.contains(&address))
    }

    /// Copies in an image that was laid out in these pages, and gives each page its final protection.
    pub(super) fn fill(mut self, image: &Image<'_>) -> Result<Self, Error> {
        let segments = image.segments(region::page::size() as u64)?;
        self.protect(&self.extent, Protection::READ_WRITE)?;
        for block in segments.iter().flat_map(|segment| &segment.blocks) {
            let (start, size) =
                self.span(&(block.address..block.address + block.bytes.len() as u64));
            // SAFETY: these bytes are in the mapping and writable, and nothing else knows of them yet.
            unsafe { slice::from_raw_parts_mut(start.cast(), size) }.copy_from_slice(&block.bytes);
        }
        self.protect(&self.extent, Protection::NONE)?;
        for segment in segments {
            let protection = match segment.access {
                Access::Execute => Protection::READ_EXECUTE,
                Access::Read => Protection::READ,
                Access::Write => Protection::READ_WRITE,
            };
            self.protect(&segment.extent, protection)?;
            if segment.access == Access::Execute {
                #[cfg(target_arch = "aarch64")]
                self.clear_cache(&segment.extent);
                self.code.push(segment.extent);
            }
        }
        Ok(self)
    }

    fn protect(&self, range: &Range<u64>, protection: Protection) -> Result<(), Error> {
        let (start, size) = self.span(range);
        // SAFETY: these pages are in the mapping, and no reference into it exists.
        unsafe { region::protect(start, size, protection) }
            .map_err(|error| system(format!("cannot protect loaded code: {error}")))
    }

    /// Makes new code visible to the instruction cache.
    #[cfg(target_arch = "aarch64")]
    fn clear_cache(&self, range: &Range<u64>) {
        unsafe extern "C" {
            fn __clear_cache(start: *mut c_void, end: *mut c_void);
        }
        let (start, size) = self.span(range);
        // SAFETY: these bytes are in the mapping and readable.
        unsafe { __clear_cache(start, start.byte_add(size)) };
    }

    /// The start and size of a range, which must lie in the mapping.
    fn span(&self, range: &Range<u64>) -> (*mut c_void, usize) {
        assert!(self.extent.start <= range.start && range.end <= self.extent.end);
        (ptr::with_exposed_provenance_mut(range.start as usize), (range.end - range.start) as usize)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        let (start, size) = self.span(&self.extent);
        // SAFETY: this is the whole mapping, and whoever loaded code into it has stopped using that.
        unsafe { libc::munmap(start, size) };
    }
}
