//! Checks that mirl's objects work with those of clang and with wasi-libc, linked by wasm-ld.

mod c_side;
mod mirl_side;
mod programs;
mod random;
mod signatures;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, tool};

/// The `mirl` program, and a folder for its files.
struct Bench {
    mirl: PathBuf,
    scratch: PathBuf,
}

impl Bench {
    fn new(root: &Path) -> Result<Self> {
        Ok(Self { mirl: tool::build(root, "mirl")?, scratch: tool::scratch("interop")? })
    }

    fn mirl(&self, verb: &str, file: &Path) -> Command {
        let mut command = Command::new(&self.mirl);
        command.arg(verb).arg(file);
        command
    }
}

pub(crate) fn run(root: &Path, seed: u64) -> Result {
    let bench = Bench::new(root)?;
    signatures::check(&bench, seed)?;
    programs::check(&bench, &root.join("tests/c"))
}
