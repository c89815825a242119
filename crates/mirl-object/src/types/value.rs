//! The types of values: numbers, vectors and references.

use std::fmt;

use crate::coded::{Coded, coded};

/// The type of a WebAssembly value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValType {
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A 32-bit float.
    F32,
    /// A 64-bit float.
    F64,
    /// A 128-bit vector.
    V128,
    /// A reference.
    Ref(RefType),
}

impl ValType {
    /// A reference to a function, or null.
    pub const FUNCREF: Self = Self::Ref(RefType::FUNCREF);
    /// A reference to something of the host's, or null.
    pub const EXTERNREF: Self = Self::Ref(RefType::EXTERNREF);
    /// A reference to an exception, or null.
    pub const EXNREF: Self = Self::Ref(RefType::EXNREF);

    /// The binary form, if that is one byte. It is for all but references that are concrete or never null.
    #[inline]
    #[doc(hidden)]
    pub const fn byte(self) -> Option<u8> {
        match self {
            Self::I32 => Some(0x7f),
            Self::I64 => Some(0x7e),
            Self::F32 => Some(0x7d),
            Self::F64 => Some(0x7c),
            Self::V128 => Some(0x7b),
            Self::Ref(RefType { nullable: true, kind: Some(kind), .. }) => Some(kind as u8),
            Self::Ref(_) => None,
        }
    }

    #[inline]
    pub(crate) fn from_byte(byte: u8) -> Option<Self> {
        Some(match byte {
            0x7f => Self::I32,
            0x7e => Self::I64,
            0x7d => Self::F32,
            0x7c => Self::F64,
            0x7b => Self::V128,
            _ => RefType::new(AbstractHeapType::from_code(byte)?.into(), true).into(),
        })
    }

    /// The index of the type that this one refers to, if it is a concrete reference.
    #[inline]
    pub const fn type_index(self) -> Option<u32> {
        if let Self::Ref(RefType { kind: None, index, .. }) = self { Some(index) } else { None }
    }
}

impl From<RefType> for ValType {
    fn from(ty: RefType) -> Self {
        Self::Ref(ty)
    }
}

/// The type of a reference.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RefType {
    /// None for a concrete type. A [`HeapType`] in place of this and `index` would make a [`ValType`] half as large again.
    kind: Option<AbstractHeapType>,
    index: u32,
    nullable: bool,
}

const _: () = assert!(size_of::<ValType>() == 8);

impl RefType {
    /// A reference to a function, or null.
    pub const FUNCREF: Self = Self::new(HeapType::Abstract(AbstractHeapType::Func), true);
    /// A reference to a function.
    pub const FUNC: Self = Self::new(HeapType::Abstract(AbstractHeapType::Func), false);
    /// A reference to something of the host's, or null.
    pub const EXTERNREF: Self = Self::new(HeapType::Abstract(AbstractHeapType::Extern), true);
    /// A reference to an exception, or null.
    pub const EXNREF: Self = Self::new(HeapType::Abstract(AbstractHeapType::Exn), true);

    /// A reference to a `heap` type, which may be null if it is `nullable`.
    pub const fn new(heap: HeapType, nullable: bool) -> Self {
        match heap {
            HeapType::Abstract(kind) => Self { kind: Some(kind), index: 0, nullable },
            HeapType::Concrete(index) => Self { kind: None, index, nullable },
        }
    }

    /// What the reference refers to.
    pub const fn heap(self) -> HeapType {
        match self.kind {
            Some(kind) => HeapType::Abstract(kind),
            None => HeapType::Concrete(self.index),
        }
    }

    /// Whether the reference may be null.
    pub const fn is_nullable(self) -> bool {
        self.nullable
    }
}

/// What a reference refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HeapType {
    /// A type that WebAssembly itself defines.
    Abstract(AbstractHeapType),
    /// The type at this index of [`Object::types`](crate::Object::types).
    Concrete(u32),
}

impl From<AbstractHeapType> for HeapType {
    fn from(kind: AbstractHeapType) -> Self {
        Self::Abstract(kind)
    }
}

coded! {
    /// A heap type that WebAssembly itself defines. As a `u8` it is its byte in the binary form.
    pub enum AbstractHeapType: "heap type" {
        /// Any function.
        Func = 0x70 "FUNC",
        /// No function.
        NoFunc = 0x73 "NOFUNC",
        /// Anything of the host's.
        Extern = 0x6f "EXTERN",
        /// Nothing of the host's.
        NoExtern = 0x72 "NOEXTERN",
        /// Any exception.
        Exn = 0x69 "EXN",
        /// No exception.
        NoExn = 0x74 "NOEXN",
        /// Anything that the collector manages, or that is converted from [`Extern`](Self::Extern).
        Any = 0x6e "ANY",
        /// Any struct, array or `i31`.
        Eq = 0x6d "EQ",
        /// An integer of 31 bits.
        I31 = 0x6c "I31",
        /// Any struct.
        Struct = 0x6b "STRUCT",
        /// Any array.
        Array = 0x6a "ARRAY",
        /// Nothing of [`Any`](Self::Any).
        None = 0x71 "NONE",
    }
}

impl AbstractHeapType {
    /// The type that is a subtype of all in this one's hierarchy.
    pub(crate) fn bottom(self) -> Self {
        match self {
            Self::Func | Self::NoFunc => Self::NoFunc,
            Self::Extern | Self::NoExtern => Self::NoExtern,
            Self::Exn | Self::NoExn => Self::NoExn,
            Self::Any | Self::Eq | Self::I31 | Self::Struct | Self::Array | Self::None => {
                Self::None
            }
        }
    }

    pub(crate) fn is_subtype(self, of: Self) -> bool {
        self == of
            || self == of.bottom()
            || of == Self::Any && self.bottom() == Self::None
            || of == Self::Eq && matches!(self, Self::I31 | Self::Struct | Self::Array)
    }
}

/// As the text format spells it.
impl fmt::Display for ValType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::V128 => "v128",
            Self::Ref(ty) => return ty.fmt(f),
        })
    }
}

/// As the text format spells it: `funcref`, `nullref`, `(ref any)`, `(ref null 3)`.
impl fmt::Display for RefType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = self.kind.map(|kind| kind.word().to_ascii_lowercase());
        match (word.as_deref(), self.nullable) {
            (Some("none"), true) => f.write_str("nullref"),
            (Some(word), true) if let Some(top) = word.strip_prefix("no") => {
                write!(f, "null{top}ref")
            }
            (Some(word), true) => write!(f, "{word}ref"),
            (Some(word), false) => write!(f, "(ref {word})"),
            (None, true) => write!(f, "(ref null {})", self.index),
            (None, false) => write!(f, "(ref {})", self.index),
        }
    }
}

impl fmt::Debug for RefType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
