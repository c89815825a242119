//! Checks `mirl spirv` with Khronos' validator, and on Mesa's software Vulkan.

mod cases;
mod corpus;
mod speed;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::context::TestContext;
use crate::{Result, tool};

const PASSES: [&str; 4] = ["count-blocks", "clamp-indices", "limit-loops", "strip-debug"];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Run nothing, and validate each pass's output for every module in this folder.
    #[arg(long, value_name = "FOLDER")]
    corpus: Option<PathBuf>,
    /// The environment for which the corpus is valid.
    #[arg(long, default_value = "vulkan1.1", requires = "corpus")]
    target_env: String,
    /// Check nothing, and measure strip-debug beside spirv-opt.
    #[arg(long, conflicts_with = "corpus")]
    speed: bool,
}

impl TestContext {
    fn output(&self) -> PathBuf {
        self.scratch.join("output.spv")
    }

    /// The call that rewrites `module` into [`Self::output`].
    fn rewrite(&self, module: &Path, flags: &str) -> Command {
        let mut command = self.mirl("spirv");
        command.arg(module).args(flags.split_whitespace());
        command.arg("-o").arg(self.output());
        command
    }

    fn check_lossless(&self, module: &Path) -> Result {
        tool::output(&mut self.rewrite(module, ""))?;
        if fs::read(module)? != fs::read(self.output())? {
            return Err(format!("{} changes with no pass", module.display()).into());
        }
        Ok(())
    }

    fn validate_output(&self, environment: &str) -> Result {
        let mut validator = Command::new("spirv-val");
        tool::output(validator.args(["--target-env", environment]).arg(self.output())).map(drop)
    }
}

pub(crate) fn run(root: &Path, arguments: &Arguments) -> Result {
    if arguments.speed {
        return speed::measure(&TestContext::for_timing(root, "spirv")?);
    }
    let cx = TestContext::new(root, "spirv")?;
    match &arguments.corpus {
        Some(folder) => corpus::check(&cx, folder, &arguments.target_env),
        None => cases::check(&cx, &root.join("tests/spirv")),
    }
}
