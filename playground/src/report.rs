//! What the page shows of every compilation, whichever view is open.

use std::borrow::Cow;
use std::collections::BTreeSet;

use mirl::PrintAfter;
use serde::Serialize;

use crate::build::{Build, Verdict};
use crate::diagnostic::Diagnostic;
use crate::interface::{self, Export};
use crate::{Answer, ir};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report<'a> {
    diagnostics: &'a [Diagnostic],
    omitted_diagnostics: usize,
    verdict: Verdict,
    is_object: bool,
    undefined_symbol: Option<&'a str>,
    allowed_leaks: &'a BTreeSet<(String, u32)>,
    function_sizes: Sizes<'a>,
    data_sizes: Sizes<'a>,
    exports: Vec<Export<'a>>,
    /// The steps after which the IR can be shown.
    steps: Vec<&'static str>,
}

type Sizes<'a> = Vec<(Cow<'a, str>, u64)>;

impl<'a> Report<'a> {
    pub(crate) fn new(build: &'a Build) -> Answer<Self> {
        let compiled = build.compiled.as_ref();
        let sizes = compiled.and_then(|compiled| compiled.sizes());
        let exports = compiled.map(|compiled| interface::exports(compiled.bytes())).transpose()?;
        let passes = PrintAfter::all().map(PrintAfter::name);
        Ok(Self {
            diagnostics: &build.diagnostics.listed,
            omitted_diagnostics: build.diagnostics.omitted,
            verdict: build.verdict,
            is_object: build.is_object,
            undefined_symbol: build.undefined.as_deref(),
            allowed_leaks: &build.allowed,
            function_sizes: readable(sizes.map_or(&[], |sizes| sizes.functions())),
            data_sizes: readable(sizes.map_or(&[], |sizes| sizes.data())),
            exports: exports.unwrap_or_default(),
            steps: [ir::INPUT, ir::OPTIMISED].into_iter().chain(passes).collect(),
        })
    }
}

fn readable(sizes: &[(String, u64)]) -> Sizes<'_> {
    sizes.iter().map(|(name, size)| (mirl::demangle::readable(name), *size)).collect()
}
