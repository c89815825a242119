//! Conversions of conversions, and values that need no freezing.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Type, Value};

use super::{Walk, is_small_int, ones};

impl Walk<'_> {
    pub(super) fn cast_rules(&mut self, inst: &Inst, to: Type) -> Option<Value> {
        let (operand, from) = (inst.operand(0), self.body.ty(inst.operand(0)));
        if inst.opcode == Sext && self.is_non_negative_here(operand) {
            return Some(self.resized(Zext, operand, to));
        }
        if inst.opcode == Bitcast && from == to {
            return Some(operand);
        }
        if self.body.opcode(operand) == Any && matches!(inst.opcode, Zext | Sext) {
            return Some(self.constant(to, 0));
        }
        if self.body.opcode(operand) == Any && matches!(inst.opcode, Trunc | Bitcast) {
            let any = self.body.any(to);
            return Some(self.intern(any));
        }
        if inst.opcode == Trunc && is_small_int(from) {
            if let Some(narrowed) = self.narrowed(operand, ones(to)) {
                return Some(self.resized(Zext, narrowed, to));
            }
            // The machine tests a whole register, and would have to mask it first.
            if to == Type::I1 && self.possible(operand) == 1 && self.body.opcode(operand) != Zext {
                return Some(self.compare_with(Ne, operand, 0));
            }
        }
        let (inner, &source) = (self.body.opcode(operand), self.body.operands(operand).first()?);
        Some(match (inst.opcode, inner) {
            (Zext, Zext) | (Sext, Sext) | (Trunc, Zext | Sext | Trunc) => {
                self.resized(inner, source, to)
            }
            (Zext, Trunc) if self.body.ty(source) == to => {
                self.build_with(And, Flags::empty(), source, ones(from))
            }
            (Bitcast, Bitcast) => self.build(Bitcast, Flags::empty(), &[source], to),
            (PtrToInt, IntToPtr) if to == self.cx.pointer => self.resized(Zext, source, to),
            (IntToPtr, PtrToInt) => self.address_in(operand)?,
            (Zext, Trunc)
                if is_small_int(self.body.ty(source)) && self.possible(source) <= ones(from) =>
            {
                self.resized(Zext, source, to)
            }
            (Zext, Ne)
                if self.with_constant(operand, Ne) == Some((source, 0))
                    && is_small_int(self.body.ty(source))
                    && self.possible(source) == 1 =>
            {
                self.resized(Zext, source, to)
            }
            _ => return None,
        })
    }

    /// No other rule looks through a `freeze`, so what is promised of its operand stops there.
    pub(super) fn frozen(&mut self, operand: Value) -> Option<Value> {
        match self.body.opcode(operand) {
            Any => Some(self.constant(self.body.ty(operand), 0)),
            Const | Address | SlotAddress | Freeze => Some(operand),
            _ => None,
        }
    }

    /// An integer as another, by `extension` if that is wider.
    pub(super) fn resized(&mut self, extension: Opcode, value: Value, to: Type) -> Value {
        let from = self.body.ty(value);
        if from == to {
            return value;
        }
        self.build(
            if from.bits() > to.bits() { Trunc } else { extension },
            Flags::empty(),
            &[value],
            to,
        )
    }
}
