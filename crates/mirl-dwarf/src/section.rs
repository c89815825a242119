//! The sections that come out, and their relocations.

use gimli::write::{Address, EndianVec, Result, Writer};
use gimli::{LittleEndian, SectionId};

/// A custom section of DWARF.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Section {
    /// The section's name, such as `.debug_info`.
    pub name: &'static str,
    /// The contents. Each relocation site holds its addend, which is final if its target is at zero.
    pub bytes: Vec<u8>,
    /// The relocations, by rising offset.
    pub relocations: Vec<Relocation>,
}

/// A site for a little-endian number: the place of `target`, plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation {
    /// Where the site starts in its section.
    pub offset: usize,
    /// How many bytes the site has: 4 or 8.
    pub size: u8,
    /// Whose place belongs in the site.
    pub target: RelocationTarget,
    /// What is added to that place.
    pub addend: i64,
}

/// What a relocation refers to. The numbers are the caller's symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationTarget {
    /// The offset of a function's body in the contents of the code section.
    Function(u32),
    /// The address of data.
    Data(u32),
    /// The index of a wasm global.
    Global(u32),
    /// Where the section of this name starts, among those that a linker joins with it.
    Section(&'static str),
}

/// A target on its way through gimli, which knows only one number and an addend.
#[derive(Clone, Copy)]
pub(crate) enum Symbol {
    Function(u32),
    Data(u32),
    Global(u32),
}

/// The kind of a symbol travels in the addend, above any offset of code.
const KIND_SHIFT: u32 = 32;

impl Symbol {
    pub(crate) fn address(self, offset: u32) -> Address {
        let (kind, symbol) = match self {
            Self::Function(symbol) => (0, symbol),
            Self::Data(symbol) => (1, symbol),
            Self::Global(symbol) => (2, symbol),
        };
        Address::Symbol { symbol: symbol as usize, addend: kind << KIND_SHIFT | i64::from(offset) }
    }
}

#[derive(Clone)]
pub(crate) struct SectionWriter {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl SectionWriter {
    pub(crate) fn new() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }

    pub(crate) fn take(&mut self, id: SectionId) -> Section {
        self.relocations.sort_by_key(|relocation| relocation.offset);
        Section {
            name: id.name(),
            bytes: self.bytes.take(),
            relocations: std::mem::take(&mut self.relocations),
        }
    }

    fn relocate(&mut self, size: u8, target: RelocationTarget, addend: u64) -> Result<()> {
        self.relocations.push(Relocation {
            offset: self.len(),
            size,
            target,
            addend: addend as i64,
        });
        self.write_udata(addend, size)
    }
}

impl Writer for SectionWriter {
    type Endian = LittleEndian;

    fn endian(&self) -> LittleEndian {
        LittleEndian
    }

    fn len(&self) -> usize {
        self.bytes.len()
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes.write(bytes)
    }

    fn write_at(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        self.bytes.write_at(offset, bytes)
    }

    fn write_address(&mut self, address: Address, size: u8) -> Result<()> {
        let (symbol, addend) = match address {
            Address::Constant(number) => return self.write_udata(number, size),
            Address::Symbol { symbol, addend } => (symbol as u32, addend),
        };
        match addend >> KIND_SHIFT {
            0 => self.relocate(size, RelocationTarget::Function(symbol), addend as u64),
            1 => self.relocate(size, RelocationTarget::Data(symbol), 0),
            // An index has four bytes even on wasm64, where gimli has counted eight.
            _ => {
                self.relocate(4, RelocationTarget::Global(symbol), 0)?;
                (4..size).try_for_each(|_| self.write_u8(gimli::DW_OP_nop.0))
            }
        }
    }

    fn write_offset(&mut self, offset: usize, section: SectionId, size: u8) -> Result<()> {
        self.relocate(size, RelocationTarget::Section(section.name()), offset as u64)
    }
}
