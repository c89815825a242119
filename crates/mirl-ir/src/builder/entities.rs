//! The builder's methods for tables, declared memories and segments, and for the opcodes that stand for a family.

use super::FunctionBuilder;
use crate::{Immediate, Opcode, Relaxed, Signature, Symbol, Value};

/// Tables, declared memories and segments. An [`instruction`](Self::instruction) takes each as an operand.
impl FunctionBuilder<'_> {
    /// The operand that names a table, a memory or a segment.
    pub fn entity(&mut self, symbol: Symbol) -> Value {
        self.memory_at(symbol, 0)
    }

    /// The operand that names `memory` in an access, which adds `offset` to its address.
    pub fn memory_at(&mut self, memory: Symbol, offset: u64) -> Value {
        self.tag.put(self.body.entity(memory, offset))
    }

    /// Calls the function at `index` in `table`, and gives its results.
    #[track_caller]
    pub fn call_table(
        &mut self,
        signature: &Signature,
        table: Symbol,
        index: Value,
        args: &[Value],
    ) -> Vec<Value> {
        let table = self.entity(table);
        self.call_indirect(signature, table, &[args, &[index]].concat())
    }

    /// Does in a declared memory what the `atomic` opcode `operation` does. The operands start with the memory.
    #[track_caller]
    pub fn memory_atomic(&mut self, operation: Opcode, operands: &[Value]) -> Value {
        self.add(
            Opcode::MemoryAtomic,
            operands,
            Some(Immediate::Atomic(operation).bits()),
            None,
            &[],
        )
    }

    /// An instruction of relaxed SIMD.
    #[track_caller]
    pub fn relaxed(&mut self, operation: Relaxed, operands: &[Value]) -> Value {
        self.add(Opcode::Relaxed, operands, Some(Immediate::Relaxed(operation).bits()), None, &[])
    }
}
