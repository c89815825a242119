//! Sprig's types, and the objects that have them.

use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    Int,
    /// An array of bytes.
    Str,
    Array(Box<Ty>),
    /// A variant, by its name.
    Data(String),
    /// A closure, with its parameters and its result.
    Fn(Vec<Ty>, Box<Ty>),
}

impl Ty {
    /// The type of an element, if this is an array or a string.
    pub(crate) fn element(&self) -> Option<&Self> {
        match self {
            Self::Str => Some(&Self::Int),
            Self::Array(element) => Some(element),
            Self::Int | Self::Data(_) | Self::Fn(..) => None,
        }
    }
}

/// One kind of object whose fields never change: a case of a variant, or a lambda with what it has captured.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Record {
    pub(crate) ty: Ty,
    pub(crate) name: String,
    /// The position of a case in its variant.
    pub(crate) tag: u32,
    pub(crate) fields: Vec<Ty>,
}

/// The cases of each variant.
pub(crate) type Variants = BTreeMap<String, Vec<Record>>;
