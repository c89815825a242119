//! Has gdb stop at a source line in a loaded object: in `mirl dyld`, and in a process where wasmtime runs too.

use std::fs;
use std::process::Command;

use crate::context::TestContext;
use crate::{Result, gdb, tool};

const MODULE: &str = "mirl 1\n\nexport func @answer() -> i32 {\nentry:\n  ret 42\n}\n";

pub(super) fn check(cx: &TestContext) -> Result {
    let source = cx.source("debugged.c");
    let line = gdb::marked_line(&source, "stop")?;
    let (stop, stopped) = (format!("break debugged.c:{line}"), format!("debugged.c:{line}\n"));
    for compiler in ["gcc", "clang-22"] {
        let object = cx.compile(&format!("{compiler} -g -fcommon"), &source)?;
        gdb::expect(
            &cx.dyld(&[object]),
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

    let [text, module] = ["answer.mirl", "answer.wasm"].map(|name| cx.scratch.join(name));
    fs::write(&text, MODULE)?;
    tool::output(cx.mirl("emit").arg(text).arg("-o").arg(&module))?;
    let mut both = Command::new(tool::build_example(&cx.root, "two_jits")?);
    gdb::expect(
        both.arg(cx.scratch.join("debugged.o")).arg(module),
        &[&stop, "run", "break answer", "continue", "continue"],
        &["add (amount=4) at ", &stopped, "Breakpoint 2, ", "answer", "exited normally"],
    )?;
    println!("gdb stops in both an object and wasmtime's code, in one process");
    Ok(())
}
