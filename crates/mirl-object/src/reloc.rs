//! Relocations: where a site is, how it is encoded, and what belongs in it.
//!
//! Invariant: a kind is one row of the table below. The writer and the linker ask for its
//! [`RelocValue`] and its [`RelocEncoding`], and keep no list of kinds.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::coded::coded;

/// An index or an address that a linker writes into a function, a segment or a custom section.
///
/// The bytes that it overwrites are its *site*. What the site holds beforehand is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reloc {
    pub(crate) kind: RelocKind,
    pub(crate) offset: u32,
    pub(crate) index: u32,
    pub(crate) addend: i64,
}

impl Reloc {
    /// A relocation whose site starts at `offset`, for the value of the symbol, type or segment `index` plus `addend`.
    pub const fn new(kind: RelocKind, offset: u32, index: u32, addend: i64) -> Self {
        Self { kind, offset, index, addend }
    }

    /// What belongs in the site, and in which encoding.
    pub const fn kind(&self) -> RelocKind {
        self.kind
    }

    /// Where the site starts in the bytes of its function, segment or section.
    pub const fn offset(&self) -> u32 {
        self.offset
    }

    /// Where the site ends in those bytes.
    pub const fn end(&self) -> usize {
        (self.offset as usize).saturating_add(self.kind.encoding().size())
    }

    /// The index of a symbol, or of a type or a segment if the value [names no symbol](RelocValue::names_symbol).
    pub const fn index(&self) -> u32 {
        self.index
    }

    /// What to add to an address or an offset, wrapping at the site's width. It must be zero for other kinds.
    pub const fn addend(&self) -> i64 {
        self.addend
    }
}

/// What belongs in a relocation site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocValue {
    /// The index of a function.
    FunctionIndex,
    /// The address of a function: its slot in the table.
    TableSlot,
    /// The distance of a function's slot from `__table_base`.
    SlotFromBase,
    /// The address of data. In a final module that is also its distance from `__memory_base`.
    Address,
    /// The distance from the site to data.
    AddressFromSite,
    /// The distance of thread-local data from `__tls_base`.
    TlsOffset,
    /// The index of a type.
    TypeIndex,
    /// The index of a wasm global. For a function or data, of a global that holds its address.
    GlobalIndex,
    /// The index of a tag.
    TagIndex,
    /// The index of a table.
    TableNumber,
    /// The index of a memory.
    MemoryIndex,
    /// The index of an element segment.
    ElementIndex,
    /// The index of a [`DataSegment`](crate::DataSegment).
    DataIndex,
    /// The offset of a function's body in the code section.
    FunctionOffset,
    /// An offset in a custom section.
    SectionOffset,
}

impl RelocValue {
    /// Whether an addend has a meaning for the value.
    pub fn has_addend(self) -> bool {
        match self {
            Self::Address
            | Self::AddressFromSite
            | Self::TlsOffset
            | Self::FunctionOffset
            | Self::SectionOffset => true,
            Self::FunctionIndex
            | Self::TableSlot
            | Self::SlotFromBase
            | Self::TypeIndex
            | Self::GlobalIndex
            | Self::TagIndex
            | Self::TableNumber
            | Self::MemoryIndex
            | Self::ElementIndex
            | Self::DataIndex => false,
        }
    }

    /// Whether the relocation's index is that of a symbol. Otherwise it is that of the type or segment itself.
    #[inline]
    pub fn names_symbol(self) -> bool {
        !matches!(self, Self::TypeIndex | Self::ElementIndex | Self::DataIndex)
    }
}

/// The opcode of `ref.func`. Before the site of a [`RelocKind::FunctionIndexLeb`], it tells a reference from a call.
pub const REF_FUNC: u8 = 0xd2;
/// The bit in the alignment of an access which says that the index of a memory follows, as a
/// [`RelocKind::MemargMemoryLeb`] does.
pub const NAMES_MEMORY: u8 = 0x40;

/// The encoding of a relocation site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocEncoding {
    /// An unsigned LEB of 32 bits, padded to 5 bytes.
    Leb32,
    /// A signed LEB of 32 bits, padded to 5 bytes.
    Sleb32,
    /// An unsigned LEB of 64 bits, padded to 10 bytes.
    Leb64,
    /// A signed LEB of 64 bits, padded to 10 bytes.
    Sleb64,
    /// 4 bytes, the lowest first.
    I32,
    /// 8 bytes, the lowest first.
    I64,
}

impl RelocEncoding {
    /// The number of bytes that a site takes in an object.
    pub const fn size(self) -> usize {
        match self {
            Self::Leb32 | Self::Sleb32 => 5,
            Self::Leb64 | Self::Sleb64 => 10,
            Self::I32 => 4,
            Self::I64 => 8,
        }
    }

    /// Whether a site holds 64 bits.
    #[doc(hidden)]
    pub const fn is_wide(self) -> bool {
        matches!(self, Self::Leb64 | Self::Sleb64 | Self::I64)
    }

    /// Overwrites the first [`size`](Self::size) of `bytes` with as many low bits of `value` as fit.
    ///
    /// # Panics
    /// If `bytes` are fewer than that. No site of a [checked](crate::Object::check) object is.
    pub fn fill(self, bytes: &mut [u8], value: u64) {
        let bytes = &mut bytes[..self.size()];
        match self {
            Self::Leb32 => fill_leb(bytes, (value as u32).into()),
            Self::Sleb32 => fill_leb(bytes, (value as i32).into()),
            Self::Leb64 => fill_leb(bytes, value.into()),
            Self::Sleb64 => fill_leb(bytes, (value as i64).into()),
            Self::I32 | Self::I64 => bytes.copy_from_slice(&value.to_le_bytes()[..self.size()]),
        }
    }
}

#[inline]
pub(crate) fn fill_leb(bytes: &mut [u8], mut value: i128) {
    for byte in bytes.iter_mut() {
        *byte = value as u8 | 0x80;
        value >>= 7;
    }
    bytes[bytes.len() - 1] &= 0x7f;
}

macro_rules! reloc_kinds {
    ($($(#[$doc:meta])* $name:ident = $code:literal $word:literal, $value:ident, $encoding:ident;)*) => {
        coded! {
            /// The `R_WASM_*` kinds and mirl's own, with their numbers in the binary form.
            pub enum RelocKind: "kind of relocation" {
                $($(#[$doc])* $name = $code $word,)*
            }
        }

        /// By the number of a kind. The numbers have a gap, for which a `match` would be a jump and a call.
        static SITES: [(RelocValue, RelocEncoding); 128] = {
            let mut sites = [(RelocValue::Address, RelocEncoding::I32); 128];
            $(sites[$code] = (RelocValue::$value, RelocEncoding::$encoding);)*
            sites
        };
    };
}

reloc_kinds! {
    /// The operand of `call`, `return_call` or `ref.func`.
    FunctionIndexLeb    =  0 "R_WASM_FUNCTION_INDEX_LEB",      FunctionIndex,   Leb32;
    /// A function's address in `i32.const`.
    TableIndexSleb      =  1 "R_WASM_TABLE_INDEX_SLEB",        TableSlot,       Sleb32;
    /// A function's 32-bit address in data.
    TableIndexI32       =  2 "R_WASM_TABLE_INDEX_I32",         TableSlot,       I32;
    /// An address in the offset of a 32-bit load or store.
    MemoryAddrLeb       =  3 "R_WASM_MEMORY_ADDR_LEB",         Address,         Leb32;
    /// An address in `i32.const`.
    MemoryAddrSleb      =  4 "R_WASM_MEMORY_ADDR_SLEB",        Address,         Sleb32;
    /// A 32-bit address in data.
    MemoryAddrI32       =  5 "R_WASM_MEMORY_ADDR_I32",         Address,         I32;
    /// The type of `call_indirect` or of a block. It keeps the table of functions, which may have no relocation.
    TypeIndexLeb        =  6 "R_WASM_TYPE_INDEX_LEB",          TypeIndex,       Leb32;
    /// The operand of `global.get` or `global.set`.
    GlobalIndexLeb      =  7 "R_WASM_GLOBAL_INDEX_LEB",        GlobalIndex,     Leb32;
    /// A 32-bit place in the code, in debug information.
    FunctionOffsetI32   =  8 "R_WASM_FUNCTION_OFFSET_I32",     FunctionOffset,  I32;
    /// A place in a custom section, in debug information.
    SectionOffsetI32    =  9 "R_WASM_SECTION_OFFSET_I32",      SectionOffset,   I32;
    /// The tag of `throw` or `catch`.
    TagIndexLeb         = 10 "R_WASM_TAG_INDEX_LEB",           TagIndex,        Leb32;
    /// A distance from `__memory_base` in `i32.const`.
    MemoryAddrRelSleb   = 11 "R_WASM_MEMORY_ADDR_REL_SLEB",    Address,         Sleb32;
    /// A distance from `__table_base` in `i32.const`.
    TableIndexRelSleb   = 12 "R_WASM_TABLE_INDEX_REL_SLEB",    SlotFromBase,    Sleb32;
    /// A global, in debug information.
    GlobalIndexI32      = 13 "R_WASM_GLOBAL_INDEX_I32",        GlobalIndex,     I32;
    /// An address in the offset of a 64-bit load or store.
    MemoryAddrLeb64     = 14 "R_WASM_MEMORY_ADDR_LEB64",       Address,         Leb64;
    /// An address in `i64.const`.
    MemoryAddrSleb64    = 15 "R_WASM_MEMORY_ADDR_SLEB64",      Address,         Sleb64;
    /// A 64-bit address in data.
    MemoryAddrI64       = 16 "R_WASM_MEMORY_ADDR_I64",         Address,         I64;
    /// A distance from `__memory_base` in `i64.const`.
    MemoryAddrRelSleb64 = 17 "R_WASM_MEMORY_ADDR_REL_SLEB64",  Address,         Sleb64;
    /// A function's address in `i64.const`.
    TableIndexSleb64    = 18 "R_WASM_TABLE_INDEX_SLEB64",      TableSlot,       Sleb64;
    /// A function's 64-bit address in data.
    TableIndexI64       = 19 "R_WASM_TABLE_INDEX_I64",         TableSlot,       I64;
    /// The table of any instruction, and that of `call_indirect` in the encoding of reference-types.
    TableNumberLeb      = 20 "R_WASM_TABLE_NUMBER_LEB",        TableNumber,     Leb32;
    /// A distance from `__tls_base` in `i32.const`.
    MemoryAddrTlsSleb   = 21 "R_WASM_MEMORY_ADDR_TLS_SLEB",    TlsOffset,       Sleb32;
    /// A 64-bit place in the code, in debug information.
    FunctionOffsetI64   = 22 "R_WASM_FUNCTION_OFFSET_I64",     FunctionOffset,  I64;
    /// The distance from the site to an address, in data.
    MemoryAddrLocrelI32 = 23 "R_WASM_MEMORY_ADDR_LOCREL_I32",  AddressFromSite, I32;
    /// A distance from `__table_base` in `i64.const`.
    TableIndexRelSleb64 = 24 "R_WASM_TABLE_INDEX_REL_SLEB64",  SlotFromBase,    Sleb64;
    /// A distance from `__tls_base` in `i64.const`.
    MemoryAddrTlsSleb64 = 25 "R_WASM_MEMORY_ADDR_TLS_SLEB64",  TlsOffset,       Sleb64;
    /// A function's index in a custom section.
    FunctionIndexI32    = 26 "R_WASM_FUNCTION_INDEX_I32",      FunctionIndex,   I32;
    /// A concrete heap type, wherever code has one, or the type of a block.
    TypeIndexSleb       = 96 "R_MIRL_TYPE_INDEX_SLEB",         TypeIndex,       Sleb32;
    /// The type of an instruction such as `struct.new` or `call_ref`, or of a `call_indirect` on a stated table.
    TypeOperandLeb      = 97 "R_MIRL_TYPE_OPERAND_LEB",        TypeIndex,       Leb32;
    /// The memory of an instruction such as `memory.size` or `memory.copy`.
    MemoryIndexLeb      = 98 "R_MIRL_MEMORY_INDEX_LEB",        MemoryIndex,     Leb32;
    /// The memory of a load or a store. The one byte before the site is the alignment plus `0x40`. For memory 0, a
    /// linker that shortens the code clears that bit and drops the site.
    MemargMemoryLeb     = 99 "R_MIRL_MEMARG_MEMORY_LEB",       MemoryIndex,     Leb32;
    /// The element segment of an instruction such as `table.init`.
    ElementIndexLeb    = 100 "R_MIRL_ELEM_INDEX_LEB",          ElementIndex,    Leb32;
    /// The data segment of an instruction such as `memory.init`.
    DataIndexLeb       = 101 "R_MIRL_DATA_INDEX_LEB",          DataIndex,       Leb32;
}

impl RelocKind {
    /// What belongs in the site.
    #[inline]
    pub const fn value(self) -> RelocValue {
        SITES[self as usize].0
    }

    /// How the site is encoded.
    #[inline]
    pub const fn encoding(self) -> RelocEncoding {
        SITES[self as usize].1
    }

    /// Whether the kind is one of mirl's own, which the tool conventions do not have.
    pub(crate) const fn is_extension(self) -> bool {
        self as u8 >= Self::TypeIndexSleb as u8
    }
}
