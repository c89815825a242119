//! The instructions on references, tables and declared memories. Their rules are those of the source, read for machine types.

use mirl_ir::{Features, HeapType, Opcode, Type, Value};

use super::Checker;
use super::error::{Rule, require};
use crate::heap_types::machine_storage;
use crate::scan::declared::feature_of;

impl Checker<'_> {
    pub(super) fn default_allocation(&self, inst: Value) -> Result<(), Rule> {
        let (types, ty) = (self.cx.module.types(), self.body.ty(inst));
        let is_array = self.body.opcode(inst) == Opcode::ArrayNewDefault;
        let own = ty.heap_type().and_then(|heap| types.definition(heap)).ok_or(Rule::Operation)?;
        let fits = own.signature().is_none()
            && types.heap_element(ty).is_some() == is_array
            && own.fields().iter().all(|field| field.ty.has_zero());
        require(fits, Rule::Operation)?;
        self.is(inst, if is_array { &[Type::I32] } else { &[] }, ty)
    }

    pub(super) fn declared(&self, inst: Value) -> Result<(), Rule> {
        let (module, body, opcode) = (self.cx.module, self.body, self.body.opcode(inst));
        let held = |ty: Type| self.cx.machine_reference(machine_storage(&self.cx.abi, ty));
        self.needs(feature_of(opcode))?;
        for (position, &operand) in body.operands(inst).iter().enumerate() {
            let found = body.ty(operand);
            let expected = match module.operand_type(body, inst, position) {
                Some(expected) => held(expected),
                None if opcode == Opcode::RefEq => HeapType::Eq.nullable(),
                None => found,
            };
            self.have_types([operand], [expected], |found, expected| Rule::Operands {
                found,
                expected,
            })?;
        }
        let first = self.operand_type(inst, 0);
        match opcode {
            Opcode::RefIsNull => require(first.is_reference(), Rule::Operation),
            Opcode::RefCast if body.ty(inst) != first.with_null(false) => self.needs(Features::GC),
            Opcode::StructGet | Opcode::StructSet => require(
                module.types().heap_field(first, body.inst(inst).immediate()).is_some(),
                Rule::Operation,
            ),
            Opcode::ArrayGet | Opcode::ArraySet | Opcode::ArrayFill | Opcode::ArrayCopy => {
                require(module.types().heap_element(first).is_some(), Rule::Operation)
            }
            _ => Ok(()),
        }
    }
}
