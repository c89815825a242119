//! Tells files apart whatever paths lead to them, and remembers which ones the process has read.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// A regular file. Pipes and devices have none, as writing to them destroys nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileId(platform::Key);

/// Every verb reads through `Source`, so none can forget to list an input here.
static INPUTS: LazyLock<Mutex<HashSet<FileId>>> = LazyLock::new(Mutex::default);

impl FileId {
    pub(crate) fn of_path(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(Metadata::is_file)?;
        platform::key(path, &metadata).map(Self)
    }

    /// The file behind a descriptor of the process, where the system has a path for that.
    pub(crate) fn of_descriptor(number: u32) -> Option<Self> {
        Self::of_path(format!("/dev/fd/{number}").as_ref())
    }

    pub(crate) fn mark_as_input(&self) {
        inputs().insert(self.clone());
    }

    pub(crate) fn is_input(&self) -> bool {
        inputs().contains(self)
    }
}

fn inputs() -> MutexGuard<'static, HashSet<FileId>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
mod platform {
    use std::fs::Metadata;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    pub(super) type Key = (u64, u64);

    pub(super) fn key(_: &Path, metadata: &Metadata) -> Option<Key> {
        Some((metadata.dev(), metadata.ino()))
    }
}

#[cfg(not(unix))]
mod platform {
    use std::fs::Metadata;
    use std::path::{Path, PathBuf};

    pub(super) type Key = PathBuf;

    pub(super) fn key(path: &Path, _: &Metadata) -> Option<Key> {
        path.canonicalize().ok()
    }
}
