//! Checks that words are a whole module, and indexes them. One scan.
//!
//! This finds damage, and is no validator: types and dominance are not looked at. What it promises is
//! that instructions have their operands, that ids are defined once, and that functions and blocks end.
//! An unknown opcode may define any id or end a block, so it has the benefit of the doubt.

use rspirv::grammar::reflect::is_block_terminator;

use crate::definitions::Definitions;
use crate::grammar::{self, Form};
use crate::instruction::word_count;
use crate::module::{BOUND, HEADER_WORDS};
use crate::section::Section;
use crate::{Cause, Error, Id, Instruction, Op};

#[derive(Clone, Debug)]
pub(crate) struct Index {
    pub(crate) definitions: Definitions,
    /// For each section, the offset of its end.
    pub(crate) ends: [usize; Section::COUNT],
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    BetweenBlocks,
    InBlock,
    /// In a block, unless an unknown opcode has just ended it.
    AfterUnknown,
}

struct Checker {
    index: Index,
    section: Section,
    place: Place,
    /// Ids that were used before their definition, with the offset of the use.
    forward: Vec<(usize, Id)>,
    has_unknown: bool,
    has_memory_model: bool,
}

pub(crate) fn check(words: &[u32]) -> Result<Index, Error> {
    let mut checker = Checker {
        index: Index {
            definitions: Definitions::new(check_header(words)?, words.len()),
            ends: [HEADER_WORDS; Section::COUNT],
        },
        section: Section::Capabilities,
        place: Place::Outside,
        forward: Vec::new(),
        has_unknown: false,
        has_memory_model: false,
    };
    let mut offset = HEADER_WORDS;
    while offset < words.len() {
        let instruction = cut_out(words, offset).map_err(|cause| Error::new(offset, cause))?;
        checker.instruction(instruction)?;
        offset = instruction.end();
    }
    checker.finish(words.len())
}

/// Gives the id bound.
fn check_header(words: &[u32]) -> Result<u32, Error> {
    if words.first() != Some(&spirv::MAGIC_NUMBER) {
        Err(Error::new(0, Cause::NotSpirv))
    } else if words.len() < HEADER_WORDS {
        Err(Error::new(words.len(), Cause::CutHeader))
    } else {
        Ok(words[BOUND])
    }
}

fn cut_out(words: &[u32], offset: usize) -> Result<Instruction<'_>, Cause> {
    let op = Op::new(words[offset] as u16);
    match word_count(words[offset]) {
        0 => Err(Cause::ZeroLength(op)),
        count if count > words.len() - offset => Err(Cause::CutInstruction(op)),
        count if grammar::form(op).is_some_and(|form| count < form.min_words) => {
            Err(Cause::MissingOperand(op))
        }
        _ => Ok(Instruction::at(words, offset)),
    }
}

impl Checker {
    fn instruction(&mut self, instruction: Instruction<'_>) -> Result<(), Error> {
        let op = instruction.op();
        if self.section != Section::Functions {
            self.extend_section(instruction);
        }
        let Some(form) = grammar::form(op) else {
            self.has_unknown = true;
            if self.place == Place::InBlock {
                self.place = Place::AfterUnknown;
            }
            return Ok(());
        };
        self.has_memory_model |= op == Op::MemoryModel;
        let misplaced = || Error::new(instruction.offset(), Cause::Misplaced(op));
        self.place = self.place.after(form.op).ok_or_else(misplaced)?;
        self.uses(instruction, form)?;
        let Some(id) = instruction.result() else { return Ok(()) };
        let offset = instruction.offset();
        self.index.definitions.define(id, offset).map_err(|cause| Error::new(offset, cause))
    }

    /// A section ends with its last known instruction, so an unknown one goes with what follows it.
    /// Only before the functions does it go with what precedes it, since it may be a type.
    fn extend_section(&mut self, instruction: Instruction<'_>) {
        let Some(section) = Section::of(instruction.op()) else { return };
        self.section = self.section.max(section);
        if self.section == Section::Functions {
            self.index.ends[Section::Declarations as usize] = instruction.offset();
        } else {
            self.index.ends[self.section as usize..].fill(instruction.end());
        }
    }

    fn uses(&mut self, instruction: Instruction<'_>, form: &Form) -> Result<(), Error> {
        let operands = instruction.operands();
        let first = instruction.end() - operands.len();
        // Some tools leave the names and decorations of what they have deleted.
        let may_dangle = matches!(self.section, Section::Names | Section::Annotations);
        let mut note = |offset: usize, id: Id| {
            if !may_dangle && self.index.definitions.offset(id).is_none() {
                self.forward.push((offset, id));
            }
        };
        if let Some(ty) = instruction.result_type() {
            note(instruction.offset() + 1, ty);
        }
        form.find_ids(operands, |index| note(first + index, operands[index]))
            .map_err(|index| Error::new(first + index, Cause::CutString(instruction.op())))
    }

    fn finish(mut self, end: usize) -> Result<Index, Error> {
        if self.place != Place::Outside {
            return Err(Error::new(end, Cause::Missing(Op::FunctionEnd)));
        }
        if !self.has_memory_model {
            return Err(Error::new(end, Cause::Missing(Op::MemoryModel)));
        }
        for &(offset, id) in &self.forward {
            self.index.definitions.check_bounds(id).map_err(|cause| Error::new(offset, cause))?;
            if !self.has_unknown && self.index.definitions.offset(id).is_none() {
                return Err(Error::new(offset, Cause::Undefined(id)));
            }
        }
        let first_open = self.section.max(Section::Declarations);
        self.index.ends[first_open as usize..].fill(end);
        Ok(self.index)
    }
}

impl Place {
    /// The place after an instruction, if it may stand here.
    fn after(self, op: spirv::Op) -> Option<Self> {
        use spirv::Op::{Function, FunctionEnd, Label, Line, NoLine};

        let is_in_block = matches!(self, Self::InBlock | Self::AfterUnknown);
        let is_between = matches!(self, Self::BetweenBlocks | Self::AfterUnknown);
        match op {
            Function => (self == Self::Outside).then_some(Self::BetweenBlocks),
            FunctionEnd => is_between.then_some(Self::Outside),
            Label => is_between.then_some(Self::InBlock),
            Line | NoLine => Some(self),
            _ if is_block_terminator(op) => is_in_block.then_some(Self::BetweenBlocks),
            _ => Some(if is_in_block { Self::InBlock } else { self }),
        }
    }
}
