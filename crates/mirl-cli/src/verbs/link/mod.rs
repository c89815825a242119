//! `mirl link`, which is also what the program does when it is called `wasm-ld`.

mod flags;
mod response;

use mirl_link::Input;

pub(crate) use self::flags::help;
use self::flags::{Job, Named, Version};
use crate::arguments::Link;
use crate::failure::{self, Failure};
use crate::libraries::{self, Linkable};
use crate::output::{self, Output};

const VERSION: &str = concat!("mirl ", env!("CARGO_PKG_VERSION"));

pub(crate) fn link(arguments: &Link) -> Result<(), Failure> {
    let job = flags::parse(&response::expand(&arguments.words)?).map_err(Failure::wrong_call)?;
    if let Some(version) = job.version {
        if version == Version::Instead || job.inputs.is_empty() {
            return output::print(format!("{VERSION}\n").as_bytes());
        } else if output::is_stdout(&job.output) {
            failure::tell(VERSION);
        } else {
            output::print(format!("{VERSION}\n").as_bytes())?;
        }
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
    Output::new(&job.output, &linked.bytes).executable().write()
}

fn inputs(job: &Job) -> Result<Vec<Input<'static>>, Failure> {
    let mut allowed = job.undefined_list.as_deref().map(libraries::read_names).transpose()?;
    let read = |(named, is_whole): &(Named, bool)| {
        let file = match named {
            Named::File(path) => Linkable::read(path)?,
            Named::Library(name) => Linkable::read(&libraries::find(name, &job.folders)?)?,
        };
        let input = file.into_input().allow_undefined(allowed.take().unwrap_or_default());
        Ok(if *is_whole { input.whole_archive() } else { input })
    };
    job.inputs.iter().map(read).collect()
}
