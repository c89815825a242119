//! `mirl -Os` from unoptimised IR, beside `clang -Oz` and then `wasm-opt -Oz`.
//!
//! The size is that of a program's own code. The C library is left out, since only `wasm-opt` would get to change it.

use std::path::Path;
use std::process::Command;

use super::corpus::SMALLEST;
use super::modules::{self, code_size, link, link_alone};
use super::table::{Quantity, Table};
use crate::{Result, tool};

/// The table of figures. Every ratio is mirl over clang and `wasm-opt`.
pub(super) fn compare(root: &Path, mirl: Option<&Path>) -> Result<String> {
    let (scratch, drivers) = (tool::scratch("bench-size")?, root.join("xtask/bench/drivers"));
    let mirl = mirl.map_or_else(|| tool::build(root, "mirl"), |mirl| Ok(mirl.to_owned()))?;
    let meter = tool::build_example(root, "meter")?;
    let headings = &["`clang -Oz`, bytes", "Then `wasm-opt -Oz`", "`mirl -Os`"];
    let mut table = Table::new([Quantity { headings, decimals: 0 }]);
    for program in super::programs(root)? {
        let [theirs, ours] = ["clang", "mirl"]
            .map(|compiler| scratch.join(format!("{}-{compiler}.o", program.name)));
        let smallest = program.prepare_flavours(&drivers, &[SMALLEST])?.join("Oz.bc");
        tool::output(tool::command("llc-22 -filetype=obj -o").args([&theirs, &smallest]))?;
        let naive = program.prepare(&drivers)?.join("O0.bc");
        tool::output(Command::new(&mirl).args(["emit", "-Os", "-c", "-o"]).args([&ours, &naive]))?;
        modules::run(&meter, [link(&theirs, None)?], &[link(&ours, None)?])?;

        let entry = ["--export-if-defined=__main_void", "--export-if-defined=__main_argc_argv"];
        let (theirs, ours) = (link_alone(&theirs, &entry)?, link_alone(&ours, &entry)?);
        let shrunk = theirs.with_extension("shrunk.wasm");
        tool::output(tool::command("wasm-opt -Oz -o").args([&shrunk, &theirs]))?;
        table.add_row(
            &program.name,
            [&[code_size(&theirs)?, code_size(&shrunk)?, code_size(&ours)?]],
        );
    }
    Ok(table.finish())
}
