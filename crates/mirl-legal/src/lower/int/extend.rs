//! Settles the spare bits of a container, and changes the width of an integer.

use mirl_ir::internal::{Inst, signed};
use mirl_ir::{Block, Features, Opcode, Type, Value};

use crate::lower::Legaliser;
use crate::lower::val::{Upper, Val, Vals, container};

/// An extension that was already made.
#[derive(Clone, Copy, Debug)]
pub(in crate::lower) struct Extended {
    request: (Block, u16, bool),
    result: Value,
}

impl Legaliser<'_> {
    /// The same scalar, with zeros or copies of its sign in its spare bits.
    #[inline]
    pub(in crate::lower) fn extend(&mut self, val: Val, signed: bool) -> Val {
        let is_done = if signed { val.upper.signs } else { val.upper.zeros };
        if is_done { val } else { self.extend_anew(val, signed) }
    }

    fn extend_anew(&mut self, val: Val, signed: bool) -> Val {
        let upper = if signed { Upper::SIGNS } else { Upper::ZEROS };
        if !val.is_wide() {
            return Val::new(val.ty, self.extend_value(val.value(), val.bits(), signed), upper);
        }
        let mut limbs = self.parts(val);
        let top = limbs.last_mut().expect("there are limbs");
        *top = Val::whole(Type::I64, self.extend_value(top.value(), val.bits() % 64, signed));
        self.join(val.ty, &limbs, upper)
    }

    fn extend_value(&mut self, value: Value, bits: u32, is_signed: bool) -> Value {
        let (ty, significant) = (self.out.body.ty(value), self.significant_bits(value));
        if significant + u32::from(is_signed) <= bits {
            return value;
        }
        let request = (self.block, bits as u16, is_signed);
        if let Some(known) = self.extensions[value].filter(|known| known.request == request) {
            return known.result;
        }
        let result = match self.out.body.as_constant(value) {
            _ if !is_signed => self.emit_with(Opcode::And, value, (1 << bits) - 1),
            Some(constant) => self.out.body.constant(ty, signed(constant, bits) as u64),
            None if significant == 1 => self.negate(Val::whole(ty, value)).value(),
            None if matches!(bits, 8 | 16 | 32) && self.features.contains(Features::SIGN_EXT) => {
                let mut inst = Inst::new(Opcode::SextPart, &[value]);
                inst.part_bytes = (bits / 8) as u8;
                self.emit(inst, ty)
            }
            None => {
                let spare = u64::from(ty.bits() - bits);
                let raised = self.emit_with(Opcode::Shl, value, spare);
                self.emit_with(Opcode::Ashr, raised, spare)
            }
        };
        self.extensions[value] = Some(Extended { request, result });
        result
    }

    /// The same number as an integer that fills its container.
    pub(in crate::lower) fn widen(&mut self, val: Val, signed: bool) -> Val {
        self.extend(val, signed).retyped(container(val.ty), Upper::BOTH)
    }

    /// Truncates or extends an integer.
    #[inline]
    pub(in crate::lower) fn resize(&mut self, val: Val, to: Type, signed: bool) -> Val {
        if val.ty == to {
            return val;
        }
        let (val, upper) = match val.bits() < to.bits() {
            true => (self.extend(val, signed), Upper { zeros: !signed, signs: true }),
            false => (val, Upper::UNKNOWN),
        };
        self.change_container(val, container(to), signed).retyped(to, upper)
    }

    fn change_container(&mut self, val: Val, to: Type, signed: bool) -> Val {
        let from = container(val.ty);
        if from == to {
            return val;
        }
        let mut limbs = match from {
            Type::I32 => {
                let widened =
                    self.emit_resize(if signed { Opcode::Sext } else { Opcode::Zext }, val.value());
                Vals::from_slice(&[Val::whole(Type::I64, widened)])
            }
            _ => self.limbs(val),
        };
        let count = to.bits().div_ceil(64) as usize;
        if count > limbs.len() {
            let fill = if signed {
                self.binary(Opcode::Ashr, limbs[limbs.len() - 1], 63)
            } else {
                self.int(Type::I64, 0)
            };
            limbs.resize(count, fill);
        }
        match to {
            Type::I32 => Val::whole(to, self.emit_resize(Opcode::Trunc, limbs[0].value())),
            Type::I64 => limbs[0],
            _ => self.join(to, &limbs[..count], Upper::BOTH),
        }
    }

    /// The `i64`s of a scalar of more than 32 bits.
    pub(in crate::lower) fn limbs(&self, val: Val) -> Vals {
        if val.is_wide() {
            self.parts(val)
        } else {
            Vals::from_slice(&[val.retyped(Type::I64, Upper::BOTH)])
        }
    }
}
