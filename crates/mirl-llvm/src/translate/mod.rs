//! Translates one function at a time, as a decoder of text or of bitcode hands over its instructions.
//!
//! Each instruction becomes mirl's as it is decoded. Only edges wait for the end of the body, since their
//! arguments are written in the phis of blocks that may come later. Blocks keep the order of the file,
//! and those that exceptions or a stack protector add come last.
//! Cost: linear, and no allocation once the buffers have grown.
//!
//! Invariant: the decoders make the same calls for the same IR, in the same order, so they give the same body.
//!
//! | Type | Job |
//! |---|---|
//! | [`Translator`] | A function's blocks, frame, terminators and calls |
//! | [`Emitter`] | The instructions and constants that need to know nothing of the function |
//! | [`Access`], [`Walk`] | One load, store or atomic; one `getelementptr` |
//! | [`Values`] | Aggregates, and uses before definitions |
//! | [`Describer`] | Locations and debug records |

mod aggregates;
mod alloca;
mod arithmetic;
mod asm;
mod calls;
mod control;
mod debug;
mod edges;
mod emit;
mod exceptions;
mod gep;
mod instrument;
mod intrinsics;
mod memory;
mod references;
mod values;

use mirl_ir::{Block, BodyView, Signature, Symbol, Type, Value};

pub(crate) use self::arithmetic::Predicate;
pub(crate) use self::asm::admit_assembly;
pub(crate) use self::calls::{Call, Callee};
pub(crate) use self::debug::{DebugOperand, DebugRecord, Describer, RecordKind, SourcePlace};
use self::edges::Edges;
pub(crate) use self::emit::{Emitter, Words};
use self::exceptions::Funclets;
pub(crate) use self::exceptions::{ExceptionIntrinsic, TOKEN};
pub(crate) use self::gep::{Subscript, Walk};
use self::instrument::Exposure;
pub(crate) use self::intrinsics::{Intrinsic, TlsGlobal};
pub(crate) use self::memory::{Access, Place, atomic_opcode};
pub(crate) use self::values::{Held, Local, Values};
use crate::debug::{Metadata, Nodes};
use crate::error::{Error, Result};
use crate::index::{Index, Instrumentation, UnprototypedCalls};
use crate::types::Ty;

/// A mention of a block, which may come later.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    /// What the decoder knows the mention by.
    pub(crate) id: u32,
    pub(crate) at: usize,
}

/// What a decoder knows of a body's names once it has decoded the whole body.
pub(crate) trait Names {
    fn block(&self, label: Label) -> Result<Block>;

    /// What is known of the value that a debug record calls `id`.
    fn local(&self, id: u32) -> Local;

    /// The error for the value that is used at `at` and never defined.
    fn undefined(&self, at: usize) -> Error;
}

/// One thread's state while it translates a function.
pub(crate) struct Translator<'m> {
    pub(crate) code: Emitter<'m>,
    pub(crate) values: Values,
    /// The type of the call that is being decoded.
    pub(crate) signature: Signature,
    /// What takes the body's debug info, if that is wanted.
    pub(crate) describer: Option<Describer<'m>>,
    /// What watches the calls, while prototypes are being inferred.
    pub(crate) unprototyped_calls: Option<UnprototypedCalls>,
    pub(crate) block: Block,
    function: Symbol,
    metadata: Option<Metadata<'m>>,
    edges: Edges,
    /// The constant expressions of phis. They go to the start of the function, which dominates every edge.
    hoisted: Vec<Value>,
    /// How many parameters the function's convention has added.
    padding: usize,
    /// Few functions have any.
    funclets: Option<Box<Funclets>>,
    forbids_tail_calls: bool,
    added: Option<&'m Instrumentation>,
    /// The function's stack protector, if it may need one, and what that has seen of the `alloca`s.
    exposure: Option<Exposure>,
    /// Where the function writes its result, if that has several leaves.
    result_address: Option<Value>,
    /// A `musttail` call has been given that address, so the next `ret` has nothing to write.
    result_forwarded: bool,
}

impl<'m> Translator<'m> {
    pub(crate) fn new(index: &'m Index, nodes: &'m dyn Nodes) -> Self {
        Self {
            code: Emitter::new(index),
            values: Values::default(),
            signature: Signature::default(),
            describer: None,
            unprototyped_calls: None,
            block: Block::from_bits(0),
            function: Symbol::from_bits(0),
            metadata: index.metadata(nodes),
            edges: Edges::default(),
            hoisted: Vec::new(),
            padding: 0,
            funclets: None,
            forbids_tail_calls: false,
            added: None,
            exposure: None,
            result_address: None,
            result_forwarded: false,
        }
    }

    /// Forgets the last body or constant, even one that ended in an error.
    pub(crate) fn clear(&mut self) {
        self.code.clear();
        self.values.clear();
    }

    /// Starts the entry block of `function`, and gives the decoder's number for its body. `None` if the file has none.
    pub(crate) fn start(&mut self, function: Symbol) -> Option<usize> {
        let index = self.code.index;
        let definition = index.definitions.get(&function)?;
        self.clear();
        self.code.types.forget_own();
        self.edges.clear();
        self.hoisted.clear();
        self.describer = self.metadata.clone().map(Describer::new);
        self.padding = definition.padding;
        (self.function, self.funclets) = (function, None);
        self.forbids_tail_calls = definition.forbids_tail_calls;
        self.added = index.instrumented.get(&function);
        self.exposure = self.added.and_then(|added| added.protector).map(Exposure::new);
        self.start_block();
        self.code.mark(definition.at);
        let in_memory = self.code.types.returns_in_memory(definition.result);
        self.result_address = in_memory.then(|| self.code.body.add_param(self.block, Type::PTR));
        self.result_forwarded = false;
        Some(definition.body)
    }

    /// Adds a parameter of type `ty` to the current block.
    #[inline]
    pub(crate) fn parameter(&mut self, ty: Ty) -> Result<Held> {
        let code = &mut self.code;
        if let Ty::Leaf(ty) = ty {
            return Ok(Held::One(code.body.add_param(self.block, ty)));
        }
        for leaf in code.leaves(ty)? {
            code.stack.push(code.body.add_param(self.block, leaf.ty));
        }
        Ok(self.hold())
    }

    /// Follows the parameters that the function states.
    pub(crate) fn end_parameters(&mut self) {
        for _ in 0..self.padding {
            self.code.body.add_param(self.block, Type::PTR);
        }
    }

    /// Makes one of LLVM's values of what is on the stack, and empties that.
    #[inline]
    pub(crate) fn hold(&mut self) -> Held {
        let held = self.values.hold(&self.code.stack);
        self.code.stack.clear();
        held
    }

    #[inline]
    pub(crate) fn start_block(&mut self) {
        self.block = self.code.body.add_block();
    }

    /// Follows a terminator.
    #[inline]
    pub(crate) fn end_block(&mut self) {
        self.code.body.set_insts(self.block, &self.code.insts);
        self.code.insts.clear();
    }

    /// Follows the last block.
    pub(crate) fn finish(&mut self, names: &impl Names) -> Result<BodyView<'_>> {
        let (body, hoisted) = (&mut self.code.body, self.hoisted.len());
        if hoisted > 0 {
            self.hoisted.extend_from_slice(body.insts(body.entry()));
            body.set_insts(body.entry(), &self.hoisted);
        }
        self.values.settle(body).map_err(|at| names.undefined(at))?;
        self.edges.connect(body, &mut self.values, names)?;
        if let Some(describer) = self.describer.take() {
            describer.finish(body, |body, id| match names.local(id) {
                Local::One(value) => Some(self.values.meaning(body, value)),
                Local::Unseen | Local::Awaited(_) | Local::Leaves(_) => None,
            });
            self.hoisted[..hoisted].iter().for_each(|&inst| body.forget_site(inst));
        }
        self.finish_exceptions()?;
        if self.code.has_references {
            references::rewrite(&mut self.code)?;
        }
        let body = &mut self.code.body;
        if let Some(added) = self.added {
            instrument::apply(body, added, self.exposure.take());
        }
        Ok((&*body).into())
    }
}
