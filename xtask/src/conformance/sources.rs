//! The C programs to compare. GCC's are fetched once, and kept in the user's cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, tool};

const GCC_PACKAGE: &str = "gcc-12-source";
pub(super) const CSMITH_HEADERS: &str = "/usr/include/csmith";

/// All of GCC's execute tests, or so many of them, evenly spread.
pub(super) fn gcc(count: Option<usize>) -> Result<Vec<PathBuf>> {
    if count == Some(0) {
        return Ok(Vec::new());
    }
    let folder = tool::cache("mirl-conformance")?.join(GCC_PACKAGE);
    if !folder.exists() {
        fetch_gcc(&folder)?;
    }
    let all = tool::files(&folder, "gcc.c-torture/execute/*.c")?;
    let count = count.map_or(all.len(), |count| count.min(all.len()));
    Ok((0..count).map(|index| all[index * all.len() / count].clone()).collect())
}

/// The package is only unpacked, so this needs no root.
fn fetch_gcc(folder: &Path) -> Result {
    println!("fetching {GCC_PACKAGE} into {}", folder.display());
    let draft = folder.with_extension("draft");
    let tests = draft.join("tests");
    fs::create_dir_all(&tests)?;
    tool::output(tool::command("apt-get download").arg(GCC_PACKAGE).current_dir(&draft))?;
    tool::output(tool::command("dpkg -x").args(tool::files(&draft, "*.deb")?).arg(&draft))?;
    let mut tar = tool::command("tar --extract --strip-components=3 --wildcards --file");
    tar.args(tool::files(&draft, "usr/src/*/gcc-*.tar.xz")?).current_dir(&tests);
    // A few tests include one of `gcc.dg`.
    tool::output(tar.args(["*/testsuite/gcc.c-torture/execute/*", "*/testsuite/gcc.dg/*"]))?;
    fs::rename(tests, folder)?;
    Ok(fs::remove_dir_all(draft)?)
}

pub(super) fn csmith(count: u32) -> Result<Vec<PathBuf>> {
    let folder = tool::scratch("csmith")?;
    let write = |seed: u32| {
        tool::installed(CSMITH_HEADERS.into(), "libcsmith-dev")?;
        let file = folder.join(format!("csmith-{seed}.c"));
        let mut csmith = Command::new("csmith");
        // It leaves a note on the platform where it runs.
        csmith.current_dir(&folder).args(["--no-argc", "--seed", &seed.to_string(), "-o"]);
        tool::output(csmith.arg(&file)).map(|_| file)
    };
    (1..=count).map(write).collect()
}

pub(super) fn named(file: &Path) -> Result<PathBuf> {
    Ok(file.canonicalize().map_err(|error| format!("cannot read {}: {error}", file.display()))?)
}
