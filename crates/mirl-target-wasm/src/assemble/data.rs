//! Turns globals into segments. Each has its own, so that the linker can drop it alone, but those of one
//! named section and comdat share one: programs count on their staying together and in order.

use std::ffi::CStr;

use mirl_ir::internal::{Difference, Piece};
use mirl_ir::{Comdat, Data, Item, Symbol};
use mirl_object::internal::{
    COVERAGE_SECTIONS, CustomSection, Reloc, RelocKind, Segment, SegmentFlags, SymbolKind,
};
use rustc_hash::FxHashMap;

use super::Assembly;
use crate::error::{EmitError, Limit, Owner};

/// The index and the size so far of the segment of each named section and comdat.
pub(super) type Sections<'m> = FxHashMap<(&'m str, Option<Comdat>), (u32, u64)>;

fn is_zero(piece: &Piece) -> bool {
    match piece {
        Piece::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
        Piece::Scalar(_, bits) => *bits == 0,
        Piece::Zeros(_) => true,
        Piece::Address(..) | Piece::Difference(_) => false,
    }
}

/// The name of the custom section that a global is written to, if it is for a tool and not for the program.
pub(super) fn custom_section_of(data: &Data) -> Option<&str> {
    data.section.as_deref().filter(|name| COVERAGE_SECTIONS.contains(name))
}

impl<'m> Assembly<'m> {
    /// Finds a global its place, in a segment that is still empty.
    pub(super) fn place_data(
        &mut self,
        symbol: Symbol,
        data: &'m Data,
        sections: &mut Sections<'m>,
    ) -> SymbolKind {
        let declaration = self.cx.module.declaration(symbol);
        let is_thread_local = self.cx.is_thread_local(symbol);
        let size = data.initializer.size(self.pointer_bytes());
        let section = data.section.as_deref().filter(|_| !is_thread_local);

        let mut own = (self.object.segments.len() as u32, 0);
        let (index, end) = match section {
            Some(name) => sections.entry((name, declaration.comdat)).or_insert(own),
            None => &mut own,
        };
        let offset = end.checked_next_multiple_of(data.align.into()).unwrap_or(u64::MAX);
        *end = offset.saturating_add(size);
        if *index as usize == self.object.segments.len() {
            self.object.segments.push(Segment {
                name: section.map_or_else(|| self.segment_name(symbol, data).into(), Into::into),
                comdat: declaration.comdat.map(Comdat::as_bits),
                ..Segment::default()
            });
        }
        let segment = &mut self.object.segments[*index as usize];
        segment.align_log2 = segment.align_log2.max(data.align.ilog2() as u8);
        segment.flags.set(SegmentFlags::TLS, is_thread_local);
        if declaration.retained {
            segment.flags |= SegmentFlags::RETAIN;
        }
        self.assumes_one_thread |= data.thread_local && !is_thread_local;
        SymbolKind::Data { segment: *index, offset, size }
    }

    fn segment_name(&self, symbol: Symbol, data: &Data) -> String {
        let is_zeroed = data.initializer.pieces().iter().all(is_zero);
        let prefix = match (self.cx.is_thread_local(symbol), is_zeroed) {
            (true, true) => ".tbss.",
            (true, false) => ".tdata.",
            (false, true) => ".bss.",
            (false, false) if data.constant => ".rodata.",
            (false, false) => ".data.",
        };
        [prefix, self.cx.module.name(symbol)].concat()
    }

    /// Fills the segments.
    pub(super) fn add_data(&mut self) -> Result<(), EmitError> {
        let (cx, module) = (self.cx, self.cx.module);
        for symbol in cx.definitions() {
            let declaration = module.declaration(symbol);
            let Item::Data(data) = &declaration.item else { continue };
            let Some((index, offset)) = self.place_of(symbol) else {
                self.add_custom_data(symbol, data)?;
                continue;
            };
            let mut segment = std::mem::take(&mut self.object.segments[index as usize]);
            segment.contents.push_zeros(offset - segment.contents.size());
            for piece in data.initializer.pieces() {
                self.add_piece(symbol, piece, &mut segment)?;
            }
            let may_merge = data.constant
                && declaration.unnamed_address
                && data.align == 1
                && data.section.is_none()
                && !cx.is_thread_local(symbol)
                && segment.relocs.is_empty();
            let is_string = |bytes| CStr::from_bytes_with_nul(bytes).is_ok();
            if may_merge && segment.contents.as_bytes().is_some_and(is_string) {
                segment.flags |= SegmentFlags::STRINGS;
            }
            self.object.segments[index as usize] = segment;
        }
        Ok(())
    }

    /// Writes a global that has no place in memory as a piece of a custom section.
    fn add_custom_data(&mut self, symbol: Symbol, data: &'m Data) -> Result<(), EmitError> {
        let module = self.cx.module;
        let size = data.initializer.size(self.pointer_bytes());
        Limit::DataBytes.check(size, Owner::of(module, symbol))?;
        let mut segment = Segment::default();
        for piece in data.initializer.pieces() {
            self.add_piece(symbol, piece, &mut segment)?;
        }
        self.object.custom_sections.push(CustomSection {
            name: custom_section_of(data).expect("any other global has a place").into(),
            bytes: segment.contents.into_vec().into(),
            relocs: segment.relocs,
            comdat: module.declaration(symbol).comdat.map(Comdat::as_bits),
        });
        Ok(())
    }

    /// Appends a piece of the global `owner`.
    fn add_piece(
        &mut self,
        owner: Symbol,
        piece: &'m Piece,
        segment: &mut Segment<'m>,
    ) -> Result<(), EmitError> {
        let (offset, size) = (segment.contents.size(), piece.size(self.pointer_bytes()));
        if is_zero(piece) {
            segment.contents.push_zeros(size);
            return Ok(());
        }
        Limit::DataBytes.check(offset.saturating_add(size), Owner::of(self.cx.module, owner))?;
        let hole = |kind, index, addend| Reloc { kind, offset: offset as u32, index, addend };
        let bits = match *piece {
            Piece::Bytes(ref bytes) => {
                segment.contents.push(bytes);
                return Ok(());
            }
            Piece::Scalar(_, bits) => bits,
            Piece::Zeros(_) => unreachable!("zeros are not spelled out"),
            Piece::Address(held, addend) => {
                segment.relocs.push(hole(self.pointer_kind(held), self.symbol(held)?, addend));
                0
            }
            // A relocation comes first, as it follows `of` if another object's definition takes its place.
            Piece::Difference(Difference { of, from, offset: addend, .. })
                if size == 4
                    && let Some(start) = self.offset_beside(from, owner) =>
            {
                let addend = addend.wrapping_add_unsigned(offset.wrapping_sub(start));
                segment.relocs.push(hole(RelocKind::MemoryAddrLocrelI32, self.symbol(of)?, addend));
                0
            }
            Piece::Difference(Difference { of, from, offset: addend, .. }) => {
                let ends = self.offset_beside(of, from).zip(self.offset_beside(from, of));
                let refusal = || EmitError::difference(Owner::of(self.cx.module, owner));
                let (end, start) = ends.ok_or_else(refusal)?;
                end.wrapping_sub(start).wrapping_add_signed(addend).into()
            }
        };
        segment.contents.extend(&bits.to_le_bytes()[..size as usize]);
        Ok(())
    }

    /// The offset of `symbol` in its segment, if `other` lies there too.
    fn offset_beside(&self, symbol: Symbol, other: Symbol) -> Option<u64> {
        let (segment, offset) = self.place_of(symbol)?;
        (segment == self.place_of(other)?.0).then_some(offset)
    }

    /// The segment and the offset in it of data that is defined here.
    fn place_of(&self, symbol: Symbol) -> Option<(u32, u64)> {
        match self.object.symbols[self.symbols[symbol]? as usize].kind {
            SymbolKind::Data { segment, offset, .. } => Some((segment, offset)),
            _ => None,
        }
    }

    fn pointer_bytes(&self) -> u32 {
        self.cx.target.pointer_bits() / 8
    }

    fn pointer_kind(&self, held: Symbol) -> RelocKind {
        match (self.cx.module.signature(held).is_some(), self.object.memory64) {
            (true, false) => RelocKind::TableIndexI32,
            (true, true) => RelocKind::TableIndexI64,
            (false, false) => RelocKind::MemoryAddrI32,
            (false, true) => RelocKind::MemoryAddrI64,
        }
    }
}
