//! The output as WebAssembly text, and what ties its lines to those of the input.

use std::io;

use mirl_object::FEATURES_SECTION;
use serde::Serialize;

use crate::Answer;
use crate::build::Build;
use crate::input::Input;
use crate::interface::through_code;
use crate::listing::Listing;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Wat {
    listing: Listing,
    /// For each line, the offset in the output of what it shows.
    offsets: Vec<Option<u64>>,
    /// From those offsets to the lines of the input.
    source_map: Option<String>,
}

pub(crate) fn print(input: &Input, build: &Build) -> Answer<Wat> {
    let output = build.compiled.as_ref().ok_or("the input has errors")?.bytes();
    let source_map = source_map(input, build, output);
    let mut wat = Wat { listing: Listing::default(), offsets: vec![None], source_map };
    let printed = wasmprinter::Config::new().print(output, &mut wat);
    if !wat.listing.is_cut() {
        printed?;
    }
    Ok(wat)
}

/// The map comes from a second compilation, so that the first is exactly what `mirl emit` does.
fn source_map(input: &Input, build: &Build, output: &[u8]) -> Option<String> {
    if build.is_object {
        return None;
    }
    let module = input.module_with_own_lines()?;
    let mapped = mirl::compile(&module, &build.options(input).source_map("map")).ok()?;
    // The code differs only if the text states variables of its own, which are uses at `-O0`.
    let map = mapped.source_map().filter(|_| through_code(mapped.bytes()) == through_code(output));
    map.map(str::to_owned)
}

impl wasmprinter::Print for Wat {
    fn write_str(&mut self, text: &str) -> io::Result<()> {
        self.listing.push(text);
        if self.listing.is_cut() { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn newline(&mut self) -> io::Result<()> {
        self.offsets.push(None);
        self.write_str("\n")
    }

    fn start_line(&mut self, offset: Option<u64>) {
        self.offsets.last_mut().into_iter().for_each(|last| *last = offset);
    }

    /// Leaves out the list of features, as `mirl emit --wat` does.
    fn print_custom_section(&mut self, name: &str, _: u64, _: &[u8]) -> io::Result<bool> {
        Ok(name == FEATURES_SECTION)
    }
}
