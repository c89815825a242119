//! Checks the linker and the YAML form against clang, wasi-libc, libc++ and LLVM's own tools.

mod programs;
mod speed;
mod tutorial;
mod yaml;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, bench, tool};

const LIBRARY_FOLDER: &str = "/usr/lib/wasm32-wasi";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Compare the YAML of every member of the C library, and not of a sample.
    #[arg(long)]
    all: bool,
    /// Only time mirl beside LLVM's tools, on this object of a whole C program.
    #[arg(long, value_name = "OBJECT")]
    speed: Option<PathBuf>,
}

/// The `mirl` program, and a folder for its files.
struct Workshop {
    mirl: PathBuf,
    scratch: PathBuf,
}

impl Workshop {
    fn mirl(&self, verb: &str) -> Command {
        let mut command = Command::new(&self.mirl);
        command.arg(verb);
        command
    }
}

pub(crate) fn run(root: &Path, arguments: &Arguments) -> Result {
    let scratch = tool::scratch("link")?;
    if let Some(object) = &arguments.speed {
        let mirl = bench::build_mirl(root, &tool::scratch("bench")?)?;
        return speed::measure(&Workshop { mirl, scratch }, object);
    }
    let workshop = Workshop { mirl: tool::build(root, "mirl")?, scratch };
    programs::check(&workshop, &root.join("tests/c"))?;
    tutorial::check(&workshop, root)?;
    yaml::check(&workshop, if arguments.all { 1 } else { 10 })
}
