//! The types that a module defines: those of functions, structs and arrays.

use std::fmt;

use super::{AbstractHeapType, ValType};

/// A defined type, with its place among subtypes. A [`FuncType`] converts [`into`](Into::into) one that is final.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SubType {
    pub(crate) composite: CompositeType,
    pub(crate) supertype: Option<u32>,
    pub(crate) is_final: bool,
}

impl SubType {
    /// A type below the earlier type of index `supertype`, if there is one. It can have no subtypes if it `is_final`.
    pub fn new(composite: CompositeType, supertype: Option<u32>, is_final: bool) -> Self {
        Self { composite, supertype, is_final }
    }

    /// What values of the type are made of.
    pub fn composite(&self) -> &CompositeType {
        &self.composite
    }

    /// The index of the type that this one is declared a subtype of.
    pub fn supertype(&self) -> Option<u32> {
        self.supertype
    }

    /// Whether the type can have no subtypes.
    pub fn is_final(&self) -> bool {
        self.is_final
    }

    /// The parameters and results, if this is the type of a function.
    pub fn as_func(&self) -> Option<&FuncType> {
        if let CompositeType::Func(ty) = &self.composite { Some(ty) } else { None }
    }

    /// The fields of a struct, or the element of an array. A function has none.
    pub fn fields(&self) -> &[FieldType] {
        match &self.composite {
            CompositeType::Func(_) => &[],
            CompositeType::Struct(fields) => fields,
            CompositeType::Array(element) => std::slice::from_ref(element),
        }
    }

    /// The indices of the types that this one names, its supertype among them.
    pub fn dependencies(&self) -> impl Iterator<Item = u32> {
        let signature = self.as_func().map_or(&[][..], FuncType::all).iter().copied();
        let fields = self.fields().iter().map(|field| field.storage.unpacked());
        signature.chain(fields).filter_map(ValType::type_index).chain(self.supertype)
    }

    /// The abstract type just above all defined types of this form.
    pub(crate) fn kind(&self) -> AbstractHeapType {
        match self.composite {
            CompositeType::Func(_) => AbstractHeapType::Func,
            CompositeType::Struct(_) => AbstractHeapType::Struct,
            CompositeType::Array(_) => AbstractHeapType::Array,
        }
    }
}

impl From<CompositeType> for SubType {
    fn from(composite: CompositeType) -> Self {
        Self::new(composite, None, true)
    }
}

impl From<FuncType> for SubType {
    fn from(ty: FuncType) -> Self {
        CompositeType::Func(ty).into()
    }
}

/// As in `struct { i32, mut i8 }` and `open array of f64 below 2`.
impl fmt::Display for SubType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_final { "" } else { "open " })?;
        let fields = Vec::from_iter(self.fields().iter().map(FieldType::to_string)).join(", ");
        match &self.composite {
            CompositeType::Func(ty) => ty.fmt(f)?,
            CompositeType::Struct(_) => write!(f, "struct {{ {fields} }}")?,
            CompositeType::Array(_) => write!(f, "array of {fields}")?,
        }
        self.supertype.map_or(Ok(()), |supertype| write!(f, " below {supertype}"))
    }
}

/// What the values of a defined type are made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CompositeType {
    /// A function.
    Func(FuncType),
    /// A struct with these fields.
    Struct(Box<[FieldType]>),
    /// An array of these elements.
    Array(FieldType),
}

/// A field of a struct, or the element of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldType {
    pub(crate) storage: StorageType,
    pub(crate) mutable: bool,
}

impl FieldType {
    /// A field that holds a `storage`, which code may change if it is `mutable`.
    pub fn new(storage: impl Into<StorageType>, mutable: bool) -> Self {
        Self { storage: storage.into(), mutable }
    }

    /// What the field holds.
    pub const fn storage(self) -> StorageType {
        self.storage
    }

    /// Whether code may change the field.
    pub const fn is_mutable(self) -> bool {
        self.mutable
    }
}

impl fmt::Display for FieldType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.mutable { "mut " } else { "" })?;
        match self.storage {
            StorageType::I8 => f.write_str("i8"),
            StorageType::I16 => f.write_str("i16"),
            StorageType::Val(ty) => ty.fmt(f),
        }
    }
}

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StorageType {
    /// The low 8 bits of an `i32`.
    I8,
    /// The low 16 bits of an `i32`.
    I16,
    /// A whole value.
    Val(ValType),
}

impl StorageType {
    /// The type of the values that are put in the field and taken out of it.
    pub const fn unpacked(self) -> ValType {
        match self {
            Self::I8 | Self::I16 => ValType::I32,
            Self::Val(ty) => ty,
        }
    }
}

impl From<ValType> for StorageType {
    fn from(ty: ValType) -> Self {
        Self::Val(ty)
    }
}

/// The type of a function or of a tag.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct FuncType {
    /// The parameters, then the results.
    types: Box<[ValType]>,
    param_count: usize,
}

impl FuncType {
    /// The type of a function from `params` to `results`.
    pub fn new(
        params: impl IntoIterator<Item = ValType>,
        results: impl IntoIterator<Item = ValType>,
    ) -> Self {
        let mut param_count = 0;
        let types = params.into_iter().inspect(|_| param_count += 1).chain(results).collect();
        Self { types, param_count }
    }

    /// The types of the parameters.
    pub fn params(&self) -> &[ValType] {
        &self.types[..self.param_count]
    }

    /// The parameters, then the results.
    pub(crate) fn all(&self) -> &[ValType] {
        &self.types
    }

    /// The same shape, with what `new` returns for each parameter and result.
    pub(crate) fn map(&self, new: impl FnMut(&ValType) -> ValType) -> Self {
        Self { types: self.types.iter().map(new).collect(), param_count: self.param_count }
    }

    /// The types of the results.
    pub fn results(&self) -> &[ValType] {
        &self.types[self.param_count..]
    }
}

impl fmt::Debug for FuncType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} -> {:?}", self.params(), self.results())
    }
}

/// As in `(i32, f64) -> i32` and `() -> ()`.
impl fmt::Display for FuncType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |types: &[ValType]| Vec::from_iter(types.iter().map(ValType::to_string)).join(", ");
        match self.results() {
            [result] => write!(f, "({}) -> {result}", list(self.params())),
            results => write!(f, "({}) -> ({})", list(self.params()), list(results)),
        }
    }
}
