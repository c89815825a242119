//! Reports the calls of functions that say they should not be called.
//!
//! This comes last, because a call behind a branch that has folded away does not count.

use mirl_ir::internal::Body;
use mirl_ir::{Item, Opcode, Symbol};

use super::Legaliser;
use crate::{LegalError, Unsupported};

impl Legaliser<'_> {
    pub(super) fn diagnose_calls(
        &mut self,
        caller: Symbol,
        source: &Body,
    ) -> Result<(), LegalError> {
        let (body, module) = (&self.out.body, self.cx.module);
        let insts = self.out.cfg.order().iter().flat_map(|&block| body.insts(block));
        for &call in insts.filter(|&&inst| body.opcode(inst) == Opcode::Call) {
            let callee = body.inst(call).symbol();
            let Item::Function(function) = &module.declaration(callee).item else { continue };
            if let Some(message) = function.call_error.clone() {
                let refusal =
                    Unsupported::ForbiddenCall { callee: module.name(callee).to_owned(), message };
                return Err(self.cx.refuse(caller, source.text_origin(body.origin(call)), refusal));
            }
            self.out.discouraged_callees.extend(function.call_warning.is_some().then_some(callee));
        }
        Ok(())
    }
}
