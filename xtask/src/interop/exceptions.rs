//! Exceptions and `longjmp` that cross between mirl's objects and clang's.

use std::path::PathBuf;
use std::process::Command;

use crate::context::TestContext;
use crate::{Result, tool};

const FOLDER: &str = "tests/c/exceptions";
/// The two halves of a program that checks itself.
const CATCHING: [&str; 2] = ["catcher.cpp", "jumps.c"];
const THROWING: [&str; 2] = ["thrower.cpp", "runtime.cpp"];

impl TestContext {
    /// Runs the program with each half from each compiler. One link has the tags from assembly, and the other only mirl's.
    pub(super) fn cross_exceptions(&self) -> Result {
        let tags = self.clang_with_exceptions("tags.s", &["-c"], "o")?;
        for level in ["-O0", "-O2"] {
            let by_clang = |name| self.clang_with_exceptions(name, &[level, "-c"], "o");
            let by_mirl = |name| -> Result<PathBuf> {
                let bitcode =
                    self.clang_with_exceptions(name, &[level, "-c", "-emit-llvm"], "bc")?;
                let object = bitcode.with_extension("o");
                tool::output(
                    self.mirl("emit").args([level, "-c", "-o"]).args([&object, &bitcode]),
                )?;
                Ok(object)
            };
            for (ours, theirs, tags) in
                [(CATCHING, THROWING, Some(&tags)), (THROWING, CATCHING, None)]
            {
                let objects = ours.map(by_mirl).into_iter().chain(theirs.map(by_clang));
                let objects = objects.chain(tags.cloned().map(Ok)).collect::<Result<Vec<_>>>()?;
                self.link_and_run_exceptions(tool::linker(), &objects)?;
                self.link_and_run_exceptions(self.mirl("link"), &objects)?;
            }
        }
        Ok(())
    }

    /// The files of that program.
    pub(crate) fn exception_sources() -> impl Iterator<Item = &'static str> {
        CATCHING.into_iter().chain(THROWING)
    }

    /// Compiles one of its files, to a file with `extension`.
    pub(crate) fn clang_with_exceptions(
        &self,
        name: &str,
        flags: &[&str],
        extension: &str,
    ) -> Result<PathBuf> {
        let (mut clang, output) =
            (tool::wasi_clang(), self.scratch.join(name).with_extension(extension));
        clang.args(["-fwasm-exceptions", "-Wno-unused-command-line-argument"]).args(flags);
        clang.args(["-mllvm", "-wasm-enable-sjlj", "-mllvm", "-wasm-use-legacy-eh=false"]);
        tool::output(clang.arg(self.root.join(FOLDER).join(name)).arg("-o").arg(&output))?;
        Ok(output)
    }

    pub(crate) fn link_and_run_exceptions(
        &self,
        mut linker: Command,
        inputs: &[PathBuf],
    ) -> Result {
        let module = self.scratch.join("exceptions.wasm");
        tool::output(linker.args(inputs).args(tool::wasi_libraries()?).arg("-o").arg(&module))?;
        tool::output(self.mirl("run").arg(module)).map(drop)
    }
}
