//! Writes an output whole or not at all.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use crate::failure::Failure;
use crate::source::is_standard;

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if is_standard(path) {
        return print(bytes);
    }
    replace(path, bytes)
        .map_err(|error| Failure::new(format_args!("cannot write {}: {error}", path.display())))
}

/// Binary output would garble a terminal.
pub(crate) fn refuse_terminal(path: &Path, advice: &str) -> Result<(), Failure> {
    if is_standard(path) && io::stdout().is_terminal() {
        return Err(Failure::wrong_call(format_args!("the output is binary: {advice}")));
    }
    Ok(())
}

/// A reader that has seen enough is no error.
pub(crate) fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format_args!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a draft beside the file, then renames it. A link keeps pointing there, and a device stays one.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let older = fs::metadata(path).ok();
    if older.as_ref().is_some_and(|older| !older.is_file()) {
        return fs::write(path, bytes);
    }
    let path = if older.is_some() { &fs::canonicalize(path)? } else { path };
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut draft = tempfile::Builder::new()
        .prefix(".mirl")
        .make_in(folder, |draft| fs::File::create_new(draft))?;
    draft.write_all(bytes)?;
    if let Some(older) = older {
        draft.as_file().set_permissions(older.permissions())?;
    }
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
