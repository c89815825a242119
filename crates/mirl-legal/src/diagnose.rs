//! Reports the calls of functions that say they should not be called.
//!
//! This runs on legal code, because a call behind a branch that has folded away does not count.

use mirl_ir::internal::Origin;
use mirl_ir::{Item, Module};

use crate::Unsupported;
use crate::legal::Legal;

impl Legal {
    /// Notes each call that gets a warning, and returns the first that is an error.
    pub(crate) fn diagnose_calls(&mut self, module: &Module) -> Result<(), (Origin, Unsupported)> {
        for &inst in self.cfg.order().iter().flat_map(|&block| self.body.insts(block)) {
            let Some(callee) = self.body.inst(inst).direct_callee() else { continue };
            let Item::Function(function) = &module.declaration(callee).item else { continue };
            if let Some(message) = function.call_error.clone() {
                let callee = module.name(callee).to_owned();
                return Err((
                    self.body.origin(inst),
                    Unsupported::ForbiddenCall { callee, message },
                ));
            }
            self.discouraged_callees.extend(function.call_warning.is_some().then_some(callee));
        }
        Ok(())
    }
}
