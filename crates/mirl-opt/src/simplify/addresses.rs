//! Gathers the constant offsets of an address in its last `ptr.add`, where an access can take them in and
//! where they tell two accesses apart.

use mirl_ir::Opcode::*;
use mirl_ir::{Block, Flags, Item, Type, Value};
use rustc_hash::FxHashMap;

use super::Walk;
use crate::alias::is_own_global;

/// How far apart two elements may lie, for one address to be computed from the other.
const MAX_DISTANCE: u64 = 1 << 16;
/// How many instructions of an offset are looked through.
const MAX_STEPS: usize = 4;

/// For `base + index * stride`, the latest `inbounds` address of that form plus a constant that was accessed.
pub(super) type Accessed = FxHashMap<(Value, Value, u64), Element>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Element {
    address: Value,
    constant: u64,
    block: Block,
}

impl Walk<'_> {
    pub(super) fn address_rules(&mut self, value: Value) -> Option<Value> {
        self.prove_no_wrap(value);
        let inst = *self.body.inst(value);
        let (base, offset) = (inst.operand(0), inst.operand(1));
        if let Some(offset) = self.body.as_signed_constant(offset) {
            return self.with_constant_offset(base, self.cx.wrapped(offset), inst.flags);
        }
        if let Some(neighbour) = self.beside_accessed(value) {
            return Some(neighbour);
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
        // No step goes down, so each stays between the first address and the last.
        let flags = if base == inst.operand(0) {
            inst.flags
        } else {
            inst.flags.intersection(self.body.inst(inst.operand(0)).flags)
        };
        let partial = self.build(PtrAdd, flags, &[base, offset], Type::PTR);
        Some(self.offset_by(partial, constant as i64, flags))
    }

    /// A step within an object does not wrap if it goes up, as any from the object's start does.
    fn prove_no_wrap(&mut self, value: Value) {
        let inst = *self.body.inst(value);
        if inst.flags != Flags::INBOUNDS || self.body.ty(inst.operand(1)) != self.cx.pointer {
            return;
        }
        let base = self.body.inst(inst.operand(0));
        let is_start = match base.opcode {
            SlotAddress => base.offset() == 0,
            Address => base.offset() == 0 && is_own_global(self.cx, base.symbol()),
            _ => false,
        };
        if is_start || self.is_non_negative(inst.operand(1)) {
            self.body.inst_mut(value).flags = Flags::INBOUNDS | Flags::NOWRAP;
            self.has_changed = true;
        }
    }

    /// An `inbounds` address as its base, an index and a stride, and a constant.
    fn as_element(&self, address: Value) -> Option<((Value, Value, u64), u64)> {
        let (base, mut index) = self.operands_of(address, PtrAdd)?;
        let is_element = self.body.inst(address).flags.contains(Flags::INBOUNDS)
            && self.body.ty(index) == self.cx.pointer
            && self.body.opcode(index) != Const;
        let (mut stride, mut constant) = is_element.then_some((1u64, 0u64))?;
        for _ in 0..MAX_STEPS {
            let &[inner, second] = self.body.operands(index) else { break };
            match (self.body.opcode(index), self.body.as_constant(second)) {
                (Add, Some(bits)) => constant = constant.wrapping_add(bits.wrapping_mul(stride)),
                (Mul, Some(bits)) => stride = stride.wrapping_mul(bits),
                (Shl, Some(bits)) if bits < self.cx.pointer.bits().into() => stride <<= bits,
                _ => break,
            }
            index = inner;
        }
        Some(((base, index, stride), constant))
    }

    /// Notes that `address` is valid from here on, since it is accessed.
    #[inline]
    pub(super) fn note_access(&mut self, address: Value) {
        if let Some((key, constant)) = self.as_element(address) {
            self.state.accessed.insert(key, Element { address, constant, block: self.block });
        }
    }

    /// `p[i + 1]` as a constant distance from `p[i]`. Both lie in one object, however their indices may wrap.
    fn beside_accessed(&mut self, address: Value) -> Option<Value> {
        let (key, constant) = self.as_element(address)?;
        let known = *self.state.accessed.get(&key)?;
        let distance = self.cx.wrapped(constant.wrapping_sub(known.constant) as i64);
        let is_near = distance.unsigned_abs() < MAX_DISTANCE
            && self.dominators.dominates(known.block, self.block)
            && self.loops.innermost(known.block) == self.loops.innermost(self.block);
        is_near.then(|| self.offset_by(known.address, distance, Flags::INBOUNDS))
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
            PtrAdd => {
                let total = sum(self.body.as_signed_constant(inner.operand(1))?);
                let shared = inner.flags.intersection(flags);
                let keeps_promise = shared.contains(flags.intersection(Flags::NOWRAP))
                    || shared.contains(Flags::INBOUNDS) && total >= 0;
                return keeps_promise.then(|| self.offset_by(inner.operand(0), total, shared));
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

    pub(super) fn sum_without_wrap(&self, value: Value) -> Option<(Value, u64)> {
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
