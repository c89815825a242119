//! Finds the module and the string table of a file, and checks who wrote it.

use std::ops::{Range, RangeInclusive};

use super::codes::block;
use super::stream::{Block, Container, Entry, Record};
use crate::error::{Cause, Error, Result, excerpt};
use crate::limits::MAX_BITCODE_BYTES;

const MAGIC: &[u8] = b"BC\xC0\xDE";
/// Apple's tools put a header in front, whose third and fourth words say where the bitcode is.
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";
const VERSIONS: RangeInclusive<u32> = 15..=22;

const PRODUCER: u64 = 1;
/// LLVM promises to read all bitcode of one epoch, and has had only the epoch 0.
const EPOCH: u64 = 2;

/// Whether `bytes` start as LLVM bitcode does, with or without a wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

pub(super) struct Envelope<'a> {
    pub(super) producer: Producer,
    pub(super) module: Block,
    /// The names of symbols and comdats.
    pub(super) strings: &'a [u8],
}

/// What wrote a file, if it says.
pub(super) struct Producer(Option<Vec<u8>>);

impl Producer {
    /// The error for bitcode that shows at `at` to be too old or too new.
    pub(super) fn refusal(&self, at: usize) -> Error {
        let named = self.0.as_deref().map(|name| format!("`{}`", excerpt(name)));
        Error::new(
            at,
            Cause::Version(
                named.unwrap_or_else(|| "a producer that does not name itself".to_owned()),
            ),
        )
    }

    /// Other producers, such as Zig and Apple, have their own numbers. They are judged by what they write.
    fn has_known_version(&self) -> bool {
        let Some(version) = self.0.as_deref().and_then(|name| name.strip_prefix(b"LLVM")) else {
            return true;
        };
        let major = version
            .split(|&byte| byte == b'.')
            .next()
            .and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
        major.is_none_or(|major| VERSIONS.contains(&major))
    }

    fn read(container: &Container<'_>, identification: Block) -> Result<Self> {
        let (mut producer, mut epoch) = (Self(None), 0);
        container.each_record(identification, |record| {
            match record.code {
                PRODUCER => producer.0 = Some(record.bytes()),
                EPOCH => epoch = record.reader().next()?,
                _ => {}
            }
            Ok(())
        })?;
        if epoch == 0 && producer.has_known_version() {
            Ok(producer)
        } else {
            Err(producer.refusal(identification.start))
        }
    }
}

impl<'a> Envelope<'a> {
    pub(super) fn read(container: &Container<'a>) -> Result<Self> {
        let Range { start, end } = unwrapped(container.bytes)?;
        let mut stream = container.enter(Block::outermost((start + MAGIC.len()) * 8..end * 8));
        let (mut producer, mut module, mut record) = (Producer(None), None, Record::default());
        // The symbol table only repeats what the module says, and an archive may pad what follows the string table.
        while stream.position() + 32 < end * 8 {
            let Entry::Block(inner) = stream.next(&mut record)? else {
                return Err(Error::malformed(
                    record.at,
                    "something other than a block stands outside all blocks",
                ));
            };
            match (inner.id, module) {
                (block::IDENTIFICATION, None) => producer = Producer::read(container, inner)?,
                (block::MODULE, None) => module = Some(inner),
                (block::MODULE, Some(_)) => return Err(several_modules(record.at)),
                (block::STRING_TABLE, Some(module)) => {
                    container.enter(inner).next_record(&mut record)?;
                    let strings = &container.bytes[record.blob.clone()];
                    return match container.bytes[inner.end / 8..end].starts_with(MAGIC) {
                        true => Err(several_modules(inner.end)),
                        false => Ok(Self { producer, module, strings }),
                    };
                }
                _ => {}
            }
        }
        match (module, &producer.0) {
            (Some(module), None) => Err(producer.refusal(module.start)),
            _ => Err(Error::malformed(end * 8, "the file is cut short")),
        }
    }
}

fn several_modules(at: usize) -> Error {
    Error::unsupported(at, "a file of several modules, as `-fsplit-lto-unit` makes,")
}

/// Where the bitcode itself is.
fn unwrapped(bytes: &[u8]) -> Result<Range<usize>> {
    if bytes.len() > MAX_BITCODE_BYTES as usize {
        return Err(Error::limit(0, "the size of a file of bitcode", MAX_BITCODE_BYTES));
    }
    if !bytes.starts_with(WRAPPER_MAGIC) {
        return Ok(0..bytes.len());
    }
    let word =
        |index: usize| Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?) as usize);
    let inner =
        word(2).zip(word(3)).and_then(|(start, size)| Some(start..start.checked_add(size)?));
    let holds_bitcode = |inner: &Range<usize>| {
        inner.start.is_multiple_of(4)
            && bytes.get(inner.clone()).is_some_and(|inner| inner.starts_with(MAGIC))
    };
    inner
        .filter(holds_bitcode)
        .ok_or_else(|| Error::malformed(0, "its wrapper holds no whole bitcode"))
}
