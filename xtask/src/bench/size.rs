//! `mirl -Os` from unoptimised IR, beside `clang -Oz` and then `wasm-opt -Oz`.
//!
//! The size is that of a program's own code. The C library is left out, since only `wasm-opt` would get to change it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use wasmparser::{Parser, Payload};

use super::corpus::{FLAVOURS, SMALLEST};
use super::measure::link;
use crate::{Result, tool};

/// The table of figures. Every ratio is mirl over clang and `wasm-opt`.
pub(super) fn compare(root: &Path) -> Result<String> {
    let (scratch, drivers) = (tool::scratch("bench-size")?, root.join("xtask/bench/drivers"));
    let (mirl, meter) = (tool::build(root, "mirl")?, tool::build_example(root, "meter")?);
    let mut table = "| Program | `clang -Oz`, bytes | Then `wasm-opt -Oz` | `mirl -Os` | Ratio |\n\
                     |---|--:|--:|--:|--:|\n"
        .to_owned();
    let (programs, mut logarithm) = (super::programs(root)?, 0.0);
    for program in &programs {
        let [theirs, ours] = ["clang", "mirl"]
            .map(|compiler| scratch.join(format!("{}-{compiler}.o", program.name)));
        let smallest = program.prepare_flavours(&drivers, &[SMALLEST])?.join("Oz.bc");
        tool::output(tool::command("llc-22 -filetype=obj -o").args([&theirs, &smallest]))?;
        let naive = program.prepare_flavours(&drivers, &FLAVOURS)?.join("O0.bc");
        tool::output(Command::new(&mirl).args(["emit", "-Os", "-c", "-o"]).args([&ours, &naive]))?;
        // The meter fails unless both print the same.
        tool::output(Command::new(&meter).arg(link(&theirs)?).arg("--").arg(link(&ours)?))?;

        let entry = ["--export-if-defined=__main_void", "--export-if-defined=__main_argc_argv"];
        let (theirs, ours) = (link_alone(&theirs, &entry)?, link_alone(&ours, &entry)?);
        let shrunk = theirs.with_extension("shrunk.wasm");
        tool::output(tool::command("wasm-opt -Oz -o").args([&shrunk, &theirs]))?;
        let (theirs, shrunk, ours) = (code_size(&theirs)?, code_size(&shrunk)?, code_size(&ours)?);
        let ratio = ours as f64 / shrunk as f64;
        table += &format!("| {} | {theirs} | {shrunk} | {ours} | {ratio:.3} |\n", program.name);
        logarithm += ratio.ln();
    }
    let mean = (logarithm / programs.len() as f64).exp();
    Ok(format!("{table}| Geometric mean | | | | **{mean:.3}** |\n"))
}

/// Links an object without libraries. The flags `exports` say what is kept.
pub(super) fn link_alone(object: &Path, exports: &[&str]) -> Result<PathBuf> {
    let (mut linker, module) = (tool::linker(), object.with_extension("alone.wasm"));
    linker.args(["--no-entry", "--allow-undefined", "--compress-relocations", "--strip-all"]);
    // wasm-opt reads there which features it may use.
    linker.arg("--keep-section=target_features");
    tool::output(linker.args(exports).arg("-o").args([&module, object]))?;
    Ok(module)
}

pub(super) fn code_size(module: &Path) -> Result<u64> {
    for payload in Parser::new(0).parse_all(&fs::read(module)?) {
        if let Payload::CodeSectionStart { size, .. } = payload? {
            return Ok(size.into());
        }
    }
    Err(format!("{} has no code", module.display()).into())
}
