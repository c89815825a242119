//! Takes the figures of one program. The compilers take turns, so that a busy machine slows both alike.
//!
//! Every object of mirl's is linked and run, and must print what llc's does.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::corpus::FLAVOURS;
use crate::benchmark::{self, Cost};
use crate::{Result, tool};

const ROUNDS: usize = 5;

/// One flavour at its level, from bitcode.
pub(super) struct Compilation {
    pub(super) llc: Cost,
    pub(super) mirl: Cost,
    pub(super) mirl_from_text: Cost,
}

/// What a linked module is like.
#[derive(Clone, Copy)]
pub(super) struct Quality {
    pub(super) code_bytes: f64,
    pub(super) fuel: f64,
    pub(super) seconds: f64,
}

pub(super) struct Figures {
    pub(super) name: String,
    /// One for each flavour.
    pub(super) compilations: [Compilation; 2],
    /// Of `llc -O2`, from optimised IR.
    pub(super) llc: Quality,
    /// Of `mirl -O2`, from each flavour.
    pub(super) mirl: [Quality; 2],
}

pub(super) struct Tools {
    pub(super) mirl: PathBuf,
    pub(super) meter: PathBuf,
    pub(super) scratch: PathBuf,
}

impl Tools {
    /// `folder` holds the program's IR.
    pub(super) fn measure(&self, name: &str, folder: &Path) -> Result<Figures> {
        let [naive, optimised] = FLAVOURS.map(|(flavour, _)| flavour);
        let compilations = [self.compilation(folder, naive)?, self.compilation(folder, optimised)?];
        tool::output(&mut self.mirl(folder, naive, "bc", optimised))?;

        let mut meter = Command::new(&self.meter);
        for compiler_flavour_level in ["llc-O2-O2", "mirl-O0-O2", "mirl-O2-O2"] {
            meter.arg(link(&self.object(compiler_flavour_level))?);
        }
        let lines = tool::output(meter.arg("--").arg(link(&self.object("mirl-O0-O0"))?))?;
        let [llc, from_naive, from_optimised] =
            lines.lines().map(quality).collect::<Result<Vec<_>>>()?[..]
        else {
            return Err(format!("the meter answered `{lines}`").into());
        };
        Ok(Figures { name: name.to_owned(), compilations, llc, mirl: [from_naive, from_optimised] })
    }

    fn compilation(&self, folder: &Path, flavour: &str) -> Result<Compilation> {
        let [from_text, from_bitcode] =
            ["ll", "bc"].map(|form| self.mirl(folder, flavour, form, flavour));
        let [llc, mirl_from_text, mirl] =
            benchmark::medians([self.llc(folder, flavour), from_text, from_bitcode], ROUNDS)?;
        Ok(Compilation { llc, mirl, mirl_from_text })
    }

    fn llc(&self, folder: &Path, flavour: &str) -> Command {
        let mut command = Command::new("llc-22");
        command.arg(folder.join(format!("{flavour}.bc"))).arg(format!("-{flavour}"));
        command.args(["-filetype=obj", "-o"]).arg(self.object(&format!("llc-{flavour}-{flavour}")));
        command
    }

    fn mirl(&self, folder: &Path, flavour: &str, extension: &str, level: &str) -> Command {
        let mut command = Command::new(&self.mirl);
        command
            .arg("emit")
            .arg(folder.join(format!("{flavour}.{extension}")))
            .arg(format!("-{level}"));
        command.args(["-j1", "-c", "-o"]).arg(self.object(&format!("mirl-{flavour}-{level}")));
        command
    }

    fn object(&self, name: &str) -> PathBuf {
        self.scratch.join(name).with_extension("o")
    }
}

pub(super) fn link(object: &Path) -> Result<PathBuf> {
    let (mut linker, module) = (tool::linker(), object.with_extension("wasm"));
    linker.args(["--strip-all", "--stack-first", "-z", "stack-size=8388608"]);
    tool::output(linker.arg(object).args(tool::wasi_libraries()?).arg("-o").arg(&module))?;
    Ok(module)
}

fn quality(line: &str) -> Result<Quality> {
    let (code_bytes, fuel, seconds) = ron::from_str::<(u64, u64, f64)>(line)?;
    Ok(Quality { code_bytes: code_bytes as f64, fuel: fuel as f64, seconds })
}
