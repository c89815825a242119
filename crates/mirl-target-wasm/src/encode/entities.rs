//! The instructions that name a table, a declared memory or a segment, other than loads and stores.

use mirl_ir::{Opcode, Symbol, Value};
use mirl_object::RelocKind;

use super::Encoder;
use crate::encoded::Referent;

const TABLE_GET: u8 = 0x25;
const TABLE_SET: u8 = 0x26;
const MEMORY_SIZE: u8 = 0x3f;
const MEMORY_GROW: u8 = 0x40;

/// The prefix of the opcodes below.
const BULK: u8 = 0xfc;
const MEMORY_INIT: u8 = 8;
const DATA_DROP: u8 = 9;
const MEMORY_COPY: u8 = 10;
const MEMORY_FILL: u8 = 11;
const TABLE_INIT: u8 = 12;
const ELEM_DROP: u8 = 13;
const TABLE_COPY: u8 = 14;
const TABLE_GROW: u8 = 15;
const TABLE_SIZE: u8 = 16;
const TABLE_FILL: u8 = 17;

impl Encoder<'_> {
    #[inline(never)]
    #[expect(clippy::wildcard_enum_match_arm, reason = "`select` names every opcode")]
    pub(super) fn on_entity(&mut self, value: Value) {
        use Opcode::*;
        let body = &self.plan.legal.body;
        let entity = |position: usize| body.inst(body.operands(value)[position]).symbol();
        // The opcode, and the positions of the operands that are its immediates.
        let (opcode, positions): (&[u8], &[usize]) = match body.opcode(value) {
            TableGet => (&[TABLE_GET], &[0]),
            TableSet => (&[TABLE_SET], &[0]),
            TableSize => (&[BULK, TABLE_SIZE], &[0]),
            TableGrow => (&[BULK, TABLE_GROW], &[0]),
            TableFill => (&[BULK, TABLE_FILL], &[0]),
            TableCopy => (&[BULK, TABLE_COPY], &[0, 1]),
            TableInit => (&[BULK, TABLE_INIT], &[1, 0]),
            SegmentDrop if self.holds_references(entity(0)) => (&[BULK, ELEM_DROP], &[0]),
            SegmentDrop => (&[BULK, DATA_DROP], &[0]),
            MemorySizeOf => (&[MEMORY_SIZE], &[0]),
            MemoryGrowBy => (&[MEMORY_GROW], &[0]),
            MemoryFill => (&[BULK, MEMORY_FILL], &[0]),
            MemoryCopy => (&[BULK, MEMORY_COPY], &[0, 1]),
            MemoryInit => (&[BULK, MEMORY_INIT], &[1, 0]),
            opcode => unreachable!("`{opcode}` names no entity"),
        };
        self.out.bytes.extend_from_slice(opcode);
        positions.iter().for_each(|&position| self.entity(entity(position)));
    }

    /// Writes the index of an entity. That of a sole table or memory is the one byte that wasm 1.0 has there.
    pub(super) fn entity(&mut self, symbol: Symbol) {
        let module = self.plan.cx.module();
        if self.plan.cx.is_sole(symbol) {
            self.out.bytes.push(0);
        } else if module.table(symbol).is_some() {
            self.index_of(RelocKind::TableNumberLeb, Referent::Symbol(symbol));
        } else if module.memory(symbol).is_some() {
            self.index_of(RelocKind::MemoryIndexLeb, Referent::Symbol(symbol));
        } else if self.holds_references(symbol) {
            self.index_of(RelocKind::ElementIndexLeb, Referent::Segment(symbol));
        } else {
            self.index_of(RelocKind::DataIndexLeb, Referent::Segment(symbol));
        }
    }

    pub(super) fn holds_references(&self, segment: Symbol) -> bool {
        self.plan.cx.module().segment(segment).is_some_and(|own| own.element_type().is_some())
    }
}
