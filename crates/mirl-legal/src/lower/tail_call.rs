//! Calls that give up the caller's frame first.

use mirl_abi::Passing;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Features, Flags, Opcode, Signature, Type, Value};

use super::Legaliser;
use super::call::Site;
use crate::Unsupported;

impl Legaliser<'_> {
    /// Ends the block with `call` as a tail call if it can be one, and says whether it did.
    pub(super) fn tail_call(
        &mut self,
        source: &Body,
        call: Value,
        next: Value,
        caller: &Signature,
    ) -> bool {
        let is_required = source.inst(call).flags.contains(Flags::MUST_TAIL);
        if !self.features.contains(Features::TAIL_CALL) {
            if is_required {
                self.refuse(Unsupported::Feature("a required tail call", "tail-call"));
            }
            return false;
        }
        if !source.returns_results_of(next, call) {
            return false;
        }
        let site = self.site(source, call);
        if let Some(obstacle) = self.obstacle(&site, caller) {
            if is_required {
                self.refuse(Unsupported::TailCall(obstacle));
            }
            return false;
        }
        let inst =
            self.call_instruction(site.callee, site.signature, self.frame.result_area, &site.args);
        self.emit(inst.with_flags(Flags::MUST_TAIL), Type::VOID);
        self.terminate(Inst::new(Opcode::Unreachable, &[]));
        true
    }

    fn obstacle(&self, site: &Site<'_>, caller: &Signature) -> Option<&'static str> {
        if site.signature.results != caller.results {
            Some("the callee extends its results differently")
        } else if site.args.len() > site.signature.params.len() {
            Some("variadic arguments lie in the caller's frame")
        } else if site.args.iter().any(|arg| self.cx.abi.argument(arg.ty) == Passing::ByReference) {
            Some("an argument that travels by reference lies in the caller's frame")
        } else {
            None
        }
    }
}
