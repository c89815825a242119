//! Folds machine integer instructions that have a constant operand.
//!
//! This is no optimiser. It lets an expansion be written for the general case, and still come out short
//! when a limb is zero or an amount is known.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::signed;
use mirl_ir::{Type, Value};

use super::Legaliser;

impl Legaliser<'_> {
    #[inline]
    pub(super) fn fold_binary(
        &mut self,
        opcode: Opcode,
        a: Value,
        b: Value,
        ty: Type,
    ) -> Option<Value> {
        let body = &mut self.out.body;
        match (body.as_constant(a), body.as_constant(b)) {
            (None, None) => (a == b && opcode == Ult).then(|| body.constant(ty, 0)),
            (None, Some(bits)) => self.fold_constant_on_right(opcode, a, bits, ty),
            (Some(0), None) if matches!(opcode, Shl | Lshr | Ashr) => Some(a),
            (Some(_), None) => Some(self.emit_binary(opcode.swapped()?, b, a, ty)),
            (Some(left), Some(right)) => {
                let bits = opcode.evaluate(left, right, body.ty(a).bits())?;
                Some(body.constant(ty, bits))
            }
        }
    }

    fn fold_constant_on_right(
        &mut self,
        opcode: Opcode,
        a: Value,
        bits: u64,
        ty: Type,
    ) -> Option<Value> {
        let inst = *self.out.body.inst(a);
        let number = signed(bits, self.out.body.ty(a).bits());
        Some(match (opcode, number) {
            (Add | Sub | Or | Xor | Shl | Lshr | Ashr | Rotl | Rotr, 0)
            | (Mul | Udiv | Sdiv, 1)
            | (And, -1) => a,
            (Mul | And | Ult, 0) => self.out.body.constant(ty, 0),
            (Eq, 0) => self.emit_plain(IsZero, &[a], ty),
            (Mul, _) if bits.is_power_of_two() => self.emit_with(Shl, a, bits.ilog2().into()),
            (Udiv, _) if bits.is_power_of_two() => self.emit_with(Lshr, a, bits.ilog2().into()),
            (Urem, _) if bits.is_power_of_two() => self.emit_with(And, a, bits - 1),
            (Add, _) if inst.opcode == SlotAddress => {
                self.slot_address(inst.slot(), inst.offset().wrapping_add(number)).value()
            }
            (Add, _) if inst.opcode == Address && self.cx.takes_addend(inst.symbol()) => {
                self.symbol_address(inst.symbol(), inst.offset().wrapping_add(number)).value()
            }
            _ => return None,
        })
    }

    /// `trunc`, `zext` or `sext` between `i32` and `i64`.
    pub(super) fn emit_resize(&mut self, opcode: Opcode, value: Value) -> Value {
        let ty = if opcode == Trunc { Type::I32 } else { Type::I64 };
        let inst = *self.out.body.inst(value);
        match (opcode, inst.opcode) {
            (Sext, Const) => self.out.body.constant(ty, signed(inst.bits(), 32) as u64),
            (_, Const) => self.out.body.constant(ty, inst.bits()),
            (Trunc, Zext | Sext) => inst.operand(0),
            _ => self.emit_plain(opcode, &[value], ty),
        }
    }

    /// How many low bits of a machine integer may be set, judging by its own instruction.
    pub(super) fn significant_bits(&self, value: Value) -> u32 {
        let body = &self.out.body;
        let (inst, width) = (body.inst(value), body.ty(value).bits());
        let constant = || body.as_constant(inst.operand(1));
        match inst.opcode {
            And => constant().map_or(width, |mask| 64 - mask.leading_zeros()),
            Lshr => constant().map_or(width, |amount| width - (amount % u64::from(width)) as u32),
            LoadPart => u32::from(inst.part_bytes) * 8,
            Clz | Ctz | Popcnt => 7,
            IsZero => 1,
            opcode if opcode.negated().is_some() => 1,
            _ => width,
        }
    }
}
