//! Calls, with the part of the ABI that LLVM leaves to its back end: copies for `byval`, memory for a
//! result of several leaves, and mending a call whose type is not its callee's.

use mirl_ir::internal::Inst;
use mirl_ir::{Extension, Flags, Item, Opcode, Param, Signature, Symbol, Type, Value};

use super::memory::{Access, Place};
use super::values::Held;
use super::{Emitter, ExceptionIntrinsic, Intrinsic, Translator, asm, intrinsics};
use crate::attributes::ValueAttributes;
use crate::convention::Convention;
use crate::error::Result;
use crate::index::{Global, Index};
use crate::types::{Ty, VARIABLE};

#[derive(Clone, Copy)]
pub(crate) enum Callee<'m> {
    Function(Symbol, &'m Signature),
    Address(Value),
    Intrinsic(Intrinsic),
    /// Empty inline assembly, with its constraints.
    Assembly(&'m [u8]),
}

impl Callee<'_> {
    /// Whether its first argument is a token.
    #[inline]
    pub(crate) fn takes_token(&self) -> bool {
        matches!(self, Self::Intrinsic(Intrinsic::Exception(it)) if it.takes_token())
    }

    /// Whether the token of its `funclet` bundle must follow its arguments on the stack.
    pub(crate) fn takes_funclet(&self) -> bool {
        matches!(self, Self::Intrinsic(Intrinsic::Exception(ExceptionIntrinsic::Rethrow)))
    }
}

/// A call whose arguments are being decoded. Their leaves gather on the stack.
pub(crate) struct Call {
    convention: Convention,
    result: Ty,
    /// `TAIL`, `MUST_TAIL` or neither.
    flags: Flags,
    /// Whether the call itself says `nounwind`.
    pub(crate) is_nounwind: bool,
    /// Whether the signature had its parameters from the start. If not, the arguments complete it.
    states_params: bool,
    arguments: usize,
    /// How many leaves the stack held before the latest argument.
    leaves: usize,
    /// The stated alignments of the first two arguments.
    aligns: [Option<u32>; 2],
    /// The room in this function's frame for a result of several leaves.
    own_memory: Option<Value>,
    /// Whether an argument is an address in this function's frame.
    uses_frame: bool,
}

impl<'m> Translator<'m> {
    /// What a call of `global` calls.
    #[inline]
    pub(crate) fn callee(&mut self, global: Global) -> Callee<'m> {
        let index = self.code.index;
        match global {
            Global::Intrinsic(intrinsic) => Callee::Intrinsic(intrinsic),
            Global::Symbol(symbol) => match index.module.signature(symbol) {
                Some(signature) => Callee::Function(
                    *index.private_copies.get(&symbol).unwrap_or(&symbol),
                    signature,
                ),
                None => Callee::Address(self.code.body.address(symbol, 0)),
            },
        }
    }

    /// Starts a call that is marked with `flags`. [`Self::signature`] has its result, and its parameters if it `states_params`.
    #[inline]
    pub(crate) fn start_call(
        &mut self,
        callee: &Callee<'_>,
        convention: Convention,
        result: Ty,
        flags: Flags,
        states_params: bool,
    ) -> Call {
        let (code, mut own_memory) = (&mut self.code, None);
        if code.types.returns_in_memory(result)
            && matches!(callee, Callee::Function(..) | Callee::Address(_))
        {
            let forwarded = self.result_address.filter(|_| flags == Flags::MUST_TAIL);
            self.result_forwarded = forwarded.is_some();
            let align = code.types.layout(result).align;
            let address =
                forwarded.unwrap_or_else(|| *own_memory.insert(code.new_slot(result, 1, align)));
            code.stack.push(address);
        }
        Call {
            convention,
            result,
            flags: if flags == Flags::TAIL && self.forbids_tail_calls {
                Flags::empty()
            } else {
                flags
            },
            is_nounwind: false,
            states_params,
            arguments: 0,
            leaves: code.stack.len(),
            aligns: [None; 2],
            own_memory,
            uses_frame: own_memory.is_some(),
        }
    }

    /// Takes the argument of type `ty` that has just been pushed.
    #[inline(always)]
    pub(crate) fn pass(
        &mut self,
        call: &mut Call,
        ty: Ty,
        attributes: &ValueAttributes,
    ) -> Result<()> {
        let (code, params) = (&mut self.code, &mut self.signature.params);
        if !call.states_params && ty != Ty::Leaf(VARIABLE) {
            code.types.push_params(params, ty, attributes.extension, code.at)?;
        } else if let Some(param) = params.get_mut(call.leaves).filter(|_| call.states_params) {
            param.extension = attributes.extension;
        }
        if attributes.extension == Extension::Sign && code.stack.len() > params.len() {
            extend_last_argument(code);
        }
        if let Some(pointee) = attributes.by_value {
            copy_last_argument(code, pointee, attributes.align)?;
            call.uses_frame = true;
        }
        call.convention.add_param(attributes.swift_role);
        if let Some(align) = call.aligns.get_mut(call.arguments) {
            *align = attributes.align;
        }
        (call.arguments, call.leaves) = (call.arguments + 1, code.stack.len());
        Ok(())
    }

    /// Ends a call, and gives its result unless that is `void`. A hint may be given no arguments.
    #[inline]
    pub(crate) fn finish_call(&mut self, call: &Call, callee: &Callee<'_>) -> Result<Option<Held>> {
        let (code, stated) = (&mut self.code, &mut self.signature);
        if let Callee::Function(..) | Callee::Address(_) = callee {
            for _ in 0..call.convention.pad(stated, code.at)? {
                code.stack.push(code.body.any(Type::PTR));
            }
        }
        match *callee {
            Callee::Function(function, own) => {
                if let Some(calls) = &mut self.unprototyped_calls {
                    calls.note(function, stated);
                }
                let flags = call.checked_flags(code)? | call.promise(code, Some(function));
                let value = call_function(code, function, own, stated, flags)?;
                call.push_result(code, value, stated)?;
            }
            Callee::Address(address) => {
                let flags = call.checked_flags(code)? | call.promise(code, None);
                code.has_references |= code.body.ty(address).is_reference();
                let signature = code.body.import_signature(stated);
                let inst =
                    code.body.list(Opcode::CallIndirect, code.stack.drain(..).chain([address]));
                let value =
                    code.emit(inst.with_signature(signature).with_flags(flags), result_of(stated));
                call.push_result(code, value, stated)?;
            }
            Callee::Intrinsic(Intrinsic::Exception(intrinsic)) => {
                self.exception_intrinsic(intrinsic, call.result)?
            }
            Callee::Intrinsic(intrinsic) => {
                intrinsics::expand(code, intrinsic, call.result, call.aligns)?
            }
            Callee::Assembly(constraints) => asm::translate(code, constraints, call.result)?,
        }
        Ok((call.result != Ty::VOID).then(|| self.hold()))
    }
}

impl Call {
    /// A call that uses the frame cannot be a jump.
    #[inline]
    fn checked_flags(&self, code: &Emitter<'_>) -> Result<Flags> {
        match (self.uses_frame, self.flags == Flags::MUST_TAIL) {
            (false, _) => Ok(self.flags),
            (true, false) => Ok(Flags::empty()),
            (true, true) => {
                Err(code.unsupported("a `musttail` call that needs the caller's frame"))
            }
        }
    }

    /// `NOTHROW`, if the call says more than its `callee` does, and anything can throw at all.
    #[inline]
    fn promise(&self, code: &Emitter<'_>, callee: Option<Symbol>) -> Flags {
        let Index { module, exceptions, .. } = code.index;
        let is_nothrow =
            |callee| matches!(module.resolved_item(callee), Some(Item::Function(it)) if it.nothrow);
        let is_news = self.is_nounwind && exceptions.is_some() && !callee.is_some_and(is_nothrow);
        if is_news { Flags::NOTHROW } else { Flags::empty() }
    }

    /// Pushes the result of the instruction `value`, which is a call of the `stated` type.
    #[inline]
    fn push_result(&self, code: &mut Emitter<'_>, value: Value, stated: &Signature) -> Result<()> {
        match self.own_memory {
            Some(address) => Access::plain(code, self.result).load_leaves(
                code,
                Place::Memory(address),
                self.result,
            )?,
            None if self.result == Ty::VOID => {}
            None if stated.results.is_empty() => code.push_any(self.result)?,
            None => code.stack.push(value),
        }
        Ok(())
    }
}

/// No signature says how a variadic argument is extended, so this one fills its register before the call.
fn extend_last_argument(code: &mut Emitter<'_>) {
    let last = code.stack.len() - 1;
    let ty = code.body.ty(code.stack[last]);
    if let Some(register) = Type::int(ty.bits().next_power_of_two().max(32)).filter(|_| ty.is_int())
    {
        code.stack[last] = code.resize(code.stack[last], register, Opcode::Sext);
    }
}

/// Replaces the address on top of the stack with that of a copy.
fn copy_last_argument(code: &mut Emitter<'_>, pointee: Ty, align: Option<u32>) -> Result<()> {
    let source = code.stack.pop().ok_or_else(|| code.invalid("only a pointer can be `byval`"))?;
    let layout = code.types.layout(pointee);
    let copy = code.new_slot(pointee, 1, layout.align.max(align.unwrap_or(1)));
    let size = code.body.constant(code.types.pointer_int(), layout.size);
    let inst = Inst::new(Opcode::MemCopy, &[copy, source, size]);
    code.emit(inst.with_align(align.unwrap_or(1)), Type::VOID);
    code.stack.push(copy);
    Ok(())
}

#[inline]
fn call_function(
    code: &mut Emitter<'_>,
    function: Symbol,
    own: &Signature,
    stated: &Signature,
    flags: Flags,
) -> Result<Value> {
    let same =
        |a: &[Param], b: &[Param]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.ty == b.ty);
    if same(&stated.params, &own.params)
        && same(&stated.results, &own.results)
        && stated.variadic == own.variadic
    {
        return Ok(emit_call(code, function, own, flags));
    }
    if flags.contains(Flags::MUST_TAIL) {
        return Err(code.unsupported("a `musttail` call of another type than its callee's"));
    }
    code.stack.truncate(stated.params.len());
    let expected = result_of(stated);
    Ok(mend_call(code, function, own, expected).unwrap_or_else(|| {
        code.stack.clear();
        code.trap();
        any_result(code, expected)
    }))
}

#[inline]
fn emit_call(
    code: &mut Emitter<'_>,
    function: Symbol,
    signature: &Signature,
    flags: Flags,
) -> Value {
    let call = code.body.list(Opcode::Call, code.stack.drain(..));
    code.emit(call.with_symbol(function).with_flags(flags), result_of(signature))
}

/// Calls a function as another type than its own. WebAssembly would not validate that, so as with llc arguments are
/// dropped, made up or reinterpreted. `None` if a size differs.
#[cold]
fn mend_call(
    code: &mut Emitter<'_>,
    function: Symbol,
    own: &Signature,
    expected: Type,
) -> Option<Value> {
    let given = result_of(own);
    let mut pairs = code.stack.iter().zip(&own.params);
    let arguments_fit =
        pairs.all(|(&argument, param)| can_reinterpret(code, code.body.ty(argument), param.ty));
    let has_void = given == Type::VOID || expected == Type::VOID;
    if !arguments_fit || !(has_void || can_reinterpret(code, given, expected)) {
        return None;
    }
    for (position, param) in own.params.iter().enumerate() {
        match code.stack.get(position) {
            Some(&argument) => code.stack[position] = reinterpret(code, argument, param.ty),
            None => code.stack.push(code.body.any(param.ty)),
        }
    }
    if !own.variadic {
        code.stack.truncate(own.params.len());
    }
    let result = emit_call(code, function, own, Flags::empty());
    Some(if has_void { any_result(code, expected) } else { reinterpret(code, result, expected) })
}

/// Nothing refers to the value for a result of `void`.
fn any_result(code: &mut Emitter<'_>, ty: Type) -> Value {
    code.body.any(if ty == Type::VOID { Type::I1 } else { ty })
}

fn can_reinterpret(code: &Emitter<'_>, from: Type, to: Type) -> bool {
    match (from, to) {
        _ if from == to => true,
        (Type::PTR, other) | (other, Type::PTR) => other == code.types.pointer_int(),
        _ => from.bits() == to.bits() && from.bits() != 0,
    }
}

fn reinterpret(code: &mut Emitter<'_>, value: Value, to: Type) -> Value {
    match (code.body.ty(value), to) {
        (from, to) if from == to => value,
        (Type::PTR, _) => code.convert(Opcode::PtrToInt, value, to),
        (_, Type::PTR) => code.convert(Opcode::IntToPtr, value, to),
        _ => code.convert(Opcode::Bitcast, value, to),
    }
}

/// After flattening there is at most one result.
fn result_of(signature: &Signature) -> Type {
    signature.results.first().map_or(Type::VOID, |result| result.ty)
}
