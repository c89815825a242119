//! A hash of a body's code that does not depend on how its values, blocks and slots are numbered.
//!
//! Two bodies with the same fingerprint are taken to be the same. Cost: one sweep.

use std::hash::{Hash, Hasher};

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::Cfg;
use mirl_ir::internal::Body;
use mirl_ir::{Opcode, Slot, Value};
use rustc_hash::FxHasher;

/// The fingerprint of the blocks that can be reached.
pub(crate) fn fingerprint(body: &Body, cfg: &Cfg) -> u64 {
    let (hasher, values, slots, count) = Default::default();
    let mut digest = Digest { body, hasher, values, slots, count };
    for &block in cfg.order() {
        body.params(block).iter().for_each(|&param| digest.define(param));
        body.insts(block).iter().for_each(|&inst| digest.instruction(inst));
        for edge in body.edges(block) {
            (cfg.rank(body.destination(edge)), body.catch(edge)).hash(&mut digest.hasher);
            body.args(edge).iter().for_each(|&arg| digest.operand(arg));
        }
    }
    digest.hasher.finish()
}

struct Digest<'a> {
    body: &'a Body,
    hasher: FxHasher,
    /// Values and slots are numbered from 1 as they are met.
    values: SecondaryMap<Value, u32>,
    slots: SecondaryMap<Slot, u32>,
    count: u32,
}

impl Digest<'_> {
    fn define(&mut self, value: Value) {
        self.count += 1;
        self.values[value] = self.count;
        self.body.ty(value).hash(&mut self.hasher);
    }

    fn instruction(&mut self, value: Value) {
        let (body, inst) = (self.body, self.body.inst(value));
        (inst.opcode, inst.flags, inst.align(), inst.named_symbol()).hash(&mut self.hasher);
        inst.typed_immediate().hash(&mut self.hasher);
        if let Some(signature) = body.call_info(value).and_then(|call| call.callee.signature()) {
            body.signatures()[signature].hash(&mut self.hasher);
        }
        body.operands(value).iter().for_each(|&operand| self.operand(operand));
        body.results(value).for_each(|result| self.define(result));
    }

    fn operand(&mut self, value: Value) {
        let (body, inst, ty) = (self.body, self.body.inst(value), self.body.ty(value));
        match inst.opcode {
            Opcode::Const => {
                let words = 0..ty.constant_bits().div_ceil(64).max(1);
                words.for_each(|word| (ty, body.constant_word(value, word)).hash(&mut self.hasher));
            }
            Opcode::SlotAddress => {
                if self.slots[inst.slot()] == 0 {
                    self.count += 1;
                    self.slots[inst.slot()] = self.count;
                }
                (self.slots[inst.slot()], inst.offset()).hash(&mut self.hasher);
            }
            Opcode::Payload | Opcode::Exception => (inst, ty).hash(&mut self.hasher),
            opcode if opcode.is_literal() => (inst, ty).hash(&mut self.hasher),
            _ => self.values[value].hash(&mut self.hasher),
        }
    }
}
