//! A module is its words, with an index beside them. Nothing is decoded, so nothing can be lost.

use std::sync::OnceLock;

use crate::check::{Index, check};
use crate::decorations::Decorations;
use crate::section::Section;
use crate::{Cause, Error, Id, Instruction, Pass, pass};

pub(crate) const HEADER_WORDS: usize = 5;
/// The offsets of two words of the header.
const VERSION: usize = 1;
pub(crate) const BOUND: usize = 3;

/// A SPIR-V module of any version.
#[derive(Clone, Debug)]
pub struct Module {
    words: Vec<u32>,
    is_big_endian: bool,
    index: Index,
    decorations: OnceLock<Decorations>,
}

impl Module {
    /// Reads a file in either byte order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let is_big_endian = bytes.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes());
        let (chunks, rest) = bytes.as_chunks();
        let mut words: Vec<_> = chunks.iter().copied().map(u32::from_le_bytes).collect();
        if is_big_endian {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        if !rest.is_empty() && words.first() == Some(&spirv::MAGIC_NUMBER) {
            return Err(Error::new(words.len(), Cause::CutWord));
        }
        Ok(Self { is_big_endian, ..Self::from_words(words)? })
    }

    /// Reads words, as a graphics API takes them. Their bytes will be little-endian.
    pub fn from_words(words: Vec<u32>) -> Result<Self, Error> {
        let index = check(&words)?;
        Ok(Self { words, is_big_endian: false, index, decorations: OnceLock::new() })
    }

    /// The file, in the byte order in which it was read.
    pub fn to_bytes(&self) -> Vec<u8> {
        let in_order = |word: u32| if self.is_big_endian { word.swap_bytes() } else { word };
        self.words.iter().flat_map(|&word| in_order(word).to_le_bytes()).collect()
    }

    /// The words, with the header.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The major and the minor version.
    pub fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.words[VERSION].to_be_bytes();
        (major, minor)
    }

    /// A number above every id.
    pub fn bound(&self) -> u32 {
        self.words[BOUND]
    }

    /// Every instruction, in order.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        Instruction::all(&self.words, HEADER_WORDS)
    }

    /// The instructions before the first function.
    pub fn globals(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        let end = self.index.ends[Section::Declarations as usize];
        Instruction::all(&self.words[..end], HEADER_WORDS)
    }

    /// The instruction whose result is `id`, unless its opcode is unknown.
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        Some(Instruction::at(&self.words, self.index.definitions.offset(id)?))
    }

    /// The instruction that declares the type of a value.
    pub fn type_of(&self, value: Id) -> Option<Instruction<'_>> {
        self.definition(self.definition(value)?.result_type()?)
    }

    /// The parameters of a decoration, if `target` has it, directly or through a group.
    pub fn decoration(&self, target: Id, decoration: u32) -> Option<&[u32]> {
        let offset = self.decorations().find(target, decoration)?;
        Some(&Instruction::at(&self.words, offset).operands()[2..])
    }

    /// Runs a pass, and gives the new module, in the same byte order.
    pub fn transform(&self, pass: &mut (impl Pass + ?Sized)) -> Result<Self, Error> {
        let module = Self::from_words(self.transform_to_words(pass)?).map_err(|error| {
            Error::new(error.offset(), Cause::BadOutput(Box::new(error.cause().clone())))
        })?;
        Ok(Self { is_big_endian: self.is_big_endian, ..module })
    }

    /// Runs a pass, and gives the new words without reading them again.
    pub fn transform_to_words(&self, pass: &mut (impl Pass + ?Sized)) -> Result<Vec<u32>, Error> {
        pass::run(self, pass)
    }

    pub(crate) fn section(&self, section: Section) -> impl Iterator<Item = Instruction<'_>> {
        let ends = &self.index.ends;
        let start = (section as usize).checked_sub(1).map_or(HEADER_WORDS, |before| ends[before]);
        Instruction::all(&self.words[..ends[section as usize]], start)
    }

    pub(crate) fn decorations(&self) -> &Decorations {
        self.decorations.get_or_init(|| Decorations::of(self))
    }
}
