//! The ways in which a file or an object can be malformed or too large.

use std::fmt;

use crate::model::Named;
use crate::types::ValType;

/// Why bytes are not a WebAssembly file. An `offset` counts bytes from the start of the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The file does not start as WebAssembly does.
    #[error("this is not a WebAssembly file")]
    NotWasm,
    /// The file is LLVM bitcode.
    #[error("this is LLVM bitcode, not WebAssembly; compile it without -flto or -emit-llvm")]
    Bitcode,
    /// The file or a section ends before its contents do.
    #[error("at byte {offset}: the file or section ends before its contents do")]
    #[non_exhaustive]
    Truncated {
        /// Where the file or section ends.
        offset: usize,
    },
    /// A number stands for something that is unknown or unsupported.
    #[error("at byte {offset}: unknown {what} {code:#x}")]
    #[non_exhaustive]
    Unknown {
        /// Where the number starts.
        offset: usize,
        /// What the number should stand for.
        what: &'static str,
        /// The number.
        code: u32,
    },
    /// A section comes twice, or too late.
    #[error("at byte {offset}: section `{section}` is out of order")]
    #[non_exhaustive]
    OutOfOrder {
        /// Where the section starts.
        offset: usize,
        /// The section's name.
        section: String,
    },
    /// Anything else that the format forbids.
    #[error("at byte {offset}: {fault}")]
    #[non_exhaustive]
    Malformed {
        /// Where the fault is.
        offset: usize,
        /// What is wrong.
        fault: &'static str,
    },
}

/// Why an object cannot be read, written or linked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum ObjectError {
    /// The bytes are not a WebAssembly file.
    #[error(transparent)]
    Read(ReadError),
    /// The file has no `linking` section.
    #[error("this is a final module, not a relocatable object")]
    NotRelocatable,
    /// The sections of the file contradict one another.
    #[error("{fault}")]
    #[non_exhaustive]
    Inconsistent { fault: &'static str },
    /// The file holds something that the model has no place for.
    #[error("{what} cannot be linked")]
    #[non_exhaustive]
    Unsupported { what: &'static str },
    /// The framing or the index of an archive is broken.
    #[error("the archive is damaged: {fault}")]
    #[non_exhaustive]
    Archive { fault: String },
    /// A member of an archive is at fault.
    #[error("member {name}: {cause}")]
    #[non_exhaustive]
    Member { name: String, cause: Box<ObjectError> },
    /// An index is past the end of its list.
    #[error("{at}: there is no {list} {index}")]
    #[non_exhaustive]
    Index { at: Place, list: &'static str, index: u32 },
    /// A relocation site is out of order, overlaps another, or does not lie in its owner's bytes.
    #[error(
        "{at}: the relocation at offset {offset} must follow the one before it and end within the bytes"
    )]
    #[non_exhaustive]
    MisplacedReloc { at: Place, offset: u32 },
    /// A relocation names the wrong kind of symbol, or has an addend or an owner that its kind forbids.
    #[error(
        "{at}: the kind of the relocation at offset {offset} does not suit its symbol, addend or section"
    )]
    #[non_exhaustive]
    UnsuitableReloc { at: Place, offset: u32 },
    /// An item breaks a rule of WebAssembly, or names a symbol or a type of the wrong kind.
    #[error("{at}: {fault}")]
    #[non_exhaustive]
    Invalid { at: Place, fault: &'static str },
    /// A constant expression has a value of another type than its place needs.
    #[error("{at}: a constant expression has `{found}` where it needs `{expected}`")]
    #[non_exhaustive]
    ConstantType { at: Place, found: ValType, expected: ValType },
    /// A symbol is local, but also weak or undefined.
    #[error("symbol `{name}` is local, so it must be defined and cannot be weak")]
    #[non_exhaustive]
    LocalBinding { name: String },
    /// A data symbol starts outside its segment.
    #[error("symbol `{name}` starts past the end of its segment")]
    #[non_exhaustive]
    OutsideSegment { name: String },
    /// A segment asks for an alignment of 4 GiB or more.
    #[error("segment `{name}` is aligned to 2^{align_log2} bytes, but the limit is 2^31")]
    #[non_exhaustive]
    Alignment { name: String, align_log2: u8 },
    /// A constructor is not a function, or has parameters.
    #[error("constructor `{name}` must be a function without parameters")]
    #[non_exhaustive]
    Constructor { name: String },
    /// A custom section has a name that the object format uses itself.
    #[error("a custom section cannot be named `{name}`, which the object format reserves")]
    #[non_exhaustive]
    ReservedSection { name: String },
    /// A symbol has an export name that the binary form has no place for.
    #[error(
        "the binary form cannot hold the export name of `{name}`: it has one for each defined function, global and tag"
    )]
    #[non_exhaustive]
    ExportName { name: String },
    /// A global starts as an address.
    #[error("{at}: the binary form has no relocation for the first value of a global")]
    #[non_exhaustive]
    GlobalAddress { at: Place },
    /// The binary form would be too large to build in memory on a 32-bit host.
    #[error("the object would exceed the limit of 2 GiB")]
    TooLarge,
}

impl From<ReadError> for ObjectError {
    fn from(error: ReadError) -> Self {
        Self::Read(error)
    }
}

/// An item of an object, by its position in the list of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// A symbol.
    Symbol(usize),
    /// A defined function.
    Function(usize),
    /// A defined global.
    Global(usize),
    /// A defined tag.
    Tag(usize),
    /// A data segment.
    Segment(usize),
    /// A constructor.
    InitFunction(usize),
    /// A custom section.
    CustomSection(usize),
    /// A type.
    Type(usize),
    /// A defined table.
    Table(usize),
    /// A defined memory.
    Memory(usize),
    /// An element segment.
    ElementSegment(usize),
    /// A data segment that a linker does not place.
    DataSegment(usize),
    /// A stated export.
    Export(usize),
    /// A start function.
    StartFunction(usize),
    /// The name of an item.
    Name(Named),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Symbol(index) => write!(f, "symbol {index}"),
            Self::Function(index) => write!(f, "function {index}"),
            Self::Global(index) => write!(f, "global {index}"),
            Self::Tag(index) => write!(f, "tag {index}"),
            Self::Segment(index) => write!(f, "segment {index}"),
            Self::InitFunction(index) => write!(f, "constructor {index}"),
            Self::CustomSection(index) => write!(f, "custom section {index}"),
            Self::Type(index) => write!(f, "type {index}"),
            Self::Table(index) => write!(f, "table {index}"),
            Self::Memory(index) => write!(f, "memory {index}"),
            Self::ElementSegment(index) => write!(f, "element segment {index}"),
            Self::DataSegment(index) => write!(f, "data segment {index}"),
            Self::Export(index) => write!(f, "export {index}"),
            Self::StartFunction(index) => write!(f, "start function {index}"),
            Self::Name(item) => write!(f, "the name of {item:?}"),
        }
    }
}
