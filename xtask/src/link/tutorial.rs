//! Has the tutorial's compiler link a program with the C library, and runs that.

use std::process::Command;

use crate::context::TestContext;
use crate::{Result, tool};

const OUTPUT: &str = "2 hours and 15 minutes\nthe vowels from i on: iou\n";

pub(super) fn check(cx: &TestContext) -> Result {
    let source = cx.root.join("examples/toy/programs/clock.toy");
    let module = cx.scratch.join("clock.wasm");
    let mut toy = Command::new(tool::build(&cx.root, "toy")?);
    tool::output(toy.args([&source, &module]).args(tool::wasi_libraries()?))?;
    tool::output(tool::command("llvm-dwarfdump-22 --verify").arg(&module))?;
    let printed = tool::output(cx.mirl("run").arg(&module))?;
    if printed != OUTPUT {
        return Err(format!("clock.toy printed `{printed}`, not `{OUTPUT}`").into());
    }
    println!("the tutorial's program calls C, and its DWARF is sound");
    Ok(())
}
