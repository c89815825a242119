//! Decodes one function at a time, in one pass over its records, and hands each instruction to the translator.

mod calls;
mod control;
mod debug;
mod exceptions;
mod instructions;
mod memory;
mod operands;
mod slots;

use mirl_ir::{BodyView, Symbol};

use self::debug::Locator;
use self::exceptions::Bundles;
use self::slots::Slots;
use super::budget::Budget;
use super::codes::{block, inst, unknown};
use super::constants::Constants;
use super::stream::{Block, Entry, Record};
use super::{File, FunctionBody};
use crate::decoder::Decoder;
use crate::error::{Error, Result};
use crate::index::Index;
use crate::translate::Translator;

/// The state of one thread's decoding. Its methods are spread over this module's files, by subject.
pub(crate) struct BodyDecoder<'m> {
    file: &'m File<'m>,
    out: Translator<'m>,
    /// The buffer for records, between bodies.
    record: Record,
    /// The function's own.
    constants: Constants,
    budget: Budget,
    slots: Slots,
    locator: Locator<'m>,
    /// The function's number as a value.
    function: u64,
    is_variadic: bool,
    /// Whether the last instruction was a terminator.
    block_has_ended: bool,
    bundles: Bundles,
}

impl<'m> Decoder<'m> for BodyDecoder<'m> {
    fn translator(&mut self) -> &mut Translator<'m> {
        &mut self.out
    }

    fn decode(&mut self, function: Symbol, body: usize) -> Result<BodyView<'_>> {
        let (module, mut record) = (&self.out.code.index.module, std::mem::take(&mut self.record));
        let decoded = self.decode_body(self.file.bodies[body], &mut record);
        self.record = record;
        decoded
            .and_then(|()| self.out.finish(&self.slots))
            .map_err(|error| error.in_function(module.name(function)))
    }
}

impl<'m> BodyDecoder<'m> {
    pub(crate) fn new(file: &'m File<'m>, index: &'m Index) -> Self {
        Self {
            file,
            out: Translator::new(index, file),
            record: Record::default(),
            constants: Constants::default(),
            budget: Budget::default(),
            slots: Slots::default(),
            locator: Locator::default(),
            function: 0,
            is_variadic: false,
            block_has_ended: false,
            bundles: Bundles::None,
        }
    }

    fn start(&mut self, body: FunctionBody) -> Result<()> {
        let (bits, at) = (body.block.end - body.block.start, self.out.code.at);
        let ty = self.file.types.function(body.ty, at)?;
        (self.function, self.is_variadic) = (body.value, ty.is_variadic);
        (self.budget, self.block_has_ended, self.bundles) =
            (Budget::of_body(bits), false, Bundles::None);
        self.locator = Locator::new(body.first_node);
        self.slots.reset(self.file.constants.end(), ty.params.len() + bits / 4);
        for &param in &ty.params {
            let ty = self.file.types.value(param, at)?;
            let held = self.out.parameter(ty)?;
            self.slots.define(held, ty, &mut self.out)?;
        }
        self.out.end_parameters();
        self.constants.reset(self.slots.next());
        Ok(())
    }

    fn decode_body(&mut self, body: FunctionBody, record: &mut Record) -> Result<()> {
        self.start(body)?;
        let (mut stream, mut block_count) = (self.file.container.enter(body.block), 0);
        loop {
            match stream.next(record)? {
                Entry::Record if is_instruction(record.code) => {
                    if self.out.describer.is_some() {
                        self.locate_next(record.code, record.at)?;
                    }
                    if self.block_has_ended {
                        self.block_has_ended = false;
                        self.out.start_block();
                    }
                    self.out.code.mark(record.at);
                    self.instruction(record.code, record.reader())?;
                }
                Entry::Record => match record.code {
                    inst::BLOCK_COUNT => block_count = record.reader().next()?,
                    inst::OPERAND_BUNDLE => self.bundle(record.reader()),
                    inst::BLOCK_ADDRESS_USERS => {}
                    code if code > inst::DEBUG_DECLARE_VALUE => {
                        return Err(unknown("the instruction", code, record.at));
                    }
                    code if self.out.describer.is_some() => {
                        self.debug_record(code, record.reader())?
                    }
                    _ => {}
                },
                Entry::Block(inner) => self.inner_block(inner, record)?,
                Entry::End => break,
            }
        }
        self.slots.block_count = self.out.code.body.block_count();
        if !self.block_has_ended || block_count != self.slots.block_count as u64 {
            return Err(Error::malformed(record.at, "a body does not have its stated blocks"));
        }
        self.locate_last()
    }

    /// Names and the order of uses mean nothing here, and the function's metadata has been found if it is wanted.
    fn inner_block(&mut self, inner: Block, record: &mut Record) -> Result<()> {
        match inner.id {
            block::CONSTANTS => {
                let first = self.constants.end();
                self.constants.read(
                    &self.file.container,
                    inner,
                    record,
                    &self.file.types,
                    &self.out.code.types,
                )?;
                self.slots.skip_constants(first..self.constants.end(), inner.start)
            }
            block::ATTACHMENTS => self.attachments(inner, record),
            _ => Ok(()),
        }
    }

    /// Follows a terminator.
    #[inline]
    fn end_block(&mut self) {
        self.out.end_block();
        self.block_has_ended = true;
    }
}

/// Whether a record with this `code` is an instruction. It is one test, where a `match` would be a second jump for each.
#[inline(always)]
fn is_instruction(code: u64) -> bool {
    const OTHERS: u64 = 1 << inst::BLOCK_COUNT
        | 1 << inst::SAME_LOCATION
        | 1 << inst::LOCATION
        | 1 << inst::OPERAND_BUNDLE;
    code < inst::BLOCK_ADDRESS_USERS && OTHERS >> code & 1 == 0
}
