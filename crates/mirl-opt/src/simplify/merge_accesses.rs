//! Joins accesses of neighbouring bytes, as portable code reads and writes little-endian numbers.
//!
//! Two at a time are joined, into an integer of any number of bytes, so a run of them ends as one.

use mirl_ir::Opcode::*;
use mirl_ir::internal::Inst;
use mirl_ir::{Type, Value};

use super::{Walk, is_small_int};
use crate::alias::{Place, is_ordered};

fn is_whole_bytes(ty: Type) -> bool {
    is_small_int(ty) && ty.bits().is_multiple_of(8)
}

impl Walk<'_> {
    /// `zext (load p)` beside `zext (load (p + n)) << 8 n`.
    pub(super) fn joined_loads(&mut self, low: Value, high: Value) -> Option<Value> {
        let (ty, (raised, shift)) = (self.body.ty(low), self.with_constant(high, Shl)?);
        let (first, second) = (self.current_load(low)?, self.current_load(raised)?);
        let joined = self.joined_type(first, second, self.body.ty(first), self.body.ty(second))?;
        if shift != self.body.ty(first).bits().into() || joined.bits() > ty.bits() {
            return None;
        }
        let load = self.body.make(self.unaligned(first), joined);
        let load = self.settle(load);
        Some(self.resized(Zext, load, ty))
    }

    /// The load that `value` widens, if memory is still as it was then.
    fn current_load(&mut self, value: Value) -> Option<Value> {
        let load = self
            .operand_of(value, Zext)
            .filter(|&load| self.body.opcode(load) == Load && !is_ordered(self.body.inst(load)))?;
        let now = self.state.memory.version;
        (self.info(load).version == now).then_some(load)
    }

    /// One store for two, if they write neighbouring parts of one value, or two constants of one size.
    pub(super) fn joined_stores(&mut self, first: Value, second: Value) -> Option<Value> {
        let [low, high] = [first, second].map(|store| self.body.inst(store).operand(1));
        let (low_type, high_type) = (self.body.ty(low), self.body.ty(high));
        let ty = self.joined_type(first, second, low_type, high_type)?;
        let whole = match (self.body.as_constant(low), self.body.as_constant(high)) {
            (Some(low), Some(high)) if low_type == high_type => {
                self.constant(ty, low | high << low_type.bits())
            }
            _ => {
                let (source, (same, shift)) =
                    (self.low_bits_of(low)?, self.with_constant(self.low_bits_of(high)?, Lshr)?);
                let fits = source == same
                    && shift == low_type.bits().into()
                    && ty.bits() <= self.body.ty(source).bits();
                fits.then(|| self.resized(Zext, source, ty))?
            }
        };
        let inst = self.unaligned(first);
        let inst = self.body.with_operands(inst, &[inst.operand(0), whole]);
        Some(self.body.make(inst, Type::VOID))
    }

    /// The wider value that `value` is the low bits of, looking through a mask that keeps them.
    fn low_bits_of(&self, value: Value) -> Option<Value> {
        let (wider, kept) = (self.operand_of(value, Trunc)?, super::ones(self.body.ty(value)));
        Some(
            self.with_constant(wider, And)
                .filter(|(_, mask)| mask & kept == kept)
                .map_or(wider, |(unmasked, _)| unmasked),
        )
    }

    fn joined_type(&self, first: Value, second: Value, low: Type, high: Type) -> Option<Type> {
        let place = |access| Place::of_access(self.cx, self.body, access);
        let are_neighbours = is_whole_bytes(low)
            && is_whole_bytes(high)
            && place(first).is_followed_by(place(second));
        Type::int(low.bits() + high.bits()).filter(|&joined| are_neighbours && is_small_int(joined))
    }

    /// The same access, promising no more alignment than it had.
    fn unaligned(&self, access: Value) -> Inst {
        let inst = self.body.inst(access);
        inst.with_align(inst.align().unwrap_or(1))
    }
}
