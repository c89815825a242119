//! Turns every `select.machine` of a legal function into arithmetic, since an engine may compile one to a branch.

use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Opcode, Type, Value};

use crate::emit::V128;
use crate::legal::Legal;
use crate::simd::Simd;

impl Legal {
    /// Replaces each `select.machine` where it stands, so the graph and its analyses stay true.
    pub(crate) fn mask_selects(&mut self) {
        let mut writer = Writer { body: &mut self.body, insts: Vec::new() };
        for &block in self.cfg.order() {
            for position in 0..writer.body.insts(block).len() {
                let value = writer.body.insts(block)[position];
                if writer.body.opcode(value) == Opcode::MachineSelect
                    && !writer.body.ty(value).is_reference()
                {
                    writer.body.cursor = writer.body.origin(value);
                    *writer.body.inst_mut(value) = writer.masked(value);
                }
                writer.insts.push(value);
            }
            writer.body.set_insts(block, &std::mem::take(&mut writer.insts));
        }
    }
}

struct Writer<'a> {
    body: &'a mut Body,
    insts: Vec<Value>,
}

impl Writer<'_> {
    /// Writes all but the last instruction of `no ^ ((yes ^ no) & mask)`, and returns that last one.
    fn masked(&mut self, select: Value) -> Inst {
        let (ty, [yes, no, condition]) =
            (self.body.ty(select), [0, 1, 2].map(|index| self.body.inst(select).operand(index)));
        let (is_false, one) =
            (self.emit(Opcode::IsZero, &[condition], Type::I32), self.body.constant(Type::I32, 1));
        let mask = self.emit(Opcode::Sub, &[is_false, one], Type::I32);
        if ty.is_vector() {
            let splat = self.simd(Simd::Splat, &[mask]);
            let mask = *self.insts.push_mut(self.body.make(splat, V128));
            return self.simd(Opcode::Bitselect.into(), &[yes, no, mask]);
        }
        let bits = Type::working_int(ty.bits());
        let mask = if bits == Type::I32 { mask } else { self.emit(Opcode::Sext, &[mask], bits) };
        let [yes, no] = [yes, no]
            .map(|arm| if ty == bits { arm } else { self.emit(Opcode::Bitcast, &[arm], bits) });
        let difference = self.emit(Opcode::Xor, &[yes, no], bits);
        let chosen = [self.emit(Opcode::And, &[difference, mask], bits), no];
        match ty == bits {
            true => Inst::new(Opcode::Xor, &chosen),
            false => Inst::new(Opcode::Bitcast, &[self.emit(Opcode::Xor, &chosen, bits)]),
        }
    }

    fn emit(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Value {
        *self.insts.push_mut(self.body.make(Inst::new(opcode, operands), ty))
    }

    fn simd(&mut self, operation: Simd, operands: &[Value]) -> Inst {
        let mut inst = self.body.list(Opcode::Vector, operands.iter().copied());
        inst.set_part_bytes(4);
        inst.with_immediate(operation.to_immediate())
    }
}
