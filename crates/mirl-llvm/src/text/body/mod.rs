//! Parses one function at a time, in one pass over its text, and hands each instruction to the translator.

mod calls;
mod constants;
mod control;
mod data;
mod debug;
mod exceptions;
mod instructions;
mod locals;
mod memory;
mod operands;
mod plain;

use mirl_ir::{BodyView, Symbol};
use smallvec::SmallVec;

use self::locals::Locals;
use super::types::TypeNames;
use super::{Cursor, File, FunctionBody};
use crate::decoder::Decoder;
use crate::error::Result;
use crate::index::Index;
use crate::name::Name;
use crate::translate::{Held, Translator};

/// The state of one thread's parsing. Its methods are spread over this module's files, by subject.
pub(crate) struct Parser<'m> {
    file: &'m File<'m>,
    pub(super) cursor: Cursor<'m>,
    names: TypeNames<'m>,
    locals: Locals<'m>,
    out: Translator<'m>,
    function: Name<'m>,
    /// How many constant expressions are open.
    nesting: u32,
}

/// What an instruction means for those after it.
#[derive(Clone, Copy)]
struct Outcome {
    result: Option<Held>,
    ends_block: bool,
}

impl<'m> Decoder<'m> for Parser<'m> {
    fn translator(&mut self) -> &mut Translator<'m> {
        &mut self.out
    }

    fn decode(&mut self, _: Symbol, body: usize) -> Result<BodyView<'_>> {
        let FunctionBody { name, params, text } = self.file.bodies[body];
        (self.function, self.nesting) = (name, 0);
        self.locals.reset(text);
        self.read_parameters(params)?;
        self.cursor = text;
        self.cursor.expect(b'{')?;
        self.read_block()?;
        while !self.cursor.eat(b'}') {
            if self.cursor.at_keyword("uselistorder") {
                self.cursor.skip_line();
                continue;
            }
            self.out.start_block();
            self.read_block()?;
        }
        self.cursor.expect_end()?;
        self.out.finish(&self.locals)
    }
}

impl<'m> Parser<'m> {
    pub(crate) fn new(file: &'m File<'m>, index: &'m Index) -> Self {
        Self {
            file,
            cursor: Cursor::default(),
            names: TypeNames::new(&file.type_names),
            locals: Locals::default(),
            out: Translator::new(index, &file.nodes),
            function: Name::Number(0),
            nesting: 0,
        }
    }

    fn read_parameters(&mut self, mut cursor: Cursor<'m>) -> Result<()> {
        self.out.code.mark(cursor.offset());
        let mut params = SmallVec::<[_; 8]>::new();
        self.out.signature.params.clear();
        let each = |name, ty, _, _| params.push((name, ty));
        cursor.parameters(
            &mut self.out.code.types,
            &mut self.names,
            &mut self.out.signature,
            each,
        )?;
        for (name, ty) in params {
            let held = self.out.parameter(ty)?;
            self.locals.define(name, held, &mut self.out)?;
        }
        self.out.end_parameters();
        Ok(())
    }

    /// Reads a label, if there is one, and instructions up to a terminator.
    fn read_block(&mut self) -> Result<()> {
        let at = self.cursor.offset();
        let label = self.printed_label().or_else(|| self.any_label());
        self.locals.define_label(label, self.out.block, at)?;
        while !self.read_statement()? {}
        self.out.end_block();
        Ok(())
    }

    fn any_label(&mut self) -> Option<Name<'m>> {
        let mut ahead = Some(self.cursor).filter(|cursor| cursor.peek() != b'%')?;
        let label = ahead.bare_name().ok().filter(|_| ahead.eat(b':'))?;
        self.cursor = ahead;
        Some(label)
    }

    /// Reads any plain instructions, then one other or a debug record, and tells whether it ends the block.
    #[inline]
    fn read_statement(&mut self) -> Result<bool> {
        if self.out.describer.is_none() {
            self.read_plain_statements()?;
        }
        self.out.code.mark(self.cursor.offset());
        let mut name = None;
        match self.cursor.peek() {
            b'%' => {
                name = Some(self.cursor.name(b'%')?);
                self.cursor.expect(b'=')?;
            }
            b'#' => return self.read_record().map(|()| false),
            _ => {}
        }
        let first = self.cursor.rest();
        let Outcome { result, ends_block } = self.read_instruction()?;
        self.read_attachments(first)?;
        match (result, name) {
            (Some(held), _) => self.locals.define(name, held, &mut self.out)?,
            (None, Some(_)) => {
                return Err(self.out.code.invalid("this instruction has no result to name"));
            }
            (None, None) => {}
        }
        Ok(ends_block)
    }
}
