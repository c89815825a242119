//! Reads and writes all the bytes that an address may stand for.
//!
//! A write replaces what was known only if it surely hits certain bytes of one object. Any other adds to it.

use std::ops::Range as Bytes;
use std::rc::Rc;

use mirl_ir::Value;

use super::flow::Frame;
use super::{Mode, Walked};
use crate::contents::{ALL, Contents};
use crate::fact::Fact;
use crate::provenance::{Object, Provenance};
use crate::range::Range;
use crate::report::Cause;
use crate::trail::Taint;

/// An access at so few offsets touches only those, and not the bytes between them.
const MAX_OFFSETS: i128 = 64;
/// An access that may touch more has an index that could not be bounded.
const MAX_BOUNDED_BYTES: i128 = 1 << 24;
/// A pointer with more targets is stored as one of unknown origin, or each cell of a table would hold them all.
const MAX_STORED_TARGETS: usize = 64;

/// How many cells are moved aside, to make room for others, in the time of one step.
const CELLS_PER_MOVE: usize = 128;

/// Whether `address` may be a pointer of unknown origin, and not just a known one or null.
fn is_wild(address: &Fact) -> bool {
    address.targets.is_empty() || address.provenance.includes(Provenance::ESCAPED)
}

/// The bytes that an access of up to `size` may touch.
fn hull(object: Object, offsets: Range, size: i128) -> Bytes<i128> {
    if object.is_single() { offsets.low..offsets.high + size } else { ALL }
}

/// The bytes that an access of up to `size` may touch, as several ranges where there are gaps between them.
fn touched(object: Object, offsets: Range, size: i128) -> Vec<Bytes<i128>> {
    match offsets.few(MAX_OFFSETS).filter(|_| object.is_single() && offsets.step > size) {
        Some(starts) => starts.map(|start| start..start + size).collect(),
        None => vec![hull(object, offsets, size)],
    }
}

impl Frame<'_, '_> {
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
                if cells == 0 && !bytes.is_empty() && self.mode == Mode::Annotated {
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

    /// Whether an access to `bytes` is too vague to refuse a program for. No secret annotations say what the parts of a
    /// caller's object are for, and its heap is all one object.
    fn is_guess(&self, bytes: &Bytes<i128>) -> bool {
        self.mode != Mode::Annotated && bytes.end - bytes.start > MAX_BOUNDED_BYTES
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
                self.checker.spend(contents.size() / CELLS_PER_MOVE + new.size())?;
                continue;
            }
            for bytes in touched(object, offsets, sizes.high) {
                let taint = if self.is_guess(&bytes) { any.taint.doubted() } else { any.taint };
                let contents = self.state.memory.get_mut(&self.checker.lasting, object);
                contents
                    .add(&bytes, &Contents::spread(bytes.clone(), &Fact { taint, ..any.clone() }));
                self.checker.spend(contents.size() / CELLS_PER_MOVE + contents.size_of(&bytes))?;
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
}
