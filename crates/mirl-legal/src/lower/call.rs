//! Applies the ABI, on both sides of a call.

use mirl_abi::Passing;
use mirl_ir::internal::{Body, Inst, round_up};
use mirl_ir::{Extension, Opcode, Param, Signature, SignatureRef, Symbol, Type, Value};

use super::Legaliser;
use super::memory::Access;
use super::val::{Upper, Val, Vals, Values};
use crate::callee::{Helper, Libcall};
use crate::libcalls::libcall;

#[derive(Clone, Copy, Debug)]
pub(super) enum Callee {
    Symbol(Symbol),
    Address(Value, SignatureRef),
    Libcall(usize),
}

/// A call of the source, with its operands lowered.
pub(super) struct Site<'s> {
    pub(super) callee: Callee,
    pub(super) signature: &'s Signature,
    pub(super) args: Vals,
}

/// The caller's side.
impl<'m> Legaliser<'m> {
    pub(super) fn lower_call(&mut self, source: &Body, call: Value) {
        let Site { callee, signature, args } = self.site(source, call);
        for (result, val) in source.results(call).zip(self.call(callee, signature, &args)) {
            self.vals[result] = val;
        }
    }

    pub(super) fn site<'s>(&mut self, source: &'s Body, call: Value) -> Site<'s>
    where
        'm: 's,
    {
        let (inst, mut args) = (source.inst(call), self.operands(source, source.operands(call)));
        if inst.opcode == Opcode::Call {
            let signature =
                self.cx.module.signature(inst.symbol()).expect("a verified call names a function");
            return Site { callee: Callee::Symbol(inst.symbol()), signature, args };
        }
        let address = args.pop().expect("a verified call has its address last").value();
        let callee = Callee::Address(address, self.signatures[inst.signature().as_bits() as usize]);
        Site { callee, signature: &source.signatures()[inst.signature()], args }
    }

    /// Calls the libcall that the table has for `opcode` on `ty`.
    pub(super) fn call_library(
        &mut self,
        opcode: Opcode,
        ty: Type,
        args: &[Val],
        result: Type,
    ) -> Val {
        let name = libcall(opcode, ty).expect("what the machine lacks has a libcall");
        let signature = Signature::new(args.iter().map(|arg| arg.ty), [result]);
        self.emit_libcall(name.to_owned(), &signature, opcode, None, args)
    }

    pub(super) fn call_helper(&mut self, opcode: Opcode, args: &[Val], result: Type) -> Val {
        let helper = Helper { opcode, operand: args[0].ty, result };
        self.emit_libcall(helper.name(), &helper.signature(), opcode, Some(helper), args)
    }

    fn emit_libcall(
        &mut self,
        name: String,
        signature: &Signature,
        opcode: Opcode,
        helper: Option<Helper>,
        args: &[Val],
    ) -> Val {
        let machine = self.cx.abi.lower(signature);
        self.out.libcalls.push(Libcall { name, signature: machine, opcode, helper });
        let results = self.call(Callee::Libcall(self.out.libcalls.len() - 1), signature, args);
        results.first().copied().unwrap_or_default()
    }

    fn call(&mut self, callee: Callee, signature: &Signature, args: &[Val]) -> Vals {
        let area = self.cx.abi.returns_in_memory(signature).then(|| self.result_area(signature));
        let inst = self.call_instruction(callee, signature, area.map(Access::address), args);
        let call = self.emit(inst, Type::VOID);
        if let Some(area) = area {
            let places = self.result_places(area, signature);
            return places.into_iter().map(|(place, ty)| self.view(place, ty)).collect();
        }
        self.declare_results(call, signature);
        let mut values = self.out.body.results(call);
        let mut next = |_: &mut Self, _| values.next().expect("the types agree");
        signature.results.iter().map(|&result| self.receive(result, &mut next)).collect()
    }

    pub(super) fn call_instruction(
        &mut self,
        callee: Callee,
        signature: &Signature,
        area: Option<Value>,
        args: &[Val],
    ) -> Inst {
        let mut values: Values = area.into_iter().collect();
        let (fixed, variadic) = args.split_at(signature.params.len());
        for (&param, &arg) in signature.params.iter().zip(fixed) {
            self.send(param, arg, &mut values);
        }
        if signature.variadic {
            values.push(self.pack_variadics(variadic));
        }
        let body = &mut self.out.body;
        match callee {
            Callee::Symbol(symbol) => body.list(Opcode::Call, values).with_symbol(symbol),
            Callee::Libcall(index) => {
                body.list(Opcode::CallLibcall, values).with_immediate(index as u32)
            }
            Callee::Address(address, signature) => body
                .list(Opcode::CallIndirect, values.into_iter().chain([address]))
                .with_signature(signature),
        }
    }

    fn declare_results(&mut self, call: Value, signature: &Signature) {
        for result in &signature.results {
            let Passing::Direct(scalar) = self.cx.abi.argument(result.ty) else { continue };
            let pieces = self.cx.abi.pieces(scalar);
            for _ in 0..pieces.count {
                match self.out.body.ty(call) {
                    Type::VOID => self.out.body.set_type(call, pieces.ty),
                    _ => _ = self.out.body.add_result(call, pieces.ty),
                }
            }
        }
    }

    fn result_area(&mut self, signature: &Signature) -> Access {
        let (size, align) = self.result_layout(signature);
        let slot = self.add_slot(size, align);
        Access::new(self.slot_address(slot, 0), align)
    }
}

/// The callee's side.
impl Legaliser<'_> {
    /// Gives the entry block its machine parameters, and makes the source's parameters of them.
    pub(super) fn enter(&mut self, signature: &Signature) -> Vals {
        let entry = self.block;
        let mut next = |this: &mut Self, ty| this.out.body.add_param(entry, ty);
        self.frame.result_area =
            self.cx.abi.returns_in_memory(signature).then(|| next(self, self.pointer));
        let params = signature.params.iter().map(|&param| self.receive(param, &mut next)).collect();
        self.frame.variadic_arguments = signature.variadic.then(|| next(self, self.pointer));
        params
    }

    pub(super) fn leave(&mut self, signature: &Signature, results: &[Val]) {
        let mut values = Values::new();
        if let Some(area) = self.frame.result_area {
            let (_, align) = self.result_layout(signature);
            let places =
                self.result_places(Access::new(Val::whole(self.pointer, area), align), signature);
            for ((place, _), &result) in places.into_iter().zip(results) {
                self.store(place, result);
            }
        } else {
            for (&declared, &result) in signature.results.iter().zip(results) {
                self.send(declared, result, &mut values);
            }
        }
        let inst = self.out.body.list(Opcode::Ret, values);
        self.terminate(inst);
    }
}

/// What both sides share.
impl Legaliser<'_> {
    fn send(&mut self, param: Param, val: Val, values: &mut Values) {
        match self.cx.abi.argument(param.ty) {
            Passing::Direct(scalar) => {
                let val = self.only_scalar(val, scalar);
                self.flatten(val, param.extension == Extension::Sign, values);
            }
            Passing::ByReference => values.push(self.duplicate(val).value()),
            _ => {}
        }
    }

    fn receive(&mut self, param: Param, next: &mut dyn FnMut(&mut Self, Type) -> Value) -> Val {
        match self.cx.abi.argument(param.ty) {
            Passing::Direct(scalar) => {
                let upper = match param.extension {
                    Extension::Zero if param.ty.is_int() => Upper::ZEROS,
                    Extension::Sign if param.ty.is_int() => Upper::SIGNS,
                    _ => Upper::UNKNOWN,
                };
                let val = self.assemble(self.lowered_type(scalar), upper, next);
                self.wrap_scalar(val, param.ty)
            }
            Passing::ByReference => Val::whole(param.ty, next(self, self.pointer)),
            _ => self.temporary(param.ty),
        }
    }

    /// The size and alignment of the area for results that travel in memory.
    fn result_layout(&self, signature: &Signature) -> (u64, u32) {
        let layouts = signature.results.iter().map(|result| self.cx.abi.layouts().of(result.ty));
        layouts.fold((0, 1), |(size, align), layout| {
            (
                round_up(size, layout.align.into()).saturating_add(layout.size),
                align.max(layout.align),
            )
        })
    }

    fn result_places(&self, area: Access, signature: &Signature) -> Vec<(Access, Type)> {
        let mut end = 0;
        let place = |result: &Param| {
            let layout = self.cx.abi.layouts().of(result.ty);
            let offset = round_up(end, layout.align.into());
            end = offset.saturating_add(layout.size);
            (area.at(offset), self.lowered_type(result.ty))
        };
        signature.results.iter().map(place).collect()
    }
}
