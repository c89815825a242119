//! LLVM's bitstream: nested blocks of records, which are lists of numbers, and the abbreviations that pack those.
//!
//! Invariant: no count is believed before the block is known to have the bits for it, so memory follows the file's size.
//! Cost: a block states its length, so passing over one is free.

use std::ops::Range;

use super::bits::{Bits, Encoding, VBR6};
use super::codes::entry;
use crate::error::{Error, Result};

/// What an entry starts with.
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
    short: Option<Short>,
}

/// An abbreviation of a known code and a few numbers, as those of instructions are. It is read with no loop and from one
/// window, which takes a fifth off the time for Lua's bodies at `-O0`.
#[derive(Clone, Copy, Debug)]
struct Short {
    code: u64,
    count: usize,
    /// After the first `count` come literals.
    operands: [Encoding; Self::MAX_COUNT],
    /// The sum of their widths.
    width: u32,
    array: Option<Encoding>,
}

impl Short {
    const MAX_COUNT: usize = 4;

    fn of(abbreviation: &Abbreviation) -> Option<Self> {
        let Abbreviation { code, ref operands, ref characters, tail, .. } = *abbreviation;
        let array = match tail {
            Tail::None => None,
            Tail::Array(element) => Some(element),
            Tail::Characters | Tail::Blob | Tail::Malformed => return None,
        };
        (operands.len() <= Self::MAX_COUNT && characters.is_empty()).then_some(Self {
            code: code.as_literal()?,
            count: operands.len(),
            operands: std::array::from_fn(|position| {
                *operands.get(position).unwrap_or(&Encoding::literal(0))
            }),
            width: operands.iter().map(|encoding| encoding.width()).sum(),
            array,
        })
    }
}

#[derive(Clone, Copy, Debug)]
enum Tail {
    None,
    Array(Encoding),
    Characters,
    Blob,
    /// The abbreviation breaks the rules. Zig defines such a one, and LLVM objects only to its use.
    Malformed,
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
    /// It starts with the operands, and never shrinks.
    buffer: Vec<u64>,
    count: usize,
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
    /// Each holds from this offset on, up to the next. Zig writes its one after the metadata.
    infos: Vec<(usize, BlockInfo)>,
}

impl<'a> Container<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, infos: Vec::new() }
    }

    pub(super) fn enter(&self, block: Block) -> Stream<'_> {
        let earlier = &self.infos[..self.infos.partition_point(|&(start, _)| start <= block.start)];
        let inherited = earlier.last().and_then(|(_, info)| entry(&info.0, block.id));
        Stream {
            bytes: self.bytes,
            position: block.start,
            end: block.end,
            width: block.width,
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
        let (stream, mut bits, mut record) =
            (self.enter(block), Bits::at(self.bytes, at), Record { at, ..Record::default() });
        let id = bits.read(Encoding::fixed(block.width));
        read_record(&mut bits, block.end, id, [stream.inherited, &own.0], &mut record)?;
        Ok(record)
    }

    /// Takes the abbreviations of a `BLOCKINFO` block, which follows any that was taken before.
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
                self.infos.push((block.end, info));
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
    bytes: &'a [u8],
    /// It is never past the end.
    position: usize,
    end: usize,
    width: u32,
    inherited: &'a [Abbreviation],
    own: Vec<Abbreviation>,
}

impl Stream<'_> {
    pub(super) fn position(&self) -> usize {
        self.position
    }

    /// Goes on at the entry that starts `distance` bits after the position.
    pub(super) fn skip(&mut self, distance: u64) -> Result<()> {
        self.position += fitting(self.position, self.end, distance, 1)
            .ok_or_else(|| Error::malformed(self.position, "an offset leads out of its block"))?;
        Ok(())
    }

    pub(super) fn into_abbreviations(self) -> OwnAbbreviations {
        OwnAbbreviations(self.own)
    }

    #[inline(always)]
    pub(super) fn next(&mut self, record: &mut Record) -> Result<Entry> {
        if self.next_short(record) { Ok(Entry::Record) } else { self.next_of_any_kind(record) }
    }

    /// Reads the next entry if it is a sound record that is short or not abbreviated. Being small, it keeps all in registers.
    #[inline(never)]
    fn next_short(&mut self, record: &mut Record) -> bool {
        let mut bits = Bits::at(self.bytes, self.position);
        let id = bits.read_in_window(Encoding::fixed(self.width));
        let is_whole = if id == UNABBREVIATED {
            (record.code, record.count) = (bits.read_vbr6(), 0);
            read_array(&mut bits, self.end, VBR6, record)
        } else if let Some(Abbreviation { short: Some(short), .. }) =
            find([self.inherited, &self.own], id)
            && let Some(operands) = record.buffer.first_chunk_mut::<{ Short::MAX_COUNT }>()
            && bits.has(short.width)
        {
            let [a, b, c, d] = &short.operands;
            *operands = [
                bits.read_in_window(*a),
                bits.read_in_window(*b),
                bits.read_in_window(*c),
                bits.read_in_window(*d),
            ];
            (record.code, record.count) = (short.code, short.count);
            match short.array {
                Some(element) => read_array(&mut bits, self.end, element, record),
                None => true,
            }
        } else {
            false
        };
        let is_sound = is_whole && bits.position() <= self.end;
        if is_sound {
            record.at = std::mem::replace(&mut self.position, bits.position());
        }
        is_sound
    }

    #[inline(never)]
    fn next_of_any_kind(&mut self, record: &mut Record) -> Result<Entry> {
        loop {
            let (mut bits, at) = (Bits::at(self.bytes, self.position), self.position);
            record.at = at;
            let entry = match bits.read(Encoding::fixed(self.width)) {
                END_BLOCK => end_block(&mut bits, at, self.end).map(|()| Some(Entry::End))?,
                ENTER_BLOCK => Some(Entry::Block(pass_block(&mut bits, at, self.end)?)),
                DEFINE_ABBREVIATION => {
                    self.own.push(Abbreviation::read(&mut bits, at, self.end)?);
                    None
                }
                id => read_record(&mut bits, self.end, id, [self.inherited, &self.own], record)
                    .map(|()| Some(Entry::Record))?,
            };
            self.position = bits.position();
            if let Some(entry) = entry {
                return Ok(entry);
            }
        }
    }

    /// Passes over any blocks, and tells whether a record came before the end.
    #[inline]
    pub(super) fn next_record(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            match self.next(record)? {
                Entry::Record => return Ok(true),
                Entry::Block(_) => {}
                Entry::End => return Ok(false),
            }
        }
    }
}

fn end_block(bits: &mut Bits<'_>, at: usize, end: usize) -> Result<()> {
    bits.align();
    if bits.position() == end {
        Ok(())
    } else {
        Err(Error::malformed(at, "a block does not have its stated length"))
    }
}

fn pass_block(bits: &mut Bits<'_>, at: usize, end: usize) -> Result<Block> {
    let (id, width) = (bits.read(Encoding::variable(8)), bits.read(Encoding::variable(4)));
    bits.align();
    let words = bits.read(Encoding::fixed(32));
    if !(2..=Encoding::MAX_WIDTH.into()).contains(&width) {
        return Err(Error::malformed(at, "a block's entries have no usable width"));
    }
    let start = bits.position();
    let cut_short = || Error::malformed(at, "a block is cut short");
    bits.seek(start + 32 * fitting(start, end, words, 32).ok_or_else(cut_short)?);
    Ok(Block { id, start, end: bits.position(), width: width as u32 })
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
    const MALFORMED: Self = Self {
        code: Encoding::literal(0),
        operands: Vec::new(),
        characters: Vec::new(),
        tail: Tail::Malformed,
        short: None,
    };

    fn read(bits: &mut Bits<'_>, at: usize, end: usize) -> Result<Self> {
        let malformed = || Error::malformed(at, "an abbreviation is malformed");
        let count = bits.read(Encoding::variable(5));
        if count > MAX_ABBREVIATION_OPERANDS {
            return Err(Error::limit(
                at,
                "the length of an abbreviation",
                MAX_ABBREVIATION_OPERANDS,
            ));
        }
        let parts = (0..count).map(|_| Part::read(bits));
        let parts = parts.collect::<Option<Vec<_>>>().filter(|_| bits.position() <= end);
        Ok(Self::of(&parts.ok_or_else(malformed)?).unwrap_or(Self::MALFORMED))
    }

    /// Tells whether the block has room for any array or blob.
    fn read_record(&self, bits: &mut Bits<'_>, end: usize, record: &mut Record) -> bool {
        let decode = |code: &mut u64| *code = CHAR6[*code as usize].into();
        record.code = bits.read(self.code);
        for (operand, &encoding) in record.grow(self.operands.len()).iter_mut().zip(&self.operands)
        {
            *operand = bits.read(encoding);
        }
        self.characters.iter().for_each(|&position| decode(&mut record.buffer[position]));
        match self.tail {
            Tail::None | Tail::Malformed => true,
            Tail::Array(element) => read_array(bits, end, element, record),
            Tail::Characters => {
                let is_whole = read_array(bits, end, Encoding::fixed(6), record);
                record.buffer[self.operands.len()..record.count].iter_mut().for_each(decode);
                is_whole
            }
            Tail::Blob => {
                let length = bits.read(VBR6);
                bits.align();
                let Some(length) = fitting(bits.position(), end, length, 8) else { return false };
                record.blob = bits.position() / 8..bits.position() / 8 + length;
                bits.seek((record.blob.end * 8).next_multiple_of(32));
                true
            }
        }
    }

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
        let mut abbreviation =
            Self { code, operands: Vec::new(), characters: Vec::new(), tail, short: None };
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
        Some(Self { short: Short::of(&abbreviation), ..abbreviation })
    }
}

/// Gives `count` back, if so many things of `width` bits fit between `position` and `end`.
#[inline(always)]
fn fitting(position: usize, end: usize, count: u64, width: u32) -> Option<usize> {
    (count.saturating_mul(width.into()) <= end.checked_sub(position)? as u64)
        .then_some(count as usize)
}

/// The abbreviation `id`, among those that a block has inherited and its own.
#[inline(always)]
fn find([inherited, own]: [&[Abbreviation]; 2], id: u64) -> Option<&Abbreviation> {
    let place = id.wrapping_sub(FIRST_ABBREVIATION) as usize;
    inherited.get(place).or_else(|| own.get(place - inherited.len()))
}

/// Reads a record that is stored as `id` says.
fn read_record(
    bits: &mut Bits<'_>,
    end: usize,
    id: u64,
    abbreviations: [&[Abbreviation]; 2],
    record: &mut Record,
) -> Result<()> {
    record.count = 0;
    let is_whole = match find(abbreviations, id) {
        Some(Abbreviation { tail: Tail::Malformed, .. }) => {
            return Err(Error::malformed(record.at, "an abbreviation is malformed"));
        }
        Some(abbreviation) => abbreviation.read_record(bits, end, record),
        None if id == UNABBREVIATED => {
            record.code = bits.read(VBR6);
            read_array(bits, end, VBR6, record)
        }
        None => return Err(Error::malformed(record.at, "an abbreviation is not defined")),
    };
    if is_whole && bits.position() <= end {
        Ok(())
    } else {
        Err(Error::malformed(record.at, "a record is cut short"))
    }
}

/// Tells whether the block has room for the array.
#[inline(always)]
fn read_array(bits: &mut Bits<'_>, end: usize, element: Encoding, record: &mut Record) -> bool {
    let count = bits.read(VBR6);
    let Some(count) = fitting(bits.position(), end, count, element.width()) else { return false };
    for operand in record.grow(count) {
        *operand = if element == VBR6 { bits.read_vbr6() } else { bits.read(element) };
    }
    true
}

impl Record {
    #[inline(always)]
    pub(super) fn operands(&self) -> &[u64] {
        &self.buffer[..self.count]
    }

    #[inline(always)]
    pub(super) fn reader(&self) -> Operands<'_> {
        Operands { rest: self.operands(), at: self.at }
    }

    /// The operands, as a string.
    pub(super) fn bytes(&self) -> Vec<u8> {
        bytes_of(self.operands())
    }

    /// Adds so many operands, which are still to be written.
    #[inline(always)]
    fn grow(&mut self, more: usize) -> &mut [u64] {
        let start = self.count;
        self.count += more;
        if self.buffer.len() < self.count {
            self.make_room();
        }
        &mut self.buffer[start..self.count]
    }

    #[cold]
    fn make_room(&mut self) {
        self.buffer.resize(self.count.max(Short::MAX_COUNT), 0);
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
        Error::malformed(self.at, "a record lacks an operand")
    }
}
