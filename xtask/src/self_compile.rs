//! Has mirl compile its own library, with Rust's standard library, from rustc's bitcode.
//!
//! rustc does not optimise, and LLVM only joins the crates, so all of the code is mirl's own work. With a `main` in C
//! and wasi-libc it becomes a WASI command, which must emit what the native build does.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use mirl::{Module, OptLevel, Options};

use crate::bench::table::{Quantity, Table};
use crate::context::TestContext;
use crate::hosted::{self, TRIPLE};
use crate::{Result, benchmark, tool};

const TASK: &str = "self-compile";
const PROFILE: [&str; 4] = ["inherits='release'", "opt-level=0", "lto='fat'", "panic='abort'"];
const LINK_FLAGS: [&str; 2] = ["-zstack-size=1048576", "--strip-debug"];

pub(crate) fn run(root: &Path, mirl: Option<PathBuf>) -> Result {
    let cx = context(root, mirl.as_deref())?;
    let (bitcode, module) = (cx.own_bitcode()?, cx.scratch.join("mirl.wasm"));
    // The libcalls are the one part of the standard library that rustc leaves out of the bitcode.
    let mut rustc = Command::new(env::var_os("WASM_RUSTC").unwrap_or("rustc".into()));
    let libraries = tool::output(rustc.args(["--print=target-libdir", "--target", TRIPLE]))?;
    let libcalls = tool::files(libraries.trim().as_ref(), "libcompiler_builtins-*.rlib")?;
    let (mut clang, main) = (tool::wasi_clang(), cx.scratch.join("main.o"));
    tool::output(
        clang.args(["-O2", "-c", "-o"]).arg(&main).arg(root.join("tests/c/compiler-main.c")),
    )?;
    let mut link = cx.mirl("link");
    link.args([main, bitcode]).args(tool::wasi_libraries()?).args(libcalls);
    tool::output(link.args(LINK_FLAGS).arg("-o").arg(&module))?;

    let (cases, mut texts, mut native) = (hosted::cases(root)?, String::new(), Vec::<u8>::new());
    for case in &cases {
        let text = fs::read_to_string(case)?;
        for level in [OptLevel::None, OptLevel::Speed] {
            native.extend(
                mirl::compile(&Module::parse(&text)?, &Options::new().level(level))?.bytes(),
            );
        }
        texts += &(text + "\0");
    }
    let [input, output] = ["texts", "modules"].map(|name| cx.scratch.join(name));
    fs::write(&input, texts)?;
    // The release build has no engine.
    let mut run = Command::new(tool::build(root, "mirl")?);
    run.arg("run").arg(module).stdin(fs::File::open(input)?).stdout(fs::File::create(&output)?);
    tool::output(&mut run)?;
    if fs::read(output)? != native {
        return Err("mirl as compiled by mirl does not give the native bytes".into());
    }
    println!("mirl as compiled by mirl gives the native bytes for {} files", cases.len());
    Ok(())
}

/// The row of the benchmark.
pub(crate) fn measure(root: &Path, mirl: Option<&Path>) -> Result<String> {
    let cx = context(root, mirl)?;
    let (bitcode, object) = (cx.own_bitcode()?, cx.scratch.join("mirl.o"));
    let (mut llc, mut mirl) = (tool::command("llc-22 -O0 -filetype=obj"), cx.mirl("emit"));
    // At `-O0` both would otherwise work on the standard library's debug info, and only llc would write it.
    let stripped = cx.scratch.join("stripped.bc");
    tool::output(tool::command("opt-22 -strip-debug").arg(bitcode).arg("-o").arg(&stripped))?;
    llc.arg(&stripped).arg("-o").arg(&object);
    mirl.arg(&stripped).args(["-j1", "-c", "-o"]).arg(&object);
    let costs = benchmark::medians([llc, mirl], 3)?;
    let mut table = Table::new([
        Quantity { headings: &["llc CPU, s", "mirl"], decimals: 2 },
        Quantity { headings: &["llc memory, MiB", "mirl"], decimals: 1 },
    ]);
    let mebibytes = fs::metadata(&stripped)?.len() as f64 / f64::from(1 << 20);
    let (time, memory) = (costs.map(|cost| cost.cpu_seconds), costs.map(|cost| cost.mebibytes));
    table.add_row(&format!("mirl, {mebibytes:.1} MiB of bitcode"), [&time, &memory]);
    Ok(table.finish())
}

/// With the program `mirl`, or else a fresh release build.
fn context(root: &Path, mirl: Option<&Path>) -> Result<TestContext> {
    match mirl {
        Some(mirl) => TestContext::with_program(root, TASK, mirl.to_owned()),
        None => TestContext::for_timing(root, TASK),
    }
}

impl TestContext {
    /// One module of the example `in_wasm` and all that it uses.
    fn own_bitcode(&self) -> Result<PathBuf> {
        let (mut build, bitcode) =
            (hosted::cargo(&self.root, "rustc", &self.scratch), self.scratch.join("mirl.bc"));
        build
            .arg("--profile=bitcode")
            .args(PROFILE.map(|setting| format!("--config=profile.bitcode.{setting}")));
        // With `true` for a linker and bitcode for an object, rustc makes no code.
        build.args([
            "--",
            "-Clinker=true",
            "-Clinker-plugin-lto",
            &format!("--emit=llvm-bc={}", bitcode.display()),
        ]);
        tool::output(&mut build).map(|_| bitcode)
    }
}
