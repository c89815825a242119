//! Comparisons whose answer is known, or that a simpler one gives.

use mirl_ir::Opcode::*;
use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Resolution, Type, Value};

use super::{Walk, is_small_int};

impl Walk<'_> {
    pub(super) fn comparison_rules(&mut self, inst: &Inst) -> Option<Value> {
        let (opcode, a, b) = (inst.opcode, inst.operand(0), inst.operand(1));
        let ty = self.body.ty(a);
        if a == b {
            return Some(self.constant(Type::I1, opcode.evaluate(0, 0, 8)?));
        }
        let bits = self.body.as_constant(b)?;
        if ty == Type::PTR {
            return (bits == 0 && matches!(opcode, Eq | Ne) && self.is_never_null(a))
                .then(|| self.constant(Type::I1, (opcode == Ne).into()));
        }
        if !is_small_int(ty) {
            return None;
        }
        let answer = |number| opcode.evaluate(number, bits, ty.bits());
        let is_ordered_alike = matches!(opcode, Ult | Ule | Ugt | Uge) || self.is_non_negative(a);
        match opcode {
            Eq | Ne if bits & !self.possible(a) != 0 => {
                return Some(self.constant(Type::I1, (opcode == Ne).into()));
            }
            Eq | Ne => {}
            _ if is_ordered_alike && answer(0) == answer(self.possible(a)) => {
                return Some(self.constant(Type::I1, answer(0)?));
            }
            _ => {}
        }
        if let Some((truth, yes, no)) = self.two_valued(a) {
            return Some(match (answer(yes)?, answer(no)?) {
                (1, 0) => truth,
                (0, 1) => self.not(truth),
                (always, _) => self.constant(Type::I1, always),
            });
        }
        // A test against zero is the shortest.
        let simpler = match (opcode, bits) {
            (Ugt, 0) => Ne,
            (Ult, 1) | (Ule, 0) => Eq,
            _ => return None,
        };
        let zero = self.constant(ty, 0);
        Some(self.build(simpler, Flags::empty(), &[a, zero], Type::I1))
    }

    /// The truth value that decides `value`, and the two constants that it chooses from.
    fn two_valued(&self, value: Value) -> Option<(Value, u64, u64)> {
        let (body, inst) = (&*self.body, self.body.inst(value));
        match inst.opcode {
            _ if body.ty(value) == Type::I1 => Some((value, 1, 0)),
            Zext if body.ty(inst.operand(0)) == Type::I1 => Some((inst.operand(0), 1, 0)),
            Select => Some((
                inst.operand(0),
                body.as_constant(inst.operand(1))?,
                body.as_constant(inst.operand(2))?,
            )),
            _ => None,
        }
    }

    fn is_never_null(&self, address: Value) -> bool {
        let inst = self.body.inst(address);
        match inst.opcode {
            SlotAddress => inst.offset() == 0,
            Address => {
                inst.offset() == 0
                    && self.cx.module.declaration(inst.symbol()).resolution() == Resolution::Own
            }
            _ => false,
        }
    }
}
