//! Calls, with the part of the ABI that LLVM leaves to its back end: copies for `byval`, memory for a
//! result of several leaves, and mending a call whose type is not its callee's.

use mirl_ir::internal::Inst;
use mirl_ir::{Extension, Flags, Opcode, Param, Signature, Symbol, Type, Value};

use super::locals::Held;
use super::{Intrinsic, Outcome, Translator};
use crate::error::{Error, Result};
use crate::index::Global;
use crate::types::Ty;

enum Callee<'m> {
    Function(Symbol, &'m Signature),
    Address(Value),
    Intrinsic(Intrinsic),
    /// Empty inline assembly, with its constraints.
    Assembly(&'m [u8]),
}

/// What is known about the arguments, whose leaves are on the stack.
#[derive(Default)]
struct Arguments {
    /// The stated alignments of the first two.
    aligns: [Option<u32>; 2],
    /// Whether one of them is a copy in this function's frame.
    use_frame: bool,
}

impl<'m> Translator<'m> {
    /// A call after `tail`, `musttail` or `notail`.
    pub(super) fn marked_call(&mut self, flags: Flags) -> Result<Outcome> {
        self.cursor.expect_keyword("call")?;
        self.call(flags)
    }

    pub(super) fn call(&mut self, flags: Flags) -> Result<Outcome> {
        let (result, states_params) =
            self.cursor.call_type(&mut self.types, &mut self.signature)?;
        let held = match self.callee()? {
            Callee::Intrinsic(Intrinsic::Hint) => self.skip_hint(result)?,
            Callee::Intrinsic(intrinsic) => {
                let arguments = self.arguments(states_params)?;
                self.intrinsic(intrinsic, result, arguments.aligns)?
            }
            Callee::Assembly(constraints) => {
                self.arguments(states_params)?;
                self.assembly(constraints, result)?
            }
            Callee::Function(symbol, signature) => {
                self.real_call(result, states_params, flags, |this, flags| {
                    this.call_function(symbol, signature, flags)
                })?
            }
            Callee::Address(address) => {
                self.real_call(result, states_params, flags, |this, flags| {
                    Ok(this.call_address(address, flags))
                })?
            }
        };
        Ok(if result == Ty::VOID { Outcome::Nothing } else { Outcome::Gives(held) })
    }

    #[inline]
    fn callee(&mut self) -> Result<Callee<'m>> {
        if self.cursor.eat_keyword("asm") {
            return self.assembly_constraints().map(Callee::Assembly);
        }
        if self.cursor.peek() != b'@' {
            return self.value(Type::PTR).map(Callee::Address);
        }
        let at = self.cursor.offset();
        let name = self.cursor.name(b'@')?;
        match self.index.globals.get(&name) {
            Some(&Global::Intrinsic(intrinsic)) => Ok(Callee::Intrinsic(intrinsic)),
            Some(&Global::Symbol(symbol)) => Ok(match self.index.module.signature(symbol) {
                Some(signature) => Callee::Function(
                    *self.index.private_copies.get(&symbol).unwrap_or(&symbol),
                    signature,
                ),
                None => Callee::Address(self.body.address(symbol, 0)),
            }),
            // An intrinsic needs no declaration.
            None if name.is_reserved() => Intrinsic::named(name)
                .map(Callee::Intrinsic)
                .ok_or_else(|| Error::unsupported(at, format_args!("the intrinsic `{name}`"))),
            None => Err(Error::undefined(at, '@', name)),
        }
    }

    /// A hint's arguments may be metadata, and are not read.
    fn skip_hint(&mut self, result: Ty) -> Result<Held> {
        self.cursor.skip_brackets(b'(', b')')?;
        self.cursor.skip_call_attributes()?;
        self.cursor.skip_brackets(b'[', b']')?;
        self.arbitrary(result)
    }

    pub(super) fn arbitrary(&mut self, ty: Ty) -> Result<Held> {
        for leaf in self.leaves(ty)? {
            self.stack.push(self.body.any(leaf.ty));
        }
        Ok(self.hold(0))
    }

    /// Reads from the arguments to the end of the call. Unless the call `states_params`, they complete its type.
    fn arguments(&mut self, states_params: bool) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        let mut count = 0;
        self.cursor.expect(b'(')?;
        while self.cursor.next_item(count == 0, b')')? {
            if self.cursor.peek() == b'.' {
                return Err(self.cursor.unsupported("passing on variadic arguments with"));
            }
            let ty = self.ty()?;
            let attributes = self.cursor.value_attributes(&mut self.types)?;
            if !states_params {
                self.types.push_params(
                    &mut self.signature.params,
                    ty,
                    attributes.extension,
                    self.start,
                )?;
            } else if let Some(param) = self.signature.params.get_mut(self.stack.len()) {
                param.extension = attributes.extension;
            }
            self.push_operand(ty)?;
            if attributes.extension == Extension::Sign
                && self.stack.len() > self.signature.params.len()
            {
                self.extend_last_argument();
            }
            if let Some(pointee) = attributes.by_value {
                self.copy_last_argument(pointee, attributes.align)?;
                arguments.use_frame = true;
            }
            if let Some(align) = arguments.aligns.get_mut(count) {
                *align = attributes.align;
            }
            count += 1;
        }
        self.cursor.skip_call_attributes()?;
        if self.cursor.peek() == b'[' {
            return Err(Error::unsupported(self.cursor.offset(), "an operand bundle"));
        }
        Ok(arguments)
    }

    /// No signature says how a variadic argument is extended, so this one fills its register before the call.
    fn extend_last_argument(&mut self) {
        let last = self.stack.len() - 1;
        let ty = self.body.ty(self.stack[last]);
        if let Some(register) =
            Type::int(ty.bits().next_power_of_two().max(32)).filter(|_| ty.is_int())
        {
            self.stack[last] = self.resize(self.stack[last], register, Opcode::Sext);
        }
    }

    /// Replaces the address on top of the stack with that of a copy.
    fn copy_last_argument(&mut self, pointee: Ty, align: Option<u32>) -> Result<()> {
        let source =
            self.stack.pop().ok_or_else(|| self.invalid("only a pointer can be `byval`"))?;
        let layout = self.types.layout(pointee);
        let copy = self.new_slot(pointee, 1, layout.align.max(align.unwrap_or(1)));
        let size = self.body.constant(self.types.pointer_int(), layout.size);
        let inst = Inst::new(Opcode::MemCopy, &[copy, source, size]);
        self.emit(inst.with_align(align.unwrap_or(1)), Type::VOID);
        self.stack.push(copy);
        Ok(())
    }

    /// A call that stays one. `emit` takes the arguments from the stack, and gives the result if it has one leaf.
    #[inline]
    fn real_call(
        &mut self,
        result: Ty,
        states_params: bool,
        mut flags: Flags,
        emit: impl FnOnce(&mut Self, Flags) -> Result<Value>,
    ) -> Result<Held> {
        let must_jump = flags == Flags::MUST_TAIL;
        let mut own_memory = None;
        if self.types.returns_in_memory(result) {
            let forwarded = self.result_address.filter(|_| must_jump);
            self.result_forwarded = forwarded.is_some();
            let align = self.types.layout(result).align;
            let address =
                forwarded.unwrap_or_else(|| *own_memory.insert(self.new_slot(result, 1, align)));
            self.stack.push(address);
        }
        if self.arguments(states_params)?.use_frame || own_memory.is_some() {
            if must_jump {
                return Err(Error::unsupported(
                    self.start,
                    "a `musttail` call that needs the caller's frame",
                ));
            }
            flags = Flags::empty();
        }
        let value = emit(self, flags)?;
        match own_memory {
            Some(address) => self.load_leaves(address, result, self.plain_access(result)),
            None if result == Ty::VOID || !self.signature.results.is_empty() => {
                Ok(Held::One(value))
            }
            None => self.arbitrary(result),
        }
    }

    fn call_address(&mut self, address: Value, flags: Flags) -> Value {
        let signature = self.body.import_signature(&self.signature);
        let call = self.body.list(Opcode::CallIndirect, self.stack.drain(..).chain([address]));
        self.emit(call.with_signature(signature).with_flags(flags), result_of(&self.signature))
    }

    #[inline]
    fn call_function(&mut self, function: Symbol, own: &Signature, flags: Flags) -> Result<Value> {
        let same = |a: &[Param], b: &[Param]| a.iter().map(|a| a.ty).eq(b.iter().map(|b| b.ty));
        let stated = &self.signature;
        if same(&stated.params, &own.params)
            && same(&stated.results, &own.results)
            && stated.variadic == own.variadic
        {
            return Ok(self.emit_call(function, own, flags));
        }
        if flags == Flags::MUST_TAIL {
            return Err(Error::unsupported(
                self.start,
                "a `musttail` call of another type than its callee's",
            ));
        }
        let expected = result_of(stated);
        Ok(self.mend_call(function, own, expected).unwrap_or_else(|| {
            self.stack.clear();
            self.trap();
            self.any_result(expected)
        }))
    }

    #[inline]
    fn emit_call(&mut self, function: Symbol, signature: &Signature, flags: Flags) -> Value {
        let call = self.body.list(Opcode::Call, self.stack.drain(..));
        self.emit(call.with_symbol(function).with_flags(flags), result_of(signature))
    }
}

/// Calls whose type is not the callee's. WebAssembly would not validate them, so as with llc arguments are
/// dropped, made up or reinterpreted, and where a size differs the call traps.
impl Translator<'_> {
    fn mend_call(&mut self, function: Symbol, own: &Signature, expected: Type) -> Option<Value> {
        self.stack.truncate(self.signature.params.len());
        let given = result_of(own);
        let mut pairs = self.stack.iter().zip(&own.params);
        let arguments_fit =
            pairs.all(|(&argument, param)| self.can_reinterpret(self.body.ty(argument), param.ty));
        let has_void = given == Type::VOID || expected == Type::VOID;
        if !arguments_fit || !(has_void || self.can_reinterpret(given, expected)) {
            return None;
        }
        for (position, param) in own.params.iter().enumerate() {
            match self.stack.get(position) {
                Some(&argument) => self.stack[position] = self.reinterpret(argument, param.ty),
                None => self.stack.push(self.body.any(param.ty)),
            }
        }
        if !own.variadic {
            self.stack.truncate(own.params.len());
        }
        let result = self.emit_call(function, own, Flags::empty());
        Some(if has_void { self.any_result(expected) } else { self.reinterpret(result, expected) })
    }

    /// Nothing refers to the value for a result of `void`.
    fn any_result(&mut self, ty: Type) -> Value {
        self.body.any(if ty == Type::VOID { Type::I1 } else { ty })
    }

    fn can_reinterpret(&self, from: Type, to: Type) -> bool {
        match (from, to) {
            _ if from == to => true,
            (Type::PTR, other) | (other, Type::PTR) => other == self.types.pointer_int(),
            _ => from.bits() == to.bits() && from.bits() != 0,
        }
    }

    fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        match (self.body.ty(value), to) {
            (from, to) if from == to => value,
            (Type::PTR, _) => self.convert(Opcode::PtrToInt, value, to),
            (_, Type::PTR) => self.convert(Opcode::IntToPtr, value, to),
            _ => self.convert(Opcode::Bitcast, value, to),
        }
    }
}

/// After flattening there is at most one result.
fn result_of(signature: &Signature) -> Type {
    signature.results.first().map_or(Type::VOID, |result| result.ty)
}
