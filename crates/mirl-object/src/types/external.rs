//! The types of globals, tables and memories.

use std::fmt;

use super::{RefType, ValType};

/// The type of a wasm global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlobalType {
    pub(crate) value: ValType,
    pub(crate) mutable: bool,
}

impl GlobalType {
    /// The type of a global that holds a `value`, which `global.set` may change if it is `mutable`.
    pub const fn new(value: ValType, mutable: bool) -> Self {
        Self { value, mutable }
    }

    /// The type of the global's value.
    pub const fn value(self) -> ValType {
        self.value
    }

    /// Whether `global.set` may change the global.
    pub const fn is_mutable(self) -> bool {
        self.mutable
    }
}

/// The size of a table in elements, or of a memory in pages. It is also the whole type of a memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub(crate) minimum: u64,
    pub(crate) maximum: Option<u64>,
    pub(crate) is_64: bool,
    pub(crate) is_shared: bool,
    pub(crate) page_size_log2: Option<u8>,
}

impl Limits {
    /// The limits of something that starts at `minimum`, has 32-bit addresses and is not shared.
    pub const fn new(minimum: u64, maximum: Option<u64>) -> Self {
        Self { minimum, maximum, is_64: false, is_shared: false, page_size_log2: None }
    }

    /// The same limits, with addresses of 64 bits if `is_64`.
    #[must_use]
    pub const fn with_64(self, is_64: bool) -> Self {
        Self { is_64, ..self }
    }

    /// The same limits, for a memory that threads share if `is_shared`. Such a memory must have a maximum.
    #[must_use]
    pub const fn with_shared(self, is_shared: bool) -> Self {
        Self { is_shared, ..self }
    }

    /// The size at the start.
    pub const fn minimum(self) -> u64 {
        self.minimum
    }

    /// The greatest size, if there is one.
    pub const fn maximum(self) -> Option<u64> {
        self.maximum
    }

    /// Whether addresses have 64 bits.
    pub const fn is_64(self) -> bool {
        self.is_64
    }

    /// Whether threads share the memory.
    pub const fn is_shared(self) -> bool {
        self.is_shared
    }

    /// The type of an address.
    pub const fn address_type(self) -> ValType {
        if self.is_64 { ValType::I64 } else { ValType::I32 }
    }

    /// Whether something with these limits may stand for an import that has the `wanted` ones.
    pub fn matches(self, wanted: Self) -> bool {
        let form = |it: Self| (it.is_64, it.is_shared, it.page_size_log2);
        form(self) == form(wanted)
            && self.minimum >= wanted.minimum
            && wanted.maximum.is_none_or(|most| self.maximum.is_some_and(|own| own <= most))
    }
}

/// As the text format spells it: `1`, `i64 1 16 shared`.
impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_64 { "i64 " } else { "" }, self.minimum)?;
        self.maximum.map_or(Ok(()), |maximum| write!(f, " {maximum}"))?;
        f.write_str(if self.is_shared { " shared" } else { "" })
    }
}

/// The type of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableType {
    /// A reference, unless a faulty file says otherwise.
    pub(crate) element: ValType,
    pub(crate) limits: Limits,
}

impl TableType {
    /// The type of a table whose elements are of the type `element`.
    pub const fn new(element: RefType, limits: Limits) -> Self {
        Self { element: ValType::Ref(element), limits }
    }

    /// The type of the elements.
    pub const fn element(self) -> ValType {
        self.element
    }

    /// The number of elements.
    pub const fn limits(self) -> Limits {
        self.limits
    }
}
