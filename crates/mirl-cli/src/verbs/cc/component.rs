//! Does the job of `wasm-component-ld`: links a module, and makes a component of it.

use std::ffi::OsString;
use std::fs;

use mirl::{ComponentKind, Options, OutputKind};

use super::command_line::CommandLine;
use super::jobs::{self, Job};
use super::link;
use super::process::Step;
use super::toolchain::Toolchain;
use crate::failure::Failure;
use crate::output::{self, Output};

pub(super) fn link(job: &Job, line: &CommandLine<'_>, toolchain: &Toolchain) -> Step {
    let (scratch, mut words) = (jobs::scratch_folder()?, job.words.clone());
    if let Some(position) = words.iter().position(|word| word == "--wasm-ld-path") {
        words.drain(position..words.len().min(position + 2));
    }
    if toolchain.has_preview1_library() {
        let object = scratch.path().join("sbrk.o");
        output::write(&object, &sbrk()?)?;
        words.insert(0, object.into());
    }
    let module = scratch.path().join("module.wasm");
    words.extend([OsString::from("-o"), module.clone().into()]);
    link::link(words, line)?;

    // A probe such as `-Wl,--version` links nothing.
    let (true, Some(path)) = (module.exists(), job.output()) else { return Ok(()) };
    let module = fs::read(module).map_err(Failure::new)?;
    let is_reactor = job.has("--no-entry") || job.values("--entry").any(|it| it == "_initialize");
    let kind = if is_reactor { ComponentKind::Reactor } else { ComponentKind::Command };
    let component = mirl::make_component(&module, kind).map_err(Failure::new)?;
    Ok(Output::new(path, &component[..]).executable().write()?)
}

fn sbrk() -> Result<Vec<u8>, Failure> {
    let source = mirl_llvm::read(include_bytes!("sbrk.ll")).map_err(Failure::new)?;
    let compiled = mirl::compile_source(&source, &Options::new().output(OutputKind::Object));
    Ok(compiled.map_err(Failure::new)?.into_bytes())
}
