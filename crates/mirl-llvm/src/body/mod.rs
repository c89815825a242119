//! Translates one function at a time, in one pass over its text.
//!
//! Each instruction becomes mirl's as it is read. Only edges wait for the end of the body, since their
//! arguments are written in the phis of blocks that may come later. Blocks keep the order of the text,
//! and only a stack protector adds any. Cost: linear, and no allocation once the buffers have grown.

mod aggregates;
mod arithmetic;
mod asm;
mod calls;
mod constants;
mod control;
mod debug;
mod edges;
mod emit;
mod gep;
mod instrument;
mod intrinsics;
mod locals;
mod memory;
mod operands;
mod plain;
mod unwind;

use mirl_ir::internal::{Body, Origin};
use mirl_ir::{Block, BodyReader, BodyView, Flags, Opcode, Signature, Symbol, Type, Value};
use smallvec::SmallVec;

use self::debug::Describer;
use self::edges::Edges;
use self::instrument::Exposure;
pub(crate) use self::intrinsics::{Intrinsic, TlsGlobal};
use self::locals::{Held, Locals};
use crate::error::{Error, Result};
use crate::index::{Definition, Index};
use crate::syntax::{Cursor, Name};
use crate::types::{Ty, Types};

/// The state of one thread's reading. Its methods are spread over this module's files, by subject.
pub(crate) struct Translator<'m> {
    index: &'m Index<'m>,
    pub(crate) cursor: Cursor<'m>,
    pub(crate) types: Types<'m>,
    pub(crate) body: Body,
    locals: Locals<'m>,
    edges: Edges<'m>,
    function: Name<'m>,
    has_exceptions: bool,
    /// The flag of a call that is marked `tail`.
    tail: Flags,
    /// The function's stack protector, if it may need one, and what that has seen of the `alloca`s.
    exposure: Option<Exposure>,
    /// Where the function writes its result, if that has several leaves.
    result_address: Option<Value>,
    /// A `musttail` call has been given that address, so the next `ret` has nothing to write.
    result_forwarded: bool,
    block: Block,
    /// The instructions of `block` so far.
    insts: Vec<Value>,
    /// The constant expressions of phis. They go to the start of the function, which dominates every edge.
    hoisted: Vec<Value>,
    /// The leaves of operands that have been read and not yet used.
    stack: Vec<Value>,
    /// The type of the call that is being read.
    signature: Signature,
    /// Where the instruction starts.
    start: usize,
    /// How many constant expressions are open.
    nesting: u32,
    /// What reads the body's debug info, if those are wanted.
    describer: Option<Describer<'m>>,
}

impl BodyReader for Translator<'_> {
    type Error = Error;

    fn read(&mut self, function: Symbol) -> Result<Option<BodyView<'_>>> {
        let index = self.index;
        let Some(definition) = index.definitions.get(&function) else {
            return Ok(index.module.body(function));
        };
        let added = index.instrumented.get(&function);
        self.exposure = added.and_then(|added| added.protector).map(Exposure::new);
        self.translate(definition)?;
        if let Some(added) = added {
            instrument::apply(&mut self.body, added, self.exposure.take());
        }
        Ok(Some((&self.body).into()))
    }
}

impl<'m> Translator<'m> {
    pub(crate) fn new(index: &'m Index<'m>) -> Self {
        Self {
            index,
            cursor: Cursor::default(),
            types: index.types.clone(),
            body: Body::default(),
            locals: Locals::default(),
            edges: Edges::default(),
            function: Name::Number(0),
            has_exceptions: false,
            tail: Flags::TAIL,
            exposure: None,
            result_address: None,
            result_forwarded: false,
            block: Block::from_bits(0),
            insts: Vec::new(),
            hoisted: Vec::new(),
            stack: Vec::new(),
            signature: Signature::default(),
            start: 0,
            nesting: 0,
            describer: None,
        }
    }

    /// Forgets the last body, even one that ended in an error, and expects `length` bytes of text.
    fn reset(&mut self, length: usize) {
        self.body.clear();
        self.locals.reset(length);
        self.edges.clear();
        self.insts.clear();
        self.hoisted.clear();
        self.stack.clear();
        self.result_forwarded = false;
        self.nesting = 0;
        self.describer = self.index.metadata.as_ref().map(Describer::new);
    }

    fn translate(&mut self, definition: &Definition<'m>) -> Result<()> {
        self.reset(definition.body.rest().len());
        self.types.forget_own();
        (self.function, self.has_exceptions) = (definition.name, definition.has_exceptions);
        self.tail = if definition.forbids_tail_calls { Flags::empty() } else { Flags::TAIL };
        self.block = self.body.add_block();
        self.read_parameters(definition)?;
        self.cursor = definition.body;
        self.cursor.expect(b'{')?;
        self.read_block()?;
        while !self.cursor.eat(b'}') {
            if self.cursor.at_keyword("uselistorder") {
                self.cursor.skip_line();
                continue;
            }
            self.block = self.body.add_block();
            self.read_block()?;
        }
        self.cursor.expect_end()?;
        let hoisted = self.place_hoisted();
        self.locals.settle(&mut self.body)?;
        self.edges.connect(&mut self.body, &mut self.locals)?;
        if let Some(describer) = self.describer.take() {
            describer.finish(&mut self.body, &mut self.locals);
            self.hoisted[..hoisted].iter().for_each(|&inst| self.body.forget_site(inst));
        }
        Ok(())
    }

    fn read_parameters(&mut self, definition: &Definition<'m>) -> Result<()> {
        self.cursor = definition.params;
        self.mark_start();
        let in_memory = self.types.returns_in_memory(definition.result);
        self.result_address = in_memory.then(|| self.body.add_param(self.block, Type::PTR));
        let mut params = SmallVec::<[_; 8]>::new();
        self.signature.params.clear();
        let each = |name, leaves, _| params.push((name, leaves));
        self.cursor.parameters(&mut self.types, &mut self.signature, each)?;
        for (name, leaves) in params {
            for param in &self.signature.params[leaves] {
                self.stack.push(self.body.add_param(self.block, param.ty));
            }
            let held = self.hold(0);
            self.locals.define(name, held, &mut self.body, self.start)?;
        }
        Ok(())
    }

    #[inline]
    fn mark_start(&mut self) {
        self.start = self.cursor.offset();
        self.body.cursor = Origin::at(self.start);
    }

    /// Reads a label, if there is one, and instructions up to a terminator.
    fn read_block(&mut self) -> Result<()> {
        let at = self.cursor.offset();
        let label = if self.cursor.peek() == b'%' { None } else { self.cursor.bare_name().ok() };
        let label = label.filter(|_| self.cursor.eat(b':'));
        if label.is_none() {
            self.cursor = self.cursor.moved_to(at);
        }
        self.locals.define_label(label, self.block, at)?;
        while !self.read_statement()? {}
        self.body.set_insts(self.block, &self.insts);
        self.insts.clear();
        Ok(())
    }

    /// Reads any plain instructions, then one other or a debug record, and tells whether it ends the block.
    #[inline]
    fn read_statement(&mut self) -> Result<bool> {
        if self.describer.is_none() {
            self.read_plain_statements()?;
        }
        self.mark_start();
        let mut name = None;
        match self.cursor.peek() {
            b'%' => {
                name = Some(self.cursor.name(b'%')?);
                self.cursor.expect(b'=')?;
            }
            b'#' => {
                return self.read_record().map(|()| false);
            }
            _ => {}
        }
        let first = self.cursor.rest();
        let outcome = self.read_instruction()?;
        match &mut self.describer {
            Some(describer) => {
                describer.attachments(&mut self.cursor, self.start, first.starts_with(b"alloca"))?
            }
            None => self.cursor.skip_attachments()?,
        }
        match outcome {
            Outcome::Gives(held) | Outcome::EndsBlockWith(held) => {
                self.locals.define(name, held, &mut self.body, self.start)?
            }
            _ if name.is_some() => {
                return Err(self.invalid("this instruction has no result to name"));
            }
            _ => {}
        }
        Ok(matches!(outcome, Outcome::EndsBlock | Outcome::EndsBlockWith(_)))
    }

    fn read_record(&mut self) -> Result<()> {
        let name = self.cursor.name(b'#')?;
        match &mut self.describer {
            Some(describer) => describer.record(&mut self.cursor, name, self.block),
            None => self.cursor.skip_brackets(b'(', b')'),
        }
    }

    #[inline]
    fn read_instruction(&mut self) -> Result<Outcome> {
        let one = |value| Outcome::Gives(Held::One(value));
        let nothing = |()| Outcome::Nothing;
        let end = |()| Outcome::EndsBlock;
        // These are common, and worth knowing without a scan for their end.
        match self.cursor.peek() {
            b'g' if self.cursor.eat_printed("getelementptr ") => {
                return self.get_element_ptr(false).map(one);
            }
            b'b' if self.cursor.eat_printed("br ") => return self.branch().map(end),
            _ => {}
        }
        let at = self.cursor.offset();
        match self.cursor.word() {
            b"load" => self.load().map(Outcome::Gives),
            b"store" => self.store().map(nothing),
            b"getelementptr" => self.get_element_ptr(false).map(one),
            b"alloca" => self.alloca().map(one),
            b"icmp" => self.integer_comparison().map(one),
            b"fcmp" => self.float_comparison().map(one),
            b"fneg" => self.negation().map(one),
            b"phi" => self.phi().map(Outcome::Gives),
            b"select" => self.selection().map(Outcome::Gives),
            b"freeze" => self.freeze().map(Outcome::Gives),
            b"extractvalue" => self.extract_value().map(Outcome::Gives),
            b"insertvalue" => self.insert_value().map(Outcome::Gives),
            b"extractelement" => self.extract_element().map(one),
            b"insertelement" => self.insert_element().map(one),
            b"shufflevector" => self.shuffle_vector().map(one),
            b"atomicrmw" => self.atomic_update().map(one),
            b"cmpxchg" => self.compare_exchange().map(Outcome::Gives),
            b"fence" => self.fence().map(nothing),
            b"va_arg" => self.variadic_argument().map(one),
            b"call" => self.call(Flags::empty()),
            b"tail" => self.marked_call(self.tail),
            b"musttail" => self.marked_call(Flags::MUST_TAIL),
            b"notail" => self.marked_call(Flags::empty()),
            b"br" => self.branch().map(end),
            b"switch" => self.switch().map(end),
            b"indirectbr" => self.indirect_branch().map(end),
            b"ret" => self.ret().map(end),
            b"unreachable" => {
                self.effect(Opcode::Unreachable, &[]);
                Ok(Outcome::EndsBlock)
            }
            b"invoke" if !self.has_exceptions => self.invoke(),
            b"landingpad" if !self.has_exceptions => self.landing_pad().map(Outcome::Gives),
            b"resume" if !self.has_exceptions => self.resume().map(end),
            b"invoke" | b"landingpad" | b"resume" | b"catchswitch" | b"catchpad" | b"catchret"
            | b"cleanuppad" | b"cleanupret" => {
                Err(self.cursor.moved_to(at).unsupported("exception handling with"))
            }
            b"callbr" | b"addrspacecast" => {
                Err(self.cursor.moved_to(at).unsupported("the instruction"))
            }
            word => match (arithmetic::binary_opcode(word), arithmetic::cast_opcode(word)) {
                (Some(opcode), _) => self.binary_operation(opcode).map(one),
                (_, Some(opcode)) => self.cast(opcode).map(one),
                _ => Err(self.cursor.moved_to(at).expected("an instruction")),
            },
        }
    }

    /// Puts the hoisted instructions at the start of the entry block, and returns how many there were.
    fn place_hoisted(&mut self) -> usize {
        let count = self.hoisted.len();
        if count > 0 {
            let entry = self.body.entry();
            self.hoisted.extend_from_slice(self.body.insts(entry));
            self.body.set_insts(entry, &self.hoisted);
        }
        count
    }

    #[inline(always)]
    pub(crate) fn ty(&mut self) -> Result<Ty> {
        self.cursor.ty(&mut self.types)
    }

    /// The instruction breaks `rule`.
    #[cold]
    fn invalid(&self, rule: &'static str) -> Error {
        Error::invalid(self.start, rule)
    }
}

/// What an instruction means for those after it.
#[derive(Clone, Copy)]
enum Outcome {
    Gives(Held),
    Nothing,
    EndsBlock,
    /// An `invoke` has a result, and is a terminator too.
    EndsBlockWith(Held),
}
