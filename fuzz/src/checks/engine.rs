//! Runs a program that has an engine, in a process of its own.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

/// All that the program prints is in `stdout`.
pub(super) fn run(program: &Path, arguments: &[&str], input: &[u8]) -> io::Result<Output> {
    // An engine reserves far more addresses than the checks may.
    let script = "ulimit -S -v \"$(ulimit -H -v)\"; ulimit -t 20; exec \"$0\" \"$@\" 2>&1";
    let mut command = Command::new("sh");
    command.args(["-c", script]).arg(program).args(arguments);
    let mut engine = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    engine.stdin.take().expect("it is piped").write_all(input)?;
    engine.wait_with_output()
}
