//! Settles the spare bits of a container, and changes the width of an integer.

use mirl_ir::{Opcode, Type};

use super::Ops;
use crate::val::{Upper, Val, Vals, container};

impl Ops<'_> {
    /// The same scalar, with zeros or copies of its sign in its spare bits.
    #[inline]
    pub(crate) fn extend(&mut self, val: Val, signed: bool) -> Val {
        let is_done = if signed { val.upper.signs } else { val.upper.zeros };
        if is_done { val } else { self.extend_anew(val, signed) }
    }

    fn extend_anew(&mut self, val: Val, signed: bool) -> Val {
        let upper = if signed { Upper::SIGNS } else { Upper::ZEROS };
        if !val.is_wide() {
            return Val::new(val.ty, self.out.extend(val.value(), val.bits(), signed), upper);
        }
        let mut limbs = self.parts.of(val);
        let top = limbs.last_mut().expect("there are limbs");
        *top = Val::whole(Type::I64, self.out.extend(top.value(), val.bits() % 64, signed));
        self.parts.join(val.ty, &limbs, upper)
    }

    /// The same number as an integer that fills its container.
    pub(crate) fn widen(&mut self, val: Val, signed: bool) -> Val {
        self.extend(val, signed).retyped(container(val.ty), Upper::BOTH)
    }

    /// Truncates or extends an integer.
    #[inline]
    pub(crate) fn resize(&mut self, val: Val, to: Type, signed: bool) -> Val {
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
                    self.out.resize(if signed { Opcode::Sext } else { Opcode::Zext }, val.value());
                Vals::from_slice(&[Val::whole(Type::I64, widened)])
            }
            _ => self.parts.limbs(val),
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
            Type::I32 => Val::whole(to, self.out.resize(Opcode::Trunc, limbs[0].value())),
            Type::I64 => limbs[0],
            _ => self.parts.join(to, &limbs[..count], Upper::BOTH),
        }
    }
}
