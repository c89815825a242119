//! The instructions on references, tables and declared memories.
//!
//! The engine's structs and arrays are one object of unknown origin. An engine's write barrier branches on each reference
//! that is stored, so one that lies in an object or a table is public.

use mirl_ir::Opcode::*;
use mirl_ir::{Immediate, Value};

use super::Walked;
use super::flow::Frame;
use crate::fact::Fact;
use crate::provenance::{Object, Provenance};
use crate::range::Range;
use crate::report::Cause;

impl Frame<'_, '_> {
    pub(super) fn declared(&mut self, inst: Value, operands: &[Fact]) -> Walked<Fact> {
        let (opcode, values) = (self.body.opcode(inst), self.body.operands(inst));
        // The positions of the operands that say where, how many, and what is stored.
        let last = operands.len().saturating_sub(1);
        let (places, length, stored): (&[usize], _, _) = match opcode {
            StructNew | StructNewDefault | ArrayNewFixed => (&[], None, 0..operands.len()),
            ArrayNew | ArrayNewDefault => (&[], Some(last), 0..last),
            StructGet | ArrayLen => (&[0], None, 0..0),
            StructSet => (&[0], None, 1..2),
            ArrayGet | TableGet => (&[0, 1], None, 0..0),
            ArraySet | TableSet => (&[0, 1], None, 2..3),
            ArrayFill | TableFill => (&[0, 1], Some(last), 2..3),
            TableGrow => (&[], Some(last), 1..2),
            ArrayNewSegment => (&[1], Some(last), 0..0),
            ArrayCopy | ArrayInit | TableCopy | TableInit => (&[0, 1, 2, 3], Some(last), 0..0),
            MemoryLoad | MemoryStore | MemoryAtomic | MemoryFill | MemoryCopy | MemoryInit => {
                return self.declared_access(inst, operands);
            }
            TableSize | SegmentDrop | MemorySizeOf | MemoryGrowBy => return Ok(Fact::default()),
            RefCast | RefConvert => return Ok(operands[0].clone()),
            RefIsNull | RefEq | RefTest | RefI31 | I31GetS | I31GetU | Relaxed => {
                return Ok(self.computed(inst, operands));
            }
            _ => unreachable!("`{opcode}` works on nothing that is declared"),
        };
        places.iter().for_each(|&at| self.require_public(inst, &operands[at], Cause::Address));
        length.into_iter().for_each(|at| self.require_public(inst, &operands[at], Cause::Length));
        let address =
            Fact::foreign().tainted(places.iter().map(|&at| operands[at].taint).collect());
        for at in stored {
            if self.body.ty(values[at]).is_reference() {
                self.require_public(inst, &operands[at], Cause::Branch);
            } else if operands[at].taint.is_secret()
                || !operands[at].targets.is_empty()
                || operands[at].provenance.has_pointees()
            {
                self.store(inst, &address, &operands[at].blurred(), 1)?;
            }
        }
        match opcode {
            StructGet | ArrayGet if !self.body.ty(inst).is_reference() => {
                Ok(self.load(inst, &address, 1)?.with_range(Range::ANY))
            }
            _ => Ok(address),
        }
    }

    /// An instruction that touches no memory.
    fn computed(&mut self, inst: Value, operands: &[Fact]) -> Fact {
        let (body, all) = (self.body, Fact::from_any(operands));
        let first = body.ty(body.operands(inst)[0]);
        if body.inst(inst).has_effect() && first.is_nullable() {
            self.require_public(inst, &all, Cause::Branch);
        } else if first.lane_type().is_float() {
            self.require_public(inst, &all, Cause::Float);
        }
        all
    }

    fn declared_access(&mut self, inst: Value, operands: &[Fact]) -> Walked<Fact> {
        let (opcode, values) = (self.body.opcode(inst), self.body.operands(inst));
        let is_between = matches!(opcode, MemoryCopy | MemoryInit);
        let place = self.place_in(values[0], &operands[1 + usize::from(is_between)]);
        let synchronises = opcode == MemoryAtomic || self.body.inst(inst).is_atomic();
        if synchronises {
            self.synchronise()?;
        }
        let mut result = Fact::default();
        match (opcode, self.body.inst(inst).typed_immediate()) {
            (MemoryLoad, _) => result = self.load_as(inst, &place)?,
            (MemoryStore, _) => {
                self.store(inst, &place, &operands[2], self.size(inst, values[2]))?
            }
            (MemoryAtomic, Some(Immediate::Atomic(operation))) => {
                result = self.atomic(
                    inst,
                    operation,
                    place,
                    self.size(inst, values[2]),
                    &operands[2..],
                )?;
            }
            (MemoryFill, _) => self.bulk(inst, true, &[place, operands[2].clone()], values[3])?,
            (MemoryCopy, _) => {
                self.bulk(inst, false, &[place, self.place_in(values[1], &operands[3])], values[4])?
            }
            (MemoryInit, _) => {
                self.require_public(inst, &operands[3], Cause::Address);
                self.bulk(
                    inst,
                    true,
                    &[place, Fact::foreign().tainted(operands[3].taint)],
                    values[4],
                )?;
            }
            _ => unreachable!("`{opcode}` accesses no declared memory"),
        }
        if synchronises {
            self.synchronise()?;
        }
        Ok(result)
    }

    /// The place at `address` in `memory`, which is an entity with an offset.
    ///
    /// Objects are known in one memory only. In any other, an address may also lead anywhere, and so overwrites nothing for certain.
    pub(super) fn place_in(&self, memory: Value, address: &Fact) -> Fact {
        let is_main = self.body.as_entity(memory) == self.checker.program.main_memory;
        let place = address.with_range(address.range.plus(self.fact(memory).range));
        if is_main { place } else { place.with_range(Range::ANY).leading_to(Provenance::ESCAPED) }
    }

    pub(super) fn names_stack_pointer(&self, inst: Value) -> bool {
        self.body.inst(inst).named_symbol() == self.checker.program.stack_pointer
    }

    /// An access to the stack pointer of a standalone module. What lies below it is the function's own.
    pub(super) fn stack_pointer(&mut self, inst: Value, operands: &[Fact]) -> Fact {
        operands.iter().for_each(|top| self.require_public(inst, top, Cause::Length));
        match self.graph.only_stack_read == Some(inst) {
            true => Fact::pointer(Object::Frame(self.function), Range::just(0)),
            false => Fact::pointer(Object::Stack(self.function), Range::ANY),
        }
    }
}
