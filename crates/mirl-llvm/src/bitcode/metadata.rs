//! Finds the nodes of metadata without decoding them, and acts on the named metadata.
//!
//! Strings and nodes share one numbering. A function's own go on from the end of the module's, so here each gets a
//! *position* that is unique in the file.
//! Cost: without debug info, the module's index of nodes stands in for them, and no function's are looked at.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::File;
use super::bits::{Bits, VBR6};
use super::codes::{block, entry, metadata};
use super::stream::{Block, Container, Operands, OwnAbbreviations, Record, Stream, bytes_of};
use crate::debug::{Field, Nodes};
use crate::error::{Error, Result};
use crate::index::Index;
use crate::index::apply_module_flag;
use crate::name::text_of;
use crate::vocabulary::Class;

/// The variables of the source that each global holds, by its number as a value.
pub(super) type Attachments = FxHashMap<u64, Vec<Field<'static>>>;

/// What mirl does with a kind of attachment.
#[derive(Clone, Debug)]
pub(super) enum Attached {
    DebugInfo,
    AssignmentId,
    Ignored,
}

/// The kinds of attachment, by number. A module lists all that LLVM knows, so one is refused only where it is used.
#[derive(Debug)]
pub(super) struct Kinds(FxHashMap<u64, Result<Attached>>);

impl Kinds {
    pub(super) fn read(
        container: &Container<'_>,
        blocks: impl Iterator<Item = Block>,
    ) -> Result<Self> {
        let mut kinds = FxHashMap::default();
        for block in blocks {
            container.each_record(block, |record| {
                let mut operands = record.reader();
                let (number, name) = (operands.next()?, bytes_of(operands.rest));
                let attached = match &name[..] {
                    b"dbg" => Attached::DebugInfo,
                    b"DIAssignID" => Attached::AssignmentId,
                    _ => Attached::Ignored,
                };
                kinds
                    .insert(number, Class::MetadataKind.admit(&name, record.at).map(|()| attached));
                Ok(())
            })?;
        }
        Ok(Self(kinds))
    }

    /// Calls `take` with each of some pairs of a kind and the number of a node.
    #[inline]
    pub(super) fn each(
        &self,
        mut pairs: Operands<'_>,
        mut take: impl FnMut(&Attached, u64),
    ) -> Result<()> {
        while !pairs.rest.is_empty() {
            let [kind, node] = pairs.array()?;
            match self.0.get(&kind) {
                Some(Ok(attached)) => take(attached, node),
                Some(Err(refusal)) => return Err(refusal.repeated_at(pairs.at)),
                None => {
                    return Err(Error::malformed(pairs.at, "a kind of metadata is not defined"));
                }
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub(super) enum Item {
    /// Its bytes in the file.
    String(Range<u32>),
    /// The code is zero if the record was passed over.
    Node { code: u8, at: u32, block: u32 },
}

#[derive(Debug)]
struct NodeBlock {
    block: Block,
    abbreviations: OwnAbbreviations,
    /// The position of the first item of the function that it belongs to.
    first_own: usize,
}

#[derive(Debug, Default)]
pub(super) struct MetadataTable {
    pub(super) items: Vec<Item>,
    blocks: Vec<NodeBlock>,
    /// How many items belong to the module.
    shared: usize,
}

impl MetadataTable {
    /// The position of the item `number`, for a function whose own start at `first_own`.
    pub(super) fn position(&self, number: u64, first_own: usize) -> u64 {
        number
            .checked_sub(self.shared as u64)
            .map_or(number, |own| own.saturating_add(first_own as u64))
    }

    /// The record of the node at `position`, and where its function's own items start.
    pub(super) fn record(
        &self,
        container: &Container<'_>,
        position: u64,
    ) -> Result<Option<(Record, usize)>> {
        let Some(&Item::Node { at, block, .. }) = entry(&self.items, position) else {
            return Ok(None);
        };
        let NodeBlock { block, ref abbreviations, first_own } = self.blocks[block as usize];
        container
            .record_at(block, abbreviations, at as usize)
            .map(|record| Some((record, first_own)))
    }

    /// Adds the items of `block`, and gives its records that are none. If it `may_skip`, nodes get no code.
    fn add_block(
        &mut self,
        container: &Container<'_>,
        block: Block,
        first_own: usize,
        may_skip: bool,
    ) -> Result<Vec<Record>> {
        let (mut stream, mut record, mut others) =
            (container.enter(block), Record::default(), Vec::new());
        while stream.next_record(&mut record)? {
            match record.code {
                metadata::STRINGS => self.add_strings(container.bytes, &record)?,
                metadata::INDEX_OFFSET if may_skip => self.add_indexed(&mut stream, &mut record)?,
                metadata::INDEX_OFFSET | metadata::INDEX | metadata::KIND => {}
                metadata::NAME | metadata::NAMED | metadata::GLOBAL_ATTACHMENT => {
                    others.push(std::mem::take(&mut record))
                }
                code => self.add_node(code, record.at),
            }
        }
        self.blocks.push(NodeBlock {
            block,
            abbreviations: stream.into_abbreviations(),
            first_own,
        });
        Ok(others)
    }

    fn add_node(&mut self, code: u64, at: usize) {
        self.items.push(Item::Node {
            code: code.try_into().unwrap_or(0),
            at: at as u32,
            block: self.blocks.len() as u32,
        });
    }

    /// Goes from the `record` that says where the index is to the end of that. It lists the distances between nodes.
    fn add_indexed(&mut self, stream: &mut Stream<'_>, record: &mut Record) -> Result<()> {
        let ([low, high], mut at) = (record.reader().array()?, stream.position());
        stream.skip(low | high << 32)?;
        let has_index = stream.next_record(record)? && record.code == metadata::INDEX;
        let span =
            record.operands().iter().fold(0, |sum: u64, &distance| sum.saturating_add(distance));
        if !has_index || span > (record.at - at) as u64 {
            return Err(Error::malformed(record.at, "the index of metadata is malformed"));
        }
        for &distance in record.operands() {
            at += distance as usize;
            self.add_node(0, at);
        }
        Ok(())
    }

    /// The bytes of the record hold the length of each string, and from a stated offset on, the strings.
    fn add_strings(&mut self, bytes: &[u8], record: &Record) -> Result<()> {
        let malformed = || Error::malformed(record.at, "the strings of metadata are malformed");
        let [count, offset] = record.reader().array()?;
        let (blob, mut end) = (&record.blob, (record.blob.start as u64).saturating_add(offset));
        if end > blob.end as u64 || count > offset * 8 / 6 {
            return Err(malformed());
        }
        let mut lengths = Bits::at(bytes, blob.start * 8);
        for _ in 0..count {
            let start = end as u32;
            end = end.saturating_add(lengths.read(VBR6));
            if end > blob.end as u64 {
                return Err(malformed());
            }
            self.items.push(Item::String(start..end as u32));
        }
        Ok(())
    }
}

impl File<'_> {
    /// Reads the module's `blocks` of metadata, and with debug info those of its functions.
    pub(super) fn read_metadata(
        &mut self,
        blocks: impl Iterator<Item = Block>,
        reads_debug: bool,
        index: &mut Index,
    ) -> Result<Attachments> {
        let mut records = Vec::new();
        for block in blocks {
            records.extend(self.metadata.add_block(&self.container, block, 0, !reads_debug)?);
        }
        self.metadata.shared = self.metadata.items.len();
        let (mut name, mut attached) = (Vec::new(), Attachments::default());
        for record in records {
            let mut operands = record.reader();
            match record.code {
                metadata::NAME => name = record.bytes(),
                metadata::NAMED => self.apply_named(&name, operands, index)?,
                _ => {
                    let global = operands.next()?;
                    self.kinds.each(operands, |kind, node| {
                        if reads_debug && matches!(kind, Attached::DebugInfo) {
                            attached.entry(global).or_default().push(Field::Reference(node));
                        }
                    })?;
                }
            }
        }
        if reads_debug {
            for body in 0..self.bodies.len() {
                let first_own = self.metadata.items.len();
                self.bodies[body].first_node = first_own;
                for own in self.leading_blocks(self.bodies[body].block, block::METADATA)? {
                    self.metadata.add_block(&self.container, own, first_own, false)?;
                }
            }
            index.describe(self)?;
        }
        Ok(attached)
    }

    fn apply_named(&self, name: &[u8], nodes: Operands<'_>, index: &mut Index) -> Result<()> {
        let at = nodes.at;
        Class::NamedMetadata.admit(name, at)?;
        let strings = |number: u64, fields: &[usize], rule| {
            let node = self
                .position(number)
                .map(|position| self.node(position))
                .transpose()?
                .unwrap_or_default();
            let string = |&field: &usize| match node.fields.get(field) {
                Some(&(_, Field::Text(bytes))) => Ok(bytes),
                _ => Err(Error::invalid(at, rule)),
            };
            fields.iter().map(string).collect::<Result<Vec<_>>>()
        };
        for &node in nodes.rest {
            match name {
                b"llvm.module.flags" => {
                    let key =
                        strings(node, &[1], "a module flag must start with a number and a key")?[0];
                    apply_module_flag(&mut index.module, key, at)?;
                }
                b"wasm.custom_sections" => {
                    let pair = strings(node, &[0, 1], "a custom section must be two strings")?;
                    index.module.add_custom_section(text_of(pair[0], at)?, pair[1].to_vec());
                }
                _ => {}
            }
        }
        Ok(())
    }
}
