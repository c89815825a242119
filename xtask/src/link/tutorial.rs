//! Has the tutorial's compiler link one program with the C library and make one for JavaScript, and runs them.

use std::path::PathBuf;
use std::process::Command;

use crate::context::TestContext;
use crate::{Result, tool};

pub(super) fn check(cx: &TestContext) -> Result {
    let clock = compile(cx, "clock", &tool::wasi_libraries()?)?;
    expect(cx.mirl("run").arg(clock), "2 hours and 15 minutes\nthe vowels from i on: iou\n")?;

    let (words, host) = (compile(cx, "words", &[])?, cx.root.join("examples/toy/web/words.mjs"));
    expect(Command::new("node").args([host, words]), "grüße\naus\nJavaScript\n3 81\n")?;

    for program in ["lists", "results", "continuations"] {
        compile(cx, program, &[])?;
    }
    println!("the tutorial's programs call C and JavaScript, and their DWARF is sound");
    Ok(())
}

fn compile(cx: &TestContext, program: &str, libraries: &[PathBuf]) -> Result<PathBuf> {
    let source = cx.root.join(format!("examples/toy/programs/{program}.toy"));
    let module = cx.scratch.join(format!("{program}.wasm"));
    let mut toy = Command::new(tool::build(&cx.root, "toy")?);
    tool::output(toy.args([&source, &module]).args(libraries))?;
    tool::output(tool::command("llvm-dwarfdump-22 --verify").arg(&module))?;
    Ok(module)
}

fn expect(command: &mut Command, expected: &str) -> Result {
    match tool::output(command)? {
        printed if printed == expected => Ok(()),
        printed => Err(format!("{command:?} printed `{printed}`, not `{expected}`").into()),
    }
}
