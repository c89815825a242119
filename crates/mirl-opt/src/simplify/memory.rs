//! Forwards stored and loaded values to later loads, and drops stores that change nothing.
//!
//! Each write makes a new *version* of memory, which names the one before it. A load walks back past the
//! writes that cannot touch it, for a bounded number of steps. Where it stops is part of its value number.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::{Binding, Inst, StackLocation};
use mirl_ir::{Block, Opcode, Value};

use super::Walk;
use crate::alias::{Clobber, Place, is_ordered};

const MAX_STEPS: usize = 16;
/// How many variables of one slot are told of a deleted store.
const MAX_VARIABLES: usize = 256;

/// The state of memory after a write or a merge. The default is that at the function's entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Version(u32);

#[derive(Clone, Copy, Debug)]
struct Write {
    before: Version,
    clobber: Clobber,
    /// The value, if the write is a plain store.
    stored: Option<Value>,
}

#[derive(Debug, Default)]
pub(super) struct Memory {
    writes: Vec<Write>,
    pub(super) version: Version,
    at_end: SecondaryMap<Block, Version>,
    loop_writes: SecondaryMap<Block, bool>,
    /// The block's last plain store, if nothing since could have read it, trapped or written.
    pub(super) unread_store: Option<Value>,
    /// The stack locations of variables, sorted by slot, and what deleted stores have made of them in this block.
    stack_locations: Vec<StackLocation>,
    pub(super) bindings: Vec<Binding>,
}

impl Memory {
    fn write(&mut self, clobber: Clobber, stored: Option<Value>) {
        self.writes.push(Write { before: self.version, clobber, stored });
        self.version = Version(self.writes.len() as u32 - 1);
    }
}

impl Walk<'_> {
    pub(super) fn start_memory(&mut self) {
        self.state.memory.writes.clear();
        self.state.memory.loop_writes.clear();
        self.state.memory.stack_locations.clear();
        self.state
            .memory
            .stack_locations
            .extend(self.body.debug_info.iter().flat_map(|info| &info.stack_locations));
        self.state.memory.stack_locations.sort_by_key(|stored| stored.slot);
        self.state.memory.write(Clobber::Everything, None);
        for &block in self.cfg.order().iter().rev() {
            let Some(header) = self.loops.innermost(block) else { continue };
            let writes = self.state.memory.loop_writes[header]
                || self.body.insts(block).iter().any(|&inst| self.clobber(inst).is_some());
            self.state.memory.loop_writes[header] = writes;
            if let Some(outer) = self.loops.enclosing(header).filter(|_| writes) {
                self.state.memory.loop_writes[outer] = true;
            }
        }
    }

    fn clobber(&self, value: Value) -> Option<Clobber> {
        if let Some(callee) = self.body.inst(value).direct_callee()
            && self.ipo.callee(self.cx, callee).is_some_and(|callee| !callee.writes)
        {
            return None;
        }
        Clobber::of(self.cx, self.body, value)
    }

    /// A block starts with the version that all its predecessors agree on, or else with a new one.
    pub(super) fn enter_memory(&mut self) {
        let (memory, block) = (&self.state.memory, self.block);
        let mut agreed = None;
        let is_agreed =
            self.cfg.incoming(block).iter().all(|incoming| match self.is_retreating(incoming) {
                true => {
                    self.dominators.dominates(block, incoming.from) && !memory.loop_writes[block]
                }
                false => {
                    !self.state.is_taken[incoming.edge]
                        || *agreed.get_or_insert(memory.at_end[incoming.from])
                            == memory.at_end[incoming.from]
                }
            });
        match agreed.filter(|_| is_agreed) {
            Some(version) => self.state.memory.version = version,
            None => self.state.memory.write(Clobber::Everything, None),
        }
        self.state.memory.unread_store = None;
    }

    pub(super) fn leave_memory(&mut self) {
        self.state.memory.at_end[self.block] = self.state.memory.version;
    }

    pub(super) fn settle_effect(&mut self, value: Value) -> Value {
        let inst = *self.body.inst(value);
        match inst.opcode {
            Opcode::Load if !is_ordered(&inst) => return self.settle_load(value, &inst),
            Opcode::Store if !is_ordered(&inst) => return self.settle_store(value, &inst),
            Opcode::TrapIf if self.known_truth(inst.operand(0)) == Some(false) => return value,
            Opcode::MemCopy | Opcode::MemMove | Opcode::MemFill
                if self.body.as_constant(inst.operand(2)) == Some(0) =>
            {
                return value;
            }
            Opcode::CallIndirect => self.make_direct(value, &inst),
            _ => {}
        }
        if let Some(clobber) = self.clobber(value) {
            self.state.memory.write(clobber, None);
        }
        self.state.memory.unread_store = None;
        self.keep(value)
    }

    fn make_direct(&mut self, call: Value, inst: &Inst) {
        let (&address, args) =
            self.body.operands(call).split_last().expect("a verified call has its address last");
        let callee = *self.body.inst(address);
        if callee.opcode == Opcode::Address
            && self.cx.module.signature(callee.symbol())
                == Some(&self.body.signatures()[inst.signature()])
        {
            let args = args.to_vec();
            self.has_changed = true;
            *self.body.inst_mut(call) = self
                .body
                .list(Opcode::Call, args)
                .with_symbol(callee.symbol())
                .with_flags(inst.flags);
        }
    }

    /// The last write that may have touched `place`, and the value that it left there if that is known.
    fn last_write(&self, place: Place) -> (Version, Option<Value>) {
        let mut version = self.state.memory.version;
        for _ in 0..MAX_STEPS {
            let Write { before, clobber, stored } = self.state.memory.writes[version.0 as usize];
            if clobber.may_touch(self.cx, self.body, place) {
                return (
                    version,
                    stored
                        .filter(|_| matches!(clobber, Clobber::Place(written) if written == place)),
                );
            }
            version = before;
        }
        (version, None)
    }

    fn settle_load(&mut self, load: Value, inst: &Inst) -> Value {
        let (ty, address) = (self.body.ty(load), *self.body.inst(inst.operand(0)));
        if let Some(contents) = self.read_only_contents(&address, ty) {
            return contents;
        }
        let (version, stored) = self.last_write(Place::of_access(self.cx, self.body, load));
        if let Some(stored) = stored.filter(|&stored| self.body.ty(stored) == ty) {
            return stored;
        }
        self.state.memory.unread_store = None;
        self.info(load).version = self.state.memory.version;
        self.number(load, version)
    }

    fn settle_store(&mut self, store: Value, inst: &Inst) -> Value {
        let (place, stored) = (Place::of_access(self.cx, self.body, store), inst.operand(1));
        let is_unchanged =
            self.last_write(place).1 == Some(stored) && !self.body.ty(stored).is_aggregate();
        if is_unchanged {
            return store;
        }
        if let Some(earlier) = self.state.memory.unread_store {
            if Place::of_access(self.cx, self.body, earlier) == place {
                self.delete(earlier, store);
            } else if let Some(joined) = self.joined_stores(earlier, store) {
                self.delete(earlier, store);
                self.state.memory.unread_store = None;
                return self.settle(joined);
            }
        }
        self.state.memory.write(Clobber::Place(place), Some(stored));
        self.state.memory.unread_store = Some(store);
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
