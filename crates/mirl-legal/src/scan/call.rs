//! The calls of the source.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::{CallInfo, Callee, Features, Flags, Value};

use super::Scan;
use crate::Unsupported;
use crate::frame::CallSite;

impl<'a, 'm: 'a> Scan<'a, 'm> {
    pub(super) fn call(&mut self, call: Value) {
        if self.calls_null(call) {
            self.ops.trap();
            for result in self.source.results(call) {
                self.values
                    .set(result, self.ops.any(self.ops.lowered_type(self.source.ty(result))));
            }
            return;
        }
        let site = self.call_site(call);
        for (result, val) in self.source.results(call).zip(self.frame.call(self.ops, &site)) {
            self.values.set(result, val);
        }
    }

    /// Ends the block with `call` as a tail call if it can be one, and says whether it did.
    pub(super) fn tail_call(&mut self, call: Value, next: Value) -> bool {
        if let Some(restart) = self.restart.filter(|it| it.replaces(self.source, call, next)) {
            let args = self.operands(self.source.operands(call));
            restart.jump(self.ops, &args);
            return true;
        }
        if self.calls_null(call) {
            return false;
        }
        let cause = if !self.ops.features.contains(Features::TAIL_CALL) {
            Unsupported::Feature("a required tail call", "tail-call")
        } else if !self.source.returns_results_of(next, call) {
            Unsupported::TailCall("its results are not returned at once")
        } else {
            let site = self.call_site(call);
            let Err(obstacle) = self.frame.tail_call(self.ops, &site) else { return true };
            Unsupported::TailCall(obstacle)
        };
        if self.source.inst(call).flags.contains(Flags::MUST_TAIL) {
            self.ops.out.refuse(cause);
        }
        false
    }

    /// Whether `call` goes through a reference whose type has only null, and so names no function type.
    #[inline]
    pub(super) fn calls_null(&mut self, call: Value) -> bool {
        self.source.inst(call).direct_callee().is_none()
            && self.source.operands(call).last().is_some_and(|&callee| self.is_bottom(callee))
    }

    pub(super) fn call_site(&mut self, call: Value) -> CallSite<'a> {
        let CallInfo { callee, args, .. } =
            self.source.call_info(call).expect("the instruction is a call");
        let args = self.operands(args);
        let flags = self.pads.flags_of(self.ops.cx.module, self.source.inst(call));
        let (callee, signature) = match callee {
            Callee::Direct(symbol) => {
                let signature =
                    self.ops.cx.signature(symbol).expect("a verified call names a function");
                return CallSite { callee, signature, args, flags };
            }
            Callee::Indirect { address, signature } => {
                let address = self.operand(address).value();
                (
                    Callee::Indirect { address, signature: self.values.signature(signature) },
                    signature,
                )
            }
            Callee::Reference { reference, signature } => {
                self.ops.require(Features::FUNCTION_REFERENCES, "a call through a reference");
                let reference = self.operand(reference).value();
                (
                    Callee::Reference { reference, signature: self.values.signature(signature) },
                    signature,
                )
            }
            Callee::Table { table, index, signature } => {
                let index = self.operand(index).value();
                (
                    Callee::Table { table, index, signature: self.values.signature(signature) },
                    signature,
                )
            }
            Callee::Libcall(_) => unreachable!("only legal IR has libcalls"),
        };
        let signature = &self.source.signatures()[signature];
        self.ops.check(self.ops.cx.check_signature(signature));
        CallSite { callee, signature, args, flags }
    }
}
