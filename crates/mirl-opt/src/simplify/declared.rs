//! Reads and writes of fields, elements, tables and declared memories.
//!
//! These trap, and what they have written is seen after a trap. So one goes only if an earlier access of the same place
//! has shown that it cannot trap, or if a later one takes its trap over with no effect between the two.

use mirl_ir::Opcode::*;
use mirl_ir::internal::{Inst, Properties};
use mirl_ir::{Flags, Type, Value};

use super::Walk;
use super::memory::Version;
use crate::alias::Place;
use crate::references::{accessed_position, initial_member, uncast};
use crate::work::is_movable;

/// How many instructions a write looks back over, for its allocation or for a write that it makes dead.
const MAX_DISTANCE: usize = 16;

impl Walk<'_> {
    #[inline(never)]
    pub(super) fn settle_declared_read(&mut self, read: Value) -> Value {
        self.fold_offset(read);
        self.narrow_result(read);
        let Some(place) = Place::of_declared(self.cx, self.body, read) else {
            return self.keep_effect(read);
        };
        let is_immutable = self.body.is_immutable_read(self.cx.module.types(), read);
        let version = if is_immutable { Version::default() } else { self.last_write(place) };
        let (inst, ty) = (*self.body.inst(read), self.body.ty(read));
        let known = match inst.opcode {
            _ if let Some(stored) = self.stored(version, place) => Some(stored),
            TableGet => {
                let function =
                    self.known_entry(self.body.inst(inst.operand(0)).symbol(), inst.operand(1));
                function.and_then(|function| self.reference_to(function, ty))
            }
            MemoryLoad => None,
            _ => self.initial_value(read, version).or_else(|| self.known_constant(read)),
        };
        known.filter(|&known| self.fits(known, ty)).unwrap_or_else(|| {
            let settled = self.number_access(read, version);
            if settled == read && is_immutable {
                self.learn_constant_type(read);
            }
            settled
        })
    }

    #[inline(never)]
    pub(super) fn settle_declared_write(&mut self, write: Value) -> Value {
        self.fold_offset(write);
        self.check_object(write);
        match Place::of_declared(self.cx, self.body, write) {
            _ if self.fold_into_allocation(write).is_some() => write,
            Some(place) => self.settle_write(write, place),
            None => self.keep_effect(write),
        }
    }

    /// Settles an instruction that writes its last operand to `place`.
    pub(super) fn settle_write(&mut self, write: Value, place: Place) -> Value {
        let (version, value) = (self.last_write(place), self.body.operands(write).last().copied());
        if self.stored(version, place).or_else(|| self.initial_value(write, version)) == value {
            return write;
        }
        if let Some((earlier, _)) =
            self.writer(version).filter(|&(it, own)| own == place && self.is_unseen(it, place))
        {
            self.body.inst_mut(write).flags = self.body.inst(earlier).flags;
            *self.body.inst_mut(earlier) = Inst::new(Any, &[]);
        }
        self.keep_effect(write)
    }

    /// Whether `write` is among the last instructions of the block, and nothing since could tell that it has run.
    fn is_unseen(&self, write: Value, place: Place) -> bool {
        let Some(later) = self.settled_since(write) else { return false };
        let may_trap = |value| {
            let inst = self.body.inst(value);
            inst.opcode.is(Properties::MAY_TRAP) && !inst.flags.contains(Flags::UNCHECKED)
        };
        let is_apart = |value| match self.body.opcode(value) {
            StructNew | ArrayNewFixed | RefCast | ArrayLen | I31GetS | I31GetU => true,
            GlobalGet | GlobalSet => {
                Place::of_global(self.cx, self.body, value).is_some_and(|other| other != place)
            }
            StructGet | StructSet | ArrayGet | ArraySet => {
                Place::of_declared(self.cx, self.body, value)
                    .is_some_and(|other| !self.aliases().may_overlap(other, place))
            }
            _ => false,
        };
        // What follows a check may count on it.
        later.iter().all(|&it| {
            is_movable(self.body, it) || !may_trap(write) && !may_trap(it) && is_apart(it)
        })
    }

    /// The instructions of the block in hand that follow `inst`, if it is one of the last few.
    fn settled_since(&self, inst: Value) -> Option<&[Value]> {
        let settled = &self.state.settled;
        let count = settled.iter().rev().take(MAX_DISTANCE).position(|&it| it == inst)?;
        Some(&settled[settled.len() - count..])
    }

    /// What the place of `access` started as, if its object is new and `version` is no later than that.
    fn initial_value(&mut self, access: Value, version: Version) -> Option<Value> {
        let position = accessed_position(self.body, access)?;
        let object = uncast(self.body, self.body.inst(access).operand(0));
        initial_member(self.body, object, position).filter(|_| version <= self.info(object).version)
    }

    /// Has an object that nothing has used yet be made here, with the value of `write` in it.
    fn fold_into_allocation(&mut self, write: Value) -> Option<()> {
        let position = accessed_position(self.body, write)? as usize;
        let (object, value) =
            (self.body.inst(write).operand(0), *self.body.operands(write).last()?);
        let is_listed = matches!(self.body.opcode(object), StructNew | ArrayNewFixed);
        let later = self
            .settled_since(object)
            .filter(|_| is_listed && position < self.body.operands(object).len())?;
        (value != object && later.iter().all(|&it| !self.body.operands(it).contains(&object)))
            .then_some(())?;
        let old_position = self.state.settled.len() - later.len() - 1;
        self.state.settled[old_position..].rotate_left(1);
        self.body.operands_mut(object)[position] = value;
        self.body.set_origin(object, self.body.origin(write));
        self.info(object).version = self.state.memory.version;
        Some(())
    }

    /// A subtype may narrow a field that is not mutable.
    fn narrow_result(&mut self, read: Value) {
        if let Some(field) = self
            .body
            .accessed_field(self.cx.module.types(), read)
            .filter(|it| it.ty != self.body.ty(read))
        {
            self.body.set_type(read, field.ty);
            self.has_changed = true;
        }
    }

    /// Moves a constant from the address of an access to its offset, if their sum does not wrap.
    fn fold_offset(&mut self, access: Value) -> Option<()> {
        matches!(self.body.opcode(access), MemoryLoad | MemoryStore).then_some(())?;
        let inst = *self.body.inst(access);
        let (memory, address) = (*self.body.inst(inst.operand(0)), inst.operand(1));
        let (base, constant) = self.sum_without_wrap(address)?;
        let greatest = if self.body.ty(address) == Type::I32 { u32::MAX.into() } else { u64::MAX };
        let offset = memory.bits().checked_add(constant).filter(|&offset| offset <= greatest)?;
        let entity = self.body.entity(memory.symbol(), offset);
        let entity = self.intern(entity);
        self.body.operands_mut(access)[..2].copy_from_slice(&[entity, base]);
        self.has_changed = true;
        Some(())
    }
}
