//! The tutorial's programs from the builder, beside the same programs in C through `clang -O2`.
//!
//! Both are compiled to objects and linked by wasm-ld in the same way. The size is that of the program's own code, and
//! the fuel is that of a whole run, with the few calls of the C library that print the result.

use std::fs;
use std::path::{Path, PathBuf};

use mirl::{OptLevel, Options, OutputKind};

use super::modules::{self, code_size, link, link_alone};
use super::table::{Quantity, Table};
use crate::{Result, tool};

/// Each program, and the call that is measured unless it has a `main`.
const RUNS: [(&str, Option<(&str, u32)>); 6] = [
    ("numbers", Some(("fibonacci", 100_000))),
    ("numbers", Some(("factorial", 100_000))),
    ("clock", None),
    ("lists", Some(("weighted_sum", 100_000))),
    ("results", Some(("calculate", 15))),
    ("continuations", Some(("triangle", 100_000))),
];

/// The table of figures. Every ratio is mirl over clang.
pub(super) fn compare(root: &Path) -> Result<String> {
    let (scratch, meter) = (tool::scratch("bench-toy")?, tool::build_example(root, "meter")?);
    let mut table = Table::new([
        Quantity { headings: &["clang code, bytes", "mirl"], decimals: 0 },
        Quantity { headings: &["clang fuel", "mirl"], decimals: 0 },
    ]);
    for (program, call) in RUNS {
        let (theirs, ours) = (from_c(root, &scratch, program)?, from_toy(root, &scratch, program)?);
        let driver = call.map(|call| driver(root, &scratch, call)).transpose()?;
        let linked = [link(&theirs, driver.as_deref())?, link(&ours, driver.as_deref())?];
        let fuel = modules::run(&meter, linked, &[])?.map(|quality| quality.fuel);
        let size = |object| code_size(&link_alone(object, &["--export-dynamic"])?);
        let name = format!("{program}: `{}`", call.map_or("main", |(entry, _)| entry));
        table.add_row(&name, [&[size(&theirs)?, size(&ours)?], &fuel]);
    }
    Ok(table.finish())
}

fn from_toy(root: &Path, scratch: &Path, program: &str) -> Result<PathBuf> {
    let source = fs::read_to_string(root.join(format!("examples/toy/programs/{program}.toy")))?;
    let options = Options::new().level(OptLevel::Speed).output(OutputKind::Object);
    let object = scratch.join(format!("{program}-mirl.o"));
    fs::write(&object, mirl::compile(&toy::translate(program, &source)?, &options)?.bytes())?;
    Ok(object)
}

/// Toy's integers wrap, and its functions are exported.
fn from_c(root: &Path, scratch: &Path, program: &str) -> Result<PathBuf> {
    let (mut clang, object) = (tool::wasi_clang(), scratch.join(format!("{program}-clang.o")));
    clang.args(["-O2", "-fwrapv", "-fvisibility=default", "-mtail-call", "-c", "-o"]).arg(&object);
    tool::output(clang.arg(root.join(format!("xtask/bench/toy/{program}.c"))))?;
    Ok(object)
}

fn driver(root: &Path, scratch: &Path, (entry, argument): (&str, u32)) -> Result<PathBuf> {
    let (mut clang, object) = (tool::wasi_clang(), scratch.join("driver.o"));
    clang.args([format!("-DENTRY={entry}"), format!("-DARGUMENT={argument}")]);
    tool::output(
        clang.args(["-O2", "-c", "-o"]).arg(&object).arg(root.join("xtask/bench/toy/driver.c")),
    )?;
    Ok(object)
}
