//! Tables, declared memories and segments. An operand that names one is the number of its symbol.

use std::collections::HashMap;
use std::ops::Range;
use std::result::Result;

use mirl_ir::Opcode::*;
use mirl_ir::internal::Inst;
use mirl_ir::{Immediate, Limits, Opcode, Symbol, Type};

use super::Interpreter;
use super::effects::{updated, waited};
use crate::memory::{MAX_BYTES, PAGE_BYTES};
use crate::ops::Operand;
use crate::{Bits, Trap};

/// The most entries that a table grows to. Engines allow no more.
const MAX_ENTRIES: u64 = 10_000_000;

/// What each table, memory and segment holds. One that is missing is empty.
#[derive(Default)]
pub(super) struct Entities {
    pub(super) bytes: HashMap<Symbol, Vec<u8>>,
    pub(super) references: HashMap<Symbol, Vec<Bits>>,
}

/// The operand that names `symbol`, with an offset.
pub(super) fn entity(symbol: Symbol, offset: u64) -> Bits {
    Bits::pack([u64::from(symbol.as_bits()).into(), offset.into()], 64)
}

fn symbol(entity: &Bits) -> Symbol {
    Symbol::from_bits(entity.low_u64() as u32)
}

/// So many items from `start` on, unless they pass the end. An empty range may lie at the end, but not past it.
pub(super) fn range(start: u64, length: u64, end: usize) -> Result<Range<usize>, Trap> {
    let last = start.checked_add(length).filter(|&last| last <= end as u64);
    Ok(start as usize..last.ok_or(Trap::OutOfRange(start))? as usize)
}

fn span<T>(items: &mut [T], start: u64, length: u64) -> Result<&mut [T], Trap> {
    let range = range(start, length, items.len())?;
    Ok(&mut items[range])
}

impl Entities {
    pub(super) fn bytes(
        &mut self,
        entity: &Bits,
        start: u64,
        length: u64,
    ) -> Result<&mut [u8], Trap> {
        span(self.bytes.entry(symbol(entity)).or_default(), start, length)
    }

    pub(super) fn references(
        &mut self,
        entity: &Bits,
        start: u64,
        length: u64,
    ) -> Result<&mut [Bits], Trap> {
        span(self.references.entry(symbol(entity)).or_default(), start, length)
    }

    /// Adds entries to a table if there is room, and gives their old number.
    pub(super) fn grow_table(
        &mut self,
        table: Symbol,
        limits: Limits,
        count: u64,
        value: &Bits,
    ) -> Option<u64> {
        let entries = self.references.entry(table).or_default();
        let old = entries.len() as u64;
        entries.resize(grown(old, count, limits, MAX_ENTRIES)? as usize, value.clone());
        Some(old)
    }

    /// Adds pages to a memory if there is room, and gives their old number.
    pub(super) fn grow_memory(
        &mut self,
        memory: Symbol,
        limits: Limits,
        count: u64,
    ) -> Option<u64> {
        let bytes = self.bytes.entry(memory).or_default();
        let old = bytes.len() as u64 / PAGE_BYTES;
        grown(old, count, limits, MAX_BYTES / PAGE_BYTES)?;
        bytes.extend_from_slice(&vec![0; (count * PAGE_BYTES) as usize]);
        Some(old)
    }
}

fn grown(old: u64, count: u64, limits: Limits, most: u64) -> Option<u64> {
    old.checked_add(count).filter(|&new| new <= limits.maximum.unwrap_or(most).min(most))
}

impl Interpreter<'_> {
    /// Runs an instruction whose first operand is a table, a declared memory, or a segment to drop.
    pub(super) fn on_entities(
        &mut self,
        inst: &Inst,
        ty: Type,
        operands: &[Operand],
    ) -> Result<Bits, Trap> {
        let bits = |index: usize| &operands[index].bits;
        let number = |index: usize| bits(index).count();
        let (own, module, entities) = (symbol(bits(0)), self.module, &mut self.entities);
        let limits = || module.limits(own).expect("it is a table or a memory");
        let size = |old: Option<u64>| Ok(Bits::wrap(old.map_or(-1, i128::from), ty.bits().into()));
        match inst.opcode {
            MemoryLoad | MemoryStore | MemoryAtomic => return self.access(inst, ty, operands),
            TableGet => return Ok(entities.references(bits(0), number(1), 1)?[0].clone()),
            TableSize => return size(entities.grow_table(own, limits(), 0, &Bits::default())),
            TableGrow => return size(entities.grow_table(own, limits(), number(2), bits(1))),
            MemorySizeOf => return size(entities.grow_memory(own, limits(), 0)),
            MemoryGrowBy => return size(entities.grow_memory(own, limits(), number(1))),
            TableSet => entities.references(bits(0), number(1), 1)?.fill(bits(2).clone()),
            TableFill => entities.references(bits(0), number(1), number(3))?.fill(bits(2).clone()),
            MemoryFill => entities.bytes(bits(0), number(1), number(3))?.fill(number(2) as u8),
            TableCopy | TableInit => {
                let copied = entities.references(bits(1), number(3), number(4))?.to_vec();
                entities.references(bits(0), number(2), number(4))?.clone_from_slice(&copied);
            }
            MemoryCopy | MemoryInit => {
                let copied = entities.bytes(bits(1), number(3), number(4))?.to_vec();
                entities.bytes(bits(0), number(2), number(4))?.copy_from_slice(&copied);
            }
            SegmentDrop => {
                entities.bytes.remove(&own);
                entities.references.remove(&own);
            }
            opcode => unreachable!("{opcode} works on no entity"),
        }
        Ok(Bits::default())
    }

    fn access(&mut self, inst: &Inst, ty: Type, operands: &[Operand]) -> Result<Bits, Trap> {
        let memory = &operands[0].bits;
        let address = operands[1].bits.count().saturating_add(memory.field(64, 64).low_u64());
        let size = u64::from(operands.get(2).map_or(ty, |value| value.ty).bits() / 8);
        let operation: Option<Opcode> = match inst.typed_immediate() {
            Some(Immediate::Atomic(operation)) => Some(operation),
            _ => None,
        };
        if (inst.is_atomic() || operation.is_some()) && !address.is_multiple_of(size) {
            return Err(Trap::Misaligned(address));
        }
        let is_shared = self.module.memory(symbol(memory)).is_some_and(|memory| memory.shared);
        let bytes = self.entities.bytes(memory, address, size)?;
        let old = Bits::from_bytes(bytes);
        let new = match operation {
            None if inst.opcode == MemoryLoad => return Ok(old),
            None => operands[2].bits.clone(),
            Some(AtomicNotify) => return Ok(Bits::default()),
            Some(AtomicWait) if !is_shared => return Err(Trap::Unshared),
            Some(AtomicWait) => return waited(&old, &operands[2..]),
            Some(operation) => updated(operation, &old, &operands[2..])?,
        };
        bytes.copy_from_slice(&new.to_bytes(size as usize));
        Ok(old)
    }
}
