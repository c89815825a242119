//! C programs, run by `mirl dyld` against the host's C library. Each must print what it does when linked as usual.

use std::path::PathBuf;

use crate::context::TestContext;
use crate::tool::command;
use crate::{Result, bench, tool};

const COMPILERS: [&str; 2] = ["gcc", "clang-22"];

pub(super) fn check(cx: &TestContext, thorough: bool) -> Result {
    let programs = cx.c_programs()?;
    let bare_cxx = "clang-22 -nostdinc++ -fno-exceptions -fno-threadsafe-statics";
    let objects = [cx.compile(bare_cxx, &cx.source("lifetime.cpp"))?];
    compare(cx, &objects, &["pear"])?;
    compare(cx, &objects, &["pear", "apple"])?;
    for compiler in COMPILERS {
        for flags in ["-O0", "-O2", "-O2 -fno-pic"] {
            let compiler = format!("{compiler} {flags}");
            for program in &programs {
                tool::output(&mut cx.dyld(&[cx.compile(&compiler, program)?]))?;
            }
            println!("{compiler}: {} programs pass", programs.len());
        }
        let object = cx.compile(compiler, &cx.source("hosted.c"))?;
        compare(cx, &[object], &["pear", "apple"])?;
        for level in ["-O0"].into_iter().chain(thorough.then_some("-O2")) {
            check_sqlite(cx, &format!("{compiler} {level}"))?;
        }
    }
    Ok(())
}

fn check_sqlite(cx: &TestContext, compiler: &str) -> Result {
    let folder = bench::sources(&cx.root, "sqlite", &tool::scratch("dyld-sqlite")?)?;
    let library = cx.compile(compiler, &folder.join("sqlite3.c"))?;
    // The driver includes a header from there, and a path may have spaces, so it is no word of `compiler`.
    let driver = cx.scratch.join("database.o");
    let mut compile = command(compiler);
    compile.arg("-I").arg(&folder).arg("-c").arg(cx.source("database.c"));
    tool::output(compile.arg("-o").arg(&driver))?;
    let database = cx.scratch.join("test.db");
    let lines = compare(cx, &[driver, library], &[&database.to_string_lossy()])?;
    println!("{compiler}: SQLite prints the same {lines} lines as when linked");
    Ok(())
}

/// Gives the number of lines that both print.
fn compare(cx: &TestContext, objects: &[PathBuf], arguments: &[&str]) -> Result<usize> {
    let linked = cx.scratch.join("linked");
    tool::output(command("gcc").args(objects).args(["-lm", "-o"]).arg(&linked))?;
    let expected = tool::output(std::process::Command::new(linked).args(arguments))?;
    let found = tool::output(cx.dyld(objects).arg("--").args(arguments))?;
    if found != expected || found.is_empty() {
        return Err(format!("{objects:?} printed\n{found}\nbut when linked\n{expected}").into());
    }
    Ok(found.lines().count())
}
