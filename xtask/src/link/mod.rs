//! Checks the linker and the YAML form against clang, wasi-libc, libc++ and LLVM's own tools.

mod flags;
mod programs;
mod shared;
mod speed;
mod tutorial;
mod yaml;

use std::path::{Path, PathBuf};

pub(crate) use self::programs::{CPP_FLAGS, CPP_PROGRAM};
use crate::Result;
use crate::context::TestContext;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Compare the YAML of every member of the C library, and not of a sample.
    #[arg(long)]
    all: bool,
    /// Only time mirl beside LLVM's tools, on this object of a whole C program.
    #[arg(long, value_name = "OBJECT")]
    speed: Option<PathBuf>,
}

pub(crate) fn run(root: &Path, arguments: &Arguments) -> Result {
    if let Some(object) = &arguments.speed {
        return speed::measure(&TestContext::for_timing(root, "link")?, object);
    }
    let cx = TestContext::new(root, "link")?;
    flags::check(&cx)?;
    shared::check(&cx)?;
    programs::check(&cx)?;
    tutorial::check(&cx)?;
    yaml::check(&cx, if arguments.all { 1 } else { 10 })
}
