//! Copies instructions and edges from one body into another, renaming all that they refer to.

mod debug_info;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Block, Opcode, Slot, Value};

/// What each thing of the source has become. Literals and slots are copied when they are first named.
#[derive(Debug, Default)]
pub(crate) struct Copier {
    values: Vec<PackedOption<Value>>,
    slots: SecondaryMap<Slot, PackedOption<Slot>>,
    operands: Vec<Value>,
    debug_info: debug_info::DebugInfoCopier,
}

impl Copier {
    /// `replaced` is the call in `out` whose place the copy takes, if it does.
    pub(crate) fn start(&mut self, source: &Body, out: &mut Body, replaced: Option<Value>) {
        self.debug_info.start(source, out, replaced);
        self.values.clear();
        self.values.resize(source.value_count(), None.into());
        self.slots.clear();
    }

    #[inline]
    pub(crate) fn define(&mut self, value: Value, copy: Value) {
        self.values[value.index()] = copy.into();
    }

    #[inline]
    pub(crate) fn value(&mut self, source: &Body, out: &mut Body, value: Value) -> Value {
        self.copy_of(value).unwrap_or_else(|| self.literal(source, out, value))
    }

    #[inline]
    fn copy_of(&self, value: Value) -> Option<Value> {
        self.values[value.index()].expand()
    }

    fn literal(&mut self, source: &Body, out: &mut Body, value: Value) -> Value {
        let (inst, ty) = (*source.inst(value), source.ty(value));
        let is_caught = matches!(inst.opcode, Opcode::Payload | Opcode::Exception);
        debug_assert!(
            inst.opcode.is_literal() || is_caught,
            "a definition is copied before its uses"
        );
        let copy = match inst.opcode {
            Opcode::SlotAddress => {
                let slot = self.slots[inst.slot()]
                    .expand()
                    .unwrap_or_else(|| out.slots.push(source.slots[inst.slot()]));
                self.slots[inst.slot()] = slot.into();
                out.slot_address(slot, inst.offset())
            }
            Opcode::Const if ty.constant_bits() > 64 => {
                let words = (0..ty.constant_bits().div_ceil(64))
                    .map(|index| source.constant_word(value, index));
                out.constant_from_words(ty, &words.collect::<Vec<_>>())
            }
            _ => out.make(inst, ty),
        };
        self.define(value, copy);
        copy
    }

    /// The copies of `values`, valid until the next call.
    #[inline]
    pub(crate) fn values(
        &mut self,
        source: &Body,
        out: &mut Body,
        values: impl IntoIterator<Item = Value>,
    ) -> &[Value] {
        self.operands.clear();
        for value in values {
            let copy = self.value(source, out, value);
            self.operands.push(copy);
        }
        &self.operands
    }

    /// Appends a copy of an instruction, without its edges, to `block`.
    #[inline]
    pub(crate) fn instruction(
        &mut self,
        source: &Body,
        out: &mut Body,
        block: Block,
        value: Value,
    ) -> Value {
        let inst = *source.inst(value);
        let Some(arity) = inst.opcode.arity() else {
            return self.instruction_with_list(source, out, block, value);
        };
        let mut operands = [value; 3];
        for (position, operand) in operands.iter_mut().enumerate().take(arity.into()) {
            *operand = self.value(source, out, inst.operand(position));
        }
        let inst = out.with_operands(inst, &operands[..arity.into()]);
        self.append(source, out, block, value, inst)
    }

    #[inline(never)]
    fn instruction_with_list(
        &mut self,
        source: &Body,
        out: &mut Body,
        block: Block,
        value: Value,
    ) -> Value {
        let operands = self.values(source, out, source.operands(value).iter().copied());
        let mut inst = out.with_operands(*source.inst(value), operands);
        if inst.is_call() {
            inst = with_own_signature(source, out, value, inst);
        }
        let copy = self.append(source, out, block, value, inst);
        for result in source.results(value).skip(1) {
            self.define(result, out.add_result(copy, source.ty(result)));
        }
        copy
    }

    #[inline(always)]
    fn append(
        &mut self,
        source: &Body,
        out: &mut Body,
        block: Block,
        value: Value,
        inst: Inst,
    ) -> Value {
        self.locate(source, out, block, value);
        let copy = out.append(block, inst, source.ty(value));
        self.define(value, copy);
        copy
    }
}

/// The `copy` of a call of `source`. If it names a signature, that is now one in the table of `out`.
#[inline(never)]
fn with_own_signature(source: &Body, out: &mut Body, call: Value, copy: Inst) -> Inst {
    match source.call_info(call).and_then(|call| call.callee.signature()) {
        Some(signature) => {
            copy.with_signature(out.import_signature(&source.signatures()[signature]))
        }
        None => copy,
    }
}
