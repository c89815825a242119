//! What a caller can ask of a compilation.

use std::time::Duration;

use mirl_ir::{Features, Module, RelocationModel, Target, TargetError};
use mirl_link::{Input as LinkInput, Options as LinkOptions};
use mirl_opt::{Goal, Pass, Pipeline};

use crate::link_options::{LinkChange, link_options};
use crate::timings::Clock;

/// How to compile. The default is a final module for the module's own target, on every core.
///
/// Each method changes one thing, so their order does not matter.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) target: Option<Target>,
    /// The features that are turned on and off in that. None is in both.
    enabled: Features,
    disabled: Features,
    pic: Option<bool>,
    pub(crate) output: OutputKind,
    pub(crate) level: OptLevel,
    pub(crate) threads: usize,
    pub(crate) link_inputs: Vec<LinkInput<'static>>,
    pub(crate) link_changes: Vec<LinkChange>,
    pub(crate) debug: bool,
    pub(crate) source_map: Option<String>,
    pub(crate) allowed_leaks: Vec<(String, u32)>,
    pub(crate) verify_each: bool,
    pub(crate) pipeline: Option<Pipeline>,
    pub(crate) report_sizes: bool,
    pub(crate) clock: Option<Clock>,
    printer: Option<Printer>,
}

/// A step after which a function can be [printed](Options::print_after).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PrintAfter {
    /// Each run of a pass of the optimiser.
    Pass(Pass),
    /// The legaliser, which leaves legal IR.
    Legalise,
}

impl PrintAfter {
    /// Every such step.
    pub fn all() -> impl Iterator<Item = Self> {
        Pass::ALL.iter().copied().map(Self::Pass).chain([Self::Legalise])
    }

    /// What the command line calls the step.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass(pass) => pass.name(),
            Self::Legalise => "legalise",
        }
    }
}

#[derive(Clone, Debug)]
struct Printer {
    steps: Vec<PrintAfter>,
    print: fn(&str),
}

impl Options {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles for `target` with its features. Without one it is what the module states, or else `wasm32`.
    #[must_use]
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Turns `features` on, whichever the target is. Its other features stay as they are.
    #[must_use]
    pub fn enable(self, features: Features) -> Self {
        let enabled = self.enabled.enable(features);
        Self { enabled, disabled: self.disabled.difference(enabled), ..self }
    }

    /// Turns `features` off, whichever the target is. Its other features stay as they are.
    #[must_use]
    pub fn disable(self, features: Features) -> Self {
        let off = Features::all().difference(Features::all().disable(features));
        Self { enabled: self.enabled.difference(off), disabled: self.disabled | off, ..self }
    }

    /// Makes position-independent code, or not. Unasked, an object has it if the module or the target says so.
    #[must_use]
    pub fn pic(self, pic: bool) -> Self {
        Self { pic: Some(pic), ..self }
    }

    /// Makes a final module or an object.
    #[must_use]
    pub fn output(self, output: OutputKind) -> Self {
        Self { output, ..self }
    }

    /// Sets how hard to work on the code.
    #[must_use]
    pub fn level(self, level: OptLevel) -> Self {
        Self { level, ..self }
    }

    /// Compiles on so many threads; zero for one per core. The output does not depend on it.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Links a final module with one more object or archive. An object ignores it.
    #[must_use]
    pub fn link_with(mut self, input: LinkInput<'static>) -> Self {
        self.link_inputs.push(input);
        self
    }

    /// Changes how a final module is linked: its memory, its table, its stack, its exports. An object ignores it.
    ///
    /// `change` is given what the target's host expects, after the changes of earlier calls.
    ///
    /// ```
    /// let options = mirl::Options::new().link(|link| {
    ///     link.stack_size = 1 << 20;
    ///     link.max_memory = Some(16 << 20);
    ///     link.export_table = true;
    ///     link.exports.push("__heap_base".into());
    /// });
    /// # mirl::compile(&mirl::Module::new(), &options).unwrap();
    /// ```
    #[must_use]
    pub fn link(mut self, change: impl Fn(&mut LinkOptions) + Send + Sync + 'static) -> Self {
        self.link_changes.push(LinkChange::new(change));
        self
    }

    /// Writes DWARF for the module's [debug info](crate::debug). The code is the same.
    #[must_use]
    pub fn debug(self, debug: bool) -> Self {
        Self { debug, ..self }
    }

    /// Makes a source map, from that debug info, that will be served at `url`.
    #[must_use]
    pub fn source_map(self, url: &str) -> Self {
        Self { source_map: Some(url.to_owned()), ..self }
    }

    /// Accepts a leak on a line of a function. That takes [debug info](crate::debug).
    #[must_use]
    pub fn allow_leak(mut self, function: &str, line: u32) -> Self {
        self.allowed_leaks.push((function.to_owned(), line));
        self
    }

    /// Checks mirl's own work: the IR after each pass and after the legaliser, and the code of each function against
    /// its legal IR. A build of mirl with debug assertions always does, though unasked it stops short of the whole code
    /// of a function with very many values that are live across very many blocks.
    #[must_use]
    pub fn verify_each(self, verify_each: bool) -> Self {
        Self { verify_each, ..self }
    }

    /// Runs these passes in place of the level's. The level still says whether unused definitions are dropped and
    /// identical functions folded.
    #[must_use]
    pub fn pipeline(self, pipeline: Pipeline) -> Self {
        Self { pipeline: Some(pipeline), ..self }
    }

    /// Gives `print` the text of each function after each of `steps`, in an order that does not depend on threads.
    #[must_use]
    pub fn print_after(self, steps: impl IntoIterator<Item = PrintAfter>, print: fn(&str)) -> Self {
        Self { printer: Some(Printer { steps: steps.into_iter().collect(), print }), ..self }
    }

    /// Has the output come with the [sizes](crate::Compiled::sizes) of its functions and data.
    #[must_use]
    pub fn report_sizes(self, report_sizes: bool) -> Self {
        Self { report_sizes, ..self }
    }

    /// Has the output come with the [time](crate::Compiled::timings) of each step. Not every host has a clock, so the
    /// caller brings one, which gives the time since some fixed moment.
    #[must_use]
    pub fn time_steps(self, clock: fn() -> Duration) -> Self {
        Self { clock: Some(clock), ..self }
    }

    /// Whether the output describes the source, so that a reader has to keep the debug info.
    pub fn needs_debug_info(&self) -> bool {
        self.debug || self.source_map.is_some()
    }

    /// The target that `module` is compiled for.
    pub fn target_for(&self, module: &Module) -> Result<Target, TargetError> {
        let target = self.target_of_ir(module)?;
        if self.output != OutputKind::Module {
            return Ok(target);
        }
        let is_loaded_anywhere = !self.link_changes.is_empty()
            && link_options(module, &target, self).output.is_position_independent();
        Ok(match self.pic {
            None if is_loaded_anywhere => target.with_relocation_model(RelocationModel::Pic),
            None => target.with_relocation_model(RelocationModel::Static),
            Some(_) => target,
        })
    }

    /// The target for a step that leaves IR, of which anything may yet be made.
    pub(crate) fn target_of_ir(&self, module: &Module) -> Result<Target, TargetError> {
        let target = self.target.clone().map_or_else(|| module.stated_target("wasm32"), Ok)?;
        let model = match self.pic {
            Some(true) => RelocationModel::Pic,
            Some(false) => RelocationModel::Static,
            None => module.relocation_model().max(target.relocation_model()),
        };
        Ok(target.disable(self.disabled).enable(self.enabled).with_relocation_model(model))
    }

    /// How a final module of `module` is linked.
    pub fn link_options_for(&self, module: &Module) -> Result<LinkOptions, TargetError> {
        Ok(link_options(module, &self.target_for(module)?, self))
    }

    pub(crate) fn optimises(&self) -> bool {
        self.level != OptLevel::None
    }

    pub(crate) fn passes(&self) -> Pipeline {
        let pipeline = self.pipeline.clone().unwrap_or_else(|| self.level.pipeline());
        if self.verify_each { pipeline.verify_each(true) } else { pipeline }
    }

    pub(crate) fn watched_passes(&self) -> Vec<Pass> {
        Pass::ALL
            .iter()
            .copied()
            .filter(|&pass| self.prints_after(PrintAfter::Pass(pass)))
            .collect()
    }

    pub(crate) fn prints_after(&self, step: PrintAfter) -> bool {
        self.printer.as_ref().is_some_and(|printer| printer.steps.contains(&step))
    }

    pub(crate) fn print(&self, step: PrintAfter, text: &str) {
        if let Some(Printer { print, .. }) = &self.printer {
            print(&format!("; after {}\n{text}", step.name()));
        }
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

impl OptLevel {
    /// The passes of this level, for a caller that wants to add its own.
    pub fn pipeline(self) -> Pipeline {
        match self {
            Self::None => Pipeline::minimal(),
            Self::Speed => Pipeline::standard(Goal::Speed),
            Self::Size => Pipeline::standard(Goal::Size),
        }
    }
}
