//! A program and a shared library from clang's objects, which a dynamic loader joins and runs.

use std::process::Command;

use crate::context::TestContext;
use crate::{Result, tool};

/// The flags of clang and of the linker, and the argument of the loader.
const THREADING: [[&str; 3]; 2] =
    [["", "", ""], ["-matomics -mbulk-memory", "--shared-memory --max-memory=524288", "threads"]];
/// A position-independent program, and one with fixed addresses.
const PROGRAMS: [&str; 2] = ["-pie", "-Bdynamic --import-table"];

pub(super) fn check(cx: &TestContext) -> Result {
    let sources = cx.root.join("tests/c/linked/shared");
    let run = |command: &mut Command, words: &[&str]| {
        let words = words.iter().flat_map(|part| part.split_whitespace());
        tool::output(command.args(words).current_dir(&cx.scratch))
    };
    for [compiling, linking, loading] in THREADING {
        for name in ["library.c", "program.c"] {
            // Only for this target does clang let a thread-local lie in another module.
            let mut clang = tool::clang("wasm32-emscripten");
            run(clang.arg(sources.join(name)), &["-c -O1 -fPIC -fvisibility=default", compiling])?;
        }
        run(
            &mut cx.mirl("link"),
            &["-shared --unresolved-symbols=import-dynamic library.o -o libshared.so", linking],
        )?;
        for kind in PROGRAMS {
            run(
                &mut cx.mirl("link"),
                &[
                    kind,
                    "program.o -L. -lshared --no-entry -E --import-memory -o program.wasm",
                    linking,
                ],
            )?;
            let line = run(
                Command::new("node").arg(sources.join("loader.js")),
                &["program.wasm", loading],
            )?;
            if line.trim() != "0" {
                return Err(format!(
                    "with `{kind} {linking}`, the check at line {} fails",
                    line.trim()
                )
                .into());
            }
        }
    }
    println!("programs run with a shared library, with and without threads");
    Ok(())
}
