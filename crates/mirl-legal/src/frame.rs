//! One function's side of the ABI: how it is entered and left, and what its calls share.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_abi::Passing;
use mirl_ir::{Callee, Convention, Flags, Opcode, Signature, Slot, Value};

use crate::emit::Values;
use crate::emit::access::Access;
use crate::emit::branch::Handler;
use crate::expand::call::variadic::store_variadics;
use crate::expand::call::{OutgoingCall, receive, send};
use crate::expand::memory::store;
use crate::ops::Ops;
use crate::val::{Val, Vals};

/// A call of the source, with its operands lowered.
pub(crate) struct CallSite<'s> {
    pub(crate) callee: Callee,
    pub(crate) signature: &'s Signature,
    pub(crate) args: Vals,
    /// Those of a plain call.
    pub(crate) flags: Flags,
}

/// What the present function got from its caller, and the room that it keeps for its callees.
pub(crate) struct Frame<'s> {
    signature: &'s Signature,
    result_area: Option<Access>,
    incoming_variadics: Option<Value>,
    /// All calls share one area for variadic arguments: it is filled just before a call, and dead after it.
    outgoing_variadics: Option<Slot>,
}

impl<'s> Frame<'s> {
    /// Gives the entry block its machine parameters, and returns the parameters of `signature` that they make.
    pub(crate) fn enter(ops: &mut Ops<'_>, signature: &'s Signature) -> (Self, Vals) {
        let (abi, pointer, entry) = (&ops.cx.abi, ops.pointer, ops.out.block());
        let mut next = |ops: &mut Ops<'_>, ty| ops.out.body_mut().add_param(entry, ty);
        let result_area = abi
            .returns_in_memory(signature)
            .then(|| Access::new(next(ops, pointer), abi.result_area(signature).align()));
        let params = signature
            .params
            .iter()
            .map(|&param| receive(ops, signature.convention, param, &mut next))
            .collect();
        let incoming_variadics = signature.variadic.then(|| next(ops, pointer));
        (Self { signature, result_area, incoming_variadics, outgoing_variadics: None }, params)
    }

    /// Ends the block by returning `results`.
    pub(crate) fn leave(&self, ops: &mut Ops<'_>, results: &[Val]) {
        let mut values = Values::new();
        if let Some(area) = self.result_area {
            for (offset, &result) in ops.cx.abi.result_offsets(self.signature).zip(results) {
                store(ops, area.at(offset), result);
            }
        } else {
            for (&declared, &result) in self.signature.results.iter().zip(results) {
                send(ops, self.signature.convention, declared, result, &mut values);
            }
        }
        let inst = ops.out.body_mut().list(Opcode::Ret, values);
        ops.out.terminate(inst);
    }

    /// The address of the function's first variadic argument.
    pub(crate) fn first_variadic(&self) -> Value {
        self.incoming_variadics.expect("a verified `va.start` has variadic arguments")
    }

    /// Emits a call, and returns its results.
    pub(crate) fn call(&mut self, ops: &mut Ops<'_>, site: &CallSite<'_>) -> Vals {
        let mut call = OutgoingCall::new(ops, site.signature, &site.args);
        self.pass_variadics(ops, site, &mut call);
        call.emit(ops, site.callee, site.flags)
    }

    /// Ends the block with a call that has handlers. Goes on in a new block, and returns the results there.
    pub(crate) fn invoke(
        &mut self,
        ops: &mut Ops<'_>,
        site: &CallSite<'_>,
        handlers: &[Handler],
    ) -> Vals {
        let mut call = OutgoingCall::new(ops, site.signature, &site.args);
        self.pass_variadics(ops, site, &mut call);
        call.emit_as_invoke(ops, site.callee, handlers)
    }

    /// Ends the block with a call that gives up the frame first, or says why the call cannot.
    pub(crate) fn tail_call(
        &mut self,
        ops: &mut Ops<'_>,
        site: &CallSite<'_>,
    ) -> Result<(), &'static str> {
        let needs_frame = |arg: &Val| match ops.cx.abi.passing(site.signature.convention, arg.ty) {
            Passing::ByReference => true,
            Passing::Ignored | Passing::Direct(_) | Passing::Expanded => false,
        };
        if !ops.cx.module.types().are_subtypes(&site.signature.results, &self.signature.results) {
            return Err("the callee extends its results differently");
        }
        if ops.cx.abi.returns_in_memory(site.signature) != self.result_area.is_some() {
            return Err(
                "the callee's convention returns the results in another way than the caller's",
            );
        }
        if site.args.len() > site.signature.params.len() {
            return Err("variadic arguments lie in the caller's frame");
        }
        if site.args.iter().any(needs_frame) {
            return Err(match site.signature.convention {
                Convention::C => {
                    "the C convention passes an aggregate in the caller's frame; \
                     the callee could have the `fast` convention"
                }
                Convention::Fast => "an aggregate that is not small lies in the caller's frame",
            });
        }
        let mut call =
            OutgoingCall::with_result_area(ops, site.signature, self.result_area, &site.args);
        self.pass_variadics(ops, site, &mut call);
        call.emit_as_tail_call(ops, site.callee);
        Ok(())
    }

    fn pass_variadics(
        &mut self,
        ops: &mut Ops<'_>,
        site: &CallSite<'_>,
        call: &mut OutgoingCall<'_>,
    ) {
        if !site.signature.variadic {
            return;
        }
        let address = match &site.args[site.signature.params.len()..] {
            [] => ops.out.constant(ops.pointer, 0),
            args => {
                let align = ops.cx.target.stack_align();
                let slot =
                    *self.outgoing_variadics.get_or_insert_with(|| ops.out.add_slot(0, align));
                store_variadics(ops, slot, args);
                ops.out.slot_address(slot, 0)
            }
        };
        call.pass_variadic_area(address);
    }
}
