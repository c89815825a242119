//! Masks and shifts that take apart what others have put together.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Type, Value};

use super::{Walk, ones};

const PLAIN: Flags = Flags::empty();
/// The bits of half an `i64`.
const HALF: u64 = 32;

impl Walk<'_> {
    /// Rules for `inst`, which applies its opcode to `a` and the constant `bits`.
    pub(super) fn bit_rules(&mut self, inst: &Inst, a: Value, bits: u64) -> Option<Value> {
        let all = ones(self.body.ty(a));
        match inst.opcode {
            And => {
                self.narrowed(a, bits).map(|narrowed| self.build_with(And, PLAIN, narrowed, bits))
            }
            Lshr | Shl if bits >= self.body.ty(a).bits().into() => None,
            // WebAssembly 1.0 has no other way to extend a sign.
            Ashr if self.cx.module.is_standalone()
                && let Some((x, amount)) = self.with_constant(a, Shl)
                && amount == bits
                && self.is_used_once(a)
                && let Some(kept @ (8 | 16 | 32)) =
                    u64::from(self.body.ty(a).bits()).checked_sub(bits)
                && bits > 0 =>
            {
                let narrow = self.resized(Sext, x, Type::int(kept as u32)?);
                Some(self.resized(Sext, narrow, self.body.ty(a)))
            }
            Lshr if let Some((x, amount)) = self.with_constant(a, Shl)
                && amount == bits =>
            {
                Some(self.build_with(And, PLAIN, x, all >> bits))
            }
            Shl if let Some((x, amount)) = self.with_constant(a, Lshr)
                && amount == bits =>
            {
                Some(self.build_with(And, PLAIN, x, all << bits))
            }
            // A field that is taken out and scaled needs one shift.
            Shl if let Some((field, kept)) = self.with_constant(a, And)
                && let Some((x, amount)) = self.with_constant(field, Lshr)
                && (bits..self.body.ty(a).bits().into()).contains(&amount)
                && self.is_used_once(a)
                && self.is_used_once(field) =>
            {
                let lowered = self.build_with(Lshr, PLAIN, x, amount - bits);
                Some(self.build_with(And, PLAIN, lowered, kept << bits))
            }
            // The machine shifts half as many bits, and a pair that was packed comes apart.
            Lshr if let Some(narrow) = self.operand_of(a, Zext)
                && self.body.ty(narrow) == Type::I32
                && bits < 32 =>
            {
                let shifted = self.build_with(Lshr, inst.flags, narrow, bits);
                Some(self.resized(Zext, shifted, self.body.ty(a)))
            }
            Lshr if bits > HALF && self.is_packed(a) => {
                let high = self.build_with(Lshr, PLAIN, a, HALF);
                (self.body.opcode(high) != Lshr)
                    .then(|| self.build_with(Lshr, PLAIN, high, bits - HALF))
            }
            Lshr if bits == HALF
                && let Some((opcode, x, constant)) = self.masked(a)
                && self.is_packed(x) =>
            {
                let high = self.build_with(Lshr, PLAIN, x, HALF);
                Some(self.build_with(opcode, PLAIN, high, constant >> HALF))
            }
            Lshr => self
                .narrowed(a, all << bits & all)
                .map(|it| self.build_with(Lshr, inst.flags, it, bits)),
            Shl => self
                .narrowed(a, all >> bits)
                .map(|it| self.build_with(Shl, Flags::UNCHECKED, it, bits)),
            _ => None,
        }
    }

    /// A shift or a rotation without the mask on its amount, where the machine takes the amount modulo the width.
    pub(super) fn without_amount_mask(
        &mut self,
        opcode: Opcode,
        a: Value,
        amount: Value,
    ) -> Option<Value> {
        let width = Some(u64::from(self.body.ty(a).bits())).filter(|it| matches!(it, 32 | 64))?;
        let (unmasked, _) =
            self.with_constant(amount, And).filter(|&(_, kept)| kept == width - 1)?;
        Some(self.binary(opcode, a, unmasked))
    }

    /// The opcode and the operands of an `and`, `or` or `xor` with a constant.
    fn masked(&self, value: Value) -> Option<(Opcode, Value, u64)> {
        let opcode = Some(self.body.opcode(value)).filter(|it| matches!(it, And | Or | Xor))?;
        self.with_constant(value, opcode).map(|(x, bits)| (opcode, x, bits))
    }

    /// Whether `value` is made of two halves, with at most two masks on them.
    fn is_packed(&self, value: Value) -> bool {
        let mut inner = std::iter::successors(Some(value), |&it| Some(self.masked(it)?.1)).take(3);
        let is_raised =
            |half| self.with_constant(half, Shl).is_some_and(|(_, amount)| amount == HALF);
        inner.any(|it| self.operands_of(it, Or).is_some_and(|(a, b)| is_raised(a) || is_raised(b)))
    }

    /// An operand of `value` that agrees with it in all the `demanded` bits.
    pub(super) fn narrowed(&self, value: Value, demanded: u64) -> Option<Value> {
        let &[a, b] = self.body.operands(value) else { return None };
        match self.body.opcode(value) {
            Or | Xor if self.possible(b) & demanded == 0 => Some(a),
            Or | Xor if self.possible(a) & demanded == 0 => Some(b),
            And if self.body.as_constant(b).is_some_and(|kept| demanded & !kept == 0) => Some(a),
            _ => None,
        }
    }

    /// `x & m` beside `x & n`, where the masks have no bit in common.
    pub(super) fn joined_masks(&mut self, a: Value, b: Value) -> Option<Value> {
        let ((x, first), (same, second)) =
            (self.with_constant(a, And)?, self.with_constant(b, And)?);
        (x == same && first & second == 0).then(|| self.build_with(And, PLAIN, x, first | second))
    }
}
