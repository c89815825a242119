//! Finds and reads the objects and archives of a link.

use std::path::{Path, PathBuf};

use mirl_link::Input;

use crate::failure::Failure;
use crate::source::Source;

/// The file that `-l name` means: `libname.a`, or after a colon exactly that name, in the first folder that has it.
pub(crate) fn find(name: &str, folders: &[PathBuf]) -> Result<PathBuf, Failure> {
    let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
    let found = folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file());
    found.ok_or_else(|| {
        Failure::new(format_args!("cannot find -l{name}: no folder given with -L has {file}"))
    })
}

/// The bytes stay until the process ends.
pub(crate) fn read(path: &Path) -> Result<Input<'static>, Failure> {
    let source: &Source = Box::leak(Source::read(path)?.into());
    Ok(Input::new(&source.name, &*source.bytes))
}
