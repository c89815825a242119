//! The values that need no instruction: constants and addresses.
//!
//! Invariant: a constant's bits above its width are zero. A pointer counts as 64 bits, and the target
//! drops those that it lacks. A vector's lanes are packed without gaps, lane 0 lowest. Equal constants
//! may be different values.

use super::{Body, Inst};
use crate::{Opcode, Slot, Symbol, Type, Value};

impl Type {
    /// How many bits one lane of a constant of this type takes.
    #[doc(hidden)]
    #[inline]
    pub fn constant_lane_bits(self) -> u32 {
        if matches!(self.lane_type(), Self::PTR | Self::ROOT) { 64 } else { self.lane_bits() }
    }

    /// How many bits a constant of this type takes.
    #[doc(hidden)]
    #[inline]
    pub fn constant_bits(self) -> u32 {
        self.constant_lane_bits() * self.lane_count()
    }
}

fn low_bits(word: u64, count: u32) -> u64 {
    if count >= 64 { word } else { word & ((1 << count) - 1) }
}

impl Body {
    /// A scalar or vector constant whose lowest bits are `bits`, cut to fit or widened with zeros.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        match ty.constant_bits() {
            width @ ..=64 => self.make(Inst::wide(Opcode::Const, low_bits(bits, width), 0), ty),
            _ => self.constant_from_words(ty, &[bits]),
        }
    }

    /// A scalar or vector constant of any width, from 64-bit words with the lowest first.
    pub fn constant_from_words(&mut self, ty: Type, words: &[u64]) -> Value {
        let width = ty.constant_bits();
        let word = |index: u32| {
            low_bits(words.get(index as usize).copied().unwrap_or(0), width - 64 * index)
        };
        if width <= 64 {
            return self.constant(ty, word(0));
        }
        let start = self.constant_words.len() as u64;
        self.constant_words.extend((0..width.div_ceil(64)).map(word));
        self.make(Inst::wide(Opcode::Const, start, 0), ty)
    }

    /// An arbitrary value.
    #[inline]
    pub fn any(&mut self, ty: Type) -> Value {
        self.make(Inst::raw(Opcode::Any, [0; 3]), ty)
    }

    /// The address `offset` bytes after `symbol`.
    #[inline]
    pub fn address(&mut self, symbol: Symbol, offset: i64) -> Value {
        self.make(Inst::wide(Opcode::Address, offset as u64, symbol.as_bits()), Type::PTR)
    }

    /// A reference to `function`, which is of type `ty`.
    #[inline]
    pub fn function_reference(&mut self, function: Symbol, ty: Type) -> Value {
        self.make(Inst::wide(Opcode::Address, 0, function.as_bits()), ty)
    }

    /// The operand that names a table, a segment, or a memory with an offset.
    #[inline]
    pub fn entity(&mut self, symbol: Symbol, offset: u64) -> Value {
        self.make(Inst::wide(Opcode::Entity, offset, symbol.as_bits()), Type::VOID)
    }

    /// What `value` names, if it is such an operand.
    #[inline]
    pub fn as_entity(&self, value: Value) -> Option<Symbol> {
        Some(self.inst(value)).filter(|inst| inst.opcode == Opcode::Entity).map(Inst::symbol)
    }

    /// The address `offset` bytes after the start of `slot`.
    #[inline]
    pub fn slot_address(&mut self, slot: Slot, offset: i64) -> Value {
        self.make(Inst::wide(Opcode::SlotAddress, offset as u64, slot.as_bits()), Type::PTR)
    }

    /// The bits of `value`, if it is a constant of at most 64 bits. Null is zero.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        let node = &self.nodes[value];
        (node.inst.opcode == Opcode::Const && node.ty.constant_bits() <= 64)
            .then(|| node.inst.bits())
    }

    /// Whether legal IR gives `value` no bit that is set: it is `any`, or a zero of at most 64 bits.
    #[inline]
    pub fn is_zero_bits(&self, value: Value) -> bool {
        self.opcode(value) == Opcode::Any || self.as_constant(value) == Some(0)
    }

    /// Whether `a` and `b` are one value, or the same literal made twice.
    #[inline]
    pub fn is_same_value(&self, a: Value, b: Value) -> bool {
        a == b
            || self.opcode(a).is_literal()
                && self.inst(a) == self.inst(b)
                && self.ty(a) == self.ty(b)
    }

    /// The value of a scalar integer constant of at most 64 bits, read as signed.
    #[inline]
    pub fn as_signed_constant(&self, value: Value) -> Option<i64> {
        self.as_constant(value)
            .map(|bits| crate::evaluate::signed(bits, self.ty(value).constant_bits()))
    }

    /// The word at `index` of a constant of any width; zero past its end.
    #[inline]
    pub fn constant_word(&self, constant: Value, index: u32) -> u64 {
        let node = &self.nodes[constant];
        match node.ty.constant_bits().div_ceil(64) {
            count if index >= count => 0,
            1 => node.inst.bits(),
            _ => self.constant_words[node.inst.bits() as usize + index as usize],
        }
    }

    /// Up to 64 bits of a constant, from bit `start` on.
    pub fn constant_field(&self, constant: Value, start: u32, count: u32) -> u64 {
        let word = |index| u128::from(self.constant_word(constant, index));
        let pair = word(start / 64) | word(start / 64 + 1) << 64;
        low_bits((pair >> (start % 64)) as u64, count)
    }
}
