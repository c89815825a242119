//! `try` and `throw`: a stack of handlers, which each call and each throw gets as its edges.

use rustc_hash::{FxHashMap, FxHashSet};

use super::FunctionBuilder;
use crate::{Block, Catch, Flags, Opcode, Symbol, Type, Value, VerifyCause};

#[derive(Debug, Default)]
pub(super) struct Handlers {
    /// What each handler's block catches, and the arguments of an edge to it.
    blocks: FxHashMap<Block, (Catch, Vec<Value>)>,
    /// For each push, the handlers that an exception can get to, those of earlier pushes included.
    stack: Vec<Vec<Block>>,
}

impl Handlers {
    fn active(&self) -> &[Block] {
        self.stack.last().map_or(&[], Vec::as_slice)
    }
}

/// Exceptions.
///
/// ```
/// use mirl_ir::{Catch, FunctionBuilder, Linkage, Module, Signature, Tag, Type};
///
/// let mut module = Module::new();
/// let error = module.declare_tag("error", Linkage::Local, Tag::new([Type::I32]))?;
/// let signature = Signature::new([Type::I32], [Type::I32]);
/// let parse = module.declare_function("parse", Linkage::Import, signature.clone())?;
/// let function = module.declare_function("parse_or_code", Linkage::Export, signature)?;
///
/// // try { return parse(x) } catch error(code) { return code }
/// let mut builder = FunctionBuilder::new(&mut module, function);
/// let x = builder.block_params(builder.entry_block())[0];
/// let handler = builder.create_handler(Catch::Tag(error));
/// builder.push_handlers(&[handler]);
/// let parsed = builder.call(parse, &[x]);
/// builder.pop_handlers();
/// builder.ret(&parsed);
///
/// builder.switch_to_block(handler);
/// let code = builder.block_params(handler)[0];
/// builder.ret(&[code]);
/// builder.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl FunctionBuilder<'_> {
    /// Adds a block for the exceptions that `catch` takes. Its parameters are the tag's payload.
    #[track_caller]
    pub fn create_handler(&mut self, catch: Catch) -> Block {
        self.add_handler(catch, false)
    }

    /// As [`create_handler`](Self::create_handler), with the exception itself as a last parameter, for
    /// [`throw_ref`](Self::throw_ref).
    #[track_caller]
    pub fn create_handler_with_ref(&mut self, catch: Catch) -> Block {
        self.add_handler(catch, true)
    }

    /// Starts a `try`. Until [`pop_handlers`](Self::pop_handlers), whatever a new call or throw lets out goes to the
    /// first of `handlers` that takes it, or else to those that were pushed before.
    #[track_caller]
    pub fn push_handlers(&mut self, handlers: &[Block]) {
        let mut active = Vec::new();
        for &handler in handlers {
            match self.own(handler, self.body.block_count()) {
                Some(own) if self.handlers.blocks.contains_key(&own) => active.push(own),
                Some(_) => self.fail(VerifyCause::NotHandler(handler), None),
                None => {}
            }
        }
        active.extend(self.handlers.active());
        let mut caught = FxHashSet::default();
        active.retain(|block| {
            !caught.contains(&Catch::All) && caught.insert(self.handlers.blocks[block].0)
        });
        self.handlers.stack.push(active);
    }

    /// Ends the innermost `try`.
    #[track_caller]
    pub fn pop_handlers(&mut self) {
        if self.handlers.stack.pop().is_none() {
            self.fail(VerifyCause::NoHandlers, None);
        }
    }

    /// Ends the block by throwing a new exception.
    #[track_caller]
    pub fn throw(&mut self, tag: Symbol, payload: &[Value]) {
        let throw = self.add(Opcode::Throw, payload, Some(tag.as_bits()), None, &[]);
        if self.is_protected(throw.untagged()) {
            self.add_handler_edges();
        }
    }

    /// Ends the block by throwing a caught exception again.
    #[track_caller]
    pub fn throw_ref(&mut self, exception: Value) {
        let throw = self.add(Opcode::ThrowRef, &[exception], None, None, &[]);
        if self.is_protected(throw.untagged()) {
            self.add_handler_edges();
        }
    }

    #[track_caller]
    fn add_handler(&mut self, catch: Catch, with_ref: bool) -> Block {
        let tag = catch.tag().and_then(|tag| self.module.tag(tag));
        let payload = tag.map_or(&[][..], |tag| &tag.payload).iter().zip(0..);
        let mut args: Vec<Value> =
            payload.map(|(&ty, position)| self.body.payload(position, ty)).collect();
        args.extend(with_ref.then(|| self.body.exception()));
        let block = self.create_block();
        for &arg in &args {
            self.append_block_param(block, self.body.ty(arg));
        }
        self.handlers.blocks.insert(block.untagged(), (catch, args));
        block
    }

    /// Whether there are handlers for `inst`, which has just been made. One that was refused stands in no block.
    #[inline]
    pub(super) fn is_protected(&self, inst: Value) -> bool {
        !self.handlers.active().is_empty() && self.body.insts(self.block).last() == Some(&inst)
    }

    /// Ends the block with `call` as an `invoke`, and goes on in the block that it returns to. Gives the results there.
    #[track_caller]
    pub(super) fn protect(&mut self, call: Value, invoke: Opcode, results: &[Value]) -> Vec<Value> {
        if self.body.inst(call).flags.contains(Flags::MUST_TAIL) {
            self.fail(VerifyCause::TailCallInTry, Some(call));
        }
        let inst = self.body.inst_mut(call);
        (inst.opcode, inst.flags) = (invoke, inst.flags.difference(Flags::TAIL));
        let next = self.create_block().untagged();
        self.body.add_edge(self.block, next, results);
        self.add_handler_edges();
        self.block = next;
        let types: Vec<Type> = results.iter().map(|&result| self.body.ty(result)).collect();
        types.into_iter().map(|ty| self.body.add_param(next, ty)).collect()
    }

    fn add_handler_edges(&mut self) {
        for &handler in self.handlers.active() {
            let (catch, args) = &self.handlers.blocks[&handler];
            self.body.add_handler(self.block, *catch, handler, args);
        }
    }
}
