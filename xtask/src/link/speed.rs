//! Times the linker and both directions of YAML beside LLVM's tools. The two sides take turns.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::context::TestContext;
use crate::{Result, benchmark, tool};

const ROUNDS: usize = 21;

pub(super) fn measure(cx: &TestContext, object: &Path) -> Result {
    let mut linkers = [cx.mirl("link"), tool::linker()];
    for linker in &mut linkers {
        linker
            .arg(object)
            .args(tool::wasi_libraries()?)
            .args(["--compress-relocations", "--strip-debug"]);
    }
    let text = cx.scratch.join("speed.yaml");
    tool::output(Command::new("obj2yaml-22").arg(object).arg("-o").arg(&text))?;

    println!("| Step | mirl | LLVM | Bytes by mirl | Bytes by LLVM |\n|---|---|---|---|---|");
    print_row(cx, "link", linkers)?;
    for (verb, input) in [("obj2yaml", object), ("yaml2obj", &text)] {
        let mut sides = [cx.mirl(verb), Command::new(format!("{verb}-22"))];
        sides.iter_mut().for_each(|side| _ = side.arg(input));
        print_row(cx, verb, sides)?;
    }
    Ok(())
}

/// Prints the median CPU time of each side, and the size of its output.
fn print_row(cx: &TestContext, step: &str, mut sides: [Command; 2]) -> Result {
    let output = cx.scratch.join("speed.out");
    let mut sizes = [0; 2];
    for (side, size) in sides.iter_mut().zip(&mut sizes) {
        tool::output(side.arg("-o").arg(&output))?;
        *size = fs::metadata(&output)?.len();
    }
    let [ours, theirs] = benchmark::medians(sides, ROUNDS)?.map(|cost| cost.cpu_seconds * 1e3);
    println!("| `{step}` | {ours:.0} ms | {theirs:.0} ms | {} | {} |", sizes[0], sizes[1]);
    Ok(())
}
