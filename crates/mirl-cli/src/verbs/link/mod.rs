//! `mirl link`, which is also what the program does when it is called `wasm-ld`.

mod flags;
mod response;

use mirl_link::Input;

pub(crate) use self::flags::help;
use self::flags::{Job, Named};
use crate::arguments::Link;
use crate::failure::{self, Failure};
use crate::source::Source;
use crate::{libraries, output};

pub(crate) fn link(arguments: &Link) -> Result<(), Failure> {
    let job = flags::parse(&response::expand(&arguments.words)?).map_err(Failure::wrong_call)?;
    if job.tells_version {
        return output::print(concat!("mirl ", env!("CARGO_PKG_VERSION"), "\n").as_bytes());
    }
    if job.inputs.is_empty() {
        return Err(Failure::wrong_call("there is no input to link"));
    }
    output::refuse_terminal(&job.output, "name a file with -o")?;
    let linked = mirl_link::link(&inputs(&job)?, &job.options).map_err(Failure::new)?;
    linked.warnings.iter().for_each(failure::warn);
    if job.fatal_warnings && !linked.warnings.is_empty() {
        return Err(Failure::new("--fatal-warnings makes that an error"));
    }
    output::write(&job.output, &linked.bytes)
}

fn inputs(job: &Job) -> Result<Vec<Input<'static>>, Failure> {
    let read = |(named, is_whole): &(Named, bool)| {
        let input = libraries::input(match named {
            Named::File(path) => Source::read(path)?,
            Named::Library(name) => Source::read(&libraries::find(name, &job.folders)?)?,
        });
        Ok(if *is_whole { input.whole_archive() } else { input })
    };
    job.inputs.iter().map(read).collect()
}
