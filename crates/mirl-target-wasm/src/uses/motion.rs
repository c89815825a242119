//! The instructions that may move further than their opcodes say. Stackification only ever delays one.

use mirl_ir::internal::Properties;
use mirl_ir::{Item, Module, Opcode, Value};
use mirl_legal::internal::Legal;

use super::{Order, Uses};

impl Uses {
    pub(super) fn refine_orders(&mut self, module: &Module, legal: &Legal) {
        let body = &legal.body;
        for &inst in legal.cfg.order().iter().flat_map(|&block| body.insts(block)) {
            if is_trapping_load(legal, inst) {
                self[inst].order = Order::Reader;
            } else if ignores_writes(module, legal, inst) {
                self[inst].order = Order::Free;
            } else if self[inst].order == Order::Free && body.results(inst).len() > 1 {
                self[inst].order = Order::Pair;
            }
        }
    }
}

/// Whether `value` is a load from a declared memory, which has to run for its trap alone. All such traps are alike, so
/// it may pass other readers.
pub(crate) fn is_trapping_load(legal: &Legal, value: Value) -> bool {
    let inst = legal.body.inst(value);
    matches!(inst.opcode, Opcode::Load | Opcode::LoadPart)
        && !inst.is_atomic()
        && legal.body.opcode(legal.displacement(value)) == Opcode::Entity
}

/// Whether `value` allocates, or reads what never changes, and so does the same at any later time.
pub(crate) fn ignores_writes(module: &Module, legal: &Legal, value: Value) -> bool {
    let inst = legal.body.inst(value);
    if inst.has_effect() || !legal.has_declared {
        false
    } else if inst.opcode == Opcode::GlobalGet {
        matches!(module.resolved_item(inst.symbol()), Some(Item::Global(global)) if !global.mutable)
    } else {
        inst.opcode.is(Properties::ALLOCATES)
            || inst.opcode == Opcode::RefCast
            || legal.body.is_immutable_read(module.types(), value)
    }
}
