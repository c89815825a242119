//! Applies the ABI to one call, and to the values that cross it in either direction.

#![deny(clippy::wildcard_enum_match_arm)]

pub(crate) mod libcall;
pub(crate) mod variadic;

use mirl_abi::Passing;
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{Callee, Convention, Extension, Flags, Opcode, Param, Signature, Type, Value};

use super::aggregate::{only_scalar, spill, view_place, wrap_scalar};
use crate::emit::Values;
use crate::emit::access::Access;
use crate::emit::branch::Handler;
use crate::ops::Ops;
use crate::val::{Upper, Val, Vals};

/// A call whose arguments have become machine values.
pub(crate) struct OutgoingCall<'s> {
    signature: &'s Signature,
    result_area: Option<Access>,
    values: Values,
}

impl<'s> OutgoingCall<'s> {
    /// Passes the `fixed` arguments, and makes room in the frame for results that travel in memory.
    #[inline]
    pub(crate) fn new(ops: &mut Ops<'_>, signature: &'s Signature, fixed: &[Val]) -> Self {
        let result_area = ops.cx.abi.returns_in_memory(signature).then(|| {
            let area = ops.cx.abi.result_area(signature);
            let slot = ops.out.add_slot(area.size(), area.align());
            for (result, offset) in
                signature.results.iter().zip(ops.cx.abi.result_offsets(signature))
            {
                ops.note_contents(slot, offset, result.ty, 1);
            }
            Access::new(ops.out.slot_address(slot, 0), area.align())
        });
        Self::with_result_area(ops, signature, result_area, fixed)
    }

    /// The same, for results that go to an area which exists already.
    #[inline]
    pub(crate) fn with_result_area(
        ops: &mut Ops<'_>,
        signature: &'s Signature,
        result_area: Option<Access>,
        fixed: &[Val],
    ) -> Self {
        let mut values: Values = result_area.iter().map(|area| area.base).collect();
        for (&param, &arg) in signature.params.iter().zip(fixed) {
            send(ops, signature.convention, param, arg, &mut values);
        }
        Self { signature, result_area, values }
    }

    pub(crate) fn pass_variadic_area(&mut self, address: Value) {
        self.values.push(address);
    }

    /// Emits the call, and returns its results.
    pub(crate) fn emit(&self, ops: &mut Ops<'_>, callee: Callee, flags: Flags) -> Vals {
        let inst = self.instruction(ops.out.body_mut(), callee);
        let call = ops.out.emit(inst.with_flags(flags), Type::VOID);
        self.declare_results(ops, call);
        let values = ops.out.body().results(call);
        self.receive_results(ops, values)
    }

    /// Ends the block with the call as an `invoke`. Goes on in the block that it returns to, and returns its results.
    pub(crate) fn emit_as_invoke(
        &self,
        ops: &mut Ops<'_>,
        callee: Callee,
        handlers: &[Handler],
    ) -> Vals {
        let mut inst = self.instruction(ops.out.body_mut(), callee);
        inst.opcode = match callee {
            Callee::Direct(_) => Opcode::Invoke,
            Callee::Indirect { .. } | Callee::Reference { .. } | Callee::Table { .. } => {
                Opcode::InvokeIndirect
            }
            Callee::Libcall(_) => unreachable!("no libcall throws"),
        };
        let call = ops.out.terminate(inst);
        self.declare_results(ops, call);
        let values = ops.out.continue_after(call, handlers);
        self.receive_results(ops, values.into_iter())
    }

    /// The results, from the machine's `values` or from their area.
    #[inline]
    fn receive_results(&self, ops: &mut Ops<'_>, mut values: impl Iterator<Item = Value>) -> Vals {
        let results = self.signature.results.iter();
        if let Some(area) = self.result_area {
            let places = results.zip(ops.cx.abi.result_offsets(self.signature));
            return places
                .map(|(result, offset)| {
                    view_place(ops, area.at(offset), ops.lowered_type(result.ty))
                })
                .collect();
        }
        let mut next = |_: &mut Ops<'_>, _| values.next().expect("the types agree");
        results.map(|&result| receive(ops, self.signature.convention, result, &mut next)).collect()
    }

    /// Ends the block with the call as a tail call.
    pub(crate) fn emit_as_tail_call(&self, ops: &mut Ops<'_>, callee: Callee) {
        let inst = self.instruction(ops.out.body_mut(), callee);
        ops.out.emit(inst.with_flags(Flags::MUST_TAIL), Type::VOID);
        ops.out.terminate(Inst::new(Opcode::Unreachable, &[]));
    }

    fn instruction(&self, body: &mut Body, callee: Callee) -> Inst {
        let values = self.values.iter().copied();
        match callee {
            Callee::Direct(symbol) => body.list(Opcode::Call, values).with_symbol(symbol),
            Callee::Libcall(number) => {
                body.list(Opcode::CallLibcall, values).with_immediate(number)
            }
            Callee::Indirect { address: last, signature }
            | Callee::Reference { reference: last, signature } => {
                body.list(Opcode::CallIndirect, values.chain([last])).with_signature(signature)
            }
            Callee::Table { table, index, signature } => {
                let table = body.entity(table, 0);
                body.list(Opcode::CallIndirect, values.chain([index, table]))
                    .with_signature(signature)
            }
        }
    }

    fn declare_results(&self, ops: &mut Ops<'_>, call: Value) {
        if self.result_area.is_some() {
            return;
        }
        let (abi, body) = (&ops.cx.abi, ops.out.body_mut());
        let Signature { results, convention, .. } = self.signature;
        for machine in results.iter().flat_map(|result| abi.machine_values(*convention, result.ty))
        {
            if body.ty(call) == Type::VOID {
                body.set_type(call, machine);
            } else {
                body.add_result(call, machine);
            }
        }
    }
}

/// Appends the machine values in which `val` travels as the argument or result `param`.
pub(crate) fn send(
    ops: &mut Ops<'_>,
    convention: Convention,
    param: Param,
    val: Val,
    values: &mut Values,
) {
    match ops.cx.abi.passing(convention, param.ty) {
        Passing::Direct(scalar) => {
            let val = only_scalar(ops, val, scalar);
            ops.flatten(val, param.extension == Extension::Sign, values);
        }
        Passing::ByReference => values.push(spill(ops, val)),
        Passing::Expanded => ops.flatten(val, false, values),
        Passing::Ignored => {}
    }
}

/// The argument or result `param`, from the machine values that `next` gives in order when told their type.
pub(crate) fn receive<'m>(
    ops: &mut Ops<'m>,
    convention: Convention,
    param: Param,
    next: &mut dyn FnMut(&mut Ops<'m>, Type) -> Value,
) -> Val {
    match ops.cx.abi.passing(convention, param.ty) {
        Passing::Direct(scalar) => {
            let is_extended = |extension| param.extension == extension && param.ty.is_int();
            let upper =
                Upper { zeros: is_extended(Extension::Zero), signs: is_extended(Extension::Sign) };
            let val = ops.assemble(ops.lowered_type(scalar), upper, next);
            wrap_scalar(ops, val, param.ty)
        }
        Passing::ByReference => {
            let address = Val::whole(ops.pointer, next(ops, ops.pointer));
            view_place(ops, ops.natural(address, param.ty), param.ty)
        }
        Passing::Expanded => ops.assemble(param.ty, Upper::ZEROS, next),
        Passing::Ignored => ops.any(param.ty),
    }
}
