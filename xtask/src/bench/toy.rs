//! The tutorial's programs from the builder, beside the same programs in C through `clang -O2`.
//!
//! Both are compiled to objects and linked by wasm-ld in the same way. The size is that of the program's own code, and
//! the fuel is that of a whole run, with the few calls of the C library that print the result.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mirl::{OptLevel, Options, OutputKind};

use super::size::{code_size, link_alone};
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
    let mut table = "| Program | clang code, bytes | mirl | Ratio | clang fuel | mirl | Ratio |\n\
                     |---|--:|--:|--:|--:|--:|--:|\n"
        .to_owned();
    let mut logarithms = [0.0; 2];
    for (program, call) in RUNS {
        let objects = [from_c(root, &scratch, program)?, from_toy(root, &scratch, program)?];
        let driver = call.map(|call| driver(root, &scratch, call)).transpose()?;
        let mut run = Command::new(&meter);
        for object in &objects {
            run.arg(link_program(object, driver.as_deref())?);
        }
        let fuel = |line| Ok(ron::from_str::<(u64, u64, f64)>(line)?.1);
        let fuel = tool::output(&mut run)?.lines().map(fuel).collect::<Result<Vec<u64>>>()?;
        let size = |object: &PathBuf| code_size(&link_alone(object, &["--export-dynamic"])?);
        let sizes = objects.iter().map(size).collect::<Result<Vec<u64>>>()?;

        table += &format!("| {program}: `{}` |", call.map_or("main", |(entry, _)| entry));
        for (pair, logarithm) in [sizes, fuel].iter().zip(&mut logarithms) {
            let ratio = pair[1] as f64 / pair[0] as f64;
            table += &format!(" {} | {} | {ratio:.3} |", pair[0], pair[1]);
            *logarithm += ratio.ln();
        }
        table += "\n";
    }
    let [size, fuel] = logarithms.map(|sum| (sum / RUNS.len() as f64).exp());
    Ok(format!("{table}| Geometric mean | | | **{size:.3}** | | | **{fuel:.3}** |\n"))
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

fn link_program(object: &Path, driver: Option<&Path>) -> Result<PathBuf> {
    let (mut linker, module) = (tool::linker(), object.with_extension("wasm"));
    linker.arg(object).args(driver).args(tool::wasi_libraries()?);
    tool::output(linker.arg("-o").arg(&module))?;
    Ok(module)
}
