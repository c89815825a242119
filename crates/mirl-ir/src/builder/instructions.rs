//! The builder's methods that add an instruction. Each opcode is made by the method for its shape.

use std::panic::Location as Caller;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::FunctionBuilder;
use super::errors::foreign;
use super::flags::Pending;
use crate::body::{Body, Inst};
use crate::shape::Shape;
use crate::{
    Block, Flags, Module, Opcode, Signature, Symbol, TerminatorKind, Type, Value, VerifyCause,
    typing,
};

/// A successor and its arguments.
type Successor<'a> = (Block, &'a [Value]);

/// The most general method that makes instructions of `opcode`, if a front end can make them.
fn method_for(opcode: Opcode) -> Option<&'static str> {
    let shape = opcode.shape();
    Some(match shape {
        Shape::Declared(..) if opcode == Opcode::RefTest => "ref_test",
        Shape::Declared(..) if opcode == Opcode::StructGet => "struct_get",
        Shape::Declared(..) if opcode == Opcode::StructSet => "struct_set",
        Shape::Declared(..) if opcode == Opcode::MemoryAtomic => "memory_atomic",
        Shape::Declared(..) if opcode == Opcode::Relaxed => "relaxed",
        Shape::Floating | Shape::Lowered(_) => return None,
        Shape::GetGlobal => "get_global",
        Shape::SetGlobal => "set_global",
        Shape::Call => "call",
        Shape::CallIndirect => "call_indirect",
        Shape::Terminator(kind) => match kind {
            TerminatorKind::Jump => "jump",
            TerminatorKind::Branch => "brif",
            TerminatorKind::Switch => "switch",
            TerminatorKind::Invoke => "push_handlers",
            TerminatorKind::Throw if opcode == Opcode::ThrowRef => "throw_ref",
            TerminatorKind::Throw => "throw",
            TerminatorKind::Table => return None,
            TerminatorKind::Return | TerminatorKind::Trap | TerminatorKind::Unreachable => {
                "instruction"
            }
        },
        _ if shape.states_type() => "typed_instruction",
        _ => "instruction",
    })
}

/// Why `method` cannot make such an instruction, if it cannot.
pub(crate) fn misuse(method: &str, opcode: Opcode, operands: &[Value]) -> Option<VerifyCause> {
    match method_for(opcode) {
        None => Some(VerifyCause::Opcode(opcode)),
        Some(right) if right != method => Some(VerifyCause::Method(opcode, right)),
        Some(_) => miscount(opcode, operands),
    }
}

/// What is wrong with the number of operands, if anything is.
pub(crate) fn miscount(opcode: Opcode, operands: &[Value]) -> Option<VerifyCause> {
    let (found, expected) = (operands.len() as u64, opcode.arity()?.into());
    (found != expected).then_some(VerifyCause::Count { what: "operand", found, expected })
}

/// Instructions. Each is added to the end of the current block.
impl FunctionBuilder<'_> {
    /// Any instruction that needs nothing but its operands, such as `select`, `mem.copy` or `trap`.
    #[track_caller]
    pub fn instruction(&mut self, opcode: Opcode, operands: &[Value]) -> Value {
        self.add_by("instruction", opcode, operands, None)
    }

    /// Any instruction that states the type of its result, such as `make`, `splat` or `va.arg`.
    #[track_caller]
    pub fn typed_instruction(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.add_by("typed_instruction", opcode, operands, Some(ty))
    }

    /// An [`instruction`](Self::instruction) with one operand.
    #[track_caller]
    pub fn unary(&mut self, opcode: Opcode, operand: Value) -> Value {
        self.instruction(opcode, &[operand])
    }

    /// An [`instruction`](Self::instruction) with two operands, such as `add`, `icmp.eq` or `ptr.add`.
    #[track_caller]
    pub fn binary(&mut self, opcode: Opcode, first: Value, second: Value) -> Value {
        self.instruction(opcode, &[first, second])
    }

    /// An [`instruction`](Self::instruction) with three operands.
    #[track_caller]
    pub fn ternary(&mut self, opcode: Opcode, first: Value, second: Value, third: Value) -> Value {
        self.instruction(opcode, &[first, second, third])
    }

    /// A conversion of `operand` to `ty`.
    #[track_caller]
    pub fn convert(&mut self, opcode: Opcode, ty: Type, operand: Value) -> Value {
        self.typed_instruction(opcode, ty, &[operand])
    }

    /// Reads a `ty` from `address`.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.typed_instruction(Opcode::Load, ty, &[address])
    }

    /// Writes `value` to `address`.
    #[track_caller]
    pub fn store(&mut self, address: Value, value: Value) {
        self.instruction(Opcode::Store, &[address, value]);
    }

    /// Reads a [`Global`](crate::Global) of the module.
    #[track_caller]
    pub fn get_global(&mut self, global: Symbol) -> Value {
        self.add(Opcode::GlobalGet, &[], Some(global.as_bits()), None, &[])
    }

    /// Writes a [`Global`](crate::Global) of the module.
    #[track_caller]
    pub fn set_global(&mut self, global: Symbol, value: Value) {
        self.add(Opcode::GlobalSet, &[value], Some(global.as_bits()), None, &[]);
    }

    /// Calls `function`, and gives its results. While [handlers](Self::push_handlers) are pushed, this goes on in a new block.
    #[track_caller]
    pub fn call(&mut self, function: Symbol, args: &[Value]) -> Vec<Value> {
        self.add_call([Opcode::Call, Opcode::Invoke], args, function.as_bits())
    }

    /// Calls the function at `address`, and gives its results.
    #[track_caller]
    pub fn call_indirect(
        &mut self,
        signature: &Signature,
        address: Value,
        args: &[Value],
    ) -> Vec<Value> {
        let signature = self.body.import_signature(signature).as_bits();
        let operands = [args, &[address]].concat();
        self.add_call([Opcode::CallIndirect, Opcode::InvokeIndirect], &operands, signature)
    }

    /// Ends the block with a call of `function` that takes the place of this function, and returns its results.
    /// No argument may point into the frame. If the target cannot make the jump, the module does not compile.
    #[track_caller]
    pub fn tail_call(&mut self, function: Symbol, args: &[Value]) {
        let results = self.with_flags(Flags::MUST_TAIL).call(function, args);
        self.ret(&results);
    }

    /// A [`tail_call`](Self::tail_call) of the function at `address`.
    #[track_caller]
    pub fn tail_call_indirect(&mut self, signature: &Signature, address: Value, args: &[Value]) {
        let results = self.with_flags(Flags::MUST_TAIL).call_indirect(signature, address, args);
        self.ret(&results);
    }

    /// Goes to `block`.
    #[track_caller]
    pub fn jump(&mut self, block: Block, args: &[Value]) {
        self.add(Opcode::Br, &[], None, None, &[(block, args)]);
    }

    /// Goes to the first block if `condition` is true, else to the second.
    #[track_caller]
    pub fn brif(
        &mut self,
        condition: Value,
        then_block: Block,
        then_args: &[Value],
        else_block: Block,
        else_args: &[Value],
    ) {
        self.add(
            Opcode::BrIf,
            &[condition],
            None,
            None,
            &[(then_block, then_args), (else_block, else_args)],
        );
    }

    /// Goes to the block of the case whose constant equals `selector`, or else to `default`.
    #[track_caller]
    pub fn switch(
        &mut self,
        selector: Value,
        default: Block,
        default_args: &[Value],
        cases: &[(Value, Block, &[Value])],
    ) {
        let (mut operands, mut successors) = (vec![selector], vec![(default, default_args)]);
        operands.extend(cases.iter().map(|&(constant, ..)| constant));
        successors.extend(cases.iter().map(|&(_, block, args)| (block, args)));
        self.add(Opcode::Switch, &operands, None, None, &successors);
    }

    /// Returns from the function.
    #[track_caller]
    pub fn ret(&mut self, results: &[Value]) {
        self.instruction(Opcode::Ret, results);
    }

    /// Adds a `plain` call, which becomes the `protected` one if handlers are pushed.
    #[track_caller]
    fn add_call(
        &mut self,
        [plain, protected]: [Opcode; 2],
        operands: &[Value],
        callee: u32,
    ) -> Vec<Value> {
        let call = self.add(plain, operands, Some(callee), None, &[]).untagged();
        let mut results = add_results(self.module, &mut self.body, call);
        if self.is_protected(call) {
            results = self.protect(call, protected, &results);
        }
        results.iter_mut().for_each(|result| *result = self.tag.put(*result));
        results
    }

    /// Adds an instruction whose opcode the caller of `method` chose.
    #[track_caller]
    fn add_by(
        &mut self,
        method: &str,
        opcode: Opcode,
        operands: &[Value],
        ty: Option<Type>,
    ) -> Value {
        match misuse(method, opcode, operands) {
            Some(cause) => self.refuse(opcode, None, ty, cause),
            None => self.add(opcode, operands, None, ty, &[]),
        }
    }

    #[track_caller]
    pub(super) fn add(
        &mut self,
        opcode: Opcode,
        operands: &[Value],
        immediate: Option<u32>,
        stated: Option<Type>,
        successors: &[Successor<'_>],
    ) -> Value {
        let own = match self.own_operands(operands, successors) {
            Ok(own) => own,
            Err(cause) => return self.refuse(opcode, immediate, stated, cause),
        };
        let (operands, mut args) = own.split_at(operands.len());
        let Pending { flags, align } = std::mem::take(&mut self.pending);
        let inst = self.inst(opcode, operands, immediate).with_flags(flags);
        self.start_site();
        let inst = align.map_or(inst, |bytes| inst.with_align(bytes));
        let value = self.body.append(self.block, inst, Type::VOID);
        self.callers.instructions.push((value, Caller::caller()));
        typing::assign_type(self.module, &mut self.body, value, stated);
        for &(to, given) in successors {
            let own;
            (own, args) = args.split_at(given.len());
            self.body.add_edge(self.block, to.untagged(), own);
        }
        self.tag.put(value)
    }

    /// The operands and then the arguments of each edge, as the body knows them; or why it cannot hold the instruction.
    #[inline]
    fn own_operands(
        &self,
        operands: &[Value],
        successors: &[Successor<'_>],
    ) -> Result<SmallVec<[Value; 8]>, VerifyCause> {
        let mut own = SmallVec::new();
        let mut take = |values: &[Value]| {
            values.iter().try_for_each(|&value| {
                let taken = self.tag.take(value, self.body.value_count());
                taken.map(|taken| own.push(taken)).ok_or_else(|| foreign(value))
            })
        };
        take(operands)?;
        for &(block, args) in successors {
            take(args)?;
            self.tag.take(block, self.body.block_count()).ok_or_else(|| foreign(block))?;
        }
        match self.pending.align {
            Some(bytes) if !bytes.is_power_of_two() => Err(VerifyCause::Alignment(bytes)),
            _ if self.is_terminated() => Err(VerifyCause::Terminated),
            _ => Ok(own),
        }
    }

    /// Remembers `cause`, and gives an instruction that stands in no block.
    #[cold]
    #[track_caller]
    fn refuse(
        &mut self,
        opcode: Opcode,
        immediate: Option<u32>,
        stated: Option<Type>,
        cause: VerifyCause,
    ) -> Value {
        self.pending = Pending::default();
        let operands = &[Value::new(0); 3][..opcode.arity().unwrap_or(0).into()];
        let inst = self.inst(opcode, operands, immediate);
        let stand_in = self.body.make(inst, Type::VOID);
        self.fail(cause, Some(stand_in));
        // With the type that was meant, what follows is not also taken for a mistake.
        let first_result =
            typing::callee(self.module, &self.body, &inst).and_then(|own| own.results.first());
        let ty = stated.or(first_result.map(|result| result.ty));
        self.body.set_type(stand_in, ty.unwrap_or(Type::VOID));
        self.tag.put(stand_in)
    }

    fn inst(&mut self, opcode: Opcode, operands: &[Value], immediate: Option<u32>) -> Inst {
        let inst = self.body.instruction(opcode, operands);
        immediate.map_or(inst, |immediate| inst.with_immediate(immediate))
    }
}

/// Makes the later results of a call that was just made, and gives all of them.
pub(crate) fn add_results(module: &Module, body: &mut Body, call: Value) -> Vec<Value> {
    let Some(signature) = typing::callee(module, body, body.inst(call)) else {
        return vec![call];
    };
    let types: SmallVec<[Type; 4]> = signature.results.iter().map(|result| result.ty).collect();
    let later = types.iter().skip(1).map(|&ty| body.add_result(call, ty));
    std::iter::once(call).chain(later).take(types.len()).collect()
}
