//! Files that a task writes, and that are committed.

use std::fs;
use std::path::Path;

use crate::Result;

/// A committed file, with the same line ends in any checkout.
pub(crate) fn read(root: &Path, file: &str) -> Result<String> {
    let text = fs::read_to_string(root.join(file));
    Ok(text.map_err(|error| format!("cannot read {file}: {error}"))?.replace("\r\n", "\n"))
}

/// Makes `text` the contents of `file`. With `check`, it is an error that they are not already.
pub(crate) fn update(root: &Path, file: &str, text: &str, task: &str, check: bool) -> Result {
    if !check {
        fs::write(root.join(file), text)
            .map_err(|error| format!("cannot write {file}: {error}"))?;
    } else if read(root, file)? != text {
        return Err(format!("{file} is out of date; run `cargo xtask {task}`").into());
    }
    Ok(())
}
