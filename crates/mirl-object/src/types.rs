//! The types of values, functions and globals.

use std::fmt;

use crate::coded::{Coded, coded};

coded! {
    /// The type of a WebAssembly value. As a `u8` it is its byte in the binary form.
    pub enum ValType: "value type" {
        /// A 32-bit integer.
        I32 = 0x7f "I32",
        /// A 64-bit integer.
        I64 = 0x7e "I64",
        /// A 32-bit float.
        F32 = 0x7d "F32",
        /// A 64-bit float.
        F64 = 0x7c "F64",
        /// A 128-bit vector.
        V128 = 0x7b "V128",
        /// A reference to a function, or null.
        FuncRef = 0x70 "FUNCREF",
        /// A reference to something of the host's, or null.
        ExternRef = 0x6f "EXTERNREF",
        /// A reference to an exception, or null.
        ExnRef = 0x69 "EXNREF",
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

/// As the text format spells it.
impl fmt::Display for ValType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.word().to_ascii_lowercase())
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
