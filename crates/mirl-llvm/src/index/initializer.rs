//! Turns the constant of a global into bytes and addresses. A decoder walks its aggregates, which may have any size.

use mirl_ir::internal::signed;
use mirl_ir::{Initializer, Item, Opcode, Symbol, Type, Value};

use super::sums::{Resolved, Sum, lowest};
use crate::error::Result;
use crate::translate::Emitter;

/// An initializer under construction. Zeros are held back, so that long runs of them take no memory, and
/// data that has nothing else is one piece.
#[derive(Default)]
pub(crate) struct Image {
    initializer: Initializer,
    length: u64,
    held_zeros: u64,
}

impl Image {
    const SHORT_RUN: &[u8] = &[0; 64];

    /// How many bytes it has so far.
    pub(crate) fn length(&self) -> u64 {
        self.length
    }

    /// Appends the scalar or vector `value`, which is all that `code` holds.
    pub(crate) fn value(&mut self, code: &Emitter<'_>, value: Value) -> Result<()> {
        let (body, ty) = (&code.body, code.body.ty(value));
        match body.opcode(value) {
            Opcode::Any => {}
            Opcode::Const => {
                // In a constant a pointer takes a word, whatever its width.
                let is_pointer = ty.lane_type() == Type::PTR;
                let step = if is_pointer { code.types.bits(Type::PTR) } else { 64 };
                let width = code.types.bits(ty);
                for word in 0..width.div_ceil(step) {
                    self.number(body.constant_word(value, word), step.min(width - word * step));
                }
            }
            Opcode::Make if ty.constant_lane_bits().is_multiple_of(8) => {
                for &lane in body.operands(value) {
                    self.expression(code, lane)?;
                }
            }
            _ => self.expression(code, value)?,
        }
        Ok(())
    }

    fn expression(&mut self, code: &Emitter<'_>, value: Value) -> Result<()> {
        let (ty, sum) = (code.body.ty(value), Sum::of(code, value)?);
        let width = code.types.bits(ty);
        let is_data =
            |symbol| matches!(code.index.module.resolved_item(symbol), Some(Item::Data(_)));
        if let Sum { plus: Some(of), minus: Some(from), bits } = sum {
            if !is_data(of) || !is_data(from) {
                return Err(code.unsupported("a distance to or from a function in an initializer"));
            }
            let ty = if ty == Type::PTR { code.types.pointer_int() } else { ty };
            self.difference(ty, of, from, signed(bits, width));
            return Ok(());
        }
        match sum.resolve(code, ty)? {
            Resolved { symbol: None, bits } => self.number(bits, width),
            Resolved { symbol: Some(symbol), bits } => {
                let offset = code.types.wrap_offset(bits);
                if offset != 0 && !is_data(symbol) {
                    return Err(code.unsupported("an offset from a function in an initializer"));
                }
                self.address(symbol, offset, width / 8);
            }
        }
        Ok(())
    }

    pub(crate) fn pad_to(&mut self, length: u64) {
        self.held_zeros += length - self.length;
        self.length = length;
    }

    #[inline]
    pub(crate) fn number(&mut self, bits: u64, width: u32) {
        self.bytes(&lowest(bits, width).to_le_bytes()[..width.div_ceil(8) as usize]);
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        if bytes.iter().all(|&byte| byte == 0) {
            return self.pad_to(self.length + bytes.len() as u64);
        }
        if (1..=Self::SHORT_RUN.len() as u64).contains(&self.held_zeros) {
            let count = std::mem::take(&mut self.held_zeros) as usize;
            self.initializer.bytes(&Self::SHORT_RUN[..count]);
        }
        self.release_zeros();
        self.initializer.bytes(bytes);
        self.length += bytes.len() as u64;
    }

    fn address(&mut self, symbol: Symbol, offset: i64, size: u32) {
        self.release_zeros();
        self.initializer.address(symbol, offset);
        self.length += u64::from(size);
    }

    fn difference(&mut self, ty: Type, of: Symbol, from: Symbol, offset: i64) {
        self.release_zeros();
        self.initializer.difference(ty, of, from, offset);
        self.length += u64::from(ty.bits().div_ceil(8));
    }

    fn release_zeros(&mut self) {
        if self.held_zeros > 0 {
            self.initializer.zeros(std::mem::take(&mut self.held_zeros));
        }
    }

    pub(crate) fn finish(mut self) -> Initializer {
        self.release_zeros();
        self.initializer
    }
}
