//! Reads from the source of a copy in the place of its destination, a slot, which may then be needed no more.

use mirl_ir::Opcode::*;
use mirl_ir::{Flags, Type, Value};

use super::memory::Version;
use super::{MAX_NESTING, Walk};
use crate::alias::Place;

impl Walk<'_> {
    /// A load that takes the place of `load`, whose bytes were last written in `version`.
    pub(super) fn load_from_original(&mut self, load: Value, version: Version) -> Option<Value> {
        let (inst, ty) = (*self.body.inst(load), self.body.ty(load));
        (self.nesting < MAX_NESTING).then_some(())?;
        let original = self.original(inst.operand(0), self.cx.layouts.store_size(ty), version)?;
        let inst = self.body.with_operands(inst.with_align(1), &[original]);
        let load = self.body.make(inst, ty);
        self.nesting += 1;
        let settled = self.settle(load);
        self.nesting -= 1;
        Some(settled)
    }

    pub(super) fn copy_from_original(&mut self, copy: Value) {
        let inst = *self.body.inst(copy);
        let (to, from, size) =
            (inst.operand(0), inst.operand(1), self.body.as_constant(inst.operand(2)));
        let Some(size) = size.filter(|_| self.body.opcode(from) == SlotAddress) else { return };
        let version = self.last_write(Place::new(self.cx, self.body, from, Some(size)));
        // The ranges of a `mem.copy` must not overlap in part.
        let is_apart = |(earlier, _)| {
            self.body.opcode(earlier) == MemCopy
                && !self.aliases().may_share_object(to, self.body.inst(earlier).operand(1))
        };
        if self.writer(version).is_some_and(is_apart)
            && let Some(original) = self.original(from, size, version)
        {
            *self.body.inst_mut(copy) =
                self.body.with_operands(inst.with_align(1), &[to, original, inst.operand(2)]);
            self.has_changed = true;
        }
    }

    /// Where the `size` bytes at `address` came from, if `version` copied them and they are still there.
    fn original(&mut self, address: Value, size: u64, version: Version) -> Option<Value> {
        let (copy, written) =
            self.writer(version).filter(|&(it, _)| self.body.opcode(it) == MemCopy)?;
        let (copy, cx) = (*self.body.inst(copy), self.cx);
        let (to, length) =
            (*self.body.inst(copy.operand(0)), self.body.as_constant(copy.operand(2))?);
        let (start, index) =
            self.operands_of(address, PtrAdd).map_or((address, None), |(a, b)| (a, Some(b)));
        let read = *Some(self.body.inst(start))
            .filter(|it| it.opcode == SlotAddress && to.opcode == SlotAddress)?;
        let is_covered = match index {
            None => written.covers(Place::new(cx, self.body, address, Some(size))),
            // The index may change from turn to turn of a loop, so a write to any part of the slot counts.
            Some(_) => {
                read.slot() == to.slot()
                    && to.offset() == 0
                    && length >= cx.slot_size(self.body.slots[to.slot()])
                    && self.last_write(written) == version
            }
        };
        let offset = read
            .offset()
            .checked_sub(to.offset())
            .filter(|&it| is_covered && (0..length as i64).contains(&it))?;
        (self.last_write(Place::new(cx, self.body, copy.operand(1), Some(length))) < version)
            .then_some(())?;

        let offset = self.constant(cx.pointer, offset as u64);
        let start = self.build(PtrAdd, Flags::NOWRAP, &[copy.operand(1), offset], Type::PTR);
        let flags = self.body.inst(address).flags.intersection(Flags::NOWRAP);
        Some(index.map_or(start, |index| self.build(PtrAdd, flags, &[start, index], Type::PTR)))
    }
}
