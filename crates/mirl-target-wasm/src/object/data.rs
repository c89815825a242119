//! Turns the module's data into segments. Each item has its own, so that the linker can drop it alone, but those of one
//! named section and comdat share one: programs count on their staying together and in order.

use std::borrow::Cow;
use std::ffi::CStr;

use mirl_ir::{Comdat, Data, Difference, Item, Piece, Symbol};
use mirl_object::internal::COVERAGE_SECTIONS;
use mirl_object::{Contents, CustomSection, Reloc, RelocKind, Segment, SegmentFlags, SymbolKind};
use rustc_hash::FxHashMap;

use super::assembly::Assembly;
use super::literals::Shared;
use crate::error::{EmitError, Limit, Owner};

/// The index and the size so far of the segment of each named section and comdat.
pub(super) type Sections<'m> = FxHashMap<(&'m str, Option<Comdat>), (u32, u64)>;

fn is_zero(part: &Piece) -> bool {
    match part {
        Piece::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
        Piece::Scalar(_, bits) => *bits == 0,
        Piece::Zeros(_) => true,
        Piece::Address(..) | Piece::Difference(_) => false,
    }
}

/// The name of the custom section that `data` is written to, if it is for a tool and not for the program.
pub(super) fn custom_section_of(data: &Data) -> Option<&str> {
    data.section.as_deref().filter(|name| COVERAGE_SECTIONS.contains(name))
}

impl<'m> Assembly<'m> {
    /// Finds an item of data its place, in a segment that is still empty.
    pub(super) fn place_data(
        &mut self,
        symbol: Symbol,
        data: &'m Data,
        sections: &mut Sections<'m>,
    ) -> SymbolKind {
        let declaration = self.cx.module().declaration(symbol);
        let is_thread_local = self.cx.is_thread_local(symbol);
        let size = data.initializer.size(self.pointer_bytes());
        let section = data.section.as_deref().filter(|_| !is_thread_local);

        let new_index = self.object.segments().len() as u32;
        let mut own = (new_index, 0);
        let (index, end) = match section {
            Some(name) => sections.entry((name, declaration.comdat)).or_insert(own),
            None => &mut own,
        };
        let offset = end.checked_next_multiple_of(data.align.into()).unwrap_or(u64::MAX);
        *end = offset.saturating_add(size);
        if *index == new_index {
            let name: Cow<'m, str> =
                section.map_or_else(|| self.segment_name(symbol, data).into(), Into::into);
            let mut segment = Segment::new(name, Contents::default(), Vec::new());
            segment.set_comdat(declaration.comdat.map(Comdat::as_bits));
            self.object.add_segment(segment);
        }
        let segment = &mut self.object.segments_mut()[*index as usize];
        segment.set_align_log2(segment.align_log2().max(data.align.ilog2() as u8));
        let mut flags = segment.flags();
        flags.set(SegmentFlags::TLS, is_thread_local);
        if declaration.retained {
            flags |= SegmentFlags::RETAIN;
        }
        segment.set_flags(flags);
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
        [prefix, self.cx.module().name(symbol)].concat()
    }

    /// Fills the segments.
    pub(super) fn add_data(&mut self, shared: &Shared) -> Result<(), EmitError> {
        let (cx, module) = (self.cx, self.cx.module());
        for symbol in cx.definitions().filter(|&symbol| shared[symbol].is_none()) {
            let declaration = module.declaration(symbol);
            let Item::Data(data) = &declaration.item else { continue };
            let Some((index, offset)) = self.place_of(symbol) else {
                self.add_custom_data(symbol, data)?;
                continue;
            };
            let slot = &mut self.object.segments_mut()[index as usize];
            let mut segment = std::mem::replace(slot, empty_segment());
            let padding = offset - segment.contents().size();
            segment.contents_mut().push_zeros(padding);
            for part in data.initializer.pieces() {
                self.add_part(symbol, part, &mut segment)?;
            }
            let may_merge = data.constant
                && declaration.unnamed_address
                && data.align == 1
                && data.section.is_none()
                && !cx.is_thread_local(symbol)
                && segment.relocs().is_empty();
            let is_string = |bytes| CStr::from_bytes_with_nul(bytes).is_ok();
            if may_merge && segment.contents().as_bytes().is_some_and(is_string) {
                segment.set_flags(segment.flags() | SegmentFlags::STRINGS);
            }
            self.object.segments_mut()[index as usize] = segment;
        }
        Ok(())
    }

    /// Writes data that has no place in memory as a part of a custom section.
    fn add_custom_data(&mut self, symbol: Symbol, data: &'m Data) -> Result<(), EmitError> {
        let module = self.cx.module();
        let size = data.initializer.size(self.pointer_bytes());
        Limit::DataBytes.check(size, Owner::of(module, symbol))?;
        let mut segment = empty_segment();
        for part in data.initializer.pieces() {
            self.add_part(symbol, part, &mut segment)?;
        }
        let name = custom_section_of(data).expect("any other data has a place");
        let bytes = std::mem::take(segment.contents_mut()).into_vec();
        let mut section = CustomSection::new(name, bytes, segment.relocs().to_vec());
        section.set_comdat(module.declaration(symbol).comdat.map(Comdat::as_bits));
        self.object.add_custom_section(section);
        Ok(())
    }

    /// Appends a part of the initialiser of `owner`.
    fn add_part(
        &mut self,
        owner: Symbol,
        part: &'m Piece,
        segment: &mut Segment<'m>,
    ) -> Result<(), EmitError> {
        let (offset, size) = (segment.contents().size(), part.size(self.pointer_bytes()));
        if is_zero(part) {
            segment.contents_mut().push_zeros(size);
            return Ok(());
        }
        Limit::DataBytes.check(offset.saturating_add(size), Owner::of(self.cx.module(), owner))?;
        let reloc = |kind, index, addend| Reloc::new(kind, offset as u32, index, addend);
        let bits = match *part {
            Piece::Bytes(ref bytes) => {
                segment.contents_mut().push(bytes);
                return Ok(());
            }
            Piece::Scalar(_, bits) => bits,
            Piece::Zeros(_) => unreachable!("zeros are not stored"),
            Piece::Address(held, addend) => {
                segment.add_reloc(reloc(self.pointer_kind(held), self.symbol(held)?, addend));
                0
            }
            // A relocation comes first, as it follows `of` if another object's definition takes its place.
            Piece::Difference(Difference { of, from, offset: addend, .. })
                if size == 4
                    && let Some(start) = self.offset_beside(from, owner) =>
            {
                let addend = addend.wrapping_add_unsigned(offset.wrapping_sub(start));
                segment.add_reloc(reloc(RelocKind::MemoryAddrLocrelI32, self.symbol(of)?, addend));
                0
            }
            Piece::Difference(Difference { of, from, offset: addend, .. }) => {
                let ends = self.offset_beside(of, from).zip(self.offset_beside(from, of));
                let unsupported = || EmitError::difference(Owner::of(self.cx.module(), owner));
                let (end, start) = ends.ok_or_else(unsupported)?;
                end.wrapping_sub(start).wrapping_add_signed(addend).into()
            }
        };
        segment.contents_mut().extend(&bits.to_le_bytes()[..size as usize]);
        Ok(())
    }

    /// The offset of `symbol` in its segment, if `other` lies there too.
    fn offset_beside(&self, symbol: Symbol, other: Symbol) -> Option<u64> {
        let (segment, offset) = self.place_of(symbol)?;
        (segment == self.place_of(other)?.0).then_some(offset)
    }

    /// The segment and the offset in it of data that is defined here.
    fn place_of(&self, symbol: Symbol) -> Option<(u32, u64)> {
        let kind = self.object.symbols()[self.symbols[symbol]? as usize].kind();
        let SymbolKind::Data { segment, offset, .. } = kind else { return None };
        Some((segment, offset))
    }

    fn pointer_bytes(&self) -> u32 {
        self.cx.target().pointer_bits() / 8
    }

    pub(super) fn pointer_kind(&self, held: Symbol) -> RelocKind {
        match (self.cx.module().signature(held).is_some(), self.object.is_memory64()) {
            (true, false) => RelocKind::TableIndexI32,
            (true, true) => RelocKind::TableIndexI64,
            (false, false) => RelocKind::MemoryAddrI32,
            (false, true) => RelocKind::MemoryAddrI64,
        }
    }
}

fn empty_segment() -> Segment<'static> {
    Segment::new("", Contents::default(), Vec::new())
}
