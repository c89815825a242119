//! `mirl emit` beside `wasm-opt`, each on one thread, on the modules that `llc -O2` and `wasm-ld` make.

use std::path::Path;
use std::process::Command;

use super::modules::{self, link_with};
use super::table::{Quantity, Table};
use crate::{Result, benchmark, tool};

/// mirl's level, and that of `wasm-opt` with the same aim.
const LEVELS: [(&str, &str); 2] = [("-O2", "-O3"), ("-Os", "-Oz")];

/// A table for each level. Every ratio is mirl over `wasm-opt`.
pub(super) fn compare(root: &Path, mirl: Option<&Path>) -> Result<String> {
    let (scratch, drivers) = (tool::scratch("bench-rewrite")?, root.join("xtask/bench/drivers"));
    let mirl = mirl.map_or_else(|| super::build_mirl(root, &scratch), |it| Ok(it.to_owned()))?;
    let meter = tool::build_example(root, "meter")?;
    let mut tables = LEVELS.map(|_| {
        Table::new([
            Quantity { headings: &["`wasm-opt`, s", "mirl, s"], decimals: 2 },
            Quantity { headings: &["Input, bytes", "`wasm-opt`", "mirl"], decimals: 0 },
            Quantity { headings: &["`wasm-opt`, Mfuel", "mirl"], decimals: 1 },
        ])
    });
    for program in super::programs(root)? {
        let (object, bitcode) = (scratch.join("llc.o"), program.prepare(&drivers)?.join("O2.bc"));
        tool::output(tool::command("llc-22 -O2 -filetype=obj -o").args([&object, &bitcode]))?;
        // wasm-opt reads in that section which features it may use.
        let input =
            link_with(&object, ["--compress-relocations", "--keep-section=target_features"])?;
        for (&(our_level, their_level), table) in LEVELS.iter().zip(&mut tables) {
            let [theirs, ours] = ["wasm-opt", "mirl"].map(|it| scratch.join(format!("{it}.wasm")));
            let mut wasm_opt = tool::command("env BINARYEN_CORES=1 wasm-opt");
            wasm_opt.args([their_level, "-o"]).args([&theirs, &input]);
            let mut emit = Command::new(&mirl);
            emit.args(["emit", our_level, "-j1", "-o"]).args([&ours, &input]);
            let seconds = benchmark::medians([wasm_opt, emit], 1)?.map(|cost| cost.cpu_seconds);
            let runs = modules::run(&meter, [input.clone(), theirs, ours], &[])?;
            let (sizes, fuel) = (runs.map(|run| run.code_bytes), runs.map(|run| run.fuel / 1e6));
            table.add_row(&program.name, [&seconds, &sizes, &fuel[1..]]);
        }
    }
    let parts = LEVELS.iter().zip(tables).map(|((ours, theirs), table)| {
        format!("`mirl emit {ours}` beside `wasm-opt {theirs}`:\n\n{}", table.finish())
    });
    Ok(parts.collect::<Vec<_>>().join("\n"))
}
