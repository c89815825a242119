//! The calls of the source.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_ir::{CallInfo, Callee, Features, Flags, Value};

use super::Scan;
use crate::Unsupported;
use crate::frame::CallSite;

impl<'a, 'm: 'a> Scan<'a, 'm> {
    pub(super) fn call(&mut self, call: Value) {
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

    pub(super) fn call_site(&mut self, call: Value) -> CallSite<'a> {
        let CallInfo { callee, args, .. } =
            self.source.call_info(call).expect("the instruction is a call");
        let args = self.operands(args);
        let flags = self.pads.flags_of(self.ops.cx.module, self.source.inst(call));
        match callee {
            Callee::Direct(symbol) => {
                let signature =
                    self.ops.cx.signature(symbol).expect("a verified call names a function");
                CallSite { callee, signature, args, flags }
            }
            Callee::Indirect { address, signature } => {
                let address = self.operand(address).value();
                let callee =
                    Callee::Indirect { address, signature: self.values.signature(signature) };
                CallSite { callee, signature: &self.source.signatures()[signature], args, flags }
            }
            Callee::Libcall(_) => unreachable!("only legal IR has libcalls"),
        }
    }
}
