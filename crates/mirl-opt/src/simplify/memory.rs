//! Forwards stored and loaded values to later loads, and drops stores that change nothing.
//!
//! Each write makes a new *version* of memory, which names the one before it. A load walks back past the
//! writes that cannot touch it, for a bounded number of steps. Where it stops is part of its value number.
//! A merge repeats the writes of the ways that lead to it, and a loop's header those of its loop, if they are few.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Binding, Inst, StackLocation};
use mirl_ir::{Block, Opcode, Value};
use smallvec::SmallVec;

use super::Walk;
use crate::alias::{Aliases, Clobber, Place, is_ordered};
use crate::loops::writes::LoopWrites;

const MAX_STEPS: usize = 24;
/// How many writes a merge or a loop may have, before it is taken to write everything.
const MAX_MERGED: usize = 12;
/// How many stores wait to be overwritten.
const MAX_UNREAD: usize = 8;
/// How many variables of one slot are told of a deleted store.
const MAX_VARIABLES: usize = 256;

/// The state of memory after a write or a merge. The default is that at the function's entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd)]
pub(super) struct Version(u32);

impl Version {
    pub(super) fn number(self) -> u32 {
        self.0
    }
}

#[derive(Clone, Copy, Debug)]
struct Write {
    before: Version,
    clobber: Clobber,
    /// The instruction, if it is a plain store or copy and no merge lies between.
    inst: Option<Value>,
}

#[derive(Debug, Default)]
pub(super) struct Memory {
    writes: Vec<Write>,
    pub(super) version: Version,
    at_end: SecondaryMap<Block, Version>,
    loop_writes: LoopWrites,
    merged: Vec<Clobber>,
    /// The block's latest plain stores that nothing since could have read, in order. No trap has come between.
    pub(super) unread_stores: SmallVec<[Value; MAX_UNREAD]>,
    /// The stack locations of variables, sorted by slot, and what deleted stores have made of them in this block.
    stack_locations: Vec<StackLocation>,
    pub(super) bindings: Vec<Binding>,
}

impl Memory {
    fn write(&mut self, clobber: Clobber, inst: Option<Value>) {
        self.writes.push(Write { before: self.version, clobber, inst });
        self.version = Version(self.writes.len() as u32 - 1);
    }
}

impl Walk<'_> {
    pub(super) fn start_memory(&mut self) {
        self.state.memory.writes.clear();
        self.state.memory.stack_locations.clear();
        self.state
            .memory
            .stack_locations
            .extend(self.body.debug_info.iter().flat_map(|info| &info.stack_locations));
        self.state.memory.stack_locations.sort_by_key(|stored| stored.slot);
        self.state.memory.write(Clobber::Everything, None);
        let mut loop_writes = std::mem::take(&mut self.state.memory.loop_writes);
        loop_writes.compute(self.body, self.cfg, self.loops, |inst| self.clobber(inst));
        self.state.memory.loop_writes = loop_writes;
    }

    fn clobber(&self, value: Value) -> Option<Clobber> {
        self.ipo.clobber(self.cx, self.body, value)
    }

    pub(super) fn enter_memory(&mut self) {
        let (block, mut merged) = (self.block, std::mem::take(&mut self.state.memory.merged));
        self.state.memory.unread_stores.clear();
        match self.merge(&mut merged) {
            Some(start) => {
                self.state.memory.version = start;
                if self.loops.is_header(block) {
                    merged.extend(self.state.memory.loop_writes.of(block));
                }
                merged.iter().for_each(|&clobber| self.state.memory.write(clobber, None));
            }
            None => self.state.memory.write(Clobber::Everything, None),
        }
        merged.clear();
        self.state.memory.merged = merged;
    }

    /// The last version that all ways into the block have in common. `merged` gets their writes since then.
    fn merge(&self, merged: &mut Vec<Clobber>) -> Option<Version> {
        let (memory, mut versions) = (&self.state.memory, SmallVec::<[Version; 4]>::new());
        for incoming in self.cfg.incoming(self.block) {
            if self.is_retreating(incoming) {
                self.dominators.dominates(self.block, incoming.from).then_some(())?;
            } else if self.state.is_taken[incoming.edge]
                && !versions.contains(&memory.at_end[incoming.from])
            {
                versions.push(memory.at_end[incoming.from]);
                (versions.len() <= MAX_MERGED).then_some(())?;
            }
        }
        // A version is later than the one before it, so the latest cannot be the common one.
        while versions.len() > 1 && merged.len() < MAX_MERGED {
            let latest = (0..versions.len()).max_by_key(|&at| versions[at].0)?;
            let Write { before, clobber, .. } =
                memory.writes[versions.swap_remove(latest).0 as usize];
            matches!(clobber, Clobber::Place(_) | Clobber::Call { .. }).then_some(())?;
            merged.push(clobber);
            versions.extend((!versions.contains(&before)).then_some(before));
        }
        versions.pop().filter(|_| versions.is_empty())
    }

    pub(super) fn leave_memory(&mut self) {
        self.state.memory.at_end[self.block] = self.state.memory.version;
    }

    pub(super) fn settle_effect(&mut self, value: Value) -> Value {
        use Opcode::*;
        let inst = *self.body.inst(value);
        match inst.opcode {
            _ if is_ordered(&inst) => {}
            Store | MemCopy | MemMove | MemFill | LifetimeStart | LifetimeEnd
                if self.provenance.is_never_read(self.body, inst.operand(0)) =>
            {
                return value;
            }
            Load => return self.settle_load(value, &inst),
            Store => return self.settle_store(value, &inst),
            GlobalGet => return self.settle_global_read(value),
            GlobalSet if self.ipo.summary.usage.is_tracked(inst.symbol()) => {
                return self.settle_global_write(value);
            }
            RootToPtr | PtrToRoot => return self.settle_root_conversion(value),
            StructGet | ArrayGet | TableGet | MemoryLoad => {
                return self.settle_declared_read(value);
            }
            StructSet | ArraySet | TableSet | MemoryStore => {
                return self.settle_declared_write(value);
            }
            StructNew | ArrayNew | ArrayNewFixed => {
                self.info(value).version = self.state.memory.version
            }
            SegmentDrop
                if self.ipo.summary.usage.is_unread(self.body.inst(inst.operand(0)).symbol()) =>
            {
                return value;
            }
            TrapIf if self.known_truth(inst.operand(0)) == Some(false) => return value,
            MemCopy | MemMove | MemFill if self.body.as_constant(inst.operand(2)) == Some(0) => {
                return value;
            }
            MemCopy => self.copy_from_original(value),
            CallIndirect | InvokeIndirect => self.make_direct(value, &inst),
            Call | Invoke => {
                self.info(value).version = self.state.memory.version;
                self.drop_unused_arguments(value);
            }
            _ => {}
        }
        self.keep_effect(value)
    }

    /// Keeps an instruction that may write, trap, or read any memory.
    pub(super) fn keep_effect(&mut self, value: Value) -> Value {
        let inst = *self.body.inst(value);
        if let Some(clobber) = self.clobber(value) {
            self.state.memory.write(clobber, Some(value).filter(|_| !is_ordered(&inst)));
        }
        if !matches!(inst.opcode, Opcode::LifetimeStart | Opcode::LifetimeEnd) {
            self.state.memory.unread_stores.clear();
        }
        self.keep(value)
    }

    /// The last write that may have touched `place`.
    pub(super) fn last_write(&self, place: Place) -> Version {
        let mut version = self.state.memory.version;
        for _ in 0..MAX_STEPS {
            let Write { before, clobber, .. } = self.state.memory.writes[version.0 as usize];
            if self.aliases().may_touch(clobber, place) {
                break;
            }
            version = before;
        }
        version
    }

    /// The instruction that made `version` and the place that it wrote, if those are known.
    pub(super) fn writer(&self, version: Version) -> Option<(Value, Place)> {
        let Write { clobber: Clobber::Place(place), inst, .. } =
            self.state.memory.writes[version.0 as usize]
        else {
            return None;
        };
        Some((inst?, place))
    }

    /// The value that the write of `version` left at `place`, if it wrote just that.
    pub(super) fn stored(&self, version: Version, place: Place) -> Option<Value> {
        use Opcode::*;
        let (inst, _) = self.writer(version).filter(|&(_, written)| written == place)?;
        let is_store = matches!(
            self.body.opcode(inst),
            Store | GlobalSet | StructSet | ArraySet | TableSet | MemoryStore
        );
        self.body.operands(inst).last().copied().filter(|_| is_store)
    }

    fn settle_load(&mut self, load: Value, inst: &Inst) -> Value {
        let (ty, address) = (self.body.ty(load), *self.body.inst(inst.operand(0)));
        if let Some(contents) = self.read_only_contents(&address, ty) {
            return contents;
        }
        self.note_access(inst.operand(0));
        let place = Place::of_access(self.cx, self.body, load);
        let version = self.last_write(place);
        if let Some(stored) = self.stored(version, place).filter(|&it| self.body.ty(it) == ty) {
            return stored;
        }
        if let Some(original) = self.load_from_original(load, version) {
            return original;
        }
        self.expose_stores(place, |aliases, stored| aliases.may_overlap(stored, place));
        self.info(load).version = self.state.memory.version;
        self.number(load, version)
    }

    /// Keeps the unread stores that are `seen`, or all if an access of `place` may trap.
    fn expose_stores(&mut self, place: Place, seen: impl Fn(Aliases<'_>, Place) -> bool) {
        if !self.state.memory.unread_stores.is_empty() {
            let (mut stores, is_safe) = (
                std::mem::take(&mut self.state.memory.unread_stores),
                place.cannot_trap(self.cx, self.body),
            );
            stores.retain(|&mut it| {
                is_safe && !seen(self.aliases(), Place::of_access(self.cx, self.body, it))
            });
            self.state.memory.unread_stores = stores;
        }
    }

    fn settle_store(&mut self, store: Value, inst: &Inst) -> Value {
        let (place, stored) = (Place::of_access(self.cx, self.body, store), inst.operand(1));
        let is_unchanged = self.stored(self.last_write(place), place) == Some(stored)
            && !self.body.ty(stored).is_aggregate();
        if is_unchanged {
            return store;
        }
        self.note_access(inst.operand(0));
        let unread = &self.state.memory.unread_stores;
        // Joining moves the earlier store down, so it must be the last write.
        let previous = unread.last().copied().filter(|&it| {
            self.writer(self.state.memory.version).is_some_and(|(last, _)| last == it)
        });
        let is_overwritten = |&earlier: &Value| {
            Place::of_access(self.cx, self.body, earlier) == place
                && (previous == Some(earlier) || place.cannot_trap(self.cx, self.body))
        };
        if let Some(at) = unread.iter().position(is_overwritten) {
            let earlier = self.state.memory.unread_stores.remove(at);
            self.delete(earlier, store);
        } else if let Some((earlier, joined)) =
            previous.and_then(|it| Some((it, self.joined_stores(it, store)?)))
        {
            self.state.memory.unread_stores.pop();
            self.delete(earlier, store);
            return self.settle(joined);
        } else {
            self.expose_stores(place, |_, _| false);
        }
        let memory = &mut self.state.memory;
        memory.write(Clobber::Place(place), Some(store));
        memory.unread_stores.drain(..usize::from(memory.unread_stores.len() == MAX_UNREAD));
        memory.unread_stores.push(store);
        self.keep(store)
    }

    /// Takes a settled store of the block in hand out again. A variable that it wrote is out of date until `later`.
    fn delete(&mut self, store: Value, later: Value) {
        let (address, Memory { stack_locations, bindings, .. }) =
            (self.body.inst(self.body.inst(store).operand(0)), &mut self.state.memory);
        if address.opcode == Opcode::SlotAddress {
            let own = stack_locations
                [stack_locations.partition_point(|stored| stored.slot < address.slot())..]
                .iter()
                .take_while(|stored| stored.slot == address.slot());
            for stored in own.take(MAX_VARIABLES) {
                bindings.push(Binding::after(self.body.origin(store), stored.part, None));
                bindings.push(Binding::after(
                    self.body.origin(later),
                    stored.part,
                    Some(stored.location()),
                ));
            }
        }
        *self.body.inst_mut(store) = Inst::new(Opcode::Any, &[]);
    }
}
