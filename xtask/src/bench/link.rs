//! `mirl link` beside `wasm-ld`, on the same objects and libraries. The two sides take turns.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::table::{Quantity, Table};
use crate::link::{CPP_FLAGS, CPP_PROGRAM};
use crate::{Result, benchmark, tool};

const ROUNDS: usize = 21;

/// The table of figures: the median CPU time of each whole process, with the default flags.
pub(super) fn compare(root: &Path, mirl: Option<&Path>) -> Result<String> {
    let scratch = tool::scratch("bench-link")?;
    let mirl = match mirl {
        Some(mirl) => mirl.to_owned(),
        None => super::build_mirl(root, &tool::scratch("bench")?)?,
    };
    let mut table =
        Table::new([Quantity { headings: &["`wasm-ld`, ms", "`mirl link`"], decimals: 1 }]);
    for (name, objects) in programs(root, &scratch)? {
        let mut sides = [tool::linker(), Command::new(&mirl)];
        sides[1].arg("link");
        for linker in &mut sides {
            linker
                .args(&objects)
                .args(tool::wasi_libraries()?)
                .arg("-o")
                .arg(scratch.join("linked.wasm"));
        }
        table.add_row(
            &name,
            [&benchmark::medians(sides, ROUNDS)?.map(|cost| cost.cpu_seconds * 1e3)],
        );
    }
    Ok(table.finish())
}

/// Each C program as `llc -O2` compiles it, and a C++ program whose libraries have many names to demangle.
fn programs(root: &Path, scratch: &Path) -> Result<Vec<(String, Vec<PathBuf>)>> {
    let mut programs = Vec::new();
    for program in super::programs(root)? {
        let ir = program.prepare(&root.join("xtask/bench/drivers"))?.join("O2.bc");
        let object = scratch.join(format!("{}.o", program.name));
        tool::output(tool::command("llc-22 -filetype=obj -o").args([&object, &ir]))?;
        programs.push((program.name, vec![object]));
    }
    let object = scratch.join("streams.o");
    tool::output(
        tool::wasi_clang()
            .args(CPP_FLAGS)
            .arg("-c")
            .arg(root.join(CPP_PROGRAM))
            .arg("-o")
            .arg(&object),
    )?;
    let libraries =
        ["libc++.a", "libc++abi.a"].map(|name| Path::new(tool::LIBRARY_FOLDER).join(name));
    programs.push(("C++ streams".to_owned(), [object].into_iter().chain(libraries).collect()));
    Ok(programs)
}
