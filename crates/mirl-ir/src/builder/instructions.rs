//! The builder's methods that add an instruction. Each opcode is made by the method for its shape.

use cranelift_entity::EntityRef;

use super::FunctionBuilder;
use crate::body::{Body, Inst};
use crate::shape::Shape;
use crate::{
    Block, Flags, Module, Opcode, Signature, Symbol, TerminatorKind, Type, Value, VerifyCause,
    typing,
};

/// A successor and its arguments.
type Successor<'a> = (Block, &'a [Value]);

/// The most general method that makes instructions of `shape`, if a front end can make them.
fn method_for(shape: Shape) -> Option<&'static str> {
    Some(match shape {
        Shape::Floating | Shape::Lowered(_) => return None,
        Shape::GetGlobal => "get_global",
        Shape::SetGlobal => "set_global",
        Shape::Call => "call",
        Shape::CallIndirect => "call_indirect",
        Shape::Terminator(kind) => match kind {
            TerminatorKind::Jump => "jump",
            TerminatorKind::Branch => "brif",
            TerminatorKind::Switch => "switch",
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
    match method_for(opcode.shape()) {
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
    /// Gives `flags` to the next instruction, as in `builder.with_flags(Flags::VOLATILE).load(ty, address)`.
    pub fn with_flags(&mut self, flags: Flags) -> &mut Self {
        self.next_flags = self.next_flags | flags;
        self
    }

    /// Has the next instruction, an access to memory or a `stack.alloc`, state an alignment.
    pub fn with_align(&mut self, bytes: u32) -> &mut Self {
        self.next_align = Some(bytes);
        self
    }

    /// Any instruction that needs nothing but its operands, such as `select`, `mem.copy` or `trap`.
    pub fn instruction(&mut self, opcode: Opcode, operands: &[Value]) -> Value {
        self.add_by("instruction", opcode, operands, None)
    }

    /// Any instruction that states the type of its result, such as `make`, `splat` or `va.arg`.
    pub fn typed_instruction(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.add_by("typed_instruction", opcode, operands, Some(ty))
    }

    /// An [`instruction`](Self::instruction) with one operand.
    pub fn unary(&mut self, opcode: Opcode, operand: Value) -> Value {
        self.instruction(opcode, &[operand])
    }

    /// An [`instruction`](Self::instruction) with two operands, such as `add`, `icmp.eq` or `ptr.add`.
    pub fn binary(&mut self, opcode: Opcode, first: Value, second: Value) -> Value {
        self.instruction(opcode, &[first, second])
    }

    /// An [`instruction`](Self::instruction) with three operands.
    pub fn ternary(&mut self, opcode: Opcode, first: Value, second: Value, third: Value) -> Value {
        self.instruction(opcode, &[first, second, third])
    }

    /// A conversion of `operand` to `ty`.
    pub fn convert(&mut self, opcode: Opcode, ty: Type, operand: Value) -> Value {
        self.typed_instruction(opcode, ty, &[operand])
    }

    /// The member at `index` of an aggregate or a vector.
    pub fn extract(&mut self, whole: Value, index: u32) -> Value {
        let index = self.iconst(Type::I32, index.into());
        self.binary(Opcode::Extract, whole, index)
    }

    /// Reads a `ty` from `address`.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.typed_instruction(Opcode::Load, ty, &[address])
    }

    /// Writes `value` to `address`.
    pub fn store(&mut self, address: Value, value: Value) {
        self.instruction(Opcode::Store, &[address, value]);
    }

    /// Reads a [`Global`](crate::Global) of the module.
    pub fn get_global(&mut self, global: Symbol) -> Value {
        self.add(Opcode::GlobalGet, &[], Some(global.as_bits()), None, &[])
    }

    /// Writes a [`Global`](crate::Global) of the module.
    pub fn set_global(&mut self, global: Symbol, value: Value) {
        self.add(Opcode::GlobalSet, &[value], Some(global.as_bits()), None, &[]);
    }

    /// Calls `function`, and gives its results.
    pub fn call(&mut self, function: Symbol, args: &[Value]) -> Vec<Value> {
        let call = self.add(Opcode::Call, args, Some(function.as_bits()), None, &[]);
        add_results(self.module, &mut self.body, call)
    }

    /// Calls the function at `address`, and gives its results.
    pub fn call_indirect(
        &mut self,
        signature: &Signature,
        address: Value,
        args: &[Value],
    ) -> Vec<Value> {
        let signature = self.body.import_signature(signature).as_bits();
        let call = self.add(
            Opcode::CallIndirect,
            &[args, &[address]].concat(),
            Some(signature),
            None,
            &[],
        );
        add_results(self.module, &mut self.body, call)
    }

    /// Goes to `block`.
    pub fn jump(&mut self, block: Block, args: &[Value]) {
        self.add(Opcode::Br, &[], None, None, &[(block, args)]);
    }

    /// Goes to the first block if `condition` is true, else to the second.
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
    pub fn ret(&mut self, results: &[Value]) {
        self.instruction(Opcode::Ret, results);
    }

    /// Adds an instruction whose opcode the caller of `method` chose.
    fn add_by(
        &mut self,
        method: &str,
        opcode: Opcode,
        operands: &[Value],
        ty: Option<Type>,
    ) -> Value {
        match misuse(method, opcode, operands) {
            Some(cause) => self.refuse(opcode, None, cause),
            None => self.add(opcode, operands, None, ty, &[]),
        }
    }

    fn add(
        &mut self,
        opcode: Opcode,
        operands: &[Value],
        immediate: Option<u32>,
        stated: Option<Type>,
        successors: &[Successor<'_>],
    ) -> Value {
        if let Some(cause) = self.obstacle(operands, successors) {
            return self.refuse(opcode, immediate, cause);
        }
        let mut inst =
            self.inst(opcode, operands, immediate).with_flags(std::mem::take(&mut self.next_flags));
        inst = self.next_align.take().map_or(inst, |bytes| inst.with_align(bytes));
        self.start_site();
        let value = self.body.append(self.block, inst, Type::VOID);
        typing::assign_type(self.module, &mut self.body, value, stated);
        for &(to, args) in successors {
            self.body.add_edge(self.block, to, args);
        }
        value
    }

    /// Why the body cannot even hold such an instruction.
    fn obstacle(&self, operands: &[Value], successors: &[Successor<'_>]) -> Option<VerifyCause> {
        let mut values = operands.iter().chain(successors.iter().flat_map(|(_, args)| *args));
        if let Some(value) = values.find(|&&value| !self.owns_value(value)) {
            Some(VerifyCause::Foreign(value.to_string()))
        } else if let Some((block, _)) =
            successors.iter().find(|&&(block, _)| !self.owns_block(block))
        {
            Some(VerifyCause::Foreign(block.to_string()))
        } else if let Some(bytes) = self.next_align.filter(|bytes| !bytes.is_power_of_two()) {
            Some(VerifyCause::Alignment(bytes))
        } else {
            self.is_terminated().then_some(VerifyCause::Terminated)
        }
    }

    /// Remembers `cause`, and gives an instruction that stands in no block.
    fn refuse(&mut self, opcode: Opcode, immediate: Option<u32>, cause: VerifyCause) -> Value {
        (self.next_flags, self.next_align) = (Flags::empty(), None);
        let operands = &[Value::new(0); 3][..opcode.arity().unwrap_or(0).into()];
        let inst = self.inst(opcode, operands, immediate);
        let stand_in = self.body.make(inst, Type::VOID);
        self.fail(cause, Some(stand_in));
        stand_in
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
    let types: Vec<Type> = signature.results.iter().map(|result| result.ty).collect();
    let later = types.iter().skip(1).map(|&ty| body.add_result(call, ty));
    std::iter::once(call).chain(later).take(types.len()).collect()
}
