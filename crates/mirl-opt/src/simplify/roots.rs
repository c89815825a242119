//! Conversions between roots and addresses, which hold from one collection to the next.

use mirl_ir::{Opcode, Value};

use super::Walk;
use crate::alias::Place;

impl Walk<'_> {
    pub(super) fn settle_root_conversion(&mut self, conversion: Value) -> Value {
        let operand = self.body.inst(conversion).operand(0);
        let last_collection = self.last_write(Place::of_roots(conversion));
        let is_undone = matches!(self.body.opcode(operand), Opcode::RootToPtr | Opcode::PtrToRoot)
            && last_collection <= self.info(operand).version;
        if is_undone {
            return self.body.inst(operand).operand(0);
        }
        self.info(conversion).version = self.state.memory.version;
        self.number(conversion, last_collection)
    }
}
