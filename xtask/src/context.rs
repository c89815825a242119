//! What a task that calls the `mirl` program works with.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, bench, tool};

/// The repository, the `mirl` program, and a folder for files. Each task adds its own steps as methods.
pub(crate) struct TestContext {
    pub(crate) root: PathBuf,
    pub(crate) mirl: PathBuf,
    pub(crate) scratch: PathBuf,
}

impl TestContext {
    /// With the program as the tests build it.
    pub(crate) fn new(root: &Path, task: &str) -> Result<Self> {
        Self::with_program(root, task, tool::build(root, "mirl")?)
    }

    /// With a release build, which has no engine.
    pub(crate) fn for_timing(root: &Path, task: &str) -> Result<Self> {
        Self::with_program(root, task, bench::build_mirl(root, &tool::scratch("bench")?)?)
    }

    pub(crate) fn with_program(root: &Path, task: &str, mirl: PathBuf) -> Result<Self> {
        Ok(Self { root: root.to_owned(), mirl, scratch: tool::scratch(task)? })
    }

    pub(crate) fn mirl(&self, verb: &str) -> Command {
        let mut command = Command::new(&self.mirl);
        command.arg(verb);
        command
    }

    /// The C programs that check themselves, and tell by their exit code.
    pub(crate) fn c_programs(&self) -> Result<Vec<PathBuf>> {
        tool::files(&self.root, "tests/c/programs/*.c")
    }

    /// An object with what clang's builtins want of a stack protector, which Debian's wasi-libc lacks.
    pub(crate) fn stack_guard(&self) -> Result<PathBuf> {
        let (source, object) =
            (self.root.join("tests/c/stack-guard.c"), self.scratch.join("stack-guard.o"));
        tool::output(tool::wasi_clang().arg("-c").arg(source).arg("-o").arg(&object))?;
        Ok(object)
    }
}
