//! Gathers the constant offsets of an address in its last `ptr.add`, where an access can take them in and
//! where they tell two accesses apart.

use mirl_ir::Opcode::*;
use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Item, Type, Value};

use super::Walk;

impl Walk<'_> {
    pub(super) fn address_rules(&mut self, inst: &Inst) -> Option<Value> {
        let (base, offset) = (inst.operand(0), inst.operand(1));
        if let Some(offset) = self.body.as_signed_constant(offset) {
            return self.with_constant_offset(base, self.cx.wrapped(offset), inst.flags);
        }
        if !inst.flags.contains(Flags::NOWRAP) || self.body.ty(offset) != self.cx.pointer {
            return None;
        }
        let (base, offset, constant) = match self.without_wrap(base, PtrAdd) {
            Some((inner, constant))
                if self.body.ty(self.body.inst(base).operand(1)) == self.cx.pointer =>
            {
                (inner, offset, constant)
            }
            _ => {
                self.split_offset(offset).map(|(variable, constant)| (base, variable, constant))?
            }
        };
        let partial = self.build(PtrAdd, Flags::NOWRAP, &[base, offset], Type::PTR);
        Some(self.offset_by(partial, constant as i64, Flags::NOWRAP))
    }

    fn with_constant_offset(&mut self, base: Value, offset: i64, flags: Flags) -> Option<Value> {
        let inner = *self.body.inst(base);
        let sum = |own: i64| self.cx.wrapped(own.wrapping_add(offset));
        let literal = match inner.opcode {
            _ if offset == 0 => return Some(base),
            SlotAddress => self.body.slot_address(inner.slot(), sum(inner.offset())),
            // The address of a function is a table slot, and nothing folds arithmetic into it.
            Address
                if matches!(self.cx.module.resolved_item(inner.symbol()), Some(Item::Data(_))) =>
            {
                self.body.address(inner.symbol(), sum(inner.offset()))
            }
            // A promise that only this step has is worth more than one instruction less.
            PtrAdd if inner.flags.contains(flags) => {
                let total = sum(self.body.as_signed_constant(inner.operand(1))?);
                return Some(self.offset_by(inner.operand(0), total, flags));
            }
            _ => return None,
        };
        Some(self.intern(literal))
    }

    fn offset_by(&mut self, base: Value, offset: i64, flags: Flags) -> Value {
        let offset = self.constant(self.cx.pointer, offset as u64);
        self.build(PtrAdd, flags, &[base, offset], Type::PTR)
    }

    /// `x + c` or `(x + c) * k` as a variable part and a constant one, if neither step wraps.
    fn split_offset(&mut self, offset: Value) -> Option<(Value, u64)> {
        if let Some(parts) = self.sum_without_wrap(offset) {
            return Some(parts);
        }
        let scaling = *self.body.inst(offset);
        let (sum, factor) =
            self.without_wrap(offset, Shl).or_else(|| self.without_wrap(offset, Mul))?;
        let (variable, constant) = self.sum_without_wrap(sum)?;
        let scaled = self.build_with(scaling.opcode, scaling.flags, variable, factor);
        Some((scaled, scaling.opcode.evaluate(constant, factor, self.cx.pointer.bits())?))
    }

    fn sum_without_wrap(&self, value: Value) -> Option<(Value, u64)> {
        let disjoint = || {
            self.with_constant(value, Or)
                .filter(|&(variable, bits)| self.possible(variable) & bits == 0)
        };
        self.without_wrap(value, Add).or_else(disjoint)
    }

    fn without_wrap(&self, value: Value, opcode: mirl_ir::Opcode) -> Option<(Value, u64)> {
        self.with_constant(value, opcode)
            .filter(|_| self.body.inst(value).flags.contains(Flags::NOWRAP))
    }
}
