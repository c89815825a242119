//! What a compilation gives.

use std::sync::OnceLock;
use std::time::Duration;

use mirl_object::Contents;

use crate::link::Output;
use crate::sizes::Sizes;
use crate::timings::Timings;
use crate::warning::Warning;

/// The output of a compilation.
#[derive(Debug)]
pub struct Compiled {
    contents: Contents<'static>,
    /// The contents with their long runs of zeros, if they have any and someone has asked.
    dense: OnceLock<Vec<u8>>,
    source_map: Option<String>,
    pub(crate) warnings: Vec<Warning>,
    sizes: Option<Sizes>,
    timings: Vec<(&'static str, Duration)>,
}

impl Compiled {
    pub(crate) fn new(output: Output, mut warnings: Vec<Warning>, timings: Timings) -> Self {
        let Output { contents, warnings: of_link, source_map, sizes } = output;
        warnings.extend(of_link.into_iter().map(Warning::Link));
        let timings = timings.into_totals();
        Self { contents, dense: OnceLock::new(), source_map, warnings, sizes, timings }
    }

    /// The module or object, in binary form.
    pub fn bytes(&self) -> &[u8] {
        let expand = || self.dense.get_or_init(|| self.contents.borrowed().into_vec()).as_slice();
        self.contents.as_bytes().unwrap_or_else(expand)
    }

    /// The module or object in binary form, to keep.
    pub fn into_bytes(self) -> Vec<u8> {
        self.dense.into_inner().unwrap_or_else(|| self.contents.into_vec())
    }

    /// The source map as JSON, if one was [asked for](crate::Options::source_map) and the output is a final module.
    pub fn source_map(&self) -> Option<&str> {
        self.source_map.as_deref()
    }

    /// What is suspect, but did not stop the compilation.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The bytes, in a form in which long runs of zeros take no memory.
    pub fn contents(&self) -> &Contents<'static> {
        &self.contents
    }

    /// The sizes of the functions and the data, if they were [asked for](crate::Options::report_sizes).
    pub fn sizes(&self) -> Option<&Sizes> {
        self.sizes.as_ref()
    }

    /// The time of each step, summed over functions and threads, if it was [asked for](crate::Options::time_steps).
    pub fn timings(&self) -> &[(&'static str, Duration)] {
        &self.timings
    }
}
