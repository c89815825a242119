//! Copies and fills. Short ones of known length become loads and stores.

use mirl_ir::internal::Inst;
use mirl_ir::{Features, Flags, Opcode, Type};
use smallvec::SmallVec;

use super::{Access, chunks, int_of_bytes};
use crate::lower::Legaliser;
use crate::lower::val::{Val, Vals};

/// Engines leave the function for `memory.copy`, which costs about as much as eight loads and stores.
const MAX_INLINE_BYTES: u64 = 64;

/// The accesses that cover a short range. Unless each byte must be touched once, an odd end is one
/// access that overlaps the one before.
fn cover(bytes: u64, flags: Flags) -> SmallVec<[(u64, u64); 10]> {
    let mut pieces: SmallVec<_> = chunks(bytes).collect();
    let widest = pieces.first().map_or(1, |&(_, size)| size);
    if (bytes % widest).count_ones() > 1 && !flags.contains(Flags::VOLATILE) {
        let last = (bytes % widest).next_power_of_two();
        pieces.truncate((bytes / widest) as usize);
        pieces.push((bytes - last, last));
    }
    pieces
}

impl Legaliser<'_> {
    pub(in crate::lower) fn bulk(&mut self, inst: &Inst, to: Val, source: Val, length: Val) {
        let place =
            |address| Access::new(address, inst.align().unwrap_or(1)).with_flags(inst.flags);
        let length = self.resize(length, self.pointer, false);
        match (inst.opcode, self.as_constant(length)) {
            (Opcode::MemFill, Some(bytes @ ..=MAX_INLINE_BYTES)) => {
                self.fill_inline(place(to), source, bytes)
            }
            (Opcode::MemFill, _) => self.machine_bulk(Opcode::MemFill, to, source, length),
            (opcode, Some(bytes)) => {
                self.copy_bytes(place(to), place(source), bytes, opcode == Opcode::MemMove)
            }
            (_, None) => self.machine_bulk(Opcode::MemMove, to, source, length),
        }
    }

    pub(super) fn copy_bytes(&mut self, to: Access, from: Access, bytes: u64, may_overlap: bool) {
        if bytes > MAX_INLINE_BYTES {
            let (to, from, length) =
                (self.address_of(to), self.address_of(from), self.int(self.pointer, bytes as i64));
            return self.machine_bulk(Opcode::MemMove, to, from, length);
        }
        let pieces = cover(bytes, to.flags | from.flags);
        for batch in pieces.chunks(if may_overlap { usize::MAX } else { 1 }) {
            let vals: Vals = batch
                .iter()
                .map(|&(offset, size)| self.load(from.at(offset), int_of_bytes(size)))
                .collect();
            for (&(offset, _), val) in batch.iter().zip(vals) {
                self.store(to.at(offset), val);
            }
        }
    }

    fn fill_inline(&mut self, to: Access, byte: Val, bytes: u64) {
        let pattern = self.repeat_byte(byte, if bytes < 8 { Type::I32 } else { Type::I64 });
        for (offset, size) in cover(bytes, to.flags) {
            let chunk = self.resize(pattern, int_of_bytes(size), false);
            self.store(to.at(offset), chunk);
        }
    }

    pub(in crate::lower) fn repeat_byte(&mut self, byte: Val, ty: Type) -> Val {
        let widened = self.resize(byte, ty, false);
        self.binary(Opcode::Mul, widened, 0x0101_0101_0101_0101)
    }

    fn machine_bulk(&mut self, opcode: Opcode, to: Val, source: Val, length: Val) {
        if !self.features.contains(Features::BULK_MEMORY_OPT) {
            self.call_helper(opcode, &[to, source, length], Type::VOID);
            return;
        }
        let operands = [to, source, length].map(Val::value);
        if self.as_constant(length).is_some_and(|bytes| bytes > 0) {
            self.emit_plain(opcode, &operands, Type::VOID);
            return;
        }
        // The machine checks the addresses even if there is nothing to do.
        let has_bytes = self.compare(Opcode::Ne, length, 0);
        self.when(has_bytes, |this| _ = this.emit_plain(opcode, &operands, Type::VOID));
    }
}
