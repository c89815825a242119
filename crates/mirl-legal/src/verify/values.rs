//! The rules for a value wherever it is used: its definition dominates the use, and it has a machine type.

use mirl_abi::MachineType;
use mirl_ir::analysis::Dominators;
use mirl_ir::internal::Body;
use mirl_ir::{Features, Opcode, Value};

use super::error::{Fault, Rule, require};
use super::graph::Graph;
use super::{Checker, Place};
use crate::AddressForm;

/// Where each value is defined.
pub(super) struct Definitions<'a> {
    /// The first place at which each value can be used. A literal has none.
    available: Vec<Option<Place>>,
    dominators: &'a Dominators,
}

impl<'a> Definitions<'a> {
    pub(super) fn of(body: &Body, graph: &'a Graph) -> Result<Self, Fault> {
        let mut available = vec![None; body.value_count()];
        for &block in graph.cfg.order() {
            let mut define = |value: Value, position| {
                let defined = match available.get_mut(value.index()) {
                    Some(place) => {
                        require(place.replace((block, position)).is_none(), Rule::Dominance(value))
                    }
                    None => Err(Rule::Reference("value")),
                };
                defined.map_err(|rule| Fault::in_block(block, rule))
            };
            body.params(block).iter().try_for_each(|&param| define(param, 0))?;
            for (position, &inst) in body.insts(block).iter().enumerate() {
                // The results of an `invoke` are no operands anywhere.
                if inst.index() >= body.value_count() || !body.is_edge_defined(inst) {
                    define(inst, position + 1)?;
                    body.results(inst)
                        .skip(1)
                        .try_for_each(|result| define(result, position + 1))?;
                }
            }
        }
        Ok(Self { available, dominators: &graph.dominators })
    }

    fn reaches(&self, value: Value, (block, position): Place) -> bool {
        self.available[value.index()].is_some_and(|(defined_in, first)| {
            if defined_in == block {
                first <= position
            } else {
                self.dominators.dominates(defined_in, block)
            }
        })
    }
}

impl Checker<'_> {
    /// Checks a value that `user`, which stands at `place`, takes as an operand or passes along an edge.
    pub(super) fn operand(&self, value: Value, user: Value, place: Place) -> Result<(), Rule> {
        self.exists(value)?;
        self.has_machine_type(value)?;
        if !self.body.opcode(value).is_literal() {
            return require(self.definitions.reaches(value, place), Rule::Dominance(value));
        }
        let is_added_to = |base| {
            self.body.opcode(user) == Opcode::Add
                && self.body.opcode(self.body.operands(user)[0]) == base
        };
        let base = self.literal(value)?.and_then(AddressForm::base);
        require(base.is_none_or(is_added_to), Rule::Address(value))
    }

    /// Checks a literal, and returns its form if it is the address of a symbol.
    pub(super) fn literal(&self, value: Value) -> Result<Option<AddressForm>, Rule> {
        let inst = self.body.inst(value);
        if matches!(inst.opcode, Opcode::Const | Opcode::Any) {
            return Ok(None);
        }
        if inst.opcode == Opcode::Address && self.body.ty(value).is_reference() {
            let own = self
                .cx
                .signature(inst.symbol())
                .map(|_| self.cx.module.reference_type(inst.symbol()));
            let fits =
                own.is_some_and(|own| self.cx.module.types().is_subtype(own, self.body.ty(value)));
            return require(fits, Rule::Address(value)).map(|()| None);
        }
        require(self.body.ty(value) == self.pointer, Rule::Address(value))?;
        if inst.opcode == Opcode::SlotAddress {
            require(self.body.slots.is_valid(inst.slot()), Rule::Reference("slot"))?;
        }
        let Some(symbol) = inst.named_symbol() else { return Ok(None) };
        let form = self.cx.address_form(symbol).ok_or(Rule::Reference("function or data"))?;
        require(inst.offset() == 0 || self.cx.takes_addend(symbol), Rule::Address(value))?;
        Ok(Some(form))
    }

    pub(super) fn exists(&self, value: Value) -> Result<(), Rule> {
        require(value.index() < self.body.value_count(), Rule::Reference("value"))
    }

    pub(super) fn has_machine_type(&self, value: Value) -> Result<(), Rule> {
        let found = self.body.ty(value);
        match MachineType::of(found).ok_or(Rule::MachineType { value, found })? {
            MachineType::I32 | MachineType::I64 | MachineType::F32 | MachineType::F64 => Ok(()),
            MachineType::V128 => self.needs(Features::SIMD128),
            MachineType::Reference(ty) => self.needs(self.cx.heap.of(ty)),
        }
    }
}
