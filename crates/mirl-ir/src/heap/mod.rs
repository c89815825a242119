//! What a reference can refer to: the engine's own kinds of object, and the structs, arrays and function types that a
//! module defines.
//!
//! Invariant: as in WebAssembly, the unit of identity is the recursion group. Equal groups are stored once, so equal
//! heap types have equal ids. A group is stored after all groups that it names, and a type after its supertype.

mod components;
mod draft;
mod store;
mod subtyping;

pub use self::components::{components, visit_components};
pub use self::draft::{HeapTypeMap, HeapTypesDraft};
pub(crate) use self::store::{Entry, HeapStore, group_key};
use crate::{Signature, Type};

crate::ids::ids! {
    /// A heap type that one module defines.
    HeapId "heap";
}

/// What a reference refers to. There are four hierarchies, each with a top, and a bottom that only null belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HeapType {
    /// The top of the engine's objects. It also holds what `ref.convert` makes of the host's.
    Any,
    /// All that can be compared: structs, arrays and `i31`s.
    Eq,
    /// An integer of 31 bits, which takes no allocation.
    I31,
    /// Any struct.
    Struct,
    /// Any array.
    Array,
    /// The bottom of `Any`.
    None,
    /// Any function.
    Func,
    /// The bottom of `Func`.
    NoFunc,
    /// Anything of the host's.
    Extern,
    /// The bottom of `Extern`.
    NoExtern,
    /// A caught exception.
    Exn,
    /// The bottom of `Exn`.
    NoExn,
    /// A struct, an array or a function type that the module's [`Types`](crate::Types) describe.
    Defined(HeapId),
}

/// Each abstract heap type in the order of its number, with its name and that of a nullable reference to it.
pub(crate) const ABSTRACT: [(HeapType, &str, &str); 12] = [
    (HeapType::Any, "any", "anyref"),
    (HeapType::Eq, "eq", "eqref"),
    (HeapType::I31, "i31", "i31ref"),
    (HeapType::Struct, "struct", "structref"),
    (HeapType::Array, "array", "arrayref"),
    (HeapType::None, "none", "nullref"),
    (HeapType::Func, "func", "funcref"),
    (HeapType::NoFunc, "nofunc", "nullfuncref"),
    (HeapType::Extern, "extern", "externref"),
    (HeapType::NoExtern, "noextern", "nullexternref"),
    (HeapType::Exn, "exn", "exn"),
    (HeapType::NoExn, "noexn", "nullexnref"),
];

impl HeapType {
    /// The most heap types that a module defines. Engines take no more.
    pub const MAX_DEFINED: usize = 1_000_000;
    /// The most supertypes above a defined type.
    pub const MAX_DEPTH: u32 = 63;
    /// The most fields in a struct, and the most operands of an `array.new_fixed`.
    pub const MAX_FIELDS: usize = 10_000;

    /// The type of a reference to this that is never null.
    #[inline]
    pub const fn reference(self) -> Type {
        Type::reference(self, false)
    }

    /// The type of a reference to this that may be null.
    #[inline]
    pub const fn nullable(self) -> Type {
        Type::reference(self, true)
    }

    /// The id, unless the type is abstract.
    #[inline]
    pub const fn id(self) -> Option<HeapId> {
        if let Self::Defined(id) = self { Some(id) } else { None }
    }

    /// Whether nothing but null belongs to the type.
    #[inline]
    pub const fn is_bottom(self) -> bool {
        matches!(self, Self::None | Self::NoFunc | Self::NoExtern | Self::NoExn)
    }

    #[inline]
    pub(crate) const fn number(self) -> u32 {
        match self {
            Self::Any => 0,
            Self::Eq => 1,
            Self::I31 => 2,
            Self::Struct => 3,
            Self::Array => 4,
            Self::None => 5,
            Self::Func => 6,
            Self::NoFunc => 7,
            Self::Extern => 8,
            Self::NoExtern => 9,
            Self::Exn => 10,
            Self::NoExn => 11,
            Self::Defined(id) => ABSTRACT.len() as u32 + id.0,
        }
    }

    #[inline]
    pub(crate) const fn from_number(number: u32) -> Self {
        match number.checked_sub(ABSTRACT.len() as u32) {
            Some(id) => Self::Defined(HeapId(id)),
            None => ABSTRACT[number as usize].0,
        }
    }
}

/// A reference type in the text form, where `name` gives the name of a defined type.
pub(crate) fn spell_reference(
    heap: HeapType,
    nullable: bool,
    name: impl FnOnce(HeapId) -> String,
) -> String {
    match (heap.id(), nullable) {
        (Some(id), true) => format!("ref null {}", name(id)),
        (Some(id), false) => format!("ref {}", name(id)),
        (None, true) => ABSTRACT[heap.number() as usize].2.to_owned(),
        (None, false) => format!("ref {}", ABSTRACT[heap.number() as usize].1),
    }
}

/// What a defined heap type is, and where it stands among the others.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapDefinition {
    /// What the type's objects hold.
    pub composite: Composite,
    /// The open type that this one extends.
    pub supertype: Option<HeapType>,
    /// Whether other types may extend this one.
    pub open: bool,
}

/// The three kinds of defined heap type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Composite {
    /// A struct with these fields.
    Struct(Vec<HeapField>),
    /// An array with any number of these elements.
    Array(HeapField),
    /// A function. The signature has no [heap type](Signature::heap_type) of its own.
    Function(Signature),
}

/// A field of a struct on the engine's heap, or an element of an array there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapField {
    /// `i8`, `i16`, `i32`, `i64`, `f32`, `f64`, `ptr`, a vector of 128 bits, or a reference.
    pub ty: Type,
    /// Whether the field may be written after its object is made.
    pub mutable: bool,
    /// What the text form and the name section call the field. This is no part of the type's identity.
    pub name: Option<String>,
}

impl HeapField {
    /// A field that is never written again.
    pub fn new(ty: Type) -> Self {
        Self { ty, mutable: false, name: None }
    }

    /// A field that may be written.
    pub fn mutable(ty: Type) -> Self {
        Self { mutable: true, ..Self::new(ty) }
    }

    /// The same field with a name.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }
}

impl From<Type> for HeapField {
    fn from(ty: Type) -> Self {
        Self::new(ty)
    }
}

impl From<Composite> for HeapDefinition {
    fn from(composite: Composite) -> Self {
        Self { composite, supertype: None, open: false }
    }
}

impl HeapDefinition {
    /// A struct that extends nothing, and cannot be extended.
    pub fn structure(fields: impl IntoIterator<Item = impl Into<HeapField>>) -> Self {
        Composite::Struct(fields.into_iter().map(Into::into).collect()).into()
    }

    /// An array that extends nothing, and cannot be extended.
    pub fn array(element: impl Into<HeapField>) -> Self {
        Composite::Array(element.into()).into()
    }

    /// A function type that extends nothing, and cannot be extended.
    pub fn function(signature: Signature) -> Self {
        Composite::Function(Signature { heap_type: None, ..signature }).into()
    }

    /// The same definition, which others may extend.
    #[must_use]
    pub fn open(self) -> Self {
        Self { open: true, ..self }
    }

    /// The same definition, as a subtype of `supertype`. A struct repeats the fields that it inherits.
    #[must_use]
    pub fn extends(self, supertype: HeapType) -> Self {
        Self { supertype: Some(supertype), ..self }
    }

    /// The fields of a struct, the one element of an array, or nothing.
    pub fn fields(&self) -> &[HeapField] {
        match &self.composite {
            Composite::Struct(fields) => fields,
            Composite::Array(element) => std::slice::from_ref(element),
            Composite::Function(_) => &[],
        }
    }

    /// The signature of a function type.
    pub fn signature(&self) -> Option<&Signature> {
        match &self.composite {
            Composite::Function(signature) => Some(signature),
            Composite::Struct(_) | Composite::Array(_) => None,
        }
    }

    /// Each type that the definition names. The supertype comes first, as a reference.
    pub fn types(&self) -> impl Iterator<Item = Type> {
        let fields = self.fields().iter().map(|field| field.ty);
        let values = self.signature().into_iter().flat_map(Signature::types);
        self.supertype.map(HeapType::reference).into_iter().chain(fields).chain(values)
    }

    /// Replaces each of those types. A reference must stay one.
    #[doc(hidden)]
    pub fn map_types(&mut self, change: impl Fn(Type) -> Type) {
        self.supertype = self.supertype.and_then(|above| change(above.reference()).heap_type());
        match &mut self.composite {
            Composite::Struct(fields) => {
                fields.iter_mut().for_each(|field| field.ty = change(field.ty))
            }
            Composite::Array(element) => element.ty = change(element.ty),
            Composite::Function(signature) => signature.map_types(change),
        }
    }
}

/// Why heap types cannot be added to a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the heap type ${name} {cause}")]
pub struct HeapTypeError {
    name: String,
    pub(crate) position: usize,
    cause: HeapTypeCause,
}

impl HeapTypeError {
    /// The name of the type that is wrong.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What is wrong with the type.
    pub fn cause(&self) -> &HeapTypeCause {
        &self.cause
    }
}

/// The rule that a heap type breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum HeapTypeCause {
    #[error("is declared, but never defined")]
    Undefined,
    #[error("is defined twice")]
    Redefined,
    #[error("names a type of another module or draft")]
    Foreign,
    #[error("stands in more than one place in the groups")]
    Regrouped,
    #[error("has a stated group, and is in a cycle with ${0}, which is not in that")]
    SplitCycle(String),
    #[error(
        "cannot have the type {1} in field {0}; a field is i8, i16, i32, i64, f32, f64, ptr, a vector of 128 bits or a reference"
    )]
    Field(usize, String),
    #[error("has a parameter or result of type {0}")]
    Parameter(String),
    #[error("has more than {} fields", HeapType::MAX_FIELDS)]
    TooManyFields,
    #[error("has more than {} supertypes", HeapType::MAX_DEPTH)]
    TooDeep,
    #[error("is one too many: a module defines at most {}", HeapType::MAX_DEFINED)]
    TooMany,
    #[error(
        "must extend a defined type that is open, and that comes first if both are in one group"
    )]
    Supertype,
    #[error("does not fit its supertype: {0}")]
    Mismatch(String),
}
