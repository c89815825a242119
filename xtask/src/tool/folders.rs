//! Where tasks keep their files, and how they find others.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::Result;

/// Where cargo puts the programs of this workspace.
pub(super) fn build_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.parent().map(Path::to_owned).ok_or("this program is in no folder")?)
}

/// A folder for a task's files. They stay there, to be looked at after a failure.
pub(crate) fn scratch(task: &str) -> Result<PathBuf> {
    let folder = build_folder()?.join(task);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// The files under `folder` that match `pattern`, in order. There must be some.
pub(crate) fn files(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy()));
    let files = glob::glob(&pattern)?.collect::<std::result::Result<Vec<_>, _>>()?;
    if files.is_empty() { Err(format!("no file matches {pattern}").into()) } else { Ok(files) }
}

/// A folder in the user's cache, for what is slow to fetch.
pub(crate) fn cache(name: &str) -> Result<PathBuf> {
    let stated = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = stated.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache.ok_or("there is no home folder; set XDG_CACHE_HOME")?.join(name))
}
