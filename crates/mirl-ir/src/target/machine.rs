//! What a row says of its machine and its host, as callers see it. `row` has how that is stored.

use std::sync::Arc;

/// The rules by which arguments and results travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AbiKind {
    /// The Basic C ABI of WebAssembly/tool-conventions.
    BasicC,
}

/// What the machine's division does where mathematics has no answer that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DivisionOutcome {
    /// The division traps.
    Traps,
    /// The division gives zero.
    Zero,
}

/// Which NaN an arithmetic instruction gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NanRule {
    /// A quiet one of either sign: the canonical one, unless an operand is another NaN.
    Arithmetic,
}

/// The surroundings of a final module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Host {
    /// Where imports come from, unless they name their own module.
    pub import_module: String,
    /// All that the host has in that module, if it is a fixed set. No other name is imported from there unasked.
    pub import_names: Option<Arc<[String]>>,
    /// The address of the first data.
    pub image_base: u64,
    /// The bytes of stack, which lie below the image base.
    pub stack_size: u64,
    /// The function that the host starts a program with.
    pub entry: Option<String>,
}
