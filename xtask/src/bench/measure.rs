//! Takes the figures of one program. The compilers take turns, so that a busy machine slows both alike.
//!
//! Every object of mirl's is linked and run, and must print what llc's does.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::corpus::FLAVOURS;
use super::modules::{self, Quality};
use crate::benchmark::{self, Cost};
use crate::{Result, tool};

const ROUNDS: usize = 5;

/// One flavour at its level, from bitcode.
pub(super) struct Compilation {
    pub(super) llc: Cost,
    pub(super) mirl: Cost,
    pub(super) mirl_from_text: Cost,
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

        let link =
            |compiler_flavour_level| modules::link(&self.object(compiler_flavour_level), None);
        let measured = [link("llc-O2-O2")?, link("mirl-O0-O2")?, link("mirl-O2-O2")?];
        let [llc, from_naive, from_optimised] =
            modules::run(&self.meter, measured, &[link("mirl-O0-O0")?])?;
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
