//! Has gdb stop at a source line in a loaded object: in `mirl dyld`, and in a process where wasmtime runs too.

use std::fs;
use std::process::Command;

use super::{Workshop, command};
use crate::{Result, tool};

const MODULE: &str = "mirl 1\n\nexport func @answer() -> i32 {\nentry:\n  ret 42\n}\n";

pub(super) fn check(workshop: &Workshop<'_>) -> Result {
    let source = workshop.source("debugged.c");
    let index = fs::read_to_string(&source)?.lines().position(|line| line.contains("/* stop */"));
    let line = index.ok_or("debugged.c has no marked line")? + 1;
    let (stop, stopped) = (format!("break debugged.c:{line}"), format!("debugged.c:{line}\n"));
    for compiler in ["gcc", "clang-22"] {
        let object = workshop.compile(&format!("{compiler} -g -fcommon"), &source)?;
        session(
            &workshop.dyld(&[object]),
            &[&stop, "run", "backtrace 2", "print counter", "print shared", "continue"],
            &[
                "add (amount=4) at ",
                &stopped,
                "in main ()",
                "$1 = 34",
                "$2 = 700",
                "exited normally",
            ],
        )?;
        println!("{compiler}: gdb stops at debugged.c:{line} and reads the variables");
    }

    let [text, module] = ["answer.mirl", "answer.wasm"].map(|name| workshop.scratch.join(name));
    fs::write(&text, MODULE)?;
    tool::output(Command::new(&workshop.mirl).arg("emit").arg(text).arg("-o").arg(&module))?;
    let mut both = Command::new(tool::build(workshop.root, "two_jits")?);
    session(
        both.arg(workshop.scratch.join("debugged.o")).arg(module),
        &[&stop, "run", "break answer", "continue", "continue"],
        &["add (amount=4) at ", &stopped, "Breakpoint 2, ", "answer", "exited normally"],
    )?;
    println!("gdb stops in both an object and wasmtime's code, in one process");
    Ok(())
}

/// Runs `program` under gdb, whose output must have the `expected` texts in order.
fn session(program: &Command, commands: &[&str], expected: &[&str]) -> Result {
    let mut gdb = command("gdb -batch -nx");
    gdb.args(["-iex", "set debuginfod enabled off", "-ex", "set breakpoint pending on"]);
    gdb.args(commands.iter().flat_map(|command| ["-ex", command]));
    let output =
        tool::output(gdb.arg("--args").arg(program.get_program()).args(program.get_args()))?;
    let mut rest = output.as_str();
    for text in expected {
        let missing = || format!("gdb did not print `{text}` in its turn:\n{output}");
        rest = rest.split_once(text).ok_or_else(missing)?.1;
    }
    Ok(())
}
