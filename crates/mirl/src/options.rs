//! What a caller can ask of a compilation.

use mirl_ir::{Module, Target, TargetError};
use mirl_link::Input as LinkInput;
use mirl_opt::internal::Pass;

/// How to compile. The default is a final module for the module's own target, on every core.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) target: Option<Target>,
    pub(crate) output: OutputKind,
    pub(crate) level: OptLevel,
    pub(crate) threads: usize,
    pub(crate) link_inputs: Vec<LinkInput<'static>>,
    pub(crate) debug: bool,
    pub(crate) source_map: Option<String>,
    pub(crate) allowed_leaks: Vec<(String, u32)>,
    pub(crate) verify_each: bool,
    #[doc(hidden)]
    pub print_after: Option<PrintAfter>,
    #[doc(hidden)]
    pub reports_sizes: bool,
}

/// Asks for the text of a function each time that one of some passes has run on it.
#[derive(Clone, Debug)]
pub struct PrintAfter {
    /// The passes.
    pub passes: Vec<Pass>,
    /// Takes the texts, in an order that does not depend on threads.
    pub print: fn(&str),
}

impl Options {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same options, for `target` with exactly its features. Without one it is what the module states, or
    /// else `wasm32`.
    #[must_use]
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// The same options, making `output`.
    #[must_use]
    pub fn output(self, output: OutputKind) -> Self {
        Self { output, ..self }
    }

    /// The same options, at `level`.
    #[must_use]
    pub fn level(self, level: OptLevel) -> Self {
        Self { level, ..self }
    }

    /// The same options, on so many threads; zero for one per core. The output does not depend on it.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The same options, linking a final module with one more object or archive. An object ignores it.
    #[must_use]
    pub fn link_with(mut self, input: LinkInput<'static>) -> Self {
        self.link_inputs.push(input);
        self
    }

    /// The same options, with or without DWARF for the module's [debug info](crate::debug). The code is the same.
    #[must_use]
    pub fn debug(self, debug: bool) -> Self {
        Self { debug, ..self }
    }

    /// The same options, making a source map of those facts that will be served at `url`.
    #[must_use]
    pub fn source_map(self, url: &str) -> Self {
        Self { source_map: Some(url.to_owned()), ..self }
    }

    /// The same options, accepting a leak on a line of a function. That takes [debug info](crate::debug).
    #[must_use]
    pub fn allow_leak(mut self, function: &str, line: u32) -> Self {
        self.allowed_leaks.push((function.to_owned(), line));
        self
    }

    /// The same options, with or without a check of the code of each function against its IR. The check finds
    /// faults in mirl, not in the module. A build of mirl with debug assertions always makes it, though
    /// unasked it stops short in a function with very many values that are live across very many blocks.
    #[must_use]
    pub fn verify_each(self, verify_each: bool) -> Self {
        Self { verify_each, ..self }
    }

    #[doc(hidden)]
    pub fn needs_debug_info(&self) -> bool {
        self.debug || self.source_map.is_some()
    }

    #[doc(hidden)]
    pub fn target_for(&self, module: &Module) -> Result<Target, TargetError> {
        self.target.clone().map_or_else(|| stated_target(module, "wasm32"), Ok)
    }
}

/// What a compilation makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputKind {
    /// A module that an engine runs.
    #[default]
    Module,
    /// A relocatable object, for a linker.
    Object,
}

/// How hard to work on the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// Run no optimiser: each function is read, compiled and dropped.
    #[default]
    None,
    /// Prefer fast code.
    Speed,
    /// Prefer small code.
    Size,
}

/// The target and features that a module states, with the row `fallback` if it names none.
pub fn stated_target(module: &Module, fallback: &str) -> Result<Target, TargetError> {
    let target = Target::named(module.target().unwrap_or(fallback))?;
    Ok(match module.features() {
        Some(features) => target.with_features(features),
        None => target,
    })
}
