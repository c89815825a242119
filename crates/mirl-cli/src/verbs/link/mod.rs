//! `mirl link`, which is also what the program does when it is called `wasm-ld`.

mod command_line;
mod flags;
mod job;
mod linking;
mod lto;
mod response;

pub(crate) use self::command_line::help;
use self::job::Version;
pub(crate) use self::linking::Linking;
use crate::arguments::Link;
use crate::failure::{self, Failure};
use crate::libraries::Linkable;
use crate::output::{self, Output};

const VERSION: &str = concat!("mirl ", env!("CARGO_PKG_VERSION"));

pub(crate) fn link(arguments: &Link) -> Result<(), Failure> {
    let mut job =
        command_line::parse(&response::expand(&arguments.words)?).map_err(Failure::wrong_call)?;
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
    job.read_undefined_list()?;
    job.allow_bitcode();
    let inputs: Vec<_> = job.read_inputs()?.into_iter().map(Linkable::into_input).collect();
    let linked = mirl_link::link(&inputs, &job.options).map_err(Failure::new)?;
    linked.warnings.iter().for_each(failure::warn);
    job.check_warnings(!linked.warnings.is_empty())?;
    Output::new(&job.output, &linked.bytes).executable().write()
}
