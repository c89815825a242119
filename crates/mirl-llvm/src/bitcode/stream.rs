//! LLVM's bitstream: nested blocks of records, which are lists of numbers, and the abbreviations that pack those.
//!
//! Invariant: no count is believed before the block is known to have the bits for it, so memory follows the file's size.
//! Cost: a block states its length, so passing over one is free.

use std::ops::Range;

use super::bits::{Bits, Encoding};
use crate::error::{Error, Result};

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// The record of a `BLOCKINFO` block that says which kind of block the next abbreviations are for.
const SET_BLOCK_ID: u64 = 1;
/// A literal operand takes no bits, so this bounds the work for each bit.
const MAX_ABBREVIATION_OPERANDS: u64 = 256;
/// No kind of block that is entered has a higher id.
const MAX_BLOCK_ID: u64 = 63;

const VBR6: Encoding = Encoding::variable(6);
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// Where a block is. Offsets count bits from the start of the file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub(super) id: u64,
    pub(super) start: usize,
    pub(super) end: usize,
    /// How many bits say what each entry is.
    width: u32,
}

impl Block {
    /// What holds the outermost blocks.
    pub(super) fn outermost(bits: Range<usize>) -> Self {
        Self { id: u64::MAX, start: bits.start, end: bits.end, width: 2 }
    }
}

/// How the numbers of some records are stored.
#[derive(Clone, Debug)]
struct Abbreviation {
    code: Encoding,
    operands: Vec<Encoding>,
    /// The positions of the operands that are characters of six bits.
    characters: Vec<usize>,
    tail: Tail,
}

#[derive(Clone, Copy, Debug)]
enum Tail {
    None,
    Array(Encoding),
    Characters,
    Blob,
}

/// The abbreviations that every block of one kind starts with.
#[derive(Debug, Default)]
pub(super) struct BlockInfo(Vec<Vec<Abbreviation>>);

/// The abbreviations that one block has defined for itself.
#[derive(Debug, Default)]
pub(super) struct OwnAbbreviations(Vec<Abbreviation>);

/// The buffer that a record is read into.
#[derive(Debug, Default)]
pub(super) struct Record {
    pub(super) code: u64,
    pub(super) at: usize,
    pub(super) operands: Vec<u64>,
    /// Where in the file the bytes of the last record that had any are.
    pub(super) blob: Range<usize>,
}

pub(super) enum Entry {
    Record,
    /// A block that has been passed over.
    Block(Block),
    End,
}

/// A file's bytes, and what any of its blocks needs in order to be read.
#[derive(Debug)]
pub(super) struct Container<'a> {
    pub(super) bytes: &'a [u8],
    info: BlockInfo,
}

impl<'a> Container<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, info: BlockInfo::default() }
    }

    pub(super) fn enter(&self, block: Block) -> Stream<'_> {
        let inherited = usize::try_from(block.id).ok().and_then(|id| self.info.0.get(id));
        Stream {
            bits: Bits { bytes: self.bytes, position: block.start },
            end: block.end,
            entry: Encoding::fixed(block.width),
            inherited: inherited.map_or(&[], Vec::as_slice),
            own: Vec::new(),
        }
    }

    /// Calls `take` with each record of `block`, but not with those of blocks within it.
    pub(super) fn each_record(
        &self,
        block: Block,
        mut take: impl FnMut(&Record) -> Result<()>,
    ) -> Result<()> {
        let (mut stream, mut record) = (self.enter(block), Record::default());
        while stream.next_record(&mut record)? {
            take(&record)?;
        }
        Ok(())
    }

    /// The record at the offset `at` of `block`, which has been read before.
    pub(super) fn record_at(
        &self,
        block: Block,
        own: &OwnAbbreviations,
        at: usize,
    ) -> Result<Record> {
        let (mut stream, mut record) = (self.enter(block), Record { at, ..Record::default() });
        stream.bits.position = at;
        let id = stream.bits.read(stream.entry);
        stream.bits =
            read_record(stream.bits, block.end, id, [stream.inherited, &own.0], &mut record)?;
        Ok(record)
    }

    /// Takes the abbreviations of a `BLOCKINFO` block.
    pub(super) fn read_block_info(&mut self, block: Block) -> Result<()> {
        let (mut stream, mut record) = (self.enter(block), Record::default());
        let (mut info, mut subject) = (BlockInfo::default(), None);
        loop {
            let is_record = stream.next_record(&mut record)?;
            if let Some(id) = subject.filter(|&id| id <= MAX_BLOCK_ID) {
                info.0.resize(info.0.len().max(id as usize + 1), Vec::new());
                info.0[id as usize].append(&mut stream.own);
            }
            stream.own.clear();
            if !is_record {
                self.info = info;
                return Ok(());
            }
            if record.code == SET_BLOCK_ID {
                subject = Some(record.reader().next()?);
            }
        }
    }
}

/// Reads the entries of one block in turn.
pub(super) struct Stream<'a> {
    bits: Bits<'a>,
    end: usize,
    entry: Encoding,
    inherited: &'a [Abbreviation],
    own: Vec<Abbreviation>,
}

impl Stream<'_> {
    pub(super) fn position(&self) -> usize {
        self.bits.position
    }

    /// Goes on at the entry that starts `distance` bits after the position.
    pub(super) fn skip(&mut self, distance: u64) -> Result<()> {
        self.bits.position += check_room(self.bits.position, self.end, distance, 1)?;
        Ok(())
    }

    pub(super) fn into_abbreviations(self) -> OwnAbbreviations {
        OwnAbbreviations(self.own)
    }

    #[inline(always)]
    pub(super) fn next(&mut self, record: &mut Record) -> Result<Entry> {
        loop {
            record.at = self.bits.position.min(self.end);
            match self.bits.read(self.entry) {
                END_BLOCK => return self.end_block(record.at).map(|()| Entry::End),
                ENTER_BLOCK => return self.pass_block(record.at).map(Entry::Block),
                DEFINE_ABBREVIATION => self.define_abbreviation(record.at)?,
                id => {
                    self.bits =
                        read_record(self.bits, self.end, id, [self.inherited, &self.own], record)?;
                    return Ok(Entry::Record);
                }
            }
        }
    }

    /// Passes over any blocks, and tells whether a record came before the end.
    pub(super) fn next_record(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            match self.next(record)? {
                Entry::Record => return Ok(true),
                Entry::Block(_) => {}
                Entry::End => return Ok(false),
            }
        }
    }

    fn end_block(&mut self, at: usize) -> Result<()> {
        self.bits.align();
        if self.bits.position == self.end {
            Ok(())
        } else {
            Err(Error::damaged(at, "a block does not have its stated length"))
        }
    }

    fn pass_block(&mut self, at: usize) -> Result<Block> {
        let (id, width) =
            (self.bits.read(Encoding::variable(8)), self.bits.read(Encoding::variable(4)));
        self.bits.align();
        let words = self.bits.read(Encoding::fixed(32));
        if !(2..=Encoding::MAX_WIDTH.into()).contains(&width) {
            return Err(Error::damaged(at, "a block's entries have no usable width"));
        }
        let start = self.bits.position;
        let cut_short = |_| Error::damaged(at, "a block is cut short");
        self.bits.position += 32 * check_room(start, self.end, words, 32).map_err(cut_short)?;
        Ok(Block { id, start, end: self.bits.position, width: width as u32 })
    }

    fn define_abbreviation(&mut self, at: usize) -> Result<()> {
        let malformed = || Error::damaged(at, "an abbreviation is malformed");
        let count = self.bits.read(Encoding::variable(5));
        if count > MAX_ABBREVIATION_OPERANDS {
            return Err(Error::limit(
                at,
                "the length of an abbreviation",
                MAX_ABBREVIATION_OPERANDS,
            ));
        }
        let parts = (0..count).map(|_| Part::read(&mut self.bits));
        let parts = parts.collect::<Option<Vec<_>>>().filter(|_| self.bits.position <= self.end);
        self.own.push(parts.as_deref().and_then(Abbreviation::of).ok_or_else(malformed)?);
        Ok(())
    }
}

/// One operand of the definition of an abbreviation.
#[derive(Clone, Copy)]
enum Part {
    Number(Encoding),
    Character,
    Array,
    Blob,
}

impl Part {
    fn read(bits: &mut Bits<'_>) -> Option<Self> {
        if bits.read(Encoding::fixed(1)) == 1 {
            return Some(Self::Number(Encoding::literal(bits.read(Encoding::variable(8)))));
        }
        Some(match bits.read(Encoding::fixed(3)) {
            kind @ (1 | 2) => match (kind, u32::try_from(bits.read(Encoding::variable(5))).ok()?) {
                (1, width @ ..=Encoding::MAX_WIDTH) | (_, width @ 0) => {
                    Self::Number(Encoding::fixed(width))
                }
                (_, width @ 2..=Encoding::MAX_WIDTH) => Self::Number(Encoding::variable(width)),
                _ => return None,
            },
            3 => Self::Array,
            4 => Self::Character,
            5 => Self::Blob,
            _ => return None,
        })
    }
}

impl Abbreviation {
    fn of(parts: &[Part]) -> Option<Self> {
        let (head, tail) = match *parts {
            [ref head @ .., Part::Array, Part::Number(element)] if element.width() > 0 => {
                (head, Tail::Array(element))
            }
            [ref head @ .., Part::Array, Part::Character] => (head, Tail::Characters),
            [ref head @ .., Part::Blob] => (head, Tail::Blob),
            _ => (parts, Tail::None),
        };
        let [Part::Number(code), ref rest @ ..] = *head else { return None };
        let mut abbreviation = Self { code, operands: Vec::new(), characters: Vec::new(), tail };
        for (position, &part) in rest.iter().enumerate() {
            abbreviation.operands.push(match part {
                Part::Number(encoding) => encoding,
                Part::Character => {
                    abbreviation.characters.push(position);
                    Encoding::fixed(6)
                }
                Part::Array | Part::Blob => return None,
            });
        }
        Some(abbreviation)
    }
}

/// Gives `count` back, if so many things of `width` bits fit between `position` and `end`.
#[inline]
fn check_room(position: usize, end: usize, count: u64, width: u32) -> Result<usize> {
    match end.checked_sub(position) {
        Some(room) if count.saturating_mul(width.into()) <= room as u64 => Ok(count as usize),
        _ => Err(Error::damaged(position.min(end), "a record is cut short")),
    }
}

/// Reads a record that is stored as `id` says, and gives the bits after it. They are a copy, so they stay in registers.
#[inline(always)]
fn read_record<'a>(
    mut bits: Bits<'a>,
    end: usize,
    id: u64,
    [inherited, own]: [&[Abbreviation]; 2],
    record: &mut Record,
) -> Result<Bits<'a>> {
    record.operands.clear();
    if id == UNABBREVIATED {
        record.code = bits.read(VBR6);
        bits = read_array(bits, end, VBR6, &mut record.operands)?;
    } else {
        let place = id.wrapping_sub(FIRST_ABBREVIATION) as usize;
        let abbreviation = inherited.get(place).or_else(|| own.get(place - inherited.len()));
        let abbreviation = abbreviation
            .ok_or_else(|| Error::damaged(record.at, "an abbreviation is not defined"))?;
        record.code = bits.read(abbreviation.code);
        record.operands.extend(abbreviation.operands.iter().map(|&encoding| bits.read(encoding)));
        for &position in &abbreviation.characters {
            record.operands[position] = CHAR6[record.operands[position] as usize].into();
        }
        match abbreviation.tail {
            Tail::None => {}
            Tail::Array(element) => bits = read_array(bits, end, element, &mut record.operands)?,
            Tail::Characters => bits = read_characters(bits, end, &mut record.operands)?,
            Tail::Blob => bits = read_blob(bits, end, &mut record.blob)?,
        }
    }
    if bits.position <= end {
        Ok(bits)
    } else {
        Err(Error::damaged(record.at, "a record is cut short"))
    }
}

#[inline(always)]
fn read_array<'a>(
    mut bits: Bits<'a>,
    end: usize,
    element: Encoding,
    into: &mut Vec<u64>,
) -> Result<Bits<'a>> {
    let count = bits.read(VBR6);
    let count = check_room(bits.position, end, count, element.width())?;
    into.extend((0..count).map(|_| bits.read(element)));
    Ok(bits)
}

#[inline(never)]
fn read_characters<'a>(bits: Bits<'a>, end: usize, into: &mut Vec<u64>) -> Result<Bits<'a>> {
    let first = into.len();
    let after = read_array(bits, end, Encoding::fixed(6), into)?;
    into[first..].iter_mut().for_each(|code| *code = CHAR6[*code as usize].into());
    Ok(after)
}

#[inline(never)]
fn read_blob<'a>(mut bits: Bits<'a>, end: usize, blob: &mut Range<usize>) -> Result<Bits<'a>> {
    let length = bits.read(VBR6);
    bits.align();
    let start = bits.position / 8;
    *blob = start..start + check_room(bits.position, end, length, 8)?;
    bits.position = blob.end * 8;
    bits.align();
    Ok(bits)
}

impl Record {
    #[inline(always)]
    pub(super) fn reader(&self) -> Operands<'_> {
        Operands { rest: &self.operands, at: self.at }
    }

    /// The operands, as a string.
    pub(super) fn bytes(&self) -> Vec<u8> {
        bytes_of(&self.operands)
    }
}

pub(super) fn bytes_of(operands: &[u64]) -> Vec<u8> {
    operands.iter().map(|&byte| byte as u8).collect()
}

/// The operands of a record that are still unread.
#[derive(Clone, Copy)]
pub(super) struct Operands<'r> {
    pub(super) rest: &'r [u64],
    pub(super) at: usize,
}

impl<'r> Operands<'r> {
    #[inline(always)]
    pub(super) fn next(&mut self) -> Result<u64> {
        self.rest.split_off_first().copied().ok_or_else(|| self.lacks_operand())
    }

    /// Zero for an operand that is left out, as those of later versions may be.
    #[inline(always)]
    pub(super) fn next_or_zero(&mut self) -> u64 {
        self.rest.split_off_first().copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn array<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (first, rest) = self.rest.split_first_chunk().ok_or_else(|| self.lacks_operand())?;
        self.rest = rest;
        Ok(*first)
    }

    pub(super) fn take(&mut self, count: u64) -> Result<&'r [u64]> {
        let taken = usize::try_from(count).ok().and_then(|count| self.rest.split_off(..count));
        taken.ok_or_else(|| self.lacks_operand())
    }

    /// Passes over the bounds of a range of integers of so many `bits`.
    pub(super) fn skip_range(&mut self, bits: u64) -> Result<()> {
        let words = if bits <= 64 {
            2
        } else {
            self.next().map(|counts| (counts >> 32) + (counts & 0xFFFF_FFFF))?
        };
        self.take(words).map(|_| ())
    }

    #[inline(always)]
    fn lacks_operand(&self) -> Error {
        Error::damaged(self.at, "a record lacks an operand")
    }
}
