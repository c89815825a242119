//! The def-use chains of a body.
//!
//! Cost: one sweep to find them, and constant time to add or remove one use.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::body::{Body, BodyView};
use crate::{Edge, Value};

/// One place where a value is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    /// The operand at this position of an instruction.
    Operand(Value, u32),
    /// The argument at this position of an edge.
    Arg(Edge, u32),
}

/// Where each value of a body is used, in all its blocks. Debug info uses nothing.
#[derive(Clone, Debug, Default)]
pub struct Uses {
    lists: SecondaryMap<Value, SmallVec<[Use; 1]>>,
    /// Where each use stands in its value's list.
    positions: FxHashMap<Use, u32>,
}

impl Uses {
    /// Finds the uses in a verified body.
    pub fn new(body: BodyView<'_>) -> Self {
        let (body, mut uses) = (body.storage(), Self::default());
        for block in body.blocks() {
            body.insts(block).iter().for_each(|&inst| uses.add_operands(body, inst));
            body.edges(block).for_each(|edge| uses.add_args(body, edge));
        }
        uses
    }

    /// The uses of `value`, in no promised order.
    pub fn of(&self, value: Value) -> &[Use] {
        &self.lists[value]
    }

    /// How often `value` is used.
    pub fn count(&self, value: Value) -> usize {
        self.lists[value].len()
    }

    pub(crate) fn contains(&self, place: Use) -> bool {
        self.positions.contains_key(&place)
    }

    pub(crate) fn add(&mut self, value: Value, place: Use) {
        self.positions.insert(place, self.lists[value].len() as u32);
        self.lists[value].push(place);
    }

    pub(crate) fn remove(&mut self, value: Value, place: Use) {
        let Some(position) = self.positions.remove(&place) else { return };
        let list = &mut self.lists[value];
        list.swap_remove(position as usize);
        if let Some(&moved) = list.get(position as usize) {
            self.positions.insert(moved, position);
        }
    }

    pub(crate) fn add_operands(&mut self, body: &Body, inst: Value) {
        for (&operand, position) in body.operands(inst).iter().zip(0..) {
            self.add(operand, Use::Operand(inst, position));
        }
    }

    pub(crate) fn remove_operands(&mut self, body: &Body, inst: Value) {
        for (&operand, position) in body.operands(inst).iter().zip(0..) {
            self.remove(operand, Use::Operand(inst, position));
        }
    }

    pub(crate) fn add_args(&mut self, body: &Body, edge: Edge) {
        for (&arg, position) in body.args(edge).iter().zip(0..) {
            self.add(arg, Use::Arg(edge, position));
        }
    }

    pub(crate) fn remove_args(&mut self, body: &Body, edge: Edge) {
        for (&arg, position) in body.args(edge).iter().zip(0..) {
            self.remove(arg, Use::Arg(edge, position));
        }
    }
}
