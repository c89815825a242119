//! Conversions of conversions, and values that need no freezing.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Type, Value};

use super::{Walk, ones};

impl Walk<'_> {
    pub(super) fn cast_rules(&mut self, inst: &Inst, to: Type) -> Option<Value> {
        let (operand, from) = (inst.operand(0), self.body.ty(inst.operand(0)));
        if inst.opcode == Sext && self.is_non_negative(operand) {
            return Some(self.resized(Zext, operand, to));
        }
        if inst.opcode == Bitcast && from == to {
            return Some(operand);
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
