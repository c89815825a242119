//! Loads, stores, atomics, copies and fills, as reads and writes of [places](super::places).

use mirl_ir::internal::Shape;
use mirl_ir::{Opcode, Value};

use super::Walked;
use super::flow::Frame;
use crate::contents::Contents;
use crate::fact::Fact;
use crate::provenance::Object;
use crate::range::Range;
use crate::report::Cause;
use crate::survey::{Synchronisation, synchronisation};

impl Frame<'_, '_> {
    /// Gives `None` if the instruction is no access.
    pub(super) fn access(&mut self, inst: Value, operands: &[Fact]) -> Walked<Option<Fact>> {
        let synchronises = match synchronisation(self.body, inst) {
            Some(Synchronisation::Atomic) => true,
            Some(Synchronisation::VolatileRead)
                if self.body.opcode(inst).shape() == Shape::Copy =>
            {
                self.is_shared(&operands[1])?
            }
            Some(Synchronisation::VolatileRead) => {
                self.is_shared(&self.address(inst, &operands[0]))?
            }
            None => false,
        };
        if !synchronises {
            return self.plain_access(inst, operands);
        }
        self.synchronise()?;
        let fact = self.plain_access(inst, operands)?;
        self.synchronise()?;
        Ok(fact)
    }

    /// Does an access as if no other thread ran. Gives `None` if the instruction is no access.
    fn plain_access(&mut self, inst: Value, operands: &[Fact]) -> Walked<Option<Fact>> {
        let (opcode, values) = (self.body.opcode(inst), self.body.operands(inst));
        let global =
            || Fact::pointer(Object::Symbol(self.body.inst(inst).symbol()), Range::just(0));
        match (opcode, opcode.shape()) {
            (Opcode::Load | Opcode::LoadPart, _) => {
                return Ok(Some(self.load_as(inst, &self.address(inst, &operands[0]))?));
            }
            (_, Shape::GetGlobal) => return Ok(Some(self.load_as(inst, &global())?)),
            (Opcode::Store | Opcode::StorePart, _) => self.store(
                inst,
                &self.address(inst, &operands[0]),
                &self.in_memory(values[1], &operands[1]),
                self.size(inst, values[1]),
            )?,
            (_, Shape::SetGlobal) => {
                self.store(inst, &global(), &operands[0], self.size(inst, values[0]))?
            }
            (_, Shape::Update(_) | Shape::Exchange | Shape::Wait) | (Opcode::AtomicNotify, _) => {
                let (address, size) =
                    (self.address(inst, &operands[0]), self.size(inst, values[1]));
                return self.atomic(inst, opcode, address, size, &operands[1..]).map(Some);
            }
            (_, Shape::Copy | Shape::Fill) => {
                self.bulk(inst, opcode == Opcode::MemFill, operands, values[2])?
            }
            (_, Shape::NextArgument) => {
                let size = self.checker.program.pointer_bits / 8;
                let buffer = self.load(inst, &operands[0], size.into())?.with_range(Range::ANY);
                self.store(inst, &operands[0], &buffer, size.into())?;
                return Ok(Some(self.load(inst, &buffer, 1)?.blurred()));
            }
            _ => return Ok(None),
        }
        Ok(Some(Fact::default()))
    }

    /// The address operand with the displacement of a legal access.
    fn address(&self, inst: Value, base: &Fact) -> Fact {
        let inst = self.body.inst(inst);
        let displacement = match inst.has_displacement().then(|| Value::from_bits(inst.immediate()))
        {
            Some(memory) if self.body.as_entity(memory).is_some() => {
                return self.place_in(memory, base);
            }
            Some(displacement) => self.fact(displacement),
            None => return base.clone(),
        };
        match (base.targets.is_empty(), displacement.targets.is_empty()) {
            (_, true) => base.with_range(base.range.plus(displacement.range)),
            (true, _) => {
                displacement.with_range(displacement.range.plus(base.range)).tainted(base.taint)
            }
            _ => Fact::from_any([base, &displacement]),
        }
    }

    /// How many bytes `inst` accesses to move `value`.
    pub(super) fn size(&self, inst: Value, value: Value) -> i128 {
        let (ty, layouts) = (self.body.ty(value), &self.checker.program.layouts);
        match self.body.inst(inst).part_bytes() {
            // A reference has no bytes, but a global holds one as it does a number.
            0 if ty.is_reference() => 1,
            0 => layouts.store_size(ty).into(),
            bytes => bytes.into(),
        }
    }

    /// The bits that only fill up the last byte become zeros.
    fn in_memory(&self, value: Value, fact: &Fact) -> Fact {
        match self.width(value).filter(|width| !width.is_multiple_of(8)) {
            Some(width) => fact.with_range(fact.range.unsigned(width)),
            None => fact.clone(),
        }
    }

    /// A load with the type of `inst`, which widens with zeros.
    pub(super) fn load_as(&mut self, inst: Value, address: &Fact) -> Walked<Fact> {
        let size = self.size(inst, inst);
        let mut fact = self.load(inst, address, size)?;
        if fact.targets.is_empty() {
            fact.range = self
                .width(inst)
                .map_or(Range::ANY, |width| fact.range.unsigned(8 * size as u32).wrapped(width));
        }
        Ok(fact)
    }

    pub(super) fn store(
        &mut self,
        inst: Value,
        address: &Fact,
        value: &Fact,
        size: i128,
    ) -> Walked {
        let value = Fact {
            taint: self.checker.trail.through(value.taint, (self.function, inst)),
            ..value.clone()
        };
        let new = value
            .parts
            .as_ref()
            .map_or_else(|| Contents::whole(0..size, &value), |parts| parts.slice(&(0..size)));
        self.write(inst, address, Range::just(size), &new, &value)
    }

    /// Applies `operation` to so many bytes. Where the machine has none such, it is a loop that tries until nobody has interfered.
    pub(super) fn atomic(
        &mut self,
        inst: Value,
        operation: Opcode,
        address: Fact,
        size: i128,
        operands: &[Fact],
    ) -> Walked<Fact> {
        use Opcode::*;
        let all = Fact::from_any(operands.iter().chain([&self.load(inst, &address, size)?]));
        if !matches!(
            operation,
            AtomicSwap | AtomicAdd | AtomicSub | AtomicAnd | AtomicOr | AtomicXor
        ) {
            self.require_public(inst, &all, Cause::Atomic);
        }
        self.store(inst, &address, &all, size)?;
        Ok(all)
    }

    /// The numbers that the length of a copy may be.
    pub(super) fn lengths(&mut self, inst: Value, length: Value) -> Range {
        let fact = self.fact(length);
        self.require_public(inst, &fact, Cause::Length);
        let is_declared = matches!(self.body.opcode(inst).shape(), Shape::Declared(..));
        let most = if is_declared { 64 } else { self.checker.program.pointer_bits };
        let width = self.width(length).unwrap_or(64).min(most);
        fact.numbers().unsigned(width)
    }

    pub(super) fn bulk(
        &mut self,
        inst: Value,
        is_fill: bool,
        operands: &[Fact],
        length: Value,
    ) -> Walked {
        let (source, lengths) = (&operands[1], self.lengths(inst, length));
        let read =
            if is_fill { Fact::from_any([source]) } else { self.load(inst, source, lengths.high)? };
        let any = Fact {
            taint: self.checker.trail.through(read.taint, (self.function, inst)),
            ..read.blurred()
        };
        let new = read
            .parts
            .as_deref()
            .cloned()
            .unwrap_or_else(|| Contents::spread(0..lengths.high, &any));
        self.write(inst, &operands[0], lengths, &new, &any)
    }
}
