//! Lists the lines of the back end that no random program reaches.
//!
//! What the generator never reaches, neither the checker nor the interpreter has ever judged.

use std::path::Path;
use std::process::Command;

use crate::{Result, tool};

/// The steps from verified IR to the bytes of a function.
const MEASURED: [&str; 12] = [
    "mirl-legal/src/emit",
    "mirl-legal/src/expand",
    "mirl-legal/src/frame.rs",
    "mirl-legal/src/ops",
    "mirl-legal/src/regions",
    "mirl-legal/src/scan",
    "mirl-target-wasm/src/control",
    "mirl-target-wasm/src/encode",
    "mirl-target-wasm/src/frame.rs",
    "mirl-target-wasm/src/locals",
    "mirl-target-wasm/src/stackify",
    "mirl-target-wasm/src/uses.rs",
];

pub(crate) fn run(root: &Path, programs: u64) -> Result {
    let (root, scratch) = (root.canonicalize()?, tool::scratch("coverage")?);
    let mut build = tool::cargo(&root);
    build.args(["build", "--package=mirl-fuzz", "--example=compile_random", "--target-dir"]);
    tool::output(
        build
            .arg(&scratch)
            .env("RUSTFLAGS", "-Cinstrument-coverage -Copt-level=1")
            .env("LLVM_PROFILE_FILE", scratch.join("build.profraw")),
    )?;

    let [program, raw, profile] = ["debug/examples/compile_random", "run.profraw", "run.profdata"]
        .map(|name| scratch.join(name));
    let mut compile = Command::new(&program);
    tool::output(compile.args(["0", &programs.to_string()]).env("LLVM_PROFILE_FILE", &raw))?;
    tool::output(tool::command("llvm-profdata-22 merge -o").args([&profile, &raw]))?;
    let mut export = tool::command("llvm-cov-22 export --format=lcov --instr-profile");
    export.args([&profile, &program]).args(MEASURED.map(|path| root.join("crates").join(path)));
    report(&root, &tool::output(&mut export)?)
}

/// In LCOV's form, `SF:` names a file, and each `DA:` has the number of a line and how often it ran.
fn report(root: &Path, lcov: &str) -> Result {
    let (mut path, mut source) = (Path::new(""), String::new());
    let (mut reached, mut total) = (0, 0);
    for record in lcov.lines() {
        if let Some(name) = record.strip_prefix("SF:") {
            (path, source) = (Path::new(name).strip_prefix(root)?, std::fs::read_to_string(name)?);
        } else if let Some((line, runs)) =
            record.strip_prefix("DA:").and_then(|it| it.split_once(','))
        {
            total += 1;
            if runs == "0" {
                let text = source.lines().nth(line.parse::<usize>()? - 1).unwrap_or_default();
                println!("{}:{line}: {}", path.display(), text.trim());
            } else {
                reached += 1;
            }
        }
    }
    println!("{reached} of {total} lines are reached");
    Ok(())
}
