//! Builds the library for wasm, and checks in an engine that it emits what the native build does.
//!
//! `WASM_RUSTC` may name another compiler, where the usual one lacks the standard library for wasm.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, tool};

pub(crate) const TRIPLE: &str = "wasm32-unknown-unknown";
const CASES: [&str; 3] = ["examples", "tests/tests/suite/lowering", "tests/tests/suite/programs"];

pub(crate) fn run(root: &Path) -> Result {
    let scratch = tool::scratch("in-wasm")?;
    tool::output(&mut cargo(root, "build", &scratch))?;
    let mut hosted = Command::new(tool::build_example(root, "hosted")?);
    hosted.arg(scratch.join(TRIPLE).join("debug/examples/in_wasm.wasm"));
    print!("{}", tool::output(hosted.args(cases(root)?))?);
    Ok(())
}

/// The `verb` of cargo for the library as a wasm module, which is built in `scratch`.
pub(crate) fn cargo(root: &Path, verb: &str, scratch: &Path) -> Command {
    let mut cargo = tool::cargo(root);
    cargo.args([verb, "--package=mirl-backend", "--example=in_wasm", "--target", TRIPLE]);
    cargo.envs(env::var_os("WASM_RUSTC").map(|rustc| ("RUSTC", rustc)));
    cargo.arg("--target-dir").arg(scratch);
    cargo
}

/// The files that a wasm build is tried on.
pub(crate) fn cases(root: &Path) -> Result<Vec<PathBuf>> {
    let files = CASES.iter().map(|folder| tool::files(&root.join(folder), "*.mirl"));
    Ok(files.collect::<Result<Vec<_>>>()?.concat())
}
