//! The benchmark's programs with `-g`: their DWARF is verified, and SQLite's is compared with llc's.

use std::path::Path;
use std::process::Command;

use crate::context::TestContext;
use crate::{Result, bench, benchmark, tool};

pub(super) fn check(cx: &TestContext) -> Result {
    for (name, folder) in bench::with_debug_information(&cx.root)? {
        for level in ["-O0", "-O2"] {
            let ir = folder.join(&level[1..]).with_extension("ll");
            cx.verify(&ir, level)?;
            println!(
                "{name} {level}: the object, wasm-ld's module and mirl's module verify, with the same code as without -g"
            );
            if name == "sqlite" {
                compare(cx, &ir, level)?;
            }
        }
    }
    Ok(())
}

fn compare(cx: &TestContext, ir: &Path, level: &str) -> Result {
    let [theirs, ours] = ["llc.o", "mirl.o"].map(|name| cx.scratch.join(name));
    let (mut llc, mut mirl) = (Command::new("llc-22"), cx.mirl("emit"));
    mirl.arg(ir).args([level, "-g", "-c", "-j1"]);
    llc.arg(ir.with_extension("bc")).args([level, "-filetype=obj", "-o"]).arg(&theirs);
    mirl.arg("-o").arg(&ours);
    let [slow, quick] = benchmark::medians([llc, mirl], 3)?.map(|cost| cost.cpu_seconds);
    println!(
        "sqlite {level}: mirl {quick:.2} s, llc {slow:.2} s, {:.1} times as fast",
        slow / quick
    );
    println!(
        "sqlite {level}: variables with a location: mirl {}, llc {}",
        located(&ours)?,
        located(&theirs)?
    );
    Ok(())
}

fn located(object: &Path) -> Result<serde_json::Value> {
    let statistics =
        tool::output(Command::new("llvm-dwarfdump-22").arg("--statistics").arg(object))?;
    Ok(serde_json::from_str::<serde_json::Value>(&statistics)?["#source variables with location"]
        .take())
}
