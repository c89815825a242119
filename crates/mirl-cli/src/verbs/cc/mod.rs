//! `mirl cc` and `mirl c++`: a C compiler, in which clang parses, and mirl optimises, writes objects and links.
//!
//! clang's driver says what the arguments mean: `-###` lists its jobs, and those that write an object or link are
//! taken over. The usual line with `-c` does without that list, because a start of clang costs as much as a small file.

mod command_line;
mod compile;
#[cfg(feature = "component")]
mod component;
mod jobs;
mod link;
mod process;
mod quoting;
mod refusal;
mod single;
mod toolchain;

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use self::command_line::CommandLine;
use self::jobs::{Job, Kind, Plan};
use self::process::{Step, Stop};
use self::single::Single;
use self::toolchain::Toolchain;
use crate::failure::{self, Failure};
use crate::file_id::FileId;
use crate::source::is_standard;

#[derive(Debug, clap::Args)]
pub(crate) struct Cc {
    /// The arguments of clang
    #[arg(value_name = "ARG", allow_hyphen_values = true, trailing_var_arg = true)]
    pub(crate) words: Vec<OsString>,
}

/// Whether the driver is `clang` or `clang++`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    Cxx,
}

pub(crate) fn cc(arguments: &Cc, language: Language) -> Result<ExitCode, Failure> {
    let line = CommandLine::new(&arguments.words);
    let toolchain = Toolchain::find(&line, language)?;
    let Err(stop) = drive(&line, &toolchain) else { return Ok(ExitCode::SUCCESS) };
    let code = stop.report();
    toolchain.missing_library().inspect(|advice| failure::tell(&format!("note: {advice}")));
    Ok(code)
}

fn drive(line: &CommandLine<'_>, toolchain: &Toolchain) -> Step {
    let leave_to_clang = || process::run(toolchain.driver().args(line.given));
    if !line.target().starts_with("wasm") {
        line.explain(format_args!("clang does it all: `{}` is not WebAssembly", line.target()));
        return leave_to_clang();
    }
    if line.stops_before_objects() {
        return leave_to_clang();
    }

    let mut parsed = None;
    if let Some(single) = Single::recognise(line) {
        let output = &single.output;
        let bitcode = single.parse(toolchain).inspect_err(|_| discard(output))?;
        if let Ok(product) = single.settings.compile(&bitcode) {
            return product.write(output);
        }
        // Only the job says how LLVM would go on.
        parsed = Some(bitcode);
    }
    let plan = Plan::of(line, toolchain)?;
    if plan.jobs.iter().all(|job| job.kind() == Kind::Other) {
        if plan.jobs.iter().any(Job::assembles) {
            line.explain("LLVM writes the object: it is made from assembly");
        }
        return leave_to_clang();
    }
    if parsed.is_none() {
        plan.show_messages();
    }
    perform(&plan.jobs, parsed, line, toolchain)
}

/// As with clang, a failure stops only the jobs that need its output. `parsed` is the first job's bitcode, if that is known.
fn perform(
    jobs: &[Job],
    mut parsed: Option<Vec<u8>>,
    line: &CommandLine<'_>,
    toolchain: &Toolchain,
) -> Step {
    let (mut missing, mut first_code) = (Vec::new(), None);
    for job in jobs {
        if job.words.iter().any(|word| missing.contains(&Path::new(word))) {
            missing.extend(job.output());
            continue;
        }
        let outcome = match job.kind() {
            Kind::Compile => compile::perform(job, parsed.take(), line),
            Kind::Link => link::perform(job, line, toolchain),
            // clang adds this job whenever it finds the program.
            Kind::WasmOpt if !line.has("--wasm-opt") => Ok(()),
            Kind::WasmOpt | Kind::Other => {
                if job.assembles() {
                    line.explain("LLVM writes the object: it is made from assembly");
                }
                process::run(&mut job.command(line))
            }
        };
        if let Err(stop) = outcome {
            job.output().inspect(|output| discard(output));
            missing.extend(job.output());
            first_code.get_or_insert(stop.report());
        }
    }
    first_code.map_or(Ok(()), |code| Err(Stop::Reported(code)))
}

/// Removes the output of a failed job, so that no build goes on with an older one.
fn discard(output: &Path) {
    let is_file = !is_standard(output) && fs::symlink_metadata(output).is_ok_and(|it| it.is_file());
    if is_file && !FileId::of_path(output).is_some_and(|id| id.is_input()) {
        _ = fs::remove_file(output);
    }
}

/// Keeps any output from replacing the source at `path`.
fn protect(path: &Path) {
    FileId::of_path(path).iter().for_each(FileId::mark_as_input);
}
