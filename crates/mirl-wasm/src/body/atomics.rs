//! Atomic accesses.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Flags, Immediate, Type, Value};
use wasmparser::{MemArg, Operator as Op};

use super::Translator;

const I8: Type = Type::I8;
const I16: Type = Type::I16;
const I32: Type = Type::I32;
const I64: Type = Type::I64;

impl Translator<'_, '_> {
    pub(super) fn atomic(&mut self, operator: &Op<'_>) -> bool {
        match *operator {
            Op::AtomicFence { .. } => self.code.apply(Fence, &[], 0, Type::VOID),
            Op::MemoryAtomicNotify { memarg } => {
                self.atomic_operation(AtomicNotify, memarg, &[I32], I32, I32)
            }
            Op::MemoryAtomicWait32 { memarg } => {
                self.atomic_operation(AtomicWait, memarg, &[I32, I64], I32, I32)
            }
            Op::MemoryAtomicWait64 { memarg } => {
                self.atomic_operation(AtomicWait, memarg, &[I64, I64], I32, I32)
            }

            Op::I32AtomicLoad { memarg } => self.atomic_load(memarg, I32, I32),
            Op::I32AtomicLoad8U { memarg } => self.atomic_load(memarg, I8, I32),
            Op::I32AtomicLoad16U { memarg } => self.atomic_load(memarg, I16, I32),
            Op::I64AtomicLoad { memarg } => self.atomic_load(memarg, I64, I64),
            Op::I64AtomicLoad8U { memarg } => self.atomic_load(memarg, I8, I64),
            Op::I64AtomicLoad16U { memarg } => self.atomic_load(memarg, I16, I64),
            Op::I64AtomicLoad32U { memarg } => self.atomic_load(memarg, I32, I64),
            Op::I32AtomicStore { memarg } => self.atomic_store(memarg, I32),
            Op::I32AtomicStore8 { memarg } => self.atomic_store(memarg, I8),
            Op::I32AtomicStore16 { memarg } => self.atomic_store(memarg, I16),
            Op::I64AtomicStore { memarg } => self.atomic_store(memarg, I64),
            Op::I64AtomicStore8 { memarg } => self.atomic_store(memarg, I8),
            Op::I64AtomicStore16 { memarg } => self.atomic_store(memarg, I16),
            Op::I64AtomicStore32 { memarg } => self.atomic_store(memarg, I32),

            Op::I32AtomicRmwAdd { memarg } => self.update(AtomicAdd, memarg, I32, I32),
            Op::I32AtomicRmw8AddU { memarg } => self.update(AtomicAdd, memarg, I8, I32),
            Op::I32AtomicRmw16AddU { memarg } => self.update(AtomicAdd, memarg, I16, I32),
            Op::I64AtomicRmwAdd { memarg } => self.update(AtomicAdd, memarg, I64, I64),
            Op::I64AtomicRmw8AddU { memarg } => self.update(AtomicAdd, memarg, I8, I64),
            Op::I64AtomicRmw16AddU { memarg } => self.update(AtomicAdd, memarg, I16, I64),
            Op::I64AtomicRmw32AddU { memarg } => self.update(AtomicAdd, memarg, I32, I64),

            Op::I32AtomicRmwSub { memarg } => self.update(AtomicSub, memarg, I32, I32),
            Op::I32AtomicRmw8SubU { memarg } => self.update(AtomicSub, memarg, I8, I32),
            Op::I32AtomicRmw16SubU { memarg } => self.update(AtomicSub, memarg, I16, I32),
            Op::I64AtomicRmwSub { memarg } => self.update(AtomicSub, memarg, I64, I64),
            Op::I64AtomicRmw8SubU { memarg } => self.update(AtomicSub, memarg, I8, I64),
            Op::I64AtomicRmw16SubU { memarg } => self.update(AtomicSub, memarg, I16, I64),
            Op::I64AtomicRmw32SubU { memarg } => self.update(AtomicSub, memarg, I32, I64),

            Op::I32AtomicRmwAnd { memarg } => self.update(AtomicAnd, memarg, I32, I32),
            Op::I32AtomicRmw8AndU { memarg } => self.update(AtomicAnd, memarg, I8, I32),
            Op::I32AtomicRmw16AndU { memarg } => self.update(AtomicAnd, memarg, I16, I32),
            Op::I64AtomicRmwAnd { memarg } => self.update(AtomicAnd, memarg, I64, I64),
            Op::I64AtomicRmw8AndU { memarg } => self.update(AtomicAnd, memarg, I8, I64),
            Op::I64AtomicRmw16AndU { memarg } => self.update(AtomicAnd, memarg, I16, I64),
            Op::I64AtomicRmw32AndU { memarg } => self.update(AtomicAnd, memarg, I32, I64),

            Op::I32AtomicRmwOr { memarg } => self.update(AtomicOr, memarg, I32, I32),
            Op::I32AtomicRmw8OrU { memarg } => self.update(AtomicOr, memarg, I8, I32),
            Op::I32AtomicRmw16OrU { memarg } => self.update(AtomicOr, memarg, I16, I32),
            Op::I64AtomicRmwOr { memarg } => self.update(AtomicOr, memarg, I64, I64),
            Op::I64AtomicRmw8OrU { memarg } => self.update(AtomicOr, memarg, I8, I64),
            Op::I64AtomicRmw16OrU { memarg } => self.update(AtomicOr, memarg, I16, I64),
            Op::I64AtomicRmw32OrU { memarg } => self.update(AtomicOr, memarg, I32, I64),

            Op::I32AtomicRmwXor { memarg } => self.update(AtomicXor, memarg, I32, I32),
            Op::I32AtomicRmw8XorU { memarg } => self.update(AtomicXor, memarg, I8, I32),
            Op::I32AtomicRmw16XorU { memarg } => self.update(AtomicXor, memarg, I16, I32),
            Op::I64AtomicRmwXor { memarg } => self.update(AtomicXor, memarg, I64, I64),
            Op::I64AtomicRmw8XorU { memarg } => self.update(AtomicXor, memarg, I8, I64),
            Op::I64AtomicRmw16XorU { memarg } => self.update(AtomicXor, memarg, I16, I64),
            Op::I64AtomicRmw32XorU { memarg } => self.update(AtomicXor, memarg, I32, I64),

            Op::I32AtomicRmwXchg { memarg } => self.update(AtomicSwap, memarg, I32, I32),
            Op::I32AtomicRmw8XchgU { memarg } => self.update(AtomicSwap, memarg, I8, I32),
            Op::I32AtomicRmw16XchgU { memarg } => self.update(AtomicSwap, memarg, I16, I32),
            Op::I64AtomicRmwXchg { memarg } => self.update(AtomicSwap, memarg, I64, I64),
            Op::I64AtomicRmw8XchgU { memarg } => self.update(AtomicSwap, memarg, I8, I64),
            Op::I64AtomicRmw16XchgU { memarg } => self.update(AtomicSwap, memarg, I16, I64),
            Op::I64AtomicRmw32XchgU { memarg } => self.update(AtomicSwap, memarg, I32, I64),

            Op::I32AtomicRmwCmpxchg { memarg } => self.update(AtomicCas, memarg, I32, I32),
            Op::I32AtomicRmw8CmpxchgU { memarg } => self.update(AtomicCas, memarg, I8, I32),
            Op::I32AtomicRmw16CmpxchgU { memarg } => self.update(AtomicCas, memarg, I16, I32),
            Op::I64AtomicRmwCmpxchg { memarg } => self.update(AtomicCas, memarg, I64, I64),
            Op::I64AtomicRmw8CmpxchgU { memarg } => self.update(AtomicCas, memarg, I8, I64),
            Op::I64AtomicRmw16CmpxchgU { memarg } => self.update(AtomicCas, memarg, I16, I64),
            Op::I64AtomicRmw32CmpxchgU { memarg } => self.update(AtomicCas, memarg, I32, I64),
            _ => return false,
        }
        true
    }

    fn atomic_load(&mut self, memarg: MemArg, stored: Type, ty: Type) {
        let load = Inst::new(MemoryLoad, &[self.place(memarg), self.code.pop()]);
        let value = self.code.append(load.with_flags(Flags::ATOMIC), stored);
        self.push_widened(value, ty);
    }

    fn atomic_store(&mut self, memarg: MemArg, stored: Type) {
        let value = self.code.pop_as(stored);
        let store = Inst::new(MemoryStore, &[self.place(memarg), self.code.pop(), value]);
        self.code.append(store.with_flags(Flags::ATOMIC), Type::VOID);
    }

    /// Changes a `stored` value, and pushes the old one as a `ty`.
    fn update(&mut self, operation: Opcode, memarg: MemArg, stored: Type, ty: Type) {
        let operands = &[stored; 2][..if operation == AtomicCas { 2 } else { 1 }];
        self.atomic_operation(operation, memarg, operands, stored, ty);
    }

    /// `types` are those of the operands after the address. The `result` is pushed as a `ty`.
    fn atomic_operation(
        &mut self,
        operation: Opcode,
        memarg: MemArg,
        types: &[Type],
        result: Type,
        ty: Type,
    ) {
        let mut operands: Vec<Value> = types.iter().rev().map(|&ty| self.code.pop_as(ty)).collect();
        operands.extend([self.code.pop(), self.place(memarg)]);
        let inst = self.code.body.list(MemoryAtomic, operands.into_iter().rev());
        let value =
            self.code.append(inst.with_immediate(Immediate::Atomic(operation).bits()), result);
        self.push_widened(value, ty);
    }

    fn push_widened(&mut self, value: Value, ty: Type) {
        let value = self.code.resize(value, ty);
        self.code.push(value);
    }
}
