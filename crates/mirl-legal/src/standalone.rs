//! Refuses the code of a standalone module that needs the memory or the table of pointers.
//!
//! This runs on legal code, because an expansion may use the frame or a library where the source does not.

use mirl_ir::internal::Origin;
use mirl_ir::{Callee, Opcode, Value};

use crate::Unsupported;
use crate::legal::Legal;

impl Legal {
    /// Returns the first instruction that needs what a standalone module lacks.
    pub(crate) fn check_standalone(&self) -> Result<(), (Origin, Unsupported)> {
        for &block in self.cfg.order() {
            let mut args = self.body.edges(block).flat_map(|edge| self.body.args(edge));
            let passed = args
                .find_map(|&arg| self.address(arg))
                .map(|what| (self.body.terminator(block), what));
            let used =
                self.body.insts(block).iter().find_map(|&inst| Some((inst, self.need(inst)?)));
            if let Some((inst, what)) = used.or(passed) {
                return Err((self.body.origin(inst), Unsupported::NoMemory(what)));
            }
        }
        Ok(())
    }

    fn need(&self, value: Value) -> Option<&'static str> {
        use Opcode::*;
        let (body, inst) = (&self.body, self.body.inst(value));
        let is_access = inst.has_displacement() && body.opcode(self.displacement(value)) != Entity
            || matches!(
                inst.opcode,
                AtomicCas | AtomicWait | MemMove | MemFill | MemorySize | MemoryGrow
            );
        let own = match body.call_info(value).map(|call| call.callee) {
            Some(Callee::Indirect { .. }) => Some("a call through a pointer"),
            Some(Callee::Libcall(number)) if self.libcalls[number as usize].helper.is_none() => {
                Some("a libcall")
            }
            _ if matches!(inst.opcode, StackSave | StackRestore) => Some("the stack"),
            _ => is_access.then_some("an access through a pointer"),
        };
        own.or_else(|| body.operands(value).iter().find_map(|&operand| self.address(operand)))
    }

    fn address(&self, value: Value) -> Option<&'static str> {
        match self.body.opcode(value) {
            Opcode::SlotAddress | Opcode::FrameBase => Some("the stack"),
            Opcode::Address if !self.body.ty(value).is_reference() => Some("an address"),
            _ => None,
        }
    }
}
