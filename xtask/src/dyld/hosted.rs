//! C programs, run by `mirl dyld` against the host's C library. Each must print what it does when linked as usual.

use std::path::PathBuf;

use crate::tool::command;
use crate::workshop::Workshop;
use crate::{Result, bench, tool};

const COMPILERS: [&str; 2] = ["gcc", "clang-22"];

pub(super) fn check(workshop: &Workshop, thorough: bool) -> Result {
    let programs = workshop.c_programs()?;
    let bare_cxx = "clang-22 -nostdinc++ -fno-exceptions -fno-threadsafe-statics";
    let objects = [workshop.compile(bare_cxx, &workshop.source("lifetime.cpp"))?];
    compare(workshop, &objects, &["pear"])?;
    compare(workshop, &objects, &["pear", "apple"])?;
    for compiler in COMPILERS {
        for flags in ["-O0", "-O2", "-O2 -fno-pic"] {
            let compiler = format!("{compiler} {flags}");
            for program in &programs {
                tool::output(&mut workshop.dyld(&[workshop.compile(&compiler, program)?]))?;
            }
            println!("{compiler}: {} programs pass", programs.len());
        }
        let object = workshop.compile(compiler, &workshop.source("hosted.c"))?;
        compare(workshop, &[object], &["pear", "apple"])?;
        for level in ["-O0"].into_iter().chain(thorough.then_some("-O2")) {
            check_sqlite(workshop, &format!("{compiler} {level}"))?;
        }
    }
    Ok(())
}

fn check_sqlite(workshop: &Workshop, compiler: &str) -> Result {
    let folder = bench::sources(&workshop.root, "sqlite", &tool::scratch("dyld-sqlite")?)?;
    let library = workshop.compile(compiler, &folder.join("sqlite3.c"))?;
    // The driver includes a header from there, and a path may have spaces, so it is no word of `compiler`.
    let driver = workshop.scratch.join("database.o");
    let mut compile = command(compiler);
    compile.arg("-I").arg(&folder).arg("-c").arg(workshop.source("database.c"));
    tool::output(compile.arg("-o").arg(&driver))?;
    let database = workshop.scratch.join("test.db");
    let lines = compare(workshop, &[driver, library], &[&database.to_string_lossy()])?;
    println!("{compiler}: SQLite prints the same {lines} lines as when linked");
    Ok(())
}

/// Gives the number of lines that both print.
fn compare(workshop: &Workshop, objects: &[PathBuf], arguments: &[&str]) -> Result<usize> {
    let linked = workshop.scratch.join("linked");
    tool::output(command("gcc").args(objects).args(["-lm", "-o"]).arg(&linked))?;
    let expected = tool::output(std::process::Command::new(linked).args(arguments))?;
    let found = tool::output(workshop.dyld(objects).arg("--").args(arguments))?;
    if found != expected || found.is_empty() {
        return Err(format!("{objects:?} printed\n{found}\nbut when linked\n{expected}").into());
    }
    Ok(found.lines().count())
}
