//! Builds the body of a function, one instruction after another.
//!
//! Invariant: no call panics. One that cannot be carried out is remembered as an error, and gives a
//! stand-in value; all other checks are the verifier's, which `finish` runs.

mod debug;
mod frontiers;
mod instructions;
mod nearest;
mod reaching;
mod ssa;
mod variables;

pub(crate) use self::instructions::{add_results, miscount, misuse};
pub use self::variables::{Var, Variables};
use crate::body::{Body, SlotRole, StackSlot};
use crate::debug::Location;
use crate::opcode::Properties;
use crate::verify::{Verifier, defined_signature};
use crate::{
    Block, Flags, Module, Slot, Symbol, Type, Value, VerifyCause, VerifyError, VerifyErrors,
};

/// Gives a declared function its body.
///
/// Blocks can be filled in any order, and none needs sealing. Mutable [`Var`]s become SSA values when
/// the body is [finished](Self::finish), and that is also where every mistake is reported.
///
/// ```
/// use mirl_ir::{FunctionBuilder, Linkage, Module, Opcode, Signature, Type};
///
/// let mut module = Module::new();
/// let signature = Signature::new([Type::I32], [Type::I32]);
/// let function = module.declare_function("at_least_ten", Linkage::Export, signature).unwrap();
///
/// let mut builder = FunctionBuilder::new(&mut module, function);
/// let (raise, done) = (builder.create_block(), builder.create_block());
/// let given = builder.block_params(builder.entry_block())[0];
/// let ten = builder.iconst(Type::I32, 10);
/// let result = builder.declare_var(Type::I32);
/// builder.def_var(result, given);
/// let is_small = builder.binary(Opcode::Slt, given, ten);
/// builder.brif(is_small, raise, &[], done, &[]);
///
/// builder.switch_to_block(raise);
/// builder.def_var(result, ten);
/// builder.jump(done, &[]);
///
/// builder.switch_to_block(done);
/// let value = builder.use_var(result);
/// builder.ret(&[value]);
/// builder.finish().unwrap();
/// ```
#[derive(Debug)]
pub struct FunctionBuilder<'a> {
    module: &'a mut Module,
    function: Symbol,
    body: Body,
    block: Block,
    variables: Variables,
    next_flags: Flags,
    next_align: Option<u32>,
    location: Option<Location>,
    errors: Vec<VerifyError>,
}

impl<'a> FunctionBuilder<'a> {
    /// Starts the body of `function`, in an entry block that has the function's parameters.
    pub fn new(module: &'a mut Module, function: Symbol) -> Self {
        let mut body = Body::default();
        let block = body.add_block();
        for param in module.signature(function).into_iter().flat_map(|own| &own.params) {
            body.add_param(block, param.ty);
        }
        Self {
            module,
            function,
            body,
            block,
            variables: Variables::default(),
            next_flags: Flags::empty(),
            next_align: None,
            location: None,
            errors: Vec::new(),
        }
    }

    /// The module, in which symbols and types can be declared while the body is built.
    pub fn module(&mut self) -> &mut Module {
        self.module
    }

    /// Turns variables into SSA, verifies the body, and gives it to the function.
    ///
    /// A block that is empty and cannot be reached is no mistake.
    ///
    /// # Errors
    /// The calls of this builder that could not be carried out or, if there were none, all that the
    /// verifier finds. The function then stays as it was.
    pub fn finish(mut self) -> Result<(), VerifyErrors> {
        let (module, function) = (self.module, self.function);
        if defined_signature(module, function).is_some() && module.stored_body(function).is_some() {
            let cause = VerifyCause::Redefined(format!("@{}", module.name(function)));
            self.errors.push(VerifyError::of_symbol(module, function, cause));
        }
        if !self.errors.is_empty() {
            return Err(self.errors.into());
        }
        self.variables.resolve(&mut self.body);
        Verifier::default().function(module, function, &self.body)?;
        module.set_body(function, self.body);
        Ok(())
    }

    /// Remembers a mistake in the current block.
    fn fail(&mut self, cause: VerifyCause, inst: Option<Value>) {
        let inst = inst.map(|inst| (inst, self.body.insts(self.block).len()));
        let error = VerifyError::of_symbol(self.module, self.function, cause);
        self.errors.push(error.in_body(&self.body, Some(self.block), inst));
    }

    fn owns_value(&self, value: Value) -> bool {
        value.index() < self.body.value_count()
    }

    fn owns_block(&self, block: Block) -> bool {
        block.index() < self.body.block_count()
    }
}

/// Blocks.
impl FunctionBuilder<'_> {
    /// The block where the function starts. No branch may lead to it.
    pub fn entry_block(&self) -> Block {
        self.body.entry()
    }

    /// Adds an empty block.
    pub fn create_block(&mut self) -> Block {
        self.body.add_block()
    }

    /// Adds a parameter to `block`.
    pub fn append_block_param(&mut self, block: Block, ty: Type) -> Value {
        if self.owns_block(block) {
            return self.body.add_param(block, ty);
        }
        self.fail(VerifyCause::Foreign(block.to_string()), None);
        self.body.any(ty)
    }

    /// The parameters of `block`; those of the entry are the function's.
    pub fn block_params(&self, block: Block) -> &[Value] {
        if self.owns_block(block) { self.body.params(block) } else { &[] }
    }

    /// Makes `block` the one to whose end instructions are added.
    pub fn switch_to_block(&mut self, block: Block) {
        if self.owns_block(block) {
            self.block = block;
        } else {
            self.fail(VerifyCause::Foreign(block.to_string()), None);
        }
    }

    /// The block to whose end instructions are added.
    pub fn current_block(&self) -> Block {
        self.block
    }

    /// Whether the current block has its terminator, and so takes no more instructions.
    pub fn is_terminated(&self) -> bool {
        let last = self.body.insts(self.block).last();
        last.is_some_and(|&last| self.body.opcode(last).is(Properties::TERMINATES))
    }
}

/// Values that stand in no block, and so can be used in all.
impl FunctionBuilder<'_> {
    /// The type of `value`; `void` if it is an instruction without a result, or of another function.
    pub fn value_type(&self, value: Value) -> Type {
        if self.owns_value(value) { self.body.ty(value) } else { Type::VOID }
    }

    /// An integer or a pointer: `number`, cut to the type's width or widened with its sign.
    pub fn iconst(&mut self, ty: Type, number: i64) -> Value {
        if !ty.is_int() && ty != Type::PTR {
            let found = self.module.type_name(ty);
            self.fail(VerifyCause::InvalidType { what: "an `iconst`", found }, None);
        }
        if number >= 0 || ty.bits() <= 64 {
            return self.body.constant(ty, number as u64);
        }
        let mut words = vec![u64::MAX; ty.bits().div_ceil(64) as usize];
        words[0] = number as u64;
        self.constant(ty, &words)
    }

    /// An `f32`.
    pub fn f32const(&mut self, number: f32) -> Value {
        self.body.constant(Type::F32, number.to_bits().into())
    }

    /// An `f64`.
    pub fn f64const(&mut self, number: f64) -> Value {
        self.body.constant(Type::F64, number.to_bits())
    }

    /// Any scalar or vector, from its bits: the lowest word first, cut to fit or widened with zeros.
    /// Lanes follow one another without gaps from lane 0, and a pointer counts as 64 bits.
    pub fn constant(&mut self, ty: Type, words: &[u64]) -> Value {
        self.body.constant_from_words(ty, words)
    }

    /// An arbitrary value, which may differ at each use.
    pub fn any(&mut self, ty: Type) -> Value {
        self.body.any(ty)
    }

    /// The address of a function, or that `offset` bytes after the start of data.
    pub fn address(&mut self, symbol: Symbol, offset: i64) -> Value {
        self.body.address(symbol, offset)
    }

    /// Makes room in the frame for `count` values of type `ty`, aligned as stated or else as the type is.
    pub fn create_slot(&mut self, ty: Type, count: u64, align: Option<u32>) -> Slot {
        self.body.slots.push(StackSlot { ty, count, align, role: SlotRole::Plain })
    }

    /// The address `offset` bytes after the start of `slot`.
    pub fn slot_address(&mut self, slot: Slot, offset: i64) -> Value {
        self.body.slot_address(slot, offset)
    }
}
