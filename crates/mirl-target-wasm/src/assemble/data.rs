//! Gives each global a segment of its own, so that the linker can drop it alone.

use std::ffi::CStr;

use mirl_ir::internal::Piece;
use mirl_ir::{Comdat, Data, Item, Symbol};
use mirl_object::internal::{Contents, Reloc, RelocKind, Segment, SegmentFlags};

use super::Assembly;
use crate::error::{EmitError, Limit, Owner};

fn is_zero(piece: &Piece) -> bool {
    match piece {
        Piece::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
        Piece::Scalar(_, bits) => *bits == 0,
        Piece::Zeros(_) => true,
        Piece::Address(..) => false,
    }
}

impl<'m> Assembly<'m> {
    pub(super) fn add_data(&mut self) -> Result<(), EmitError> {
        let (cx, module) = (self.cx, self.cx.module);
        for symbol in cx.definitions() {
            if let Item::Data(data) = &module.declaration(symbol).item {
                let segment = self.segment(symbol, data)?;
                self.object.segments.push(segment);
            }
        }
        Ok(())
    }

    fn segment(&mut self, symbol: Symbol, data: &'m Data) -> Result<Segment<'m>, EmitError> {
        let (declaration, is_thread_local) =
            (self.cx.module.declaration(symbol), self.cx.is_thread_local(symbol));
        self.assumes_one_thread |= data.thread_local && !is_thread_local;
        let mut relocs = Vec::new();
        let contents = self.contents(symbol, data, &mut relocs)?;
        let prefix = match contents {
            Contents::Zeroed(_) if is_thread_local => ".tbss.",
            _ if is_thread_local => ".tdata.",
            Contents::Zeroed(_) => ".bss.",
            _ if data.constant => ".rodata.",
            _ => ".data.",
        };
        let name = match &data.section {
            Some(section) if !is_thread_local => section.as_str().into(),
            _ => [prefix, self.cx.module.name(symbol)].concat().into(),
        };
        let may_merge = data.constant
            && declaration.unnamed_address
            && data.align == 1
            && data.section.is_none();
        let is_string = || relocs.is_empty() && CStr::from_bytes_with_nul(contents.bytes()).is_ok();
        let mut flags = SegmentFlags::empty();
        flags.set(SegmentFlags::TLS, is_thread_local);
        flags.set(SegmentFlags::STRINGS, may_merge && !is_thread_local && is_string());
        flags.set(SegmentFlags::RETAIN, declaration.retained);
        let comdat = declaration.comdat.map(Comdat::as_bits);
        Ok(Segment { name, align_log2: data.align.ilog2() as u8, flags, contents, relocs, comdat })
    }

    fn contents(
        &mut self,
        symbol: Symbol,
        data: &'m Data,
        relocs: &mut Vec<Reloc>,
    ) -> Result<Contents<'m>, EmitError> {
        let pointer_bytes = self.cx.target.pointer_bits() / 8;
        let (pieces, size) = (data.initializer.pieces(), data.initializer.size(pointer_bytes));
        if pieces.iter().all(is_zero) {
            return Ok(Contents::Zeroed(size));
        }
        Limit::DataBytes.check(size, Owner::of(self.cx.module, symbol))?;
        if let [Piece::Bytes(bytes)] = pieces {
            return Ok(Contents::Bytes(bytes.into()));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        for piece in pieces {
            let (offset, length) = (bytes.len(), piece.size(pointer_bytes) as usize);
            match *piece {
                Piece::Bytes(ref own) => bytes.extend_from_slice(own),
                Piece::Scalar(_, bits) => bytes.extend_from_slice(&bits.to_le_bytes()[..length]),
                Piece::Zeros(_) => {}
                Piece::Address(held, addend) => {
                    relocs.push(Reloc {
                        kind: self.pointer_kind(held),
                        offset: offset as u32,
                        index: self.symbol(held)?,
                        addend,
                    });
                }
            }
            bytes.resize(offset + length, 0);
        }
        Ok(Contents::Bytes(bytes.into()))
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
