//! Tests for overflow, and the saturating arithmetic that rests on them. None of it branches.

use mirl_ir::Opcode::{self, *};
use mirl_ir::Type;

use crate::lower::Legaliser;
use crate::lower::val::Val;

impl Legaliser<'_> {
    pub(in crate::lower) fn overflows(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        match opcode {
            UmulOverflow | SmulOverflow => self.product_overflows(a, b, opcode == SmulOverflow),
            _ => {
                let operation =
                    if matches!(opcode, UaddOverflow | SaddOverflow) { Add } else { Sub };
                self.with_overflow(operation, matches!(opcode, SaddOverflow | SsubOverflow), a, b).1
            }
        }
    }

    pub(super) fn saturating(&mut self, opcode: Opcode, a: Val, b: Val) -> Val {
        let (operation, signed) = match opcode {
            UaddSat => (Add, false),
            SaddSat => (Add, true),
            UsubSat => (Sub, false),
            SsubSat => (Sub, true),
            _ => unreachable!("`{opcode}` is no binary operation on integers"),
        };
        let (wrapped, overflows) = self.with_overflow(operation, signed, a, b);
        let limit = if signed {
            // An overflow leaves the wrong sign, so the limit is the one of the other sign.
            let signs = self.binary(Ashr, wrapped, i64::from(a.bits()) - 1);
            let least = self.single_bit(a.ty, a.bits() - 1);
            self.binary(Xor, signs, least)
        } else {
            self.int(a.ty, if operation == Add { -1 } else { 0 })
        };
        self.select(overflows, limit, wrapped)
    }

    /// A wrapping sum or difference, and whether it wrapped.
    pub(super) fn with_overflow(
        &mut self,
        operation: Opcode,
        signed: bool,
        a: Val,
        b: Val,
    ) -> (Val, Val) {
        let wrapped = self.binary(operation, a, b);
        let overflows = match (operation, signed) {
            (Add, false) => self.compare(Ult, wrapped, b),
            (_, false) => self.compare(Ult, a, b),
            _ => {
                let went_down = self.compare(Slt, wrapped, a);
                let should_go_down = self.compare(if operation == Add { Slt } else { Sgt }, b, 0);
                self.binary(Xor, went_down, should_go_down)
            }
        };
        (wrapped, overflows)
    }

    fn product_overflows(&mut self, a: Val, b: Val, signed: bool) -> Val {
        let double = Type::working_int((2 * a.bits()).next_multiple_of(32));
        let [left, right] = [a, b].map(|val| self.resize(val, double, signed));
        let product = self.binary(Mul, left, right);
        let kept = self.resize(product, a.ty, signed);
        let restored = self.resize(kept, double, signed);
        self.compare(Ne, product, restored)
    }
}
