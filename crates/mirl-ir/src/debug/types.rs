//! The types of the source language. They tell a debugger how to show bytes, and mean nothing to the compiler.

use super::{Info, Type};

/// How many aliases, qualifiers and dimensions are looked through for a size.
const MAX_TYPE_DEPTH: usize = 64;

/// How the bytes of a base type are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// An integer in two's complement.
    Signed,
    /// An integer without a sign.
    Unsigned,
    /// An IEEE 754 number.
    Float,
    /// Two IEEE 754 numbers: the real part and the imaginary one.
    Complex,
    /// A truth value, of which zero is false.
    Boolean,
    /// C's `char`.
    SignedChar,
    /// C's `unsigned char`.
    UnsignedChar,
    /// A code unit of Unicode.
    Unicode,
}

/// A field of a struct or a union.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// The member's name. If that is empty, the member's own fields count as its owner's.
    pub name: String,
    /// The member's type.
    pub ty: Type,
    /// The offset in bytes from the start of the struct or the union.
    pub offset: u64,
    /// For a bit-field: its first bit, counted from `offset`, and its width.
    pub bits: Option<(u32, u32)>,
}

impl Member {
    /// A member that is no bit-field.
    pub fn new(name: &str, ty: Type, offset: u64) -> Self {
        Self { name: name.to_owned(), ty, offset, bits: None }
    }
}

/// What a type is. `None` in the place of a type is `void`, and sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the methods of `Info` that make them are documented")]
pub enum TypeInfo {
    Base { name: String, encoding: Encoding, size: u64 },
    Pointer(Option<Type>),
    Constant(Option<Type>),
    Volatile(Option<Type>),
    Alias { name: String, of: Option<Type> },
    Array { element: Type, length: Option<u64> },
    Record { name: String, is_union: bool, size: Option<u64>, members: Vec<Member> },
    Enum { name: String, base: Type, cases: Vec<(String, i64)> },
    Function { params: Vec<Type>, result: Option<Type>, variadic: bool },
}

impl TypeInfo {
    /// The types that this one names.
    pub(crate) fn named(&self) -> Vec<Type> {
        match self {
            Self::Base { .. } => Vec::new(),
            Self::Pointer(of)
            | Self::Constant(of)
            | Self::Volatile(of)
            | Self::Alias { of, .. } => Vec::from_iter(*of),
            Self::Array { element: of, .. } | Self::Enum { base: of, .. } => vec![*of],
            Self::Record { members, .. } => members.iter().map(|member| member.ty).collect(),
            Self::Function { params, result, .. } => params.iter().chain(result).copied().collect(),
        }
    }

    /// Replaces each type that this one names with what `change` gives for it.
    pub(crate) fn map_named(&mut self, change: impl Fn(Type) -> Type) {
        let change = |named: &mut Type| *named = change(*named);
        match self {
            Self::Base { .. } => {}
            Self::Pointer(of)
            | Self::Constant(of)
            | Self::Volatile(of)
            | Self::Alias { of, .. } => of.iter_mut().for_each(change),
            Self::Array { element: of, .. } | Self::Enum { base: of, .. } => change(of),
            Self::Record { members, .. } => members.iter_mut().for_each(|own| change(&mut own.ty)),
            Self::Function { params, result, .. } => {
                params.iter_mut().chain(result).for_each(change)
            }
        }
    }
}

/// Types. Sizes are in bytes, and `None` in the place of a type is `void`.
impl Info {
    /// A number, a truth value or a character.
    pub fn base_type(&mut self, name: &str, encoding: Encoding, size: u64) -> Type {
        self.types.push(TypeInfo::Base { name: name.to_owned(), encoding, size })
    }

    /// A pointer.
    pub fn pointer_type(&mut self, to: Option<Type>) -> Type {
        self.types.push(TypeInfo::Pointer(to))
    }

    /// A type whose values are never changed.
    pub fn constant_type(&mut self, of: Option<Type>) -> Type {
        self.types.push(TypeInfo::Constant(of))
    }

    /// A type that is accessed as written.
    pub fn volatile_type(&mut self, of: Option<Type>) -> Type {
        self.types.push(TypeInfo::Volatile(of))
    }

    /// Another name for a type.
    pub fn alias_type(&mut self, name: &str, of: Option<Type>) -> Type {
        self.types.push(TypeInfo::Alias { name: name.to_owned(), of })
    }

    /// An array, whose length may be unknown.
    pub fn array_type(&mut self, element: Type, length: Option<u64>) -> Type {
        self.types.push(TypeInfo::Array { element, length })
    }

    /// A struct with no members yet, so that they can point to it. Without a size it is only declared.
    pub fn struct_type(&mut self, name: &str, size: Option<u64>) -> Type {
        self.types.push(TypeInfo::Record {
            name: name.to_owned(),
            is_union: false,
            size,
            members: Vec::new(),
        })
    }

    /// Adds a union, whose members are given as those of a struct are.
    pub fn union_type(&mut self, name: &str, size: Option<u64>) -> Type {
        self.types.push(TypeInfo::Record {
            name: name.to_owned(),
            is_union: true,
            size,
            members: Vec::new(),
        })
    }

    /// Gives a struct or a union its next member. For any other type the module will not verify.
    pub fn add_member(&mut self, owner: Type, member: Member) {
        match self.types.get_mut(owner) {
            Some(TypeInfo::Record { members, .. }) => members.push(member),
            _ => self.misused = Some(owner),
        }
    }

    /// An integer type, some of whose values have names.
    pub fn enum_type(&mut self, name: &str, base: Type, cases: &[(&str, i64)]) -> Type {
        let cases = cases.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
        self.types.push(TypeInfo::Enum { name: name.to_owned(), base, cases })
    }

    /// The type of a function.
    pub fn function_type(&mut self, params: &[Type], result: Option<Type>, variadic: bool) -> Type {
        self.types.push(TypeInfo::Function { params: params.to_vec(), result, variadic })
    }

    /// The size of a type of a verified module, if it has one.
    #[doc(hidden)]
    pub fn size_of(&self, mut ty: Type, pointer_bytes: u32) -> Option<u64> {
        let mut count = 1u64;
        for _ in 0..MAX_TYPE_DEPTH {
            ty = match self.types[ty] {
                TypeInfo::Base { size, .. } => return count.checked_mul(size),
                TypeInfo::Record { size, .. } => return count.checked_mul(size?),
                TypeInfo::Pointer(_) => return count.checked_mul(pointer_bytes.into()),
                TypeInfo::Function { .. } => return None,
                TypeInfo::Constant(of) | TypeInfo::Volatile(of) | TypeInfo::Alias { of, .. } => of?,
                TypeInfo::Enum { base, .. } => base,
                TypeInfo::Array { element, length } => {
                    count = count.checked_mul(length?)?;
                    element
                }
            };
        }
        None
    }
}
