//! Finds the values that a function needs, and counts their uses.
//!
//! A value is needed if an instruction with an effect depends on it. So unused parameters drop out too,
//! even those that feed each other around a loop. Cost: two sweeps.

mod arbitrary;
pub(crate) mod motion;

use cranelift_entity::{EntityRef, SecondaryMap};
use mirl_ir::internal::{Body, Inst, Properties};
use mirl_ir::{Block, Flags, Module, Opcode, Slot, Value};
use mirl_legal::internal::Legal;
use rustc_hash::FxHashSet;

const NO_BLOCK: u32 = u32::MAX;

/// What limits the motion of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Order {
    #[default]
    Free,
    /// The instruction passes no writer. A division that is said to be safe may still trap, so it is a reader too.
    Reader,
    /// The instruction has an effect, and passes no reader or writer.
    Writer,
    /// The instruction has two results and no effect. It stays where it is.
    Pair,
}

impl Order {
    #[inline]
    fn of(inst: &Inst) -> Self {
        let reads = inst.opcode.is(Properties::READS | Properties::MAY_TRAP);
        let unless_writer = if reads { Self::Reader } else { Self::Free };
        if inst.has_effect() { Self::Writer } else { unless_writer }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    /// Operands and edge arguments that name the value.
    pub(crate) count: u32,
    /// The operands that name the value in its own block. Stackification counts them down.
    pub(crate) count_in_block: u32,
    /// Instructions are numbered from 1 through all blocks in order; other values have 0.
    pub(crate) position: u32,
    /// The position of the first instruction of the block that holds the value.
    block_start: u32,
    /// Whether the instruction is needed and has not been scheduled yet.
    pub(crate) is_waiting: bool,
    pub(crate) order: Order,
}

impl Usage {
    /// How many instructions of its block come before this one.
    #[inline]
    pub(crate) fn rank_in_block(self) -> usize {
        (self.position - self.block_start) as usize
    }
}

#[derive(Debug, Default)]
pub(crate) struct Uses {
    values: Vec<Usage>,
    /// Needed values that the backward sweep will not come to: parameters, and what a loop brings back.
    pending: Vec<Value>,
    /// The position that the sweep has got to.
    swept_from: u32,

    pub(crate) slots: SecondaryMap<Slot, u32>,
    /// Whether other code may take from the stack while this function runs.
    pub(crate) shares_stack: bool,
    pub(crate) moves_stack_top: bool,
    /// How many landing pads put the stack pointer back to the base of the frame.
    pub(crate) stack_resets: u32,
    /// The parameters whose type has no null, and that may be given `any`, which is null.
    pub(crate) arbitrary: FxHashSet<Value>,
}

impl std::ops::Index<Value> for Uses {
    type Output = Usage;

    #[inline]
    fn index(&self, value: Value) -> &Usage {
        &self.values[EntityRef::index(value)]
    }
}

impl std::ops::IndexMut<Value> for Uses {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Usage {
        &mut self.values[EntityRef::index(value)]
    }
}

impl Uses {
    pub(crate) fn compute(&mut self, module: &Module, legal: &Legal) {
        self.values.clear();
        self.values.resize(legal.body.value_count(), Usage::default());
        self.slots.clear();
        self.slots.resize(legal.body.slots.len());
        (self.shares_stack, self.moves_stack_top, self.stack_resets) = (false, false, 0);
        let mut start = 1;
        for &block in legal.cfg.order() {
            self.number(&legal.body, block, start);
            start += legal.body.insts(block).len() as u32;
        }
        self.arbitrary.clear();
        if legal.has_declared || legal.has_pairs {
            self.refine_orders(module, legal);
            self.find_arbitrary(legal);
        }
        for &block in legal.cfg.order().iter().rev() {
            for &value in legal.body.insts(block).iter().rev() {
                self.swept_from = self[value].position;
                if self[value].is_waiting {
                    self.visit(legal, value);
                }
            }
            while let Some(value) = self.pending.pop() {
                if legal.body.opcode(value) == Opcode::Param {
                    self.visit_param(legal, value);
                } else {
                    self.visit(legal, value);
                }
            }
        }
    }

    /// Whether two instructions stand in one block.
    #[inline]
    pub(crate) fn are_together(&self, a: Value, b: Value) -> bool {
        self[a].block_start == self[b].block_start
    }

    fn number(&mut self, body: &Body, block: Block, block_start: u32) {
        for (&value, position) in body.insts(block).iter().zip(block_start..) {
            let order = Order::of(body.inst(value));
            let is_waiting = order == Order::Writer;
            self[value] = Usage { position, block_start, is_waiting, order, ..Usage::default() };
        }
    }

    fn visit_param(&mut self, legal: &Legal, param: Value) {
        let (body, position) = (&legal.body, legal.body.inst(param).immediate() as usize);
        for incoming in legal.cfg.incoming(body.block_of_param(param)) {
            self.note(body, body.args(incoming.edge)[position], NO_BLOCK);
        }
    }

    #[inline(always)]
    fn visit(&mut self, legal: &Legal, value: Value) {
        let (body, inst) = (&legal.body, legal.body.inst(value));
        if inst.has_displacement() {
            self.note_slot(body, legal.displacement(value));
        } else if inst.is_call() || inst.opcode == Opcode::StackSave {
            self.shares_stack |= !inst.flags.contains(Flags::MUST_TAIL);
        } else if inst.opcode == Opcode::StackRestore {
            let is_reset = body.opcode(inst.operand(0)) == Opcode::FrameBase;
            self.stack_resets += u32::from(is_reset);
            self.shares_stack |= is_reset;
            self.moves_stack_top |= !is_reset;
        }
        let block_start = self[value].block_start;
        for &operand in body.operands(value) {
            self.note(body, operand, block_start);
        }
    }

    #[inline]
    fn note_slot(&mut self, body: &Body, address: Value) {
        if body.opcode(address) == Opcode::SlotAddress {
            self.slots[body.inst(address).slot()] += 1;
        }
    }

    /// Counts a use in the block that starts at the position `from`.
    #[inline(always)]
    fn note(&mut self, body: &Body, value: Value, from: u32) {
        let usage = &mut self.values[EntityRef::index(value)];
        usage.count += 1;
        usage.count_in_block += u32::from(usage.block_start == from);
        if usage.position != 0 {
            self.need(value);
        } else if body.opcode(value) == Opcode::Param {
            if usage.count == 1 {
                self.pending.push(value);
            }
        } else if body.opcode(value) == Opcode::Result {
            self.need(body.call_of(value));
        } else {
            self.note_slot(body, value);
        }
    }

    #[inline(always)]
    fn need(&mut self, inst: Value) {
        let usage = &mut self.values[EntityRef::index(inst)];
        let was_waiting = std::mem::replace(&mut usage.is_waiting, true);
        if (usage.position >= self.swept_from) & !was_waiting {
            self.pending.push(inst);
        }
    }
}
