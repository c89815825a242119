//! Comparisons whose answer is known, or that a simpler one gives.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Type, Value};

use super::{Walk, is_small_int, ones};
use crate::orderings::{Orderings, ThreeWay};

impl Walk<'_> {
    pub(super) fn comparison_rules(&mut self, inst: &Inst) -> Option<Value> {
        let (opcode, a, b) = (inst.opcode, inst.operand(0), inst.operand(1));
        if a == b {
            return Some(self.constant(Type::I1, opcode.evaluate(0, 0, 8)?));
        }
        if let Some(answer) = self.ask(|oracle| oracle.compare(opcode, a, b)) {
            return Some(self.constant(Type::I1, answer.into()));
        }
        match (self.address_in(a), self.address_in(b), self.body.as_constant(b)) {
            _ if self.body.ty(a) == Type::PTR => self.address_comparison(opcode, a, b),
            (Some(a), Some(b), _) => Some(self.compare(opcode, a, b)),
            (Some(a), _, Some(0)) => Some(self.compare_with(opcode, a, 0)),
            (.., Some(bits)) if is_small_int(self.body.ty(a)) => {
                self.comparison_with_constant(opcode, a, bits)
            }
            _ => None,
        }
    }

    fn address_comparison(&mut self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let number = self.operand_of(a, IntToPtr).filter(|&it| self.body.ty(it) == self.cx.pointer);
        match (self.body.as_constant(b), number) {
            (Some(bits), Some(number)) => Some(self.compare_with(opcode, number, bits)),
            (Some(bits), None) => self.comparison_of_select(opcode, a, bits),
            (None, _) if matches!(opcode, Eq | Ne) => self.equality_of_addresses(opcode, a, b),
            (None, _) => None,
        }
    }

    fn comparison_with_constant(&mut self, opcode: Opcode, a: Value, bits: u64) -> Option<Value> {
        let (ty, is_equality) = (self.body.ty(a), matches!(opcode, Eq | Ne));
        let holds = |number| opcode.evaluate(number, bits, ty.bits()) == Some(1);
        if is_equality && bits & !self.possible(a) != 0 {
            return Some(self.constant(Type::I1, (opcode == Ne).into()));
        }
        let truth =
            Some(self.operand_of(a, Zext).unwrap_or(a)).filter(|&it| self.body.ty(it) == Type::I1);
        if let Some(truth) = truth {
            return Some(match (holds(1), holds(0)) {
                (true, false) => truth,
                (false, true) => self.not(truth),
                (always, _) => self.constant(Type::I1, always.into()),
            });
        }
        let three_way = ThreeWay::of(self.body, a);
        if let Some(test) = three_way.and_then(|it| self.test_for(it.such_that(holds), it.operands))
        {
            return Some(test);
        }
        match (opcode, bits, self.body.opcode(a)) {
            // A test against zero is the shortest.
            (Ugt, 0, _) | (Uge, 1, _) => Some(self.compare_with(Ne, a, 0)),
            (Ult, 1, _) | (Ule, 0, _) => Some(self.compare_with(Eq, a, 0)),
            (Eq | Ne, 1, _) if self.possible(a) == 1 => {
                Some(self.compare_with(opcode.negated()?, a, 0))
            }
            (Eq | Ne, 0, Zext) => Some(self.compare_with(opcode, self.body.inst(a).operand(0), 0)),
            (Eq | Ne, 0, Sub | Xor) => {
                let inst = *self.body.inst(a);
                Some(self.compare(opcode, inst.operand(0), inst.operand(1)))
            }
            (Eq | Ne, 0, Shl) if self.body.inst(a).flags.contains(Flags::NOWRAP) => {
                Some(self.compare_with(opcode, self.body.inst(a).operand(0), 0))
            }
            (Eq | Ne, 0, Call) => self.equality_of_bytes(opcode, a),
            (Eq | Ne, 0, Trunc) => {
                let wide = Some(self.body.inst(a).operand(0))
                    .filter(|&it| is_small_int(self.body.ty(it)))?;
                (self.possible(wide) <= ones(ty)).then(|| self.compare_with(opcode, wide, 0))
            }
            _ => self.comparison_of_select(opcode, a, bits),
        }
    }

    /// A comparison of a `select` with a constant, if it is known for both arms.
    fn comparison_of_select(&mut self, opcode: Opcode, a: Value, bits: u64) -> Option<Value> {
        let choice = *Some(self.body.inst(a)).filter(|inst| inst.opcode == Select)?;
        let [yes, no] =
            [1, 2].map(|arm| self.ask(|it| it.compare_with(opcode, choice.operand(arm), bits)));
        Some(match (yes?, no?) {
            (true, false) => choice.operand(0),
            (false, true) => self.not(choice.operand(0)),
            (always, _) => self.constant(Type::I1, always.into()),
        })
    }

    /// The truth value that says whether the operands are in one of the orderings `holds`, if it takes one comparison.
    pub(super) fn test_for(&mut self, holds: Orderings, [a, b]: [Value; 2]) -> Option<Value> {
        match Orderings::ALL.decides(holds) {
            Some(always) => Some(self.constant(Type::I1, always.into())),
            None => Some(self.compare(holds.comparison()?, a, b)),
        }
    }

    pub(super) fn overflow_rules(&mut self, inst: &Inst) -> Option<Value> {
        let (a, b, ty) = (inst.operand(0), inst.operand(1), self.body.ty(inst.operand(0)));
        let (x, y) = self.ask(|oracle| oracle.range(a).zip(oracle.range(b)))?;
        let (greatest, half) = (i128::from(ones(ty)), i128::from(ones(ty) / 2));
        let is_signed_range = |least, most| -half - 1 <= least && most <= half;
        let never = match inst.opcode {
            UaddOverflow => x.unsigned.1 + y.unsigned.1 <= greatest,
            UmulOverflow => x.unsigned.1.checked_mul(y.unsigned.1).is_some_and(|it| it <= greatest),
            SaddOverflow => is_signed_range(x.signed.0 + y.signed.0, x.signed.1 + y.signed.1),
            SsubOverflow => is_signed_range(x.signed.0 - y.signed.1, x.signed.1 - y.signed.0),
            _ => false,
        };
        match (inst.opcode, self.body.as_constant(b)) {
            _ if never => Some(self.constant(Type::I1, 0)),
            (UsubOverflow, _) => Some(self.build(Ult, Flags::empty(), &[a, b], Type::I1)),
            (UaddOverflow, Some(bits)) => Some(self.compare_with(Ugt, a, ones(ty) - bits)),
            (UmulOverflow, Some(bits)) => {
                Some(self.compare_with(Ugt, a, ones(ty).checked_div(bits)?))
            }
            _ => None,
        }
    }
}
