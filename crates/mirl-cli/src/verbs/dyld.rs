//! `mirl dyld`: runs native ELF objects in this process, or writes them as an executable.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use mirl_dyld::{Error, Linker, Object};

use super::number;
use crate::failure::Failure;
use crate::output::{self, Output};
use crate::source::Source;

#[derive(Debug, clap::Args)]
pub(crate) struct Dyld {
    /// Relocatable ELF objects; `-` is standard input
    #[arg(required = true, value_name = "OBJECT")]
    files: Vec<PathBuf>,
    /// The function to call, whose result is the exit code
    #[arg(long, value_name = "SYMBOL", default_value = "main")]
    entry: String,
    /// The address of the first section in the executable
    #[arg(long, value_name = "ADDRESS", requires = "output", value_parser = number::parse)]
    base: Option<u64>,
    /// Run nothing, and write a static executable for the objects' machine
    #[arg(short, value_name = "EXECUTABLE", requires = "base", conflicts_with = "args")]
    output: Option<PathBuf>,
    /// The arguments of the program
    #[arg(last = true, value_name = "ARG")]
    args: Vec<OsString>,
}

pub(crate) fn dyld(arguments: &Dyld) -> Result<ExitCode, Failure> {
    let sources = arguments.files.iter().map(|file| Source::read(file));
    let sources = sources.collect::<Result<Vec<_>, _>>()?;
    let objects = sources.iter().map(|source| Object::from_bytes(&source.name, source.bytes));
    let objects = objects.collect::<Result<Vec<_>, _>>().map_err(Failure::new)?;
    let Some((base, path)) = arguments.base.zip(arguments.output.as_deref()) else {
        return run(objects, arguments);
    };
    output::refuse_terminal(path, "name a file with -o")?;
    let file = link(objects, base, &arguments.entry).map_err(Failure::new)?;
    Output::new(path, &file).executable().write()?;
    Ok(ExitCode::SUCCESS)
}

fn link(objects: Vec<Object<'_>>, base: u64, entry: &str) -> Result<Vec<u8>, Error> {
    let mut linker = Linker::new();
    objects.into_iter().try_for_each(|object| linker.add(object))?;
    linker.lay_out(base)?;
    linker.resolve(|_| None)?.executable(entry)
}

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[expect(unsafe_code)]
fn run(objects: Vec<Object<'_>>, arguments: &Dyld) -> Result<ExitCode, Failure> {
    use std::ffi::CString;

    let words = [arguments.files[0].as_os_str()].into_iter();
    let words = words.chain(arguments.args.iter().map(OsString::as_os_str));
    let words = words.map(|word| CString::new(word.as_encoded_bytes()));
    let words = words.collect::<Result<_, _>>().map_err(Failure::wrong_call)?;
    let mut loader = mirl_dyld::Loader::new();
    // SAFETY: to run this code is what the user asks for. This program has no other thread.
    let result = unsafe {
        // Only glibc keeps mathematics in a library of its own.
        _ = loader.open_library("libm.so.6");
        loader.run(objects, &arguments.entry, words)
    };
    Ok(ExitCode::from(result.map_err(Failure::new)? as u8))
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
fn run(_: Vec<Object<'_>>, _: &Dyld) -> Result<ExitCode, Failure> {
    Err(Failure::wrong_call("objects run only on Linux for x86-64 and AArch64; use --base and -o"))
}
