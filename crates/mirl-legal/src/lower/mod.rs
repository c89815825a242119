//! The one scan that turns a verified body into a legal one.
//!
//! Each source value becomes a [`Val`], made of machine values. An expansion is written once, on `Val`s of
//! any type, in terms of simpler operations, and those legalise themselves in turn: a vector becomes lanes,
//! a compound operation basic ones, a wide integer limbs. That recursion is as deep as the list of layers,
//! never as deep as the input. A legal instruction passes straight through.

mod branch;
mod call;
mod diagnose;
mod emit;
mod facts;
mod float;
mod fold;
mod helpers;
mod instruction;
mod int;
mod memory;
mod simd;
mod switch;
mod tail_call;
mod val;
mod variadic;
mod vector;

use cranelift_entity::{EntityRef, SecondaryMap};
use mirl_ir::analysis::Cfg;
use mirl_ir::internal::{Binding, Body, Origin};
use mirl_ir::{Block, Features, SignatureRef, Slot, Type, Value, Verified};

use self::int::Extended;
pub use self::switch::MAX_TABLE_ENTRIES;
use self::val::Val;
use crate::context::Context;
use crate::legal::Legal;
use crate::{FunctionId, LegalError, LegalFunction, Unsupported};

/// Engines take no function that is so large. One product of wide vectors could ask for far more.
const MAX_VALUES: usize = 1 << 22;

/// Legalises the functions of one module, one after another, in buffers that it keeps.
#[derive(Debug)]
pub struct Legaliser<'m> {
    cx: &'m Context<'m>,
    pointer: Type,
    features: Features,
    out: Legal,
    /// The block that instructions are added to. Source blocks keep their numbers.
    block: Block,
    /// Its instructions so far.
    insts: Vec<Value>,
    /// What each source value became; `void` until it is met.
    vals: SecondaryMap<Value, Val>,
    /// The lanes and limbs of those that became several machine values.
    parts: Vec<Val>,
    /// The last extension of each machine value, for reuse within its block.
    extensions: SecondaryMap<Value, Option<Extended>>,
    /// The machine type of each signature of the source.
    signatures: Vec<SignatureRef>,
    frame: Frame,
    /// The bindings of the source so far, each with the block that it has come to.
    bindings: Vec<(Block, Binding)>,
    /// The first thing that was refused. The scan goes on, which keeps every expansion infallible.
    refusal: Option<(Origin, Unsupported)>,
}

/// What the present function got from its caller, and what its calls share.
#[derive(Debug, Default)]
struct Frame {
    result_area: Option<Value>,
    variadic_arguments: Option<Value>,
    outgoing_variadics: Option<Slot>,
    base: Option<Value>,
    /// The last sum of the base and an index, with the block and the address that it was made for.
    indexed: Option<((Block, Value), Value)>,
}

impl<'m> Legaliser<'m> {
    /// A legaliser with empty buffers.
    pub fn new(cx: &'m Context<'m>) -> Self {
        Self {
            cx,
            pointer: cx.target.pointer_int(),
            features: cx.target.features(),
            out: Legal::default(),
            block: Block::new(0),
            insts: Vec::new(),
            vals: SecondaryMap::new(),
            parts: Vec::new(),
            extensions: SecondaryMap::new(),
            signatures: Vec::new(),
            frame: Frame::default(),
            bindings: Vec::new(),
            refusal: None,
        }
    }

    /// The last function that was legalised.
    #[doc(hidden)]
    pub fn storage_mut(&mut self) -> &mut Legal {
        &mut self.out
    }

    /// Legalises a function of the context's module.
    pub fn function(&mut self, verified: Verified<'_>) -> Result<LegalFunction<'_>, LegalError> {
        let (function, source, cfg) =
            (verified.function(), verified.body().storage(), verified.cfg());
        let signature = self.cx.module.signature(function).expect("only a function has a body");
        self.reset();
        self.declare(source, cfg);
        let params = self.enter(signature);
        for (&param, val) in source.params(source.entry()).iter().zip(params) {
            self.vals[param] = val;
        }
        for &block in cfg.order() {
            self.lower_block(source, block, signature);
            if self.is_too_large() {
                let origin = source.text_origin(self.out.body.cursor);
                return Err(self.cx.refuse(function, origin, Unsupported::TooLarge(MAX_VALUES)));
            }
        }
        self.finish_debug_info(source);
        if let Some((origin, refusal)) = self.refusal.take() {
            return Err(self.cx.refuse(function, source.text_origin(origin), refusal));
        }
        self.out.structurise();
        if self.cx.has_call_diagnostics {
            self.diagnose_calls(function, source)?;
        }
        Ok(LegalFunction::new(self.cx, FunctionId::Symbol(function), &self.out))
    }

    fn reset(&mut self) {
        self.out.clear();
        self.vals.clear();
        self.parts.clear();
        self.extensions.clear();
        self.signatures.clear();
        self.bindings.clear();
        self.frame = Frame::default();
        self.block = self.out.body.add_block();
    }

    /// Makes the blocks, parameters, slots and signatures that instructions will name.
    fn declare(&mut self, source: &Body, cfg: &Cfg) {
        self.vals.resize(source.value_count());
        for _ in 1..source.block_count() {
            self.out.body.add_block();
        }
        for &block in &cfg.order()[1..] {
            for &param in source.params(block) {
                self.vals[param] = self.add_param(block, self.lowered_type(source.ty(param)));
            }
        }
        for slot in source.slots.values() {
            let element = self.cx.abi.layouts().of(slot.ty);
            let lowered = self.add_slot(
                element.size.saturating_mul(slot.count),
                slot.align.unwrap_or(element.align),
            );
            self.out.body.slots[lowered].role = slot.role;
        }
        for signature in source.signatures().values() {
            self.signatures.push(self.out.body.import_signature(&self.cx.abi.lower(signature)));
        }
    }

    /// From then on the scan only has to end soon.
    fn is_too_large(&self) -> bool {
        self.out.body.value_count() > MAX_VALUES
    }

    fn refuse(&mut self, refusal: Unsupported) {
        self.refusal.get_or_insert((self.out.body.cursor, refusal));
    }
}
