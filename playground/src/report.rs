//! What the page shows of every compilation, whichever view is open.

use std::collections::BTreeSet;

use mirl::PrintAfter;
use serde::Serialize;

use crate::build::{Build, Verdict};
use crate::diagnostic::Diagnostic;
use crate::input::Input;
use crate::interface::{self, Export};
use crate::{Answer, ir};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report<'a> {
    diagnostics: &'a [Diagnostic],
    omitted_diagnostics: usize,
    verdict: Verdict,
    is_object: bool,
    exports_all: bool,
    undefined_symbol: Option<&'a str>,
    allowed_leaks: &'a BTreeSet<(String, u32)>,
    function_sizes: Vec<(String, u64)>,
    data_sizes: Vec<(String, u64)>,
    exports: Vec<Export<'a>>,
    /// The steps after which the IR can be shown.
    steps: Vec<&'static str>,
}

impl<'a> Report<'a> {
    pub(crate) fn new(input: &Input, build: &'a Build) -> Answer<Self> {
        let compiled = build.compiled.as_ref();
        let sizes = compiled.and_then(|compiled| compiled.sizes());
        let exports = compiled.map(|compiled| interface::exports(compiled.bytes())).transpose()?;
        let passes = PrintAfter::all().map(PrintAfter::name);
        Ok(Self {
            diagnostics: &build.diagnostics.listed,
            omitted_diagnostics: build.diagnostics.omitted,
            verdict: build.verdict,
            is_object: build.is_object,
            exports_all: build.exports_all,
            undefined_symbol: build.undefined.as_deref(),
            allowed_leaks: &build.allowed,
            function_sizes: demangled(input, sizes.map_or(&[], |sizes| sizes.functions())),
            data_sizes: demangled(input, sizes.map_or(&[], |sizes| sizes.data())),
            exports: exports.unwrap_or_default(),
            steps: [ir::INPUT, ir::OPTIMISED].into_iter().chain(passes).collect(),
        })
    }
}

fn demangled(input: &Input, sizes: &[(String, u64)]) -> Vec<(String, u64)> {
    let demangle = |name: &String| input.front_ends.demangler?(name);
    sizes
        .iter()
        .map(|(name, size)| (demangle(name).unwrap_or_else(|| name.clone()), *size))
        .collect()
}
