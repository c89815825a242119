//! Turns the constant of a global into bytes and addresses.
//!
//! Aggregates are laid out here, at any size. Each scalar is translated like an operand of an instruction,
//! and the few instructions that this can give are then evaluated, so constants have one grammar.

use mirl_ir::internal::{Body, signed};
use mirl_ir::{Initializer, Item, Opcode, Symbol, Type, Value};
use smallvec::SmallVec;

use super::Index;
use crate::body::Translator;
use crate::error::{Error, Result};
use crate::syntax::Cursor;
use crate::types::Ty;

/// A number, plus the address of a symbol if there is one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Resolved {
    pub(super) symbol: Option<Symbol>,
    pub(super) bits: u64,
}

/// A step on the way to that, which may also subtract an address.
#[derive(Clone, Copy, Debug)]
struct Sum {
    plus: Option<Symbol>,
    minus: Option<Symbol>,
    bits: u64,
}

impl Sum {
    fn number(bits: u64) -> Self {
        Self { plus: None, minus: None, bits }
    }

    fn is_number(self) -> bool {
        self.plus.or(self.minus).is_none()
    }

    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, bits: self.bits.wrapping_neg() }
    }

    /// None if two addresses of one sign are left, once equal ones have cancelled.
    fn add(mut self, mut other: Self) -> Option<Self> {
        if self.plus == other.minus {
            (self.plus, other.minus) = (None, None);
        }
        if self.minus == other.plus {
            (self.minus, other.plus) = (None, None);
        }
        self.plus.and(other.plus).or(self.minus.and(other.minus)).is_none().then(|| Self {
            plus: self.plus.or(other.plus),
            minus: self.minus.or(other.minus),
            bits: self.bits.wrapping_add(other.bits),
        })
    }
}

/// Reads constants outside any function.
pub(super) struct Constants<'m> {
    index: &'m Index<'m>,
    translator: Translator<'m>,
    contents: Contents,
}

impl<'m> Constants<'m> {
    pub(super) fn new(index: &'m Index<'m>) -> Self {
        Self { index, translator: Translator::new(index), contents: Contents::default() }
    }

    pub(super) fn start(&mut self, cursor: Cursor<'m>) {
        self.translator.cursor = cursor;
        self.translator.types.forget_own();
    }

    pub(super) fn cursor(&mut self) -> &mut Cursor<'m> {
        &mut self.translator.cursor
    }

    pub(super) fn ty(&mut self) -> Result<Ty> {
        self.translator.ty()
    }

    /// A constant of at most 64 bits.
    pub(super) fn scalar(&mut self, ty: Type) -> Result<Resolved> {
        let at = self.cursor().offset();
        let value = self.translator.lone_constant(ty)?;
        self.resolve(self.sum(value, at)?, ty, at)
    }

    /// The symbol and offset that an alias names. Only a plain name has its type before it.
    pub(super) fn aliasee(&mut self) -> Result<(Symbol, u64)> {
        let at = self.cursor().offset();
        self.cursor().eat_keyword("ptr");
        let Resolved { symbol, bits } = self.scalar(Type::PTR)?;
        Ok((
            symbol.ok_or_else(|| Error::invalid(at, "an alias must stand for a definition"))?,
            bits,
        ))
    }

    pub(super) fn initializer(&mut self, ty: Ty) -> Result<Initializer> {
        self.write(ty)?;
        Ok(self.contents.finish())
    }

    /// Appends exactly the size of `ty`. Each level takes a member of the type above, which bounds the depth.
    fn write(&mut self, ty: Ty) -> Result<()> {
        let start = self.contents.length;
        match (ty, self.cursor().peek()) {
            (Ty::Leaf(ty), _) => self.write_leaf(ty)?,
            (_, b'c') => self.contents.bytes(&self.translator.byte_string(ty)?),
            (_, b'[' | b'{' | b'<') => {
                let mut members = self.translator.open_members(ty)?;
                while let Some(member) = self.translator.next_member(&mut members)? {
                    self.contents.pad_to(start + member.offset);
                    self.write(member.ty)?;
                    self.translator.next_integers(&mut members, |bits, width| {
                        self.contents.number(bits, width)
                    })?;
                }
            }
            _ => _ = self.translator.blank_aggregate()?,
        }
        self.contents.pad_to(start + self.translator.types.layout(ty).size);
        Ok(())
    }

    fn write_leaf(&mut self, ty: Type) -> Result<()> {
        let at = self.cursor().offset();
        if ty.is_int() && ty.bits() <= 64 && matches!(self.cursor().peek(), b'0'..=b'9' | b'-') {
            let bits = self.cursor().integer()?;
            self.contents.number(bits, ty.bits());
            return Ok(());
        }
        let value = self.translator.lone_constant(ty)?;
        let body = &self.translator.body;
        match body.opcode(value) {
            Opcode::Any => {}
            Opcode::Const => {
                // In a constant a pointer takes a word, whatever its width.
                let is_pointer = ty.lane_type() == Type::PTR;
                let step = if is_pointer { self.translator.types.bits(Type::PTR) } else { 64 };
                let width = self.translator.types.bits(ty);
                for word in 0..width.div_ceil(step) {
                    self.contents
                        .number(body.constant_word(value, word), step.min(width - word * step));
                }
            }
            Opcode::Make if ty.constant_lane_bits().is_multiple_of(8) => {
                for lane in SmallVec::<[Value; 4]>::from_slice(body.operands(value)) {
                    self.write_expression(lane, at)?;
                }
            }
            _ => self.write_expression(value, at)?,
        }
        Ok(())
    }

    fn write_expression(&mut self, value: Value, at: usize) -> Result<()> {
        let (ty, sum) = (self.translator.body.ty(value), self.sum(value, at)?);
        let width = self.translator.types.bits(ty);
        let is_data =
            |symbol| matches!(self.index.module.resolved_item(symbol), Some(Item::Data(_)));
        if let Sum { plus: Some(of), minus: Some(from), bits } = sum {
            if !is_data(of) || !is_data(from) {
                return Err(Error::unsupported(
                    at,
                    "a distance to or from a function in an initializer",
                ));
            }
            let ty = if ty == Type::PTR { self.translator.types.pointer_int() } else { ty };
            self.contents.difference(ty, of, from, signed(bits, width));
            return Ok(());
        }
        match self.resolve(sum, ty, at)? {
            Resolved { symbol: None, bits } => self.contents.number(bits, width),
            Resolved { symbol: Some(symbol), bits } => {
                let offset = self.translator.wrap_offset(bits);
                if offset != 0 && !is_data(symbol) {
                    return Err(Error::unsupported(
                        at,
                        "an offset from a function in an initializer",
                    ));
                }
                self.contents.address(symbol, offset, width / 8);
            }
        }
        Ok(())
    }

    /// An address survives only at the width of a pointer.
    fn resolve(&self, sum: Sum, ty: Type, at: usize) -> Result<Resolved> {
        let types = &self.translator.types;
        if sum.is_number() || sum.minus.is_none() && types.bits(ty) == types.bits(Type::PTR) {
            Ok(Resolved { symbol: sum.plus, bits: sum.bits })
        } else {
            Err(beyond_linker(at))
        }
    }

    fn sum(&self, value: Value, at: usize) -> Result<Sum> {
        let mut known = SmallVec::<[Option<Sum>; 8]>::new();
        // A long `getelementptr` is as deep as it is long, hence the explicit stack.
        let mut pending = SmallVec::<[(Value, bool); 8]>::from_slice(&[(value, false)]);
        let body = &self.translator.body;
        while let Some((value, operands_known)) = pending.pop() {
            if operands_known {
                let first = known.len() - body.operands(value).len();
                let result = self.evaluate(body, value, &known[first..]);
                known.truncate(first);
                known.push(result);
            } else {
                pending.push((value, true));
                pending.extend(body.operands(value).iter().rev().map(|&operand| (operand, false)));
            }
        }
        known.pop().flatten().ok_or_else(|| beyond_linker(at))
    }

    /// One step of an expression, in the wrapping arithmetic of its type.
    fn evaluate(&self, body: &Body, value: Value, operands: &[Option<Sum>]) -> Option<Sum> {
        use Opcode::*;
        let (inst, ty, types) = (body.inst(value), body.ty(value), &self.translator.types);
        let width = types.bits(ty);
        let sum = match (inst.opcode, operands) {
            (Any, _) => Sum::number(0),
            (Const, _) => Sum::number(inst.bits()),
            (Address, _) => Sum { plus: Some(inst.symbol()), ..Sum::number(inst.bits()) },
            (Trunc | PtrToInt | IntToPtr | Bitcast, &[Some(a)]) => {
                let narrower = types.bits(body.ty(body.operands(value)[0]));
                match inst.opcode {
                    _ if a.is_number() || width <= narrower => a,
                    // A whole address does not wrap, but the offset from it may be negative.
                    PtrToInt if a.minus.is_none() => {
                        Sum { bits: signed(a.bits, narrower) as u64, ..a }
                    }
                    _ => return None,
                }
            }
            (Add | PtrAdd, &[Some(a), Some(b)]) => a.add(b)?,
            (Sub, &[Some(a), Some(b)]) => a.add(b.negated())?,
            (Xor, &[Some(a), Some(b)]) if a.is_number() && b.is_number() => {
                Sum::number(a.bits ^ b.bits)
            }
            _ => return None,
        };
        (width <= 64 && ty.is_scalar()).then(|| Sum { bits: lowest(sum.bits, width), ..sum })
    }
}

fn beyond_linker(at: usize) -> Error {
    Error::unsupported(at, "an initializer that no linker can compute")
}

fn lowest(bits: u64, count: u32) -> u64 {
    bits & u64::MAX >> (64 - count)
}

/// An initializer under construction. Zeros are held back, so that long runs of them take no memory, and
/// data that has nothing else is one piece.
#[derive(Default)]
struct Contents {
    initializer: Initializer,
    length: u64,
    held_zeros: u64,
}

impl Contents {
    const SHORT_RUN: &[u8] = &[0; 64];

    fn pad_to(&mut self, length: u64) {
        self.held_zeros += length - self.length;
        self.length = length;
    }

    fn number(&mut self, bits: u64, width: u32) {
        self.bytes(&lowest(bits, width).to_le_bytes()[..width.div_ceil(8) as usize]);
    }

    fn bytes(&mut self, bytes: &[u8]) {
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

    fn finish(&mut self) -> Initializer {
        self.release_zeros();
        std::mem::take(self).initializer
    }
}
