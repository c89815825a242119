//! The C programs to compare. Debian's are fetched once, and kept in the user's cache.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, tool};

pub(super) const CACHE: &str = "mirl-conformance";
const GCC_PACKAGE: &str = "gcc-12-source";
pub(super) const CSMITH_HEADERS: &str = "/usr/include/csmith";

/// All of GCC's execute tests, or so many of them, evenly spread.
pub(super) fn gcc(count: Option<usize>) -> Result<Vec<PathBuf>> {
    if count == Some(0) {
        return Ok(Vec::new());
    }
    let folder = tool::cache(CACHE)?.join(GCC_PACKAGE);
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

/// The folder with the upstream sources of one of Debian's source packages.
pub(super) fn debian_package(package: &str) -> Result<PathBuf> {
    let folder = tool::cache(CACHE)?.join(package);
    if !folder.exists() {
        println!("fetching {package} into {}", folder.display());
        let draft = folder.with_extension("draft");
        let unpacked = draft.join("unpacked");
        fs::create_dir_all(&unpacked)?;
        tool::output(
            apt_with_sources()?
                .args(["source", "--tar-only", "--download-only", package])
                .current_dir(&draft),
        )?;
        let mut tar = tool::command("tar --extract --strip-components=1 --file");
        tool::output(tar.arg(&tool::files(&draft, "*.orig.tar.?z")?[0]).current_dir(&unpacked))?;
        fs::rename(unpacked, &folder)?;
        fs::remove_dir_all(draft)?;
    }
    Ok(folder)
}

/// `apt-get`, with fresh lists of the source packages of this machine's release. Those are kept apart from the
/// machine's own, so this needs no root and changes no setting.
fn apt_with_sources() -> Result<Command> {
    let folder = tool::scratch("apt")?;
    fs::create_dir_all(folder.join("partial"))?;
    let mut targets = tool::command("apt-get indextargets --format");
    targets.args(["deb-src $(REPO_URI) $(RELEASE) main", "Label: Debian", "Created-By: Packages"]);
    let entries = tool::output(&mut targets)?;
    if entries.is_empty() {
        return Err("apt knows no archive of Debian; run `apt-get update`".into());
    }
    let list = folder.with_extension("list");
    fs::write(&list, Vec::from_iter(BTreeSet::from_iter(entries.lines())).join("\n"))?;
    let apt = || {
        let mut apt = tool::command("apt-get -o Dir::Etc::SourceParts=-");
        for (key, path) in
            [("Etc::SourceList", &list), ("State::Lists", &folder), ("Cache", &folder)]
        {
            apt.arg("-o").arg(format!("Dir::{key}={}", path.display()));
        }
        apt
    };
    tool::output(apt().arg("update"))?;
    Ok(apt())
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
