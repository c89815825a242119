//! Drives gdb.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Result, tool};

/// The number of the line that has the comment `/* mark */`.
pub(crate) fn marked_line(source: &Path, mark: &str) -> Result<usize> {
    let comment = format!("/* {mark} */");
    let index = fs::read_to_string(source)?.lines().position(|line| line.contains(&comment));
    Ok(index.ok_or_else(|| format!("{} has no {comment}", source.display()))? + 1)
}

/// Runs `program` under gdb, and gives what both print.
pub(crate) fn run(program: &Command, commands: &[&str]) -> Result<String> {
    let mut gdb = Command::new("gdb");
    gdb.args([
        "-batch",
        "-nx",
        "-iex",
        "set debuginfod enabled off",
        "-ex",
        "set breakpoint pending on",
    ]);
    gdb.args(commands.iter().flat_map(|command| ["-ex", command]));
    tool::output(gdb.arg("--args").arg(program.get_program()).args(program.get_args()))
}

/// The same, where the output must have the `expected` texts in order.
pub(crate) fn expect(program: &Command, commands: &[&str], expected: &[&str]) -> Result {
    let output = run(program, commands)?;
    let mut rest = output.as_str();
    for text in expected {
        let missing = || format!("gdb did not print `{text}` in its turn:\n{output}");
        rest = rest.split_once(text).ok_or_else(missing)?.1;
    }
    Ok(())
}
