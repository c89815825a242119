//! Calls and returns, and the buffer of variadic arguments.
//!
//! Scalars lie in that buffer as the C ABI has them, since front ends may read it without `va.arg`.
//! Aggregates lie there whole.

use mirl_ir::{Callee, Extension, Flags, Item, Param, Signature, Symbol, Type};

use super::references::Referent;
use super::{Frame, Interpreter};
use crate::ops::Operand;
use crate::{Bits, Trap};

const MAX_CALL_DEPTH: usize = 100_000;
/// The least size and alignment of a variadic argument, that of C's `int`.
const VARIADIC_UNIT: u32 = 4;

/// A call to an imported function.
#[derive(Debug)]
#[non_exhaustive]
pub struct HostCall<'a> {
    /// The name of the function's symbol.
    pub name: &'a str,
    /// The arguments, variadic ones included.
    pub arguments: &'a [Bits],
    /// All of memory, which pointers index.
    pub memory: &'a mut [u8],
}

impl Interpreter<'_> {
    pub(super) fn call_instruction(
        &mut self,
        callee: Callee,
        flags: Flags,
        mut operands: Vec<Operand>,
    ) -> Result<Option<Vec<Bits>>, Trap> {
        let callee = match callee {
            Callee::Direct(symbol) => symbol,
            Callee::Libcall(_) => unreachable!("no verified body holds legal IR"),
            Callee::Indirect { signature, .. } => {
                let address = operands.pop().expect("a call has its address last");
                let stated = &self.frame().body.signatures()[signature];
                for (operand, param) in operands.iter_mut().zip(&stated.params) {
                    operand.bits = extend(&operand.bits, param);
                }
                self.checked_callee(address.bits.low_u64(), stated)?
            }
            Callee::Reference { .. } => {
                let reference = operands.pop().expect("a call has its reference last");
                self.function_at(address_in(&reference.bits)?)?
            }
            Callee::Table { signature, .. } => {
                let named = operands.split_off(operands.len() - 2);
                let entry = &self.entities.references(&named[1].bits, named[0].bits.count(), 1)?[0];
                let address = address_in(entry)?;
                self.checked_callee(address, &self.frame().body.signatures()[signature])?
            }
        };
        let mut is_nothrow = flags.contains(Flags::NOTHROW);
        if flags.contains(Flags::MUST_TAIL) {
            is_nothrow |= self.frame().is_nothrow;
            self.leave();
        }
        self.enter(callee, &operands, is_nothrow)
    }

    /// Starts a function. Gives its results if it is the outermost, and has returned at once.
    pub(super) fn enter(
        &mut self,
        symbol: Symbol,
        arguments: &[Operand],
        is_nothrow: bool,
    ) -> Result<Option<Vec<Bits>>, Trap> {
        let function = self.function_at(self.address(symbol, 0).low_u64())?;
        let Item::Function(declared) = &self.module.declaration(function).item else {
            unreachable!("the table holds only functions");
        };
        let (fixed, variadic) = arguments.split_at(declared.signature.params.len());
        let fixed = self.fit(fixed.iter().map(|it| &it.bits), &declared.signature.params);
        let Some(body) = self.module.stored_body(function) else {
            let arguments = fixed.into_iter().chain(variadic.iter().map(|it| it.bits.clone()));
            let results = self.call_host(function, arguments.collect(), &declared.signature)?;
            return Ok(self.deliver(results));
        };
        if self.frames.len() == MAX_CALL_DEPTH {
            return Err(Trap::StackExhausted);
        }
        let caller_stack_top = self.memory.stack_top;
        let variadic_arguments = self.push_variadic(variadic)?;
        let slots = body.slots.values().map(|slot| {
            let layout = self.evaluator.layouts.of(slot.ty);
            let size = layout.size.saturating_mul(slot.count);
            self.memory.push(size.max(1), slot.align.unwrap_or(layout.align))
        });
        let slots = slots.collect::<Result<_, _>>()?;
        self.frames.push(Frame {
            function,
            body,
            block: body.entry(),
            next: 0,
            values: vec![Bits::default(); body.value_count()],
            slots,
            variadic_arguments,
            caller_stack_top,
            is_nothrow: is_nothrow || declared.nothrow,
        });
        self.define(body.params(body.entry()).iter().copied(), fixed);
        Ok(None)
    }

    /// Ends the present function.
    pub(super) fn leave(&mut self) {
        self.memory.stack_top = self.frame().caller_stack_top;
        self.frames.pop();
    }

    /// Hands results to the call that waits for them, or gives them back if none does.
    pub(super) fn deliver(&mut self, results: Vec<Bits>) -> Option<Vec<Bits>> {
        let Some(&Frame { body, block, next, .. }) = self.frames.last() else {
            return Some(results);
        };
        let values = body.results(body.insts(block)[next - 1]);
        for (value, bits) in values.zip(results) {
            self.define([value], [bits.field(0, self.evaluator.width(body.ty(value)))]);
        }
        if self.frame().is_at_terminator() {
            self.take_edge(0);
        }
        None
    }

    fn call_host(
        &mut self,
        function: Symbol,
        arguments: Vec<Bits>,
        signature: &Signature,
    ) -> Result<Vec<Bits>, Trap> {
        let name = self.module.name(function);
        let call = HostCall { name, arguments: &arguments, memory: self.memory.bytes_mut() };
        let results = (self.host)(call).filter(|results| results.len() == signature.results.len());
        Ok(self.fit(&results.ok_or_else(|| Trap::Host(name.to_owned()))?, &signature.results))
    }

    /// Cuts each value to the width of its parameter.
    fn fit<'b>(&self, values: impl IntoIterator<Item = &'b Bits>, params: &[Param]) -> Vec<Bits> {
        let pairs = values.into_iter().zip(params);
        pairs.map(|(bits, param)| bits.field(0, self.evaluator.width(param.ty))).collect()
    }

    pub(super) fn function_at(&self, address: u64) -> Result<Symbol, Trap> {
        let index = address.checked_sub(1).and_then(|index| usize::try_from(index).ok());
        index.and_then(|index| self.table.get(index).copied()).ok_or(Trap::NotAFunction(address))
    }

    fn checked_callee(&self, address: u64, stated: &Signature) -> Result<Symbol, Trap> {
        let function = self.function_at(address)?;
        let machine_types = |signature: &Signature| {
            let lists = [&signature.params, &signature.results];
            let types =
                |list: &Vec<Param>| list.iter().map(|it| self.machine_type(it.ty)).collect();
            let has_aggregates = lists.into_iter().flatten().any(|it| it.ty.is_aggregate());
            let convention = has_aggregates.then_some(signature.convention);
            (lists.map::<_, Vec<Type>>(types), signature.variadic, convention)
        };
        let (types, own) =
            (self.module.types(), self.module.signature(function).expect("it is a function"));
        let fits = match (
            own.heap_type.or(stated.heap_type),
            types.function_type(own).zip(types.function_type(stated)),
        ) {
            (None, _) => machine_types(own) == machine_types(stated),
            (Some(_), both) => both.is_some_and(|(own, stated)| types.is_heap_subtype(own, stated)),
        };
        if !fits {
            return Err(Trap::CallType(self.module.name(function).to_owned()));
        }
        Ok(function)
    }

    /// The register that an integer or pointer travels in. Any other type matches only itself.
    fn machine_type(&self, ty: Type) -> Type {
        match ty.bits() {
            _ if matches!(ty, Type::PTR | Type::ROOT) => self.target.pointer_int(),
            ..=32 if ty.is_int() => Type::I32,
            ..=64 if ty.is_int() => Type::I64,
            _ => ty,
        }
    }

    /// The address of the variadic argument of type `ty` that follows `end`, and its own end.
    pub(super) fn variadic_place(&self, end: u64, ty: Type) -> (u64, u64) {
        let layout = self.evaluator.layouts.of(ty);
        let align = layout.align.max(VARIADIC_UNIT).into();
        let start = end.checked_next_multiple_of(align).unwrap_or(end);
        (start, start.saturating_add(layout.size.next_multiple_of(VARIADIC_UNIT.into())))
    }

    fn push_variadic(&mut self, arguments: &[Operand]) -> Result<u64, Trap> {
        let size = arguments.iter().fold(0, |end, it| self.variadic_place(end, it.ty).1);
        let aligns = arguments.iter().map(|it| self.evaluator.layouts.of(it.ty).align);
        let buffer = self.memory.push(size, aligns.fold(VARIADIC_UNIT, u32::max))?;
        arguments.iter().try_fold(buffer, |end, argument| {
            let (start, end) = self.variadic_place(end, argument.ty);
            self.memory.store(start, self.evaluator.width(argument.ty), &argument.bits)?;
            Ok(end)
        })?;
        Ok(buffer)
    }
}

/// The address of the function that `reference` refers to.
fn address_in(reference: &Bits) -> Result<u64, Trap> {
    if let Referent::Function(address) = reference.into() {
        Ok(address.into())
    } else {
        Err(Trap::Null)
    }
}

/// An argument as its register holds it, for a callee that may read more of it than the call states.
fn extend(bits: &Bits, param: &Param) -> Bits {
    match (param.extension, param.ty.bits()) {
        (Extension::Sign, width @ 1..64) => Bits::wrap(bits.signed(width.into()), 64),
        _ => bits.clone(),
    }
}
