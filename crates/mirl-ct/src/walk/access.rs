//! Loads, stores, atomics, copies and fills.
//!
//! A store replaces what was known only if it surely writes certain bytes of one object. Any other adds to it.

use std::ops::Range as Bytes;
use std::rc::Rc;

use mirl_ir::internal::Shape;
use mirl_ir::{Opcode, Value};

use super::flow::Frame;
use super::{Mode, Walked};
use crate::contents::{ALL, Contents};
use crate::fact::Fact;
use crate::provenance::{Object, Provenance};
use crate::range::Range;
use crate::report::Cause;
use crate::survey::{Synchronisation, synchronisation};
use crate::trail::Taint;

/// An access at so few offsets touches only those, and not the bytes between them.
const MAX_OFFSETS: i128 = 64;
/// An access that may touch more has an index that could not be bounded.
const MAX_BOUNDED_BYTES: i128 = 1 << 24;
/// A pointer with more targets is stored as one of unknown origin, or each cell of a table would hold them all.
const MAX_STORED_TARGETS: usize = 64;

/// Whether `address` may be a pointer of unknown origin, and not just a known one or null.
fn is_wild(address: &Fact) -> bool {
    address.targets.is_empty() || address.provenance.includes(Provenance::ESCAPED)
}

/// The bytes that an access of up to `size` may touch.
fn hull(object: Object, offsets: Range, size: i128) -> Bytes<i128> {
    if object.is_single() { offsets.low..offsets.high + size } else { ALL }
}

/// The same, as several ranges where there are gaps between them.
fn touched(object: Object, offsets: Range, size: i128) -> Vec<Bytes<i128>> {
    match offsets.few(MAX_OFFSETS).filter(|_| object.is_single() && offsets.step > size) {
        Some(starts) => starts.map(|start| start..start + size).collect(),
        None => vec![hull(object, offsets, size)],
    }
}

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

    /// The same, as if no other thread ran.
    fn plain_access(&mut self, inst: Value, operands: &[Fact]) -> Walked<Option<Fact>> {
        let (opcode, values) = (self.body.opcode(inst), self.body.operands(inst));
        let variable =
            || Fact::pointer(Object::Symbol(self.body.inst(inst).symbol()), Range::just(0));
        match (opcode, opcode.shape()) {
            (Opcode::Load | Opcode::LoadPart, _) => {
                return Ok(Some(self.load_as(inst, &self.address(inst, &operands[0]))?));
            }
            (_, Shape::GetVariable) => return Ok(Some(self.load_as(inst, &variable())?)),
            (Opcode::Store | Opcode::StorePart, _) => self.store(
                inst,
                &self.address(inst, &operands[0]),
                &self.in_memory(values[1], &operands[1]),
                self.size(inst, values[1]),
            )?,
            (_, Shape::SetVariable) => {
                self.store(inst, &variable(), &operands[0], self.size(inst, values[0]))?
            }
            (_, Shape::Update(_) | Shape::Exchange | Shape::Wait) | (Opcode::AtomicNotify, _) => {
                return self.atomic(inst, operands).map(Some);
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
        let Some(displacement) =
            inst.has_displacement().then(|| self.fact(Value::from_bits(inst.immediate())))
        else {
            return base.clone();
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
    fn size(&self, inst: Value, value: Value) -> i128 {
        let (ty, layouts) = (self.body.ty(value), &self.checker.program.layouts);
        match self.body.inst(inst).part_bytes {
            0 if ty.is_aggregate() => layouts.of(ty).size.into(),
            0 => layouts.bits(ty).div_ceil(8).into(),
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
    fn load_as(&mut self, inst: Value, address: &Fact) -> Walked<Fact> {
        let size = self.size(inst, inst);
        let mut fact = self.load(inst, address, size)?;
        if fact.targets.is_empty() {
            fact.range = self
                .width(inst)
                .map_or(Range::ANY, |width| fact.range.unsigned(8 * size as u32).wrapped(width));
        }
        Ok(fact)
    }

    pub(super) fn load(&mut self, inst: Value, address: &Fact, size: i128) -> Walked<Fact> {
        self.check_address(inst, address);
        let (mut facts, mut guessed) = (Vec::new(), Taint::PUBLIC);
        for (object, offsets) in address.places(self.checker.program.pointer_bits) {
            self.depend_on(object);
            let contents = Rc::clone(self.state.memory.get(&self.checker.lasting, object));
            let is_exact = object.is_single()
                && (offsets.step == 0 || offsets.step > size && offsets.few(MAX_OFFSETS).is_some());
            for bytes in touched(object, offsets, size) {
                let cells = contents.size_of(&bytes);
                self.checker.spend(cells)?;
                let mut fact =
                    if is_exact { contents.read(&bytes) } else { contents.any_of(&bytes) };
                if self.is_guess(&bytes) && contents.facts().any(|held| !held.taint.is_secret()) {
                    fact.taint = fact.taint.doubted();
                }
                if cells == 0 && !bytes.is_empty() && self.mode == Mode::Marked {
                    guessed.add(self.checker.stale);
                }
                facts.push(fact);
            }
            if self.is_escaped_global(object) && self.checker.program.is_writable(object) {
                guessed.add(self.checker.lasting.exposure.scattered);
            }
        }
        let mut fact = Fact::join_all(facts).unwrap_or_default();
        if is_wild(address) {
            let locals = self.guessed_locals(address)?;
            guessed.add(self.state.memory.secret_in(&self.checker.lasting, locals).doubted());
            guessed.add(self.checker.lasting.exposure.escaped);
            fact = fact.leading_to(address.provenance);
        }
        Ok(fact.tainted(address.taint).tainted(guessed))
    }

    fn check_address(&mut self, inst: Value, address: &Fact) {
        self.require_public(inst, address, Cause::Address);
        if address.provenance.includes(Provenance::LOST) && !address.taint.is_secret() {
            self.report(inst, Cause::UnknownAddress, Taint::PUBLIC);
        }
    }

    /// Whether an access to `bytes` is too vague to refuse a program for. No marks say what the parts of a
    /// caller's object are for, and its heap is all one object.
    fn is_guess(&self, bytes: &Bytes<i128>) -> bool {
        self.mode != Mode::Marked && bytes.end - bytes.start > MAX_BOUNDED_BYTES
    }

    fn is_escaped_global(&self, object: Object) -> bool {
        matches!(object, Object::Symbol(global) if self.checker.survey.symbols[global].escapes)
    }

    /// The local objects that a pointer of unknown origin may lead into.
    fn guessed_locals(&mut self, address: &Fact) -> Walked<Vec<Object>> {
        let memory = &self.state.memory;
        self.checker.spend(memory.size())?;
        let unknown = Fact::default().leading_to(address.provenance);
        let reached =
            memory.reachable(memory.behind(&unknown).chain(memory.escaped.iter().copied()));
        Ok(reached.into_iter().filter(|object| object.is_local()).collect())
    }

    fn store(&mut self, inst: Value, address: &Fact, value: &Fact, size: i128) -> Walked {
        let value = Fact {
            taint: self.checker.trail.through(value.taint, (self.function, inst)),
            ..value.clone()
        };
        let new = value
            .pieces
            .as_ref()
            .map_or_else(|| Contents::whole(0..size, &value), |pieces| pieces.slice(&(0..size)));
        self.write(inst, address, Range::just(size), &new, &value)
    }

    /// Writes as many bytes as `sizes` allows: `new` if both their place and their number are known, and
    /// otherwise any part of `any`.
    pub(super) fn write(
        &mut self,
        inst: Value,
        address: &Fact,
        sizes: Range,
        new: &Contents,
        any: &Fact,
    ) -> Walked {
        self.check_address(inst, address);
        if sizes.high == 0 {
            return Ok(());
        }
        let has_many_targets = any.targets.len() > MAX_STORED_TARGETS;
        if has_many_targets || address.is_loose() || address.targets.iter().any(|to| !to.is_local())
        {
            self.state.memory.escape(any);
        }
        let is_certain =
            address.targets.len() == 1 && !address.is_loose() && !address.taint.is_secret();
        let mut any = any.clone().tainted(address.taint);
        if has_many_targets {
            any = Fact::foreign().leading_to(any.provenance).tainted(any.taint);
        }
        for (object, offsets) in address.places(self.checker.program.pointer_bits) {
            if !self.checker.program.is_writable(object) {
                continue;
            }
            self.depend_on(object);
            if self.is_escaped_global(object) {
                self.checker.lasting.expose(any.taint);
            }
            if is_certain && object.is_single() && offsets.step == 0 && sizes.step == 0 {
                let contents = self.state.memory.get_mut(&self.checker.lasting, object);
                contents
                    .replace(&hull(object, offsets, sizes.high), new.clone().moved(offsets.low));
                self.checker.spend(contents.size() / 8 + new.size())?;
                continue;
            }
            for bytes in touched(object, offsets, sizes.high) {
                let taint = if self.is_guess(&bytes) { any.taint.doubted() } else { any.taint };
                let contents = self.state.memory.get_mut(&self.checker.lasting, object);
                contents
                    .add(&bytes, &Contents::spread(bytes.clone(), &Fact { taint, ..any.clone() }));
                self.checker.spend(contents.size() / 64 + contents.size_of(&bytes))?;
            }
        }
        if is_wild(address) { self.scatter(address, any.taint.doubted()) } else { Ok(()) }
    }

    /// Writes through a pointer of unknown origin, wherever that may lead.
    fn scatter(&mut self, address: &Fact, taint: Taint) -> Walked {
        let mut objects = self.guessed_locals(address)?;
        objects.extend(self.state.memory.globals().filter(|&own| self.is_escaped_global(own)));
        self.checker.lasting.expose(taint);
        self.checker.lasting.exposure.scattered.add(taint);
        let written = Fact::foreign().tainted(taint);
        objects.into_iter().try_for_each(|object| self.overwrite(object, &written))
    }

    /// Where the machine has no such operation, it is a loop that tries until nobody has interfered.
    fn atomic(&mut self, inst: Value, operands: &[Fact]) -> Walked<Fact> {
        use Opcode::*;
        let (address, size) =
            (self.address(inst, &operands[0]), self.size(inst, self.body.operands(inst)[1]));
        let all = Fact::from_any(operands[1..].iter().chain([&self.load(inst, &address, size)?]));
        if !matches!(
            self.body.opcode(inst),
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
        let width = self.width(length).unwrap_or(64).min(self.checker.program.pointer_bits);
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
            .pieces
            .as_deref()
            .cloned()
            .unwrap_or_else(|| Contents::spread(0..lengths.high, &any));
        self.write(inst, &operands[0], lengths, &new, &any)
    }
}
