//! Translates one body, in one pass over its operators.
//!
//! Invariant: the body is valid, so nothing here checks an index, a type or the height of the stack.
//! Locals are variables, which become SSA at the end. Each family of operators has a file, whose function says whether
//! an operator was its own.

mod atomics;
mod calls;
mod code;
mod control;
mod exceptions;
mod lanes;
mod locals;
mod memory;
mod numeric;
mod references;
mod simd;

use mirl_ir::internal::{Origin, Site};
use mirl_ir::{BodyReader, BodyView, Symbol};
use wasmparser::{FunctionBody, Operator};

use self::code::Code;
use self::control::Frame;
use self::exceptions::Handlers;
use self::locals::Locals;
use crate::error::{Cause, Error, OrInvalid, Result};
use crate::index::Index;

/// One operator can stand for a thousand values or edges, so a small body could fill the memory.
const MAX_SIZE: usize = 1 << 25;

/// One thread's buffers.
pub(crate) struct Translator<'i, 'a> {
    index: &'i Index<'a>,
    code: Code,
    locals: Locals<'i, 'a>,
    frames: Vec<Frame<'i>>,
    handlers: Handlers,
    /// In code that cannot be reached, how many frames have been opened since that began.
    dead_depth: Option<u32>,
}

impl<'i, 'a> Translator<'i, 'a> {
    pub(crate) fn new(index: &'i Index<'a>) -> Self {
        Self {
            index,
            code: Code::default(),
            locals: Locals::default(),
            frames: Vec::new(),
            handlers: Handlers::default(),
            dead_depth: None,
        }
    }

    fn function(&mut self, function: Symbol, number: u32, body: &FunctionBody<'a>) -> Result<()> {
        let index = self.index;
        let signature = index.module.signature(function).expect("it is a function");
        let scope = index.lines.scope(function);
        self.code.start(scope.is_some());
        self.locals.start(&mut self.code, signature, index.names.locals.get(number));
        self.handlers.clear();
        self.start_frames(signature);

        let mut declared = body.get_locals_reader().or_invalid()?;
        for _ in 0..declared.get_count() {
            let (count, ty) = declared.read().or_invalid()?;
            self.locals.declare(count, index.types.value(ty));
        }
        let mut operators = wasmparser::OperatorsReader::new(declared.get_binary_reader());
        while !operators.eof() {
            let offset = operators.original_position();
            let operator = operators.read().or_invalid()?;
            let (text, body) = (Origin::at(offset as usize), &mut self.code.body);
            body.cursor = match (scope, &mut body.debug_info) {
                (Some(scope), Some(info)) => {
                    info.add_site(Site { text, location: index.lines.location(scope, offset) })
                }
                _ => text,
            };
            if !self.operator(&operator) {
                return Err(Error::unsupported(offset, format!("the instruction {operator:?}")));
            }
            if self.code.size() > MAX_SIZE {
                let what = "the number of a function's values, edges and arguments";
                return Err(Error::new(offset, Cause::Limit { what, limit: MAX_SIZE as u64 }));
            }
        }
        self.locals.finish(&mut self.code);
        Ok(())
    }

    #[inline]
    fn operator(&mut self, operator: &Operator<'a>) -> bool {
        if self.dead_depth.is_some() {
            self.skip(operator);
            return true;
        }
        self.variable(operator)
            || self.code.numeric(operator)
            || self.control(operator)
            || self.memory(operator)
            || self.call(operator)
            || self.exception(operator)
            || self.reference(operator)
            || self.code.simd(operator)
            || self.simd_access(operator)
            || self.atomic(operator)
    }
}

impl BodyReader for Translator<'_, '_> {
    type Error = Error;

    fn read(&mut self, function: Symbol) -> Result<Option<BodyView<'_>>> {
        let Some((number, body)) = self.index.body(function) else { return Ok(None) };
        // A body that was refused leaves its variables behind.
        self.function(function, number, body).inspect_err(|_| self.locals = Locals::default())?;
        Ok(Some((&self.code.body).into()))
    }
}
