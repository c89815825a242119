//! The steps that all comparisons share: compiling with mirl, and linking with the C library.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::outcome::{Attempt, Outcome, Step, succeed};
use crate::context::TestContext;
use crate::{Result, tool};

pub(super) const LAYOUT: &str = "--stack-first -z stack-size=4194304";
pub(super) const MIRL_SECONDS: u32 = 60;

pub(super) struct Toolchain {
    pub(super) cx: TestContext,
    libraries: Vec<PathBuf>,
}

impl Toolchain {
    pub(super) fn new(root: &Path) -> Result<Self> {
        // Later a tool that fails only leaves a program out.
        tool::output(tool::linker().arg("--version"))?;
        tool::output(&mut tool::command("llc-22 --version"))?;
        let cx = TestContext::new(root, "conformance")?;
        let mut libraries = tool::wasi_libraries()?;
        let long_double = libraries[0].with_file_name("libc-printscan-long-double.a");
        libraries.splice(1..1, [cx.stack_guard()?, long_double]);
        Ok(Self { cx, libraries })
    }

    pub(super) fn emit(&self, ir: &Path, level: &str, object: &Path) -> Step {
        let mut emit = self.mirl(MIRL_SECONDS, "emit");
        match succeed(emit.arg(ir).args([level, "-j1", "-c", "-o"]).arg(object)) {
            Ok(_) => Ok(()),
            Err(failure) if failure.code == Some(1) => Err(Outcome::Refused(failure.message)),
            Err(failure) => Err(failure.of("emit")),
        }
    }

    pub(super) fn link(
        &self,
        mut linker: Command,
        object: &Path,
        layout: &str,
    ) -> Attempt<PathBuf> {
        let module = object.with_extension("wasm");
        linker.args(layout.split(' ')).arg(object).args(&self.libraries).arg("-o").arg(&module);
        succeed(&mut linker).map(|_| module)
    }

    pub(super) fn mirl(&self, seconds: u32, verb: &str) -> Command {
        let mut command = limited(seconds, &self.cx.mirl);
        command.arg(verb);
        command
    }
}

/// The limit is on CPU time, so that a busy machine changes no outcome.
pub(super) fn limited(seconds: u32, program: &Path) -> Command {
    let mut command = tool::command(&format!("prlimit --core=0 --cpu={seconds}"));
    command.arg(program);
    command
}
