//! `mirl link`, which is also what the program does when it is called `wasm-ld`.

mod build_id;
mod command_line;
mod debug_file;
mod flags;
mod job;
mod linking;
mod lto;
mod reports;
mod response;

use std::collections::HashSet;
use std::path::Path;

use mirl_link::{Linked, Linker, OutputKind};

pub(crate) use self::command_line::help;
use self::job::{Job, Version};
pub(crate) use self::linking::Linking;
use crate::arguments::Link;
use crate::failure::{self, Failure};
use crate::libraries::Linkable;
use crate::output::{self, Output};

/// Meson tells which flags a linker takes from the word `LLD` in this line.
const VERSION: &str = concat!("mirl ", env!("CARGO_PKG_VERSION"), " (compatible with LLD 22)\n");

pub(crate) fn link(arguments: &Link) -> Result<(), Failure> {
    let mut job =
        command_line::parse(&response::expand(&arguments.words)?).map_err(Failure::wrong_call)?;
    if job.asks_for_help {
        return output::print(format!("{}\n", help()).as_bytes());
    }
    if let Some(version) = job.version {
        if version == Version::Instead || job.inputs.is_empty() {
            return output::print(VERSION.as_bytes());
        }
        say(&job, VERSION)?;
    }
    if job.inputs.is_empty() {
        return Err(Failure::wrong_call("there is no input to link"));
    }
    check_outputs(&job)?;
    job.read_undefined_list()?;
    job.allow_bitcode();
    let inputs: Vec<_> = job.read_inputs()?.into_iter().map(Linkable::into_input).collect();
    let linker = Linker::new(&inputs, &job.options).map_err(|error| job.failure(&error))?;

    // These explain a link that fails, too.
    say(&job, &job.reports.trace(&linker))?;
    if let Some(path) = &job.reports.why_extract {
        output::write(path, reports::extractions(&linker, &job.options).as_bytes())?;
    }

    let (linked, map) = finish(&job, &linker)?;
    linked.warnings.iter().for_each(failure::warn);
    job.check_warnings(!linked.warnings.is_empty())?;
    write(&job, linked, map)
}

/// Returns the output, and its map if that is asked for.
fn finish(job: &Job, linker: &Linker<'_>) -> Result<(Linked, Option<String>), Failure> {
    let failure = |error| job.failure(&error);
    if job.options.output == OutputKind::Object {
        return Ok((linker.merge().map_err(failure)?, None));
    }
    let placement = linker.place().map_err(failure)?;
    if job.reports.lists_dropped {
        say(job, &reports::dropped(&placement, &job.options))?;
    }
    let map = job.reports.map.as_ref().map(|_| reports::map(&placement, &job.options));
    Ok((placement.finish().map_err(failure)?, map))
}

fn write(job: &Job, mut linked: Linked, map: Option<String>) -> Result<(), Failure> {
    if let Some(id) = &job.build_id {
        let section = id.section(linked.debug_file.as_ref().unwrap_or(&linked.bytes));
        linked
            .debug_file
            .iter_mut()
            .chain([&mut linked.bytes])
            .for_each(|file| file.extend(&section));
    }
    let mut main = Output::new(&job.output, &linked.bytes);
    if job.options.output != OutputKind::Object {
        main = main.executable();
    }
    let others =
        [(&job.debug_file, linked.debug_file), (&job.reports.map, map.map(String::into_bytes))];
    let others =
        others.into_iter().filter_map(|(path, bytes)| Some(Output::new(path.as_ref()?, bytes?)));
    output::write_together(others.chain([main]))
}

/// Refuses outputs that would garble a terminal or one another.
fn check_outputs(job: &Job) -> Result<(), Failure> {
    for path in job.debug_file.iter().chain([&job.output]) {
        output::refuse_terminal(path, "name a file with -o")?;
    }
    let reports = job.reports.map.iter().chain(&job.reports.why_extract);
    // Text may follow text on a stream.
    let files = reports.filter(|path| {
        !output::is_stream(path) || output::is_stdout(path) && output::is_stdout(&job.output)
    });
    let mut places = HashSet::new();
    let is_taken = |path: &&Path| !places.insert(debug_file::resolved(path));
    match files
        .chain(&job.debug_file)
        .chain([&job.output])
        .map(|path| path.as_path())
        .find(is_taken)
    {
        Some(path) => {
            Err(Failure::wrong_call(format_args!("two outputs would go to {}", path.display())))
        }
        None => Ok(()),
    }
}

/// Prints lines to standard output, or to standard error if the output goes there.
fn say(job: &Job, lines: &str) -> Result<(), Failure> {
    match lines.strip_suffix('\n') {
        Some(text) if output::is_stdout(&job.output) => failure::tell(text),
        Some(_) => output::print(lines.as_bytes())?,
        None => {}
    }
    Ok(())
}
