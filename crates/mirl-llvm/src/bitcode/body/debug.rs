//! The locations, debug records and attachments of a body.
//!
//! In bitcode an instruction is followed by its location, and then by the records that stand *before* it. So each
//! instruction is held back from the describer until the next one starts.

use mirl_ir::Block as BodyBlock;

use super::BodyDecoder;
use crate::bitcode::codes::{entry, inst};
use crate::bitcode::constants::{Constant, Kind};
use crate::bitcode::metadata::Attached;
use crate::bitcode::stream::{Block, Operands, Record};
use crate::debug::Field;
use crate::error::Result;
use crate::translate::{DebugOperand, DebugRecord, RecordKind, SourcePlace};
use crate::types::Ty;

/// What waits for its location.
enum Held<'m> {
    /// The instruction at this offset.
    Instruction(usize),
    /// A call of one of the intrinsics that were the debug records before LLVM 19.
    Call(BodyBlock, Box<DebugRecord<'m>>),
}

#[derive(Default)]
pub(super) struct Locator<'m> {
    /// The position of the first node of metadata that is the function's own.
    first_own: usize,
    held: Option<Held<'m>>,
    /// The location that was stated last.
    place: SourcePlace<'m>,
    /// Whether that is the location of what is held.
    is_placed: bool,
    /// For each instruction so far, whether it is an `alloca`.
    allocas: Vec<bool>,
}

impl Locator<'_> {
    pub(super) fn new(first_own: usize) -> Self {
        Self { first_own, ..Self::default() }
    }
}

impl<'m> BodyDecoder<'m> {
    /// Precedes the instruction at `at`, whose record has `code`.
    pub(super) fn locate_next(&mut self, code: u64, at: usize) -> Result<()> {
        self.locate_last()?;
        self.locator.held = Some(Held::Instruction(at));
        self.locator.allocas.push(code == inst::ALLOCA);
        Ok(())
    }

    pub(super) fn locate_last(&mut self) -> Result<()> {
        let Some(describer) = &mut self.out.describer else { return Ok(()) };
        let is_placed = std::mem::take(&mut self.locator.is_placed);
        let place = if is_placed { self.locator.place } else { SourcePlace::default() };
        match self.locator.held.take() {
            Some(Held::Instruction(at)) => describer.instruction(at, place),
            Some(Held::Call(block, record)) => {
                describer.record(block, DebugRecord { place, ..*record })
            }
            None => Ok(()),
        }
    }

    /// The node of this `number`.
    fn node(&self, number: u64) -> Field<'m> {
        self.file.item(number.wrapping_add(1), self.locator.first_own)
    }

    /// Takes a location or a debug record.
    pub(super) fn debug_record(&mut self, code: u64, mut operands: Operands<'_>) -> Result<()> {
        match code {
            inst::DEBUG_LABEL => {}
            inst::SAME_LOCATION => self.locator.is_placed = true,
            inst::LOCATION => {
                let [line, column] = operands.array()?.map(|number| number.try_into().unwrap_or(0));
                let [scope, inlined_at] =
                    operands.array()?.map(|stored| self.file.item(stored, self.locator.first_own));
                (self.locator.place, self.locator.is_placed) =
                    (SourcePlace { line, column, scope, inlined_at }, true);
            }
            _ => {
                let [location, variable, expression, subject] = operands.array()?;
                let operand = match code {
                    inst::DEBUG_SIMPLE_VALUE => self.debug_operand(self.slots.absolute(subject)),
                    _ => self.wrapped_operand(subject)?,
                };
                // The address comes last here, and before its expression in a call.
                let mut assignment = [0; 3].map(|_| operands.next_or_zero());
                assignment.swap(1, 2);
                let (record, location) = (
                    self.record(code, operand, [variable, expression], assignment)?,
                    self.node(location),
                );
                if let Some(describer) = &mut self.out.describer {
                    describer.record(
                        self.out.block,
                        DebugRecord { place: describer.place(location)?, ..record },
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Takes the arguments of a call that stands for a debug record with `code`. They are numbers of nodes, stated as if of values.
    pub(super) fn debug_call(&mut self, code: u64, mut operands: Operands<'_>) -> Result<()> {
        if self.out.describer.is_some() {
            let [subject, variable, expression, assignment @ ..] =
                [0; 6].map(|_| self.slots.absolute(operands.next_or_zero()).into());
            let record = self.record(
                code,
                self.wrapped_operand(subject)?,
                [variable, expression],
                assignment,
            )?;
            self.locator.held = Some(Held::Call(self.out.block, record.into()));
        }
        Ok(())
    }

    /// A record without its place. Only an assignment has an id, an address and an expression for that.
    fn record(
        &self,
        code: u64,
        operand: Option<DebugOperand>,
        [variable, expression]: [u64; 2],
        [id, address, step]: [u64; 3],
    ) -> Result<DebugRecord<'m>> {
        let kind = match code {
            inst::DEBUG_VALUE | inst::DEBUG_SIMPLE_VALUE => RecordKind::Value,
            inst::DEBUG_DECLARE => RecordKind::Declare,
            inst::DEBUG_ASSIGN => RecordKind::Assign {
                id: self.node(id),
                address: self.wrapped_operand(address)?,
                expression: self.node(step),
            },
            _ => RecordKind::Other,
        };
        let (variable, expression) = (self.node(variable), self.node(expression));
        Ok(DebugRecord { kind, operand, variable, expression, place: SourcePlace::default() })
    }

    /// The value that the node of this `number` wraps.
    fn wrapped_operand(&self, number: u64) -> Result<Option<DebugOperand>> {
        Ok(self.file.wrapped_value(self.node(number))?.and_then(|id| self.debug_operand(id as u32)))
    }

    fn debug_operand(&self, id: u32) -> Option<DebugOperand> {
        match self.constant(id) {
            Some(&Constant { ty: Ty::Leaf(ty), kind: Kind::Bits(bits) }) => {
                DebugOperand::constant(ty, bits)
            }
            Some(_) => None,
            None => Some(DebugOperand::Local(id)),
        }
    }

    /// Checks the kind of each attachment. A record of odd length starts with the number of an instruction, and any
    /// other is about the function.
    pub(super) fn attachments(&mut self, block: Block, record: &mut Record) -> Result<()> {
        let (file, mut stream) = (self.file, self.file.container.enter(block));
        while stream.next_record(record)? {
            let mut pairs = record.reader();
            let instruction = if pairs.rest.len() % 2 == 1 { pairs.next()? } else { u64::MAX };
            file.kinds.each(pairs, |kind, node| {
                if let (Attached::AssignmentId, Some(&is_alloca)) =
                    (kind, entry(&self.locator.allocas, instruction))
                {
                    let id = self.node(node);
                    self.out
                        .describer
                        .iter_mut()
                        .for_each(|describer| describer.assignment(id, is_alloca));
                }
            })?;
        }
        Ok(())
    }
}
