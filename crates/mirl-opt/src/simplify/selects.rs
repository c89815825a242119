//! Truth values, and `select`.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Type, Value};

use super::Walk;
use crate::orderings::Orderings;

const PLAIN: Flags = Flags::empty();

impl Walk<'_> {
    /// The opposite of a truth value, if that takes no instruction of its own.
    pub(super) fn opposite(&mut self, truth: Value) -> Option<Value> {
        let inst = *self.body.inst(truth);
        let negated =
            inst.opcode.negated().filter(|_| !self.body.ty(inst.operand(0)).is_float())?;
        Some(self.build(negated, PLAIN, &[inst.operand(0), inst.operand(1)], Type::I1))
    }

    pub(super) fn not(&mut self, truth: Value) -> Value {
        self.build_with(Xor, PLAIN, truth, 1)
    }

    pub(super) fn select_rules(&mut self, inst: &Inst, ty: Type) -> Option<Value> {
        let [condition, yes, no] = [0, 1, 2].map(|index| inst.operand(index));
        if let Some(truth) = self.known_truth(condition) {
            return Some(if truth { yes } else { no });
        }
        if let Some((opposite, 1)) = self.with_constant(condition, Xor) {
            return Some(self.build(Select, PLAIN, &[opposite, no, yes], ty));
        }
        Some(match (self.body.as_constant(yes), self.body.as_constant(no)) {
            _ if yes == no => yes,
            (Some(_), _) if self.operands_of(condition, Eq) == Some((no, yes)) => no,
            (_, Some(_)) if self.operands_of(condition, Ne) == Some((yes, no)) => yes,
            (_, Some(0))
                if let Some(truth) = self.operand_of(yes, Zext)
                    && self.body.ty(truth) == Type::I1 =>
            {
                let both = self.binary(And, condition, truth);
                self.resized(Zext, both, ty)
            }
            (Some(1), Some(0)) if ty.is_int() => self.resized(Zext, condition, ty),
            (_, Some(0)) if ty == Type::I1 => self.build(And, PLAIN, &[condition, yes], ty),
            (Some(1), _) if ty == Type::I1 => self.build(Or, PLAIN, &[condition, no], ty),
            (Some(0), Some(1)) if ty.is_int() => {
                let opposite = self.not(condition);
                self.resized(Zext, opposite, ty)
            }
            _ => return self.nested_select(condition, yes, no),
        })
    }

    /// The arm of `select` that the branches on the way to the block in hand have chosen, or else itself.
    pub(super) fn chosen_here(&mut self, select: Value) -> Value {
        let inst = *self.body.inst(select);
        let truth = self
            .ask(|oracle| oracle.constant(inst.operand(0)))
            .filter(|_| self.body.ty(inst.operand(0)) == Type::I1);
        self.has_changed |= truth.is_some();
        truth.map_or(select, |truth| inst.operand(if truth != 0 { 1 } else { 2 }))
    }

    /// An arm that is a `select` on the same condition is one of its own.
    fn nested_select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let arm = |value, index| match self.operand_of(value, Select) == Some(condition) {
            true => self.body.inst(value).operand(index),
            false => value,
        };
        let arms = [arm(yes, 1), arm(no, 2)];
        (arms != [yes, no])
            .then(|| self.build(Select, PLAIN, &[condition, arms[0], arms[1]], self.body.ty(yes)))
    }

    /// Moves an operation on constants into a `select` of two constants.
    pub(super) fn fold_into_select(&mut self, value: Value) -> Option<Value> {
        let (inst, ty) = (*self.body.inst(value), self.body.ty(value));
        let choice = *Some(self.body.inst(inst.operand(0))).filter(|it| it.opcode == Select)?;
        let [yes, no] = [1, 2].map(|index| self.body.as_constant(choice.operand(index)));
        let second = self.body.operands(value).get(1).copied();
        let [yes, no] = [yes?, no?].map(|bits| {
            self.evaluate(inst.opcode, bits, self.body.ty(inst.operand(0)), second, ty)
        });
        let arms = [yes?, no?].map(|bits| self.constant(ty, bits));
        Some(self.build(Select, PLAIN, &[choice.operand(0), arms[0], arms[1]], ty))
    }

    /// One comparison for `low <= x` and `x <= high`, with constant bounds.
    pub(super) fn range_test(&mut self, lower: Value, upper: Value) -> Option<Value> {
        let bound = |test, inclusive, exclusive| {
            let exact = self.with_constant(test, inclusive).map(|(x, bits)| (x, bits, 0));
            exact.or_else(|| self.with_constant(test, exclusive).map(|(x, bits)| (x, bits, 1)))
        };
        let ((x, low, above), (same, high, below)) =
            bound(lower, Uge, Ugt).zip(bound(upper, Ule, Ult))?;
        let (low, high) = (low.checked_add(above)?, high.checked_sub(below)?);
        (x == same && self.body.ty(x).is_int() && low <= high).then_some(())?;
        let offset = self.build_with(Sub, PLAIN, x, low);
        Some(self.compare_with(Ule, offset, high - low))
    }

    /// One comparison for the `and` or `or` of two that have the same operands.
    pub(super) fn joined_tests(&mut self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let (first, second) =
            (Orderings::of(self.body.opcode(a))?, Orderings::of(self.body.opcode(b))?);
        let holds = match opcode {
            _ if self.body.operands(a) != self.body.operands(b) => return None,
            And => first.and(second),
            Or => Orderings::ALL.without(Orderings::ALL.without(first).without(second)),
            _ => return None,
        };
        self.test_for(holds, [0, 1].map(|index| self.body.inst(a).operand(index)))
    }
}
