//! What each thing that a source instruction can name has become.

use cranelift_entity::SecondaryMap;
use mirl_ir::analysis::Cfg;
use mirl_ir::internal::Body;
use mirl_ir::{Opcode, SignatureRef, Type, Value};
use smallvec::SmallVec;

use crate::ops::Ops;
use crate::val::{Val, Vals, part_count};

/// The lowered form of the source's values and signatures.
#[derive(Debug, Default)]
pub(crate) struct ValueMap {
    /// A value is `void` until it is met.
    vals: SecondaryMap<Value, Val>,
    signatures: Vec<SignatureRef>,
}

impl ValueMap {
    /// Starts on `source`, and makes the blocks, parameters, slots and signatures that its instructions name.
    pub(super) fn declare(&mut self, ops: &mut Ops<'_>, source: &Body, cfg: &Cfg) {
        self.vals.clear();
        self.vals.resize(source.value_count());
        for _ in 1..source.block_count() {
            ops.out.add_block();
        }
        for &block in &cfg.order()[1..] {
            for &param in source.params(block) {
                self.vals[param] = ops.add_param(block, ops.lowered_type(source.ty(param)));
            }
        }
        for slot in source.slots.values() {
            let lowered = ops.add_slot_for(slot.ty, slot.count, slot.align);
            ops.out.body_mut().slots[lowered].role = slot.role;
        }
        self.signatures.clear();
        for signature in source.signatures().values() {
            let machine = ops.cx.abi.lower(signature);
            self.signatures.push(ops.out.body_mut().import_signature(&machine));
        }
    }

    #[inline]
    pub(super) fn get(&self, value: Value) -> Val {
        self.vals[value]
    }

    #[inline]
    pub(super) fn set(&mut self, value: Value, val: Val) {
        self.vals[value] = val;
    }

    /// Each value of the source that has been met, with what it became.
    fn met(&self, source: &Body) -> impl Iterator<Item = (Value, Val)> {
        source
            .values()
            .map(|value| (value, self.vals[value]))
            .filter(|(_, val)| val.ty != Type::VOID)
    }

    /// The machine values that are roots, and no literals. One may stand here several times.
    pub(crate) fn roots(&self, ops: &Ops<'_>, source: &Body) -> Vec<Value> {
        let mut roots = Vec::new();
        for (value, val) in self.met(source) {
            roots.extend((source.ty(value) == Type::ROOT).then(|| val.value()));
            if let Some((cells, vals)) = ops.cx.abi.cells(val.ty).zip(ops.cells(val)) {
                let held = cells.iter().zip(vals).filter(|(cell, _)| cell.ty == Type::ROOT);
                roots.extend(held.map(|(_, val)| val.value()));
            }
        }
        roots.retain(|&root| !ops.out.body().opcode(root).is_literal());
        roots
    }

    /// Gives each machine value the name of the first value of the source that it is the whole of.
    pub(super) fn carry_names(&self, ops: &mut Ops<'_>, source: &Body) {
        for (value, val) in self.met(source).filter(|(_, val)| !val.ty.is_aggregate()) {
            let Some(name) = source.value_name(value) else { continue };
            let whole = match part_count(val.ty) {
                0 => val.value(),
                _ if val.is_packed() && val.ty.bits() == 128 => ops.parts.at(val, 0).value(),
                _ => continue,
            };
            if ops.out.body().value_name(whole).is_none() {
                ops.out.body_mut().set_value_name(whole, name);
            }
        }
    }

    /// The machine type of a signature of the source.
    pub(super) fn signature(&self, signature: SignatureRef) -> SignatureRef {
        self.signatures[signature.as_bits() as usize]
    }

    /// The `Val` of a source operand. A literal is lowered where it is first used.
    #[inline(always)]
    pub(super) fn operand(&mut self, ops: &mut Ops<'_>, source: &Body, value: Value) -> Val {
        match self.vals[value] {
            Val { ty: Type::VOID, .. } => self.first_use(ops, source, value),
            known => known,
        }
    }

    /// Most literals take no instruction, and so serve every later use too.
    #[inline(never)]
    fn first_use(&mut self, ops: &mut Ops<'_>, source: &Body, literal: Value) -> Val {
        let position = ops.out.position();
        let val = match source.as_constant(literal) {
            Some(bits) if source.ty(literal) == Type::I32 => {
                Val::whole(Type::I32, ops.out.constant(Type::I32, bits))
            }
            _ => lower_literal(ops, source, literal),
        };
        if ops.out.position() == position {
            self.vals[literal] = val;
        }
        val
    }
}

#[inline(never)]
fn lower_literal(ops: &mut Ops<'_>, source: &Body, literal: Value) -> Val {
    let (inst, ty) = (source.inst(literal), ops.lowered_type(source.ty(literal)));
    match inst.opcode {
        Opcode::Address | Opcode::Const if ty.is_reference() => {
            ops.require_reference(ty);
            Val::whole(ty, ops.out.body_mut().make(*inst, ty))
        }
        Opcode::Address => Val::whole(ty, ops.out.symbol_address(inst.symbol(), inst.offset())),
        Opcode::SlotAddress => ops.slot_address(inst.slot(), inst.offset()),
        Opcode::Any => ops.any(ty),
        Opcode::Const if part_count(ty) == 0 => ops.small_constant(ty, inst.bits()),
        Opcode::Const => {
            let stride = source.ty(literal).constant_lane_bits();
            let lane = |lane| {
                let word = |start: u32| {
                    source.constant_field(literal, lane * stride + start, stride - start)
                };
                let words: SmallVec<[u64; 2]> = (0..stride).step_by(64).map(word).collect();
                ops.constant(ty.lane_type(), &words)
            };
            let lanes: Vals = (0..ty.lane_count()).map(lane).collect();
            ops.vector(ty, &lanes)
        }
        opcode => unreachable!("a verified `{opcode}` is defined before it is used"),
    }
}
