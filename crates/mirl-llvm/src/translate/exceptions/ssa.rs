//! Restores SSA form after edges have been added that lead around definitions.
//!
//! Each value that no longer dominates a use becomes a variable, so that use sees its latest definition. A variable
//! that is live after a `longjmp` is an argument of every handler, so there are only a few, and other values get slots.
//! Cost: the dominator tree, two sweeps, and SSA construction for the variables.

use mirl_ir::analysis::{Cfg, Dominators};
use mirl_ir::internal::{Body, Inst, Origin, Variables};
use mirl_ir::{Block, Flags, Opcode, SlotRole, StackSlot, Type, Value, Var};
use rustc_hash::FxHashMap;

/// How many values become variables before the rest get slots.
const MAX_VARIABLES: usize = 16;

/// A parameter of `block` that takes the place of a value whose own block is no longer reached.
pub(super) struct Redefinition {
    pub(super) of: Value,
    pub(super) block: Block,
    pub(super) value: Value,
}

/// Where the latest definition of a value is kept.
#[derive(Clone, Copy)]
enum Storage {
    Variable(Var),
    /// At this address. The accesses are volatile, so that no pass makes a variable of it.
    Slot(Value),
}

struct Repair {
    variables: Variables,
    storage: FxHashMap<Value, Storage>,
    /// The stores that must come just before the terminator of a block.
    stores: FxHashMap<Block, Vec<Value>>,
    /// The loads that must start the current block.
    loads: Vec<Value>,
}

pub(super) fn repair(body: &mut Body, redefinitions: &[Redefinition]) {
    let (mut cfg, mut dominators) = (Cfg::default(), Dominators::default());
    cfg.compute(&*body);
    dominators.compute(&cfg);
    let mut homes = vec![None; body.value_count()];
    for block in body.blocks() {
        for &value in body.params(block).iter().chain(body.insts(block)) {
            homes[value.as_bits() as usize] = Some(block);
        }
    }
    // The block that defines `value`, if `block` can be reached without it.
    let bypassed = |value: Value, block: Block| {
        let home: Block = homes[value.as_bits() as usize]?;
        (!cfg.is_reachable(home) || !dominators.dominates(home, block)).then_some(home)
    };

    body.cursor = Origin::default();
    let (storage, stores, loads) = Default::default();
    let mut repair = Repair { variables: Variables::arbitrary_at_first(), storage, stores, loads };
    redefinitions.iter().for_each(|redefinition| repair.redefine(body, redefinition));
    for &block in cfg.order() {
        body.map_bound(block, |value| bypassed(value, block).is_none().then_some(value));
        body.map_uses(block, |body, value| match bypassed(value, block) {
            Some(home) => repair.read(body, value, home, block),
            None => value,
        });
        if !repair.loads.is_empty() {
            insert(body, block, 0, std::mem::take(&mut repair.loads));
        }
    }
    for block in body.blocks() {
        if let Some(stores) = repair.stores.remove(&block) {
            insert(body, block, body.insts(block).len() - 1, stores);
        }
    }
    repair.variables.resolve(body);
}

fn insert(body: &mut Body, block: Block, position: usize, new: Vec<Value>) {
    let (before, after) = body.insts(block).split_at(position);
    body.set_insts(block, &[before, &new, after].concat());
}

impl Repair {
    fn redefine(&mut self, body: &Body, &Redefinition { of, block, value }: &Redefinition) {
        let declare = || Storage::Variable(self.variables.declare(body.ty(of)));
        if let Storage::Variable(var) = *self.storage.entry(of).or_insert_with(declare) {
            self.variables.define(var, block, value);
        }
    }

    /// What `value`, which `home` defines, is in `block`.
    fn read(&mut self, body: &mut Body, value: Value, home: Block, block: Block) -> Value {
        let known = self.storage.get(&value).copied();
        match known.unwrap_or_else(|| self.keep(body, value, home)) {
            Storage::Variable(var) => self.variables.read(body, var, block),
            Storage::Slot(address) => {
                let load = Inst::new(Opcode::Load, &[address]).with_flags(Flags::VOLATILE);
                let load = body.make(load, body.ty(value));
                self.loads.push(load);
                load
            }
        }
    }

    fn keep(&mut self, body: &mut Body, value: Value, home: Block) -> Storage {
        let ty = body.ty(value);
        let storage = if self.storage.len() < MAX_VARIABLES || ty.is_reference() {
            let var = self.variables.declare(ty);
            self.variables.define(var, home, value);
            Storage::Variable(var)
        } else {
            let slot = body.slots.push(StackSlot::new(ty, 1, None, SlotRole::Plain));
            let address = body.slot_address(slot, 0);
            let store = Inst::new(Opcode::Store, &[address, value]).with_flags(Flags::VOLATILE);
            self.stores.entry(home).or_default().push(body.make(store, Type::VOID));
            Storage::Slot(address)
        };
        self.storage.insert(value, storage);
        storage
    }
}
