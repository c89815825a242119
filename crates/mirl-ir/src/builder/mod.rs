//! Builds the body of a function, one instruction after another.
//!
//! Invariant: no call panics. One that cannot be carried out is remembered as an error, and gives a
//! stand-in value; all other checks are the verifier's, which `finish` runs.
//! Each id that is given out carries the builder's tag, and none in its fields does, but for `params`.

mod aggregates;
mod debug;
mod entities;
mod errors;
mod flags;
mod frontiers;
mod handlers;
mod instructions;
mod nearest;
mod reaching;
mod references;
pub(crate) mod spare;
mod ssa;
pub(crate) mod tag;
mod variables;

use std::panic::Location as Caller;

use cranelift_entity::{EntityList, ListPool, SecondaryMap};
use smallvec::SmallVec;

use self::errors::Callers;
pub use self::flags::Flagged;
use self::flags::Pending;
use self::handlers::Handlers;
pub(crate) use self::instructions::{add_results, miscount, misuse};
use self::spare::Buffers;
use self::tag::Tag;
pub use self::variables::{Var, Variables};
use crate::body::{Body, SlotRole, StackSlot};
use crate::debug::Location;
use crate::opcode::Properties;
use crate::verify::{Verifier, defined_signature};
use crate::{Block, Module, Slot, Symbol, Type, Value, VerifyCause, VerifyError, VerifyErrors};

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
    /// Whether the function may have a body already.
    replaces: bool,
    tag: Tag,
    body: Body,
    block: Block,
    /// The parameters of each block, as the front end knows them.
    params: SecondaryMap<Block, EntityList<Value>>,
    param_pool: ListPool<Value>,
    variables: Variables,
    pending: Pending,
    handlers: Handlers,
    location: Option<Location>,
    callers: Callers,
    verifier: Verifier,
    errors: Vec<VerifyError>,
}

impl<'a> FunctionBuilder<'a> {
    /// Starts the body of `function`, in an entry block that has the function's parameters.
    ///
    /// To build on several threads, give each a [fork](Module::fork) of the module.
    #[track_caller]
    pub fn new(module: &'a mut Module, function: Symbol) -> Self {
        let signature = module.signature(function).into_iter();
        let types: SmallVec<[Type; 8]> =
            signature.flat_map(|own| &own.params).map(|own| own.ty).collect();
        let Buffers { body, params, param_pool, variables, callers, verifier } =
            module.spare.take();
        let mut builder = Self {
            tag: Tag::new(function, module.enclosing_tag),
            module,
            function,
            replaces: false,
            block: body.entry(),
            body,
            params,
            param_pool,
            variables,
            pending: Pending::default(),
            handlers: Handlers::default(),
            location: None,
            callers,
            verifier,
            errors: Vec::new(),
        };
        let entry = builder.create_block();
        for ty in types {
            builder.append_block_param(entry, ty);
        }
        builder
    }

    /// Starts a body that takes the place of any that `function` has, once it is finished without a mistake.
    #[track_caller]
    pub fn replace(module: &'a mut Module, function: Symbol) -> Self {
        Self { replaces: true, ..Self::new(module, function) }
    }

    /// The module, in which symbols and types can be declared while the body is built. Another builder can be
    /// started on it, as for a lambda.
    pub fn module(&mut self) -> &mut Module {
        self.module.enclosing_tag = Some(self.tag);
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
        let (function, mut errors) = (self.function, std::mem::take(&mut self.errors));
        let has_body = self.module.stored_body(function).is_some();
        if has_body && !self.replaces && defined_signature(self.module, function).is_some() {
            let cause = VerifyCause::Redefined(format!("@{}", self.module.name(function)));
            errors.push(VerifyError::of_symbol(self.module, function, cause));
        }
        self.variables.resolve(&mut self.body);
        if errors.is_empty() {
            let found = self.verifier.function(self.module, function, &self.body).err();
            errors.extend(found.into_iter().flatten());
        }
        if !errors.is_empty() {
            return Err(self.report(errors));
        }
        let Self { module, mut body, params, param_pool, variables, callers, verifier, .. } = self;
        if body.value_count() > spare::MAX_VALUES {
            module.set_body(function, body);
        } else {
            module.set_body(function, body.take_copy());
            module.spare.keep(Buffers { body, params, param_pool, variables, callers, verifier });
        }
        Ok(())
    }
}

/// Blocks.
impl FunctionBuilder<'_> {
    /// The block where the function starts. No branch may lead to it.
    pub fn entry_block(&self) -> Block {
        self.tag.put(self.body.entry())
    }

    /// Adds an empty block.
    #[track_caller]
    pub fn create_block(&mut self) -> Block {
        self.callers.blocks.push(Caller::caller());
        self.tag.put(self.body.add_block())
    }

    /// Adds a parameter to `block`.
    #[track_caller]
    pub fn append_block_param(&mut self, block: Block, ty: Type) -> Value {
        let Some(block) = self.own(block, self.body.block_count()) else { return self.any(ty) };
        let param = self.tag.put(self.body.add_param(block, ty));
        self.params[block].push(param, &mut self.param_pool);
        param
    }

    /// The parameters of `block`; those of the entry are the function's. A block of another function has none.
    pub fn block_params(&self, block: Block) -> &[Value] {
        let block = self.tag.take(block, self.body.block_count());
        block.map_or(&[], |block| self.params[block].as_slice(&self.param_pool))
    }

    /// Makes `block` the one to whose end instructions are added.
    #[track_caller]
    pub fn switch_to_block(&mut self, block: Block) {
        self.block = self.own(block, self.body.block_count()).unwrap_or(self.block);
    }

    /// The block to whose end instructions are added.
    pub fn current_block(&self) -> Block {
        self.tag.put(self.block)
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
        self.tag.take(value, self.body.value_count()).map_or(Type::VOID, |own| self.body.ty(own))
    }

    /// An integer, a pointer or a root: `number`, cut to the type's width or widened with its sign.
    #[track_caller]
    pub fn iconst(&mut self, ty: Type, number: i64) -> Value {
        if !ty.is_int() && !matches!(ty, Type::PTR | Type::ROOT) {
            self.invalid_type("an `iconst`", ty);
        }
        if number >= 0 || ty.bits() <= 64 {
            return self.tag.put(self.body.constant(ty, number as u64));
        }
        let mut words = vec![u64::MAX; ty.bits().div_ceil(64) as usize];
        words[0] = number as u64;
        self.constant(ty, &words)
    }

    /// An `f32`.
    pub fn f32const(&mut self, number: f32) -> Value {
        self.tag.put(self.body.constant(Type::F32, number.to_bits().into()))
    }

    /// An `f64`.
    pub fn f64const(&mut self, number: f64) -> Value {
        self.tag.put(self.body.constant(Type::F64, number.to_bits()))
    }

    /// Any scalar or vector, from its bits: the lowest word first, cut to fit or widened with zeros.
    /// Lanes follow one another without gaps from lane 0, and a pointer counts as 64 bits.
    pub fn constant(&mut self, ty: Type, words: &[u64]) -> Value {
        self.tag.put(self.body.constant_from_words(ty, words))
    }

    /// An arbitrary value, which may differ at each use.
    pub fn any(&mut self, ty: Type) -> Value {
        self.tag.put(self.body.any(ty))
    }

    /// The address of a function, or that `offset` bytes after the start of data.
    pub fn address(&mut self, symbol: Symbol, offset: i64) -> Value {
        self.tag.put(self.body.address(symbol, offset))
    }

    /// Makes room in the frame for `count` values of type `ty`, aligned as stated or else as the type is.
    pub fn create_slot(&mut self, ty: Type, count: u64, align: Option<u32>) -> Slot {
        self.tag.put(self.body.slots.push(StackSlot { ty, count, align, role: SlotRole::Plain }))
    }

    /// The address `offset` bytes after the start of `slot`.
    #[track_caller]
    pub fn slot_address(&mut self, slot: Slot, offset: i64) -> Value {
        match self.own(slot, self.body.slots.len()) {
            Some(slot) => self.tag.put(self.body.slot_address(slot, offset)),
            None => self.any(Type::PTR),
        }
    }
}
