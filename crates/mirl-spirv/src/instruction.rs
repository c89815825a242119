//! A view of one instruction's words, and how one is written.

use crate::grammar::{self, Form};
use crate::{Cause, Error, Id, Op};

/// An instruction of a [`Module`](crate::Module). It has every operand that its opcode demands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction<'a> {
    words: &'a [u32],
    offset: usize,
}

impl<'a> Instruction<'a> {
    /// The instruction that starts at `offset`, whose word count is known to be sound.
    pub(crate) fn at(module: &'a [u32], offset: usize) -> Self {
        Self { words: &module[offset..][..word_count(module[offset])], offset }
    }

    /// The instructions from `offset` to the end of `module`.
    pub(crate) fn all(module: &'a [u32], mut offset: usize) -> impl Iterator<Item = Self> + Clone {
        std::iter::from_fn(move || {
            let instruction = (offset < module.len()).then(|| Self::at(module, offset))?;
            offset = instruction.end();
            Some(instruction)
        })
    }

    pub(crate) fn end(self) -> usize {
        self.offset + self.words.len()
    }

    fn form(self) -> Option<&'static Form> {
        grammar::form(self.op())
    }

    /// The opcode.
    pub fn op(self) -> Op {
        Op::new(self.words[0] as u16)
    }

    /// The place in the module, in words from the magic number.
    pub fn offset(self) -> usize {
        self.offset
    }

    /// All the words, from the one with the opcode.
    pub fn words(self) -> &'a [u32] {
        self.words
    }

    /// The type of the result. An unknown opcode has none.
    pub fn result_type(self) -> Option<Id> {
        self.form()?.has_type.then(|| self.words[1])
    }

    /// The id that this defines. An unknown opcode has none.
    pub fn result(self) -> Option<Id> {
        let form = self.form()?;
        form.has_result.then(|| self.words[1 + usize::from(form.has_type)])
    }

    /// The words after the opcode, the type and the result.
    pub fn operands(self) -> &'a [u32] {
        let results = |form: &Form| usize::from(form.has_type) + usize::from(form.has_result);
        &self.words[1 + self.form().map_or(0, results)..]
    }

    /// The indices of the [`operands`](Self::operands) that the core grammar shows to be ids.
    ///
    /// That leaves out the cases of a switch, the arguments of an extended instruction or of
    /// `OpSpecConstantOp`, and what follows an enumerant with parameters, other than image operands.
    pub fn id_operands(self) -> impl Iterator<Item = usize> {
        let mut indices = Vec::new();
        if let Some(form) = self.form() {
            // Strings were checked when the module was read.
            _ = form.find_ids(self.operands(), |index| indices.push(index));
        }
        indices.into_iter()
    }

    /// The string that starts at an index of the [`operands`](Self::operands). Bytes that are not
    /// UTF-8 become U+FFFD.
    pub fn string(self, index: usize) -> String {
        let bytes = self.operands().iter().skip(index).flat_map(|word| word.to_le_bytes());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
    }

    /// The error with which a pass gives up at this instruction.
    pub fn refuse(self, reason: impl Into<String>) -> Error {
        Error::new(self.offset, Cause::Refused(reason.into()))
    }
}

pub(crate) fn word_count(first_word: u32) -> usize {
    (first_word >> 16) as usize
}

/// Appends an instruction, whose words after the first are `parts` joined.
pub(crate) fn write(to: &mut Vec<u32>, op: Op, parts: &[&[u32]]) -> Result<(), Cause> {
    let count = 1 + parts.iter().map(|part| part.len()).sum::<usize>();
    if grammar::form(op).is_some_and(|form| count < form.min_words) {
        return Err(Cause::BadOutput(Box::new(Cause::MissingOperand(op))));
    }
    let count = u16::try_from(count).map_err(|_| Cause::TooLong(op))?;
    to.push(u32::from(count) << 16 | u32::from(op.number()));
    parts.iter().for_each(|part| to.extend_from_slice(part));
    Ok(())
}

/// The words of a string operand. The format cannot hold what follows a zero byte.
pub(crate) fn encode_string(text: &str) -> Vec<u32> {
    let mut bytes: Vec<_> = text.bytes().take_while(|&byte| byte != 0).collect();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}
