//! Loads and stores of scalars, and the operators on whole memories.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::Inst;
use mirl_ir::{Type, Value};
use wasmparser::{MemArg, MemArgTarget, Operator as Op};

use super::Translator;

const I8: Type = Type::I8;
const I16: Type = Type::I16;
const I32: Type = Type::I32;
const I64: Type = Type::I64;

impl Translator<'_, '_> {
    #[inline]
    pub(super) fn memory(&mut self, operator: &Op<'_>) -> bool {
        let (module, symbols) = (&self.index.module, &self.index.symbols);
        let index_type =
            |memory| module.limits(symbols.memory(memory)).expect("it is a memory").index;
        match *operator {
            Op::I32Load { memarg } => self.push_load(memarg, I32),
            Op::I64Load { memarg } => self.push_load(memarg, I64),
            Op::F32Load { memarg } => self.push_load(memarg, Type::F32),
            Op::F64Load { memarg } => self.push_load(memarg, Type::F64),
            Op::I32Load8S { memarg } => self.load_and(memarg, I8, Sext, I32),
            Op::I32Load8U { memarg } => self.load_and(memarg, I8, Zext, I32),
            Op::I32Load16S { memarg } => self.load_and(memarg, I16, Sext, I32),
            Op::I32Load16U { memarg } => self.load_and(memarg, I16, Zext, I32),
            Op::I64Load8S { memarg } => self.load_and(memarg, I8, Sext, I64),
            Op::I64Load8U { memarg } => self.load_and(memarg, I8, Zext, I64),
            Op::I64Load16S { memarg } => self.load_and(memarg, I16, Sext, I64),
            Op::I64Load16U { memarg } => self.load_and(memarg, I16, Zext, I64),
            Op::I64Load32S { memarg } => self.load_and(memarg, I32, Sext, I64),
            Op::I64Load32U { memarg } => self.load_and(memarg, I32, Zext, I64),
            Op::I32Store8 { memarg } | Op::I64Store8 { memarg } => self.pop_store(memarg, I8),
            Op::I32Store16 { memarg } | Op::I64Store16 { memarg } => self.pop_store(memarg, I16),
            Op::I32Store { memarg } | Op::I64Store32 { memarg } => self.pop_store(memarg, I32),
            Op::I64Store { memarg } => self.pop_store(memarg, I64),
            Op::F32Store { memarg } => self.pop_store(memarg, Type::F32),
            Op::F64Store { memarg } => self.pop_store(memarg, Type::F64),

            Op::MemorySize { mem } => {
                self.code.apply(MemorySizeOf, &[symbols.memory(mem)], 0, index_type(mem))
            }
            Op::MemoryGrow { mem } => {
                self.code.apply(MemoryGrowBy, &[symbols.memory(mem)], 1, index_type(mem))
            }
            Op::MemoryFill { mem } => {
                self.code.apply(MemoryFill, &[symbols.memory(mem)], 3, Type::VOID)
            }
            Op::MemoryCopy { dst_mem, src_mem } => {
                let memories = [dst_mem, src_mem].map(|memory| symbols.memory(memory));
                self.code.apply(MemoryCopy, &memories, 3, Type::VOID);
            }
            Op::MemoryInit { data_index, mem } => {
                let entities = [symbols.memory(mem), symbols.data(data_index)];
                self.code.apply(MemoryInit, &entities, 3, Type::VOID);
            }
            Op::DataDrop { data_index } => {
                self.code.apply(SegmentDrop, &[symbols.data(data_index)], 0, Type::VOID)
            }
            _ => return false,
        }
        true
    }

    /// The operand that names the memory and the offset of an access.
    pub(super) fn place(&mut self, memarg: MemArg) -> Value {
        let MemArgTarget::Memory(memory) = memarg.target else {
            unreachable!("validation refuses such accesses to arrays")
        };
        self.code.body.entity(self.index.symbols.memory(memory), memarg.offset)
    }

    /// Reads a `ty` at the address on the stack.
    pub(super) fn load(&mut self, memarg: MemArg, ty: Type) -> Value {
        let operands = [self.place(memarg), self.code.pop()];
        self.code.append(aligned(Inst::new(MemoryLoad, &operands), memarg), ty)
    }

    pub(super) fn push_load(&mut self, memarg: MemArg, ty: Type) {
        let value = self.load(memarg, ty);
        self.code.push(value);
    }

    /// Pushes what `opcode` makes of the `stored` value.
    pub(super) fn load_and(&mut self, memarg: MemArg, stored: Type, opcode: Opcode, ty: Type) {
        let value = self.load(memarg, stored);
        self.code.push_new(opcode, &[value], ty);
    }

    /// Writes `value` to the address on the stack.
    pub(super) fn store(&mut self, memarg: MemArg, value: Value) {
        let operands = [self.place(memarg), self.code.pop(), value];
        self.code.append(aligned(Inst::new(MemoryStore, &operands), memarg), Type::VOID);
    }

    pub(super) fn pop_store(&mut self, memarg: MemArg, stored: Type) {
        let value = self.code.pop_as(stored);
        self.store(memarg, value);
    }
}

fn aligned(access: Inst, memarg: MemArg) -> Inst {
    if memarg.align == memarg.max_align { access } else { access.with_align(1 << memarg.align) }
}
