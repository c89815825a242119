//! Evaluates a constant outside any function, as far as a linker can.
//!
//! Such a constant is translated like an operand of an instruction, and the few instructions that this can give are
//! then evaluated, so constants have one translation.

use mirl_ir::internal::signed;
use mirl_ir::{Opcode, Symbol, Type, Value};
use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::translate::Emitter;

/// A number, plus the address of a symbol if there is one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resolved {
    pub(super) symbol: Option<Symbol>,
    pub(super) bits: u64,
}

impl Resolved {
    /// The constant `value`, of at most 64 bits, which is all that `code` holds.
    pub(crate) fn of(code: &Emitter<'_>, value: Value) -> Result<Self> {
        Sum::of(code, value)?.resolve(code, code.body.ty(value))
    }
}

/// A step on the way to that, which may also subtract an address.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sum {
    pub(super) plus: Option<Symbol>,
    pub(super) minus: Option<Symbol>,
    pub(super) bits: u64,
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

    /// An address survives only at the width of a pointer.
    pub(super) fn resolve(self, code: &Emitter<'_>, ty: Type) -> Result<Resolved> {
        if self.is_number()
            || self.minus.is_none() && code.types.bits(ty) == code.types.bits(Type::PTR)
        {
            Ok(Resolved { symbol: self.plus, bits: self.bits })
        } else {
            Err(beyond_linker(code))
        }
    }

    pub(super) fn of(code: &Emitter<'_>, value: Value) -> Result<Sum> {
        let mut known = SmallVec::<[Option<Sum>; 8]>::new();
        // A long `getelementptr` is as deep as it is long, hence the explicit stack.
        let mut pending = SmallVec::<[(Value, bool); 8]>::from_slice(&[(value, false)]);
        let body = &code.body;
        while let Some((value, operands_known)) = pending.pop() {
            if operands_known {
                let first = known.len() - body.operands(value).len();
                let result = Self::evaluate(code, value, &known[first..]);
                known.truncate(first);
                known.push(result);
            } else {
                pending.push((value, true));
                pending.extend(body.operands(value).iter().rev().map(|&operand| (operand, false)));
            }
        }
        known.pop().flatten().ok_or_else(|| beyond_linker(code))
    }

    /// One step of an expression, in the wrapping arithmetic of its type.
    fn evaluate(code: &Emitter<'_>, value: Value, operands: &[Option<Sum>]) -> Option<Sum> {
        use Opcode::*;
        let body = &code.body;
        let (inst, ty, types) = (body.inst(value), body.ty(value), &code.types);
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

fn beyond_linker(code: &Emitter<'_>) -> Error {
    code.unsupported("an initializer that no linker can compute")
}

pub(super) fn lowest(bits: u64, count: u32) -> u64 {
    bits & u64::MAX >> (64 - count)
}
