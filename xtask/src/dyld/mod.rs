//! Checks `mirl-dyld` and `mirl dyld` on the objects of clang and gcc. The host must be x86-64 Linux.

mod debugger;
mod hosted;
mod lld;
mod speed;
mod targets;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::context::TestContext;
use crate::tool::{self, command};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Also use gcc's cross compilers, and optimise SQLite.
    #[arg(long)]
    thorough: bool,
    /// Check nothing, and measure loading beside llvm-jitlink.
    #[arg(long, conflicts_with = "thorough")]
    speed: bool,
}

impl TestContext {
    fn source(&self, name: &str) -> PathBuf {
        self.root.join("tests/c/native").join(name)
    }

    /// `compiler` is a program with its flags, in words.
    fn compile(&self, compiler: &str, source: &Path) -> Result<PathBuf> {
        let object = self.scratch.join(source.file_name().unwrap_or_default()).with_extension("o");
        tool::output(command(compiler).args(["-w", "-c"]).arg(source).arg("-o").arg(&object))?;
        Ok(object)
    }

    fn dyld(&self, objects: &[PathBuf]) -> Command {
        let mut command = self.mirl("dyld");
        command.args(objects);
        command
    }
}

pub(crate) fn run(root: &Path, arguments: &Arguments) -> Result {
    if arguments.speed {
        return speed::measure(&TestContext::for_timing(root, "dyld")?);
    }
    let cx = TestContext::new(root, "dyld")?;
    targets::check(&cx, arguments.thorough)?;
    debugger::check(&cx)?;
    hosted::check(&cx, arguments.thorough)
}
