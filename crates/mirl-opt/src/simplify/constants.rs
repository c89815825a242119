//! Operations on constants. A result that would be a NaN is left to the machine, which chooses its bits.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::{Inst, signed};
use mirl_ir::{Item, Piece, Type, Value};

use super::{Walk, is_small_int};

/// A load is folded only from so many leading pieces of a global, since finding its piece is a search.
const MAX_PIECES: usize = 64;

fn real(ty: Type, bits: u64) -> Option<f64> {
    match ty {
        Type::F32 => Some(f32::from_bits(bits as u32).into()),
        Type::F64 => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// Rounding an exact `f64` sum, product or quotient of two `f32`s once more gives the right `f32`.
fn real_bits(ty: Type, number: f64) -> Option<u64> {
    match ty {
        _ if number.is_nan() => None,
        Type::F32 => Some((number as f32).to_bits().into()),
        Type::F64 => Some(number.to_bits()),
        _ => None,
    }
}

fn on_reals(opcode: Opcode, a: f64, b: f64, ty: Type) -> Option<u64> {
    match opcode {
        Fadd => real_bits(ty, a + b),
        Fsub => real_bits(ty, a - b),
        Fmul => real_bits(ty, a * b),
        Fdiv => real_bits(ty, a / b),
        Foeq => Some((a == b).into()),
        Fune => Some((a != b).into()),
        Folt => Some((a < b).into()),
        Fole => Some((a <= b).into()),
        Fogt => Some((a > b).into()),
        Foge => Some((a >= b).into()),
        _ => None,
    }
}

fn on_one(opcode: Opcode, bits: u64, from: Type, to: Type) -> Option<u64> {
    // Integers that an `f64` holds exactly are rounded only once.
    let exact = |number: i64| Some(number as f64).filter(|_| number.unsigned_abs() < 1 << 53);
    match opcode {
        Trunc | Zext | Bitcast => Some(bits),
        Sext => Some(signed(bits, from.bits()) as u64),
        Clz => Some((bits.leading_zeros() + from.bits() - 64).into()),
        Ctz => Some(bits.trailing_zeros().min(from.bits()).into()),
        Popcnt => Some(bits.count_ones().into()),
        Abs => Some(signed(bits, from.bits()).unsigned_abs()),
        Fneg => Some(bits ^ 1 << (from.bits() - 1)),
        Fpext | Fptrunc => real_bits(to, real(from, bits)?),
        Sitofp => real_bits(to, exact(signed(bits, from.bits()))?),
        Uitofp => real_bits(to, exact(bits.try_into().ok()?)?),
        Fptosi => {
            let (number, bound) = (real(from, bits)?, (1u64 << (to.bits() - 1)) as f64);
            (-bound <= number && number < bound).then_some(number as i64 as u64)
        }
        _ => None,
    }
}

impl Walk<'_> {
    #[inline]
    pub(super) fn fold(&mut self, value: Value) -> Option<Value> {
        let (body, opcode) = (&*self.body, self.body.opcode(value));
        let (&first, rest) = body.operands(value).split_first()?;
        let (a, from, to) = (body.as_constant(first)?, body.ty(first), body.ty(value));
        let bits = (rest.len() < 2)
            .then(|| self.evaluate(opcode, a, from, rest.first().copied(), to))??;
        Some(self.constant(to, bits))
    }

    /// What `opcode` gives for the constant `a` of type `from`, and for `second` if it takes another.
    pub(super) fn evaluate(
        &self,
        opcode: Opcode,
        a: u64,
        from: Type,
        second: Option<Value>,
        to: Type,
    ) -> Option<u64> {
        match second.map(|second| self.body.as_constant(second)) {
            _ if !from.is_scalar() => None,
            None if opcode == PtrToInt || opcode == IntToPtr => {
                Some(a & super::ones(self.cx.pointer))
            }
            _ if from == Type::PTR => None,
            None => on_one(opcode, a, from, to),
            Some(b) if from.is_int() => opcode.evaluate(a, b?, from.bits()),
            Some(b) => on_reals(opcode, real(from, a)?, real(from, b?)?, to),
        }
    }

    /// What a load reads from a global that is never written.
    pub(super) fn read_only_contents(&mut self, address: &Inst, ty: Type) -> Option<Value> {
        let declaration = self
            .cx
            .module
            .declaration(Some(address).filter(|inst| inst.opcode == Address)?.symbol());
        let Item::Data(data) = &declaration.item else { return None };
        if !data.constant
            || data.secret
            || !declaration.address_resolution(self.cx.relocation_model).is_known()
        {
            return None;
        }
        let (mut offset, size) =
            (u64::try_from(address.offset()).ok()?, self.cx.layouts.store_size(ty));
        let piece = data.initializer.pieces().iter().take(MAX_PIECES).find(|piece| {
            let length = piece.size(self.cx.pointer.bits() / 8);
            let is_here = offset < length;
            offset -= if is_here { 0 } else { length };
            is_here
        })?;
        let is_number = is_small_int(ty) || matches!(ty, Type::F32 | Type::F64 | Type::PTR);
        let bits = match *piece {
            _ if !is_number || offset + size > piece.size(self.cx.pointer.bits() / 8) => {
                return None;
            }
            Piece::Address(symbol, addend) => {
                let is_usable = ty == Type::PTR && self.cx.may_name(self.ipo.own, symbol);
                let held = is_usable.then(|| self.body.address(symbol, addend))?;
                return Some(self.intern(held));
            }
            Piece::Difference(_) => return None,
            Piece::Zeros(_) => 0,
            Piece::Scalar(_, bits) => (bits >> (8 * offset)) as u64 & u64::MAX >> (64 - 8 * size),
            Piece::Bytes(ref bytes) => bytes[offset as usize..][..size as usize]
                .iter()
                .rev()
                .fold(0, |high, &byte| high << 8 | u64::from(byte)),
        };
        Some(self.constant(ty, bits))
    }
}
