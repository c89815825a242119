//! Why a text is not a module.

use super::VERSION;
use crate::{HeapTypeError, Opcode, Type, TypeError};

/// The first thing found wrong in a text. It displays as its cause, without its place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct ParseError {
    offset: usize,
    cause: Box<Cause>,
}

impl ParseError {
    /// The place, in bytes from the start of the text.
    pub fn offset(&self) -> usize {
        self.offset
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Cause {
    #[error("the text is longer than 4 GiB")]
    TooLong,
    #[error("unexpected character {0:?}")]
    Character(char),
    #[error("`{0}` must be followed by a name")]
    NoName(char),
    #[error("the string does not end on its line")]
    OpenString,
    #[error(r#"unknown escape; there are \n, \r, \t, \0, \\, \", \xHH and \u{{H}}"#)]
    Escape,
    #[error("a name must be UTF-8")]
    NameEncoding,
    #[error("expected {expected}, found {found}")]
    Expected { expected: String, found: String },
    #[error("this `{{` is never closed")]
    OpenBody,

    #[error(
        "the text has version {0}, but this mirl reads only version {VERSION}; use a newer mirl"
    )]
    NewerVersion(u64),
    #[error("there is no version 0; the first is 1")]
    VersionZero,
    #[error("there is no feature `{0}`")]
    Feature(String),
    #[error("{0} is given twice")]
    Repeated(String),
    #[error("{0} is already defined")]
    Duplicate(String),
    #[error("{0} is not defined")]
    Undefined(String),
    #[error("the type {0} is not defined before this use")]
    UndefinedType(String),
    #[error("an integer has from 1 to {} bits", Type::MAX_INT_BITS)]
    IntWidth,
    #[error("a vector has from 1 to {} integers, floats or pointers", Type::MAX_LANES)]
    VectorType,
    #[error(transparent)]
    Aggregate(TypeError),
    #[error(transparent)]
    HeapType(HeapTypeError),
    #[error("{0} is a heap type; a reference to it starts with `ref` or `ref null`")]
    BareHeapType(String),
    #[error("{ty} has no field {name}")]
    Field { ty: String, name: String },
    #[error("the alignment {0} is not a power of two")]
    Alignment(u32),

    #[error("`{0}` is out of range here")]
    Range(String),
    #[error("`{literal}` is not a literal of type {ty}")]
    Literal { literal: String, ty: String },
    #[error("`{literal}` does not fit in {ty}")]
    Overflow { literal: String, ty: Type },
    #[error("a vector of {lanes} lanes is not a literal of type {ty}")]
    Lanes { lanes: usize, ty: String },
    #[error("nothing here gives the literal a type; write one before it, as in `i32 1`")]
    Untyped,
    #[error("an offset of 2 GiB or more needs its type, as in `i64 0x80000000`")]
    LargeOffset,
    #[error("a scalar in data is an integer, a float or a pointer of at most 128 bits")]
    DataScalar,

    #[error("there is no instruction `{0}`")]
    UnknownOpcode(String),
    #[error("`{0}` is not an instruction; write constants and addresses where they are used")]
    Floating(Opcode),
    #[error("`{opcode}` takes {expected} operand{}, found {found}", plural(*expected))]
    Operands { opcode: Opcode, expected: usize, found: usize },
    #[error("the instruction gives {expected} value{}, but has names for {found}", plural(*expected))]
    Results { expected: usize, found: usize },
    #[error("the instruction gives a value of type {0}")]
    ResultType(String),
    #[error("{0} is not {1}")]
    WrongFact(String, &'static str),
    #[error("{0} is not a function")]
    NotFunction(String),
    #[error("{0} is not a slot, so it takes no offset; use `ptr.add`")]
    NotSlot(String),
    #[error("the type of {0} depends on itself")]
    Cycle(String),
    #[error("the entry block takes the function's parameters, and has none of its own")]
    EntryParams,
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

impl Cause {
    pub(super) fn at(self, offset: usize) -> ParseError {
        ParseError { offset, cause: Box::new(self) }
    }
}

pub(super) type Parsed<T> = Result<T, ParseError>;
