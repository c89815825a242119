//! Lists the records and the blocks of a module, and enters none of those.
//!
//! Cost: one step for each symbol. Each body's block states its length, so this is the index of the functions, whether
//! or not the producer wrote one of its own.

use super::codes::{block, entry, module};
use super::envelope::Envelope;
use super::stream::{Block, Container, Entry, Record};
use crate::error::{Error, Result};
use crate::index::admit_module_assembly;

/// The version of a module whose names are in a string table.
const VERSION: u64 = 2;

/// The record of a variable, a function or an alias.
pub(super) struct Entity<'a> {
    pub(super) code: u64,
    pub(super) at: usize,
    /// Empty if it has none.
    pub(super) name: &'a [u8],
    /// The operands after the name. Those that an older version leaves out are zero.
    pub(super) fields: [u32; 17],
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub(super) triple: (usize, Vec<u8>),
    pub(super) layout: (usize, Vec<u8>),
    /// In the order of their numbers as values.
    pub(super) entities: Vec<Entity<'a>>,
    sections: Vec<Vec<u8>>,
    comdats: Vec<&'a [u8]>,
    /// In the order of the functions that are defined.
    pub(super) bodies: Vec<Block>,
    blocks: Vec<Block>,
}

impl<'a> Outline<'a> {
    pub(super) fn read(container: &Container<'a>, envelope: &Envelope<'a>) -> Result<Self> {
        let (mut outline, mut stream, mut record) =
            (Self::default(), container.enter(envelope.module), Record::default());
        loop {
            match stream.next(&mut record)? {
                Entry::Record => outline.add(&record, envelope)?,
                Entry::Block(body) if body.id == block::FUNCTION => outline.bodies.push(body),
                Entry::Block(other) => outline.blocks.push(other),
                Entry::End => return Ok(outline),
            }
        }
    }

    fn add(&mut self, record: &Record, envelope: &Envelope<'a>) -> Result<()> {
        let (mut operands, at) = (record.reader(), record.at);
        let mut name = || {
            let [start, length] =
                operands.array()?.map(|number| usize::try_from(number).unwrap_or(usize::MAX));
            let name = envelope.strings.get(start..).and_then(|rest| rest.get(..length));
            name.ok_or_else(|| Error::malformed(at, "a name lies outside the string table"))
        };
        match record.code {
            module::VERSION if record.reader().next()? != VERSION => {
                return Err(envelope.producer.refusal(at));
            }
            module::TRIPLE => self.triple = (at, record.bytes()),
            module::DATA_LAYOUT => self.layout = (at, record.bytes()),
            module::ASSEMBLY => admit_module_assembly(&record.bytes(), at)?,
            module::SECTION_NAME => self.sections.push(record.bytes()),
            module::COMDAT => {
                self.comdats.push(name()?);
                admit_comdat(operands.next()?, at)?;
            }
            code @ (module::VARIABLE | module::FUNCTION | module::ALIAS) => {
                let mut entity = Entity { code, at, name: name()?, fields: [0; _] };
                for (field, &number) in entity.fields.iter_mut().zip(operands.rest) {
                    *field = number.try_into().unwrap_or(u32::MAX);
                }
                self.entities.push(entity);
            }
            module::IFUNC => return Err(Error::unsupported(at, "an `ifunc`")),
            _ => {}
        }
        Ok(())
    }

    /// The blocks of one kind, other than bodies.
    pub(super) fn blocks(&self, id: u64) -> impl Iterator<Item = Block> {
        self.blocks.iter().copied().filter(move |block| block.id == id)
    }

    /// The name of a section that a record at `at` states. They count from 1.
    pub(super) fn section(&self, number: u32, at: usize) -> Result<Option<&[u8]>> {
        numbered(&self.sections, number, at).map(|name| name.map(Vec::as_slice))
    }

    /// The same for a comdat.
    pub(super) fn comdat(&self, number: u32, at: usize) -> Result<Option<&'a [u8]>> {
        numbered(&self.comdats, number, at).map(Option::<&_>::copied)
    }
}

fn numbered<T>(table: &[T], number: u32, at: usize) -> Result<Option<&T>> {
    let find = |position: u32| {
        entry(table, position.into())
            .ok_or_else(|| Error::malformed(at, "a section or a comdat is not defined"))
    };
    number.checked_sub(1).map(find).transpose()
}

fn admit_comdat(kind: u64, at: usize) -> Result<()> {
    let word: &[u8] = match kind {
        1 => return Ok(()),
        2 => b"exactmatch",
        3 => b"largest",
        4 => b"nodeduplicate",
        _ => b"samesize",
    };
    Err(Error::unsupported_word(at, "the kind of comdat", word))
}
