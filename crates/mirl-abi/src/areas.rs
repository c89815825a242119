//! The two areas of memory that a call may need, both in the caller's frame: one for the results, and one
//! for the variadic arguments.

use mirl_ir::internal::round_up;
use mirl_ir::{Layout, Signature, Type};

use crate::{Abi, Passing};

/// Every variadic argument takes at least this many bytes, and is aligned to them.
const VARIADIC_SLOT: u32 = 4;

/// An area of memory that is filled from its start, as a struct is by its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    size: u64,
    align: u32,
}

impl Area {
    /// An area that holds nothing.
    #[doc(hidden)]
    pub const EMPTY: Self = Self { size: 0, align: 1 };

    /// Adds a value at the next multiple of its alignment, and returns that offset.
    #[doc(hidden)]
    pub fn push(&mut self, value: Layout) -> u64 {
        let offset = round_up(self.size, value.align.into());
        *self =
            Self { size: offset.saturating_add(value.size), align: self.align.max(value.align) };
        offset
    }

    /// The bytes up to the end of the last value. The number saturates.
    pub fn size(self) -> u64 {
        self.size
    }

    /// The greatest alignment of a value in the area.
    pub fn align(self) -> u32 {
        self.align
    }
}

impl Abi {
    /// The area that the results of `signature` take if they [travel in memory](Self::returns_in_memory).
    #[doc(hidden)]
    pub fn result_area(&self, signature: &Signature) -> Area {
        let mut area = Area::EMPTY;
        for result in &signature.results {
            area.push(self.layouts.of(result.ty));
        }
        area
    }

    /// The offset of each result in that area.
    #[doc(hidden)]
    pub fn result_offsets(&self, signature: &Signature) -> impl Iterator<Item = u64> {
        let mut area = Area::EMPTY;
        signature.results.iter().map(move |result| area.push(self.layouts.of(result.ty)))
    }

    /// The room that a variadic argument takes in the variadic area, unless it is ignored. An argument that
    /// travels by reference takes the room of a pointer.
    #[doc(hidden)]
    pub fn variadic_slot(&self, ty: Type) -> Option<Layout> {
        let mut layout = match self.argument(ty) {
            Passing::Ignored => return None,
            Passing::Direct(scalar) => self.layouts.of(scalar),
            Passing::ByReference | Passing::Expanded => self.layouts.of(self.pointer),
        };
        layout.align = layout.align.max(VARIADIC_SLOT);
        layout.size = layout.size.max(VARIADIC_SLOT.into());
        Some(layout)
    }
}
