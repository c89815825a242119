//! Builds the library for wasm, and checks in an engine that it emits what the native build does.
//!
//! `WASM_RUSTC` may name another compiler, where the usual one lacks the standard library for wasm.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::{Result, tool};

const TRIPLE: &str = "wasm32-unknown-unknown";
const CASES: [&str; 3] = ["examples", "tests/tests/suite/lowering", "tests/tests/suite/programs"];

pub(crate) fn run(root: &Path) -> Result {
    let (scratch, mut build) = (tool::scratch("in-wasm")?, tool::cargo(root));
    build.args(["build", "--package=mirl", "--example=in_wasm", "--target", TRIPLE]);
    build.envs(env::var_os("WASM_RUSTC").map(|rustc| ("RUSTC", rustc)));
    tool::output(build.arg("--target-dir").arg(&scratch))?;

    let mut hosted = Command::new(tool::build_example(root, "hosted")?);
    hosted.arg(scratch.join(TRIPLE).join("debug/examples/in_wasm.wasm"));
    for folder in CASES {
        hosted.args(tool::files(&root.join(folder), "*.mirl")?);
    }
    print!("{}", tool::output(&mut hosted)?);
    Ok(())
}
