//! What an object asks of the link that it joins: constructors to run, exports to make, and features to allow or forbid.

use std::borrow::Cow;

use crate::coded::coded;

/// A constructor: a function without parameters that runs before the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InitFunction {
    pub(crate) priority: u32,
    pub(crate) symbol: u32,
}

impl InitFunction {
    /// The constructor that the symbol of index `symbol` names.
    pub const fn new(priority: u32, symbol: u32) -> Self {
        Self { priority, symbol }
    }

    /// The lowest priority runs first. Constructors of one priority run in the order given.
    pub const fn priority(self) -> u32 {
        self.priority
    }

    /// The index of the function's symbol.
    pub const fn symbol(self) -> u32 {
        self.symbol
    }
}

/// An export that the final module must have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) symbol: u32,
}

impl<'a> Export<'a> {
    /// The export, by any `name`, of what the symbol of index `symbol` means. That may be local, or an import.
    pub fn new(name: impl Into<Cow<'a, str>>, symbol: u32) -> Self {
        Self { name: name.into(), symbol }
    }

    /// The name of the export.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The index of the symbol.
    pub fn symbol(&self) -> u32 {
        self.symbol
    }
}

/// An entry of the `target_features` section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Feature<'a> {
    pub(crate) policy: FeaturePolicy,
    pub(crate) name: Cow<'a, str>,
}

impl<'a> Feature<'a> {
    /// States `policy` about the feature that LLVM calls `name`, such as `sign-ext`.
    pub fn new(policy: FeaturePolicy, name: impl Into<Cow<'a, str>>) -> Self {
        Self { policy, name: name.into() }
    }

    /// Whether the feature is used or forbidden.
    pub fn policy(&self) -> FeaturePolicy {
        self.policy
    }

    /// LLVM's name for the feature.
    pub fn name(&self) -> &str {
        &self.name
    }
}

coded! {
    /// What an object states about a feature. As a `u8` it is its byte in the binary form.
    pub enum FeaturePolicy: "prefix of a feature" {
        /// This object may use the feature.
        Used = b'+' "USED",
        /// No object of the link may use the feature. `shared-mem` stands for a shared memory.
        Disallowed = b'-' "DISALLOWED",
    }
}
