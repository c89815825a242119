//! Builds the library for wasm, and checks in an engine that it emits what the native build does.
//!
//! `WASM_RUSTC` may name another compiler, where the usual one lacks the standard library for wasm.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::{Result, tool};

pub(crate) const TRIPLE: &str = "wasm32-unknown-unknown";
const CASES: [&str; 3] = ["examples", "tests/tests/suite/lowering", "tests/tests/suite/programs"];

pub(crate) fn run(root: &Path) -> Result {
    let scratch = tool::scratch("in-wasm")?;
    tool::output(&mut cargo(root, "build", &scratch))?;
    compare(root, &scratch.join(TRIPLE).join("debug/examples/in_wasm.wasm"))
}

/// The `verb` of cargo for the library as a wasm module, which is built in `scratch`.
pub(crate) fn cargo(root: &Path, verb: &str, scratch: &Path) -> Command {
    let mut cargo = tool::cargo(root);
    cargo.args([verb, "--package=mirl", "--example=in_wasm", "--target", TRIPLE]);
    cargo.envs(env::var_os("WASM_RUSTC").map(|rustc| ("RUSTC", rustc)));
    cargo.arg("--target-dir").arg(scratch);
    cargo
}

/// Runs that `module` on the tests' cases.
pub(crate) fn compare(root: &Path, module: &Path) -> Result {
    let mut hosted = Command::new(tool::build_example(root, "hosted")?);
    hosted.arg(module);
    for folder in CASES {
        hosted.args(tool::files(&root.join(folder), "*.mirl")?);
    }
    print!("{}", tool::output(&mut hosted)?);
    Ok(())
}
