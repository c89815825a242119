//! Folds machine integer instructions that have a constant operand.
//!
//! This is no optimiser. It lets an expansion be written for the general case, and still come out short
//! when a limb is zero or an amount is known.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::{Inst, signed};
use mirl_ir::{Block, Features, Type, Value};

use super::Emitter;

/// An extension that was already made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extended {
    request: (Block, u16, bool),
    result: Value,
}

impl Emitter<'_> {
    #[inline]
    pub(crate) fn fold_binary(
        &mut self,
        opcode: Opcode,
        a: Value,
        b: Value,
        ty: Type,
    ) -> Option<Value> {
        let body = &mut self.legal.body;
        match (body.as_constant(a), body.as_constant(b)) {
            (None, None) => (a == b && opcode == Ult).then(|| body.constant(ty, 0)),
            (None, Some(bits)) => self.fold_constant_on_right(opcode, a, bits, ty),
            (Some(0), None) if matches!(opcode, Shl | Lshr | Ashr) => Some(a),
            (Some(_), None) => Some(self.binary(opcode.swapped()?, b, a, ty)),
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
        let inst = *self.legal.body.inst(a);
        let number = signed(bits, self.legal.body.ty(a).bits());
        Some(match (opcode, number) {
            (Add | Sub | Or | Xor | Shl | Lshr | Ashr | Rotl | Rotr, 0)
            | (Mul | Udiv | Sdiv, 1)
            | (And, -1) => a,
            (Mul | And | Ult, 0) => self.constant(ty, 0),
            (Eq, 0) => self.plain(IsZero, &[a], ty),
            (Mul, _) if bits.is_power_of_two() => self.binary_imm(Shl, a, bits.ilog2().into()),
            (Udiv, _) if bits.is_power_of_two() => self.binary_imm(Lshr, a, bits.ilog2().into()),
            (Urem, _) if bits.is_power_of_two() => self.binary_imm(And, a, bits - 1),
            (Add, _) => self.displaced(&inst, number)?,
            _ => return None,
        })
    }

    /// `trunc`, `zext` or `sext` between `i32` and `i64`.
    pub(crate) fn resize(&mut self, opcode: Opcode, value: Value) -> Value {
        let ty = if opcode == Trunc { Type::I32 } else { Type::I64 };
        let inst = *self.legal.body.inst(value);
        match (opcode, inst.opcode) {
            (Sext, Const) => self.constant(ty, signed(inst.bits(), 32) as u64),
            (_, Const) => self.constant(ty, inst.bits()),
            (Trunc, Zext | Sext) => inst.operand(0),
            _ => self.plain(opcode, &[value], ty),
        }
    }

    /// `value` with zeros, or copies of its sign, above its lowest `bits` bits.
    pub(crate) fn extend(&mut self, value: Value, bits: u32, is_signed: bool) -> Value {
        let (ty, significant) = (self.legal.body.ty(value), self.significant_bits(value));
        if significant + u32::from(is_signed) <= bits {
            return value;
        }
        let request = (self.block, bits as u16, is_signed);
        if let Some(known) = self.extensions[value].filter(|known| known.request == request) {
            return known.result;
        }
        let result = match self.legal.body.as_constant(value) {
            _ if !is_signed => self.binary_imm(And, value, (1 << bits) - 1),
            Some(constant) => self.constant(ty, signed(constant, bits) as u64),
            None if significant == 1 => {
                let zero = self.constant(ty, 0);
                self.binary(Sub, zero, value, ty)
            }
            None if matches!(bits, 8 | 16 | 32)
                && self.cx.target.features().contains(Features::SIGN_EXT) =>
            {
                let mut inst = Inst::new(SextPart, &[value]);
                inst.set_part_bytes((bits / 8) as u8);
                self.emit(inst, ty)
            }
            None => {
                let spare = u64::from(ty.bits() - bits);
                let raised = self.binary_imm(Shl, value, spare);
                self.binary_imm(Ashr, raised, spare)
            }
        };
        self.extensions[value] = Some(Extended { request, result });
        result
    }

    /// How many low bits of a machine integer may be set, judging by its own instruction.
    fn significant_bits(&self, value: Value) -> u32 {
        let body = &self.legal.body;
        let (inst, width) = (body.inst(value), body.ty(value).bits());
        let constant = || body.as_constant(inst.operand(1));
        match inst.opcode {
            And => constant().map_or(width, |mask| 64 - mask.leading_zeros()),
            Lshr => constant().map_or(width, |amount| width - (amount % u64::from(width)) as u32),
            LoadPart => u32::from(inst.part_bytes()) * 8,
            Clz | Ctz | Popcnt => 7,
            IsZero => 1,
            opcode if opcode.negated().is_some() => 1,
            _ => width,
        }
    }

    /// The simplest `i32` whose being non-zero decides `truth`, and whether it says the opposite.
    pub(super) fn condition(&mut self, truth: Value) -> (Value, bool) {
        let (mut value, mut is_negated) = (truth, false);
        // Twice strips a negated test against zero; a longer chain is the optimiser's business.
        for _ in 0..2 {
            let body = &self.legal.body;
            let inst = body.inst(value);
            let negates = match inst.opcode {
                IsZero => true,
                Ne if body.as_constant(inst.operand(1)) == Some(0) => false,
                _ => break,
            };
            if body.ty(inst.operand(0)) != Type::I32 {
                break;
            }
            (value, is_negated) = (inst.operand(0), is_negated != negates);
        }
        (value, is_negated)
    }
}
