//! Fetches the sources of a program, and joins them and its driver into one module of LLVM IR per flavour.
//!
//! The results are kept in the user's cache, under a name that changes with all that they depend on.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use crate::{Result, tool};

/// A name, and how clang compiles each file.
type Flavour = (&'static str, &'static [&'static str]);

pub(super) const SMALLEST: Flavour = ("Oz", &["-Oz"]);
pub(super) const OPTIMISED: Flavour = ("O2", &["-O2"]);

/// mirl and llc compile each of these at the level of the same name.
pub(super) const FLAVOURS: [Flavour; 2] =
    [("O0", &["-O0", "-Xclang", "-disable-O0-optnone"]), OPTIMISED];

/// A C library. Its `main` is in the driver of the same name.
#[derive(Deserialize, Hash)]
#[serde(deny_unknown_fields)]
pub(super) struct Program {
    pub(super) name: String,
    /// The crate that carries the sources.
    package: String,
    version: String,
    /// A folder in the crate, from which the other paths start.
    root: PathBuf,
    /// Patterns of the files to compile, and of those to leave out.
    sources: Vec<String>,
    #[serde(default)]
    exclude: Vec<String>,
    /// Further folders of headers.
    #[serde(default)]
    include: Vec<String>,
    /// Further arguments for clang.
    #[serde(default)]
    pub(super) flags: Vec<String>,
}

impl Program {
    /// The folder that holds a `.ll` and a `.bc` file for each flavour.
    pub(super) fn prepare(&self, drivers: &Path) -> Result<PathBuf> {
        self.prepare_flavours(drivers, &FLAVOURS)
    }

    pub(super) fn prepare_flavours(&self, drivers: &Path, flavours: &[Flavour]) -> Result<PathBuf> {
        let key = self.key(drivers, flavours)?;
        let folder = tool::cache("mirl-bench")?.join(format!("{}-{key:016x}", self.name));
        if !folder.exists() {
            let draft = folder.with_extension("draft");
            fs::create_dir_all(&draft)?;
            let root = self.fetch(&draft)?;
            for (flavour, flags) in flavours {
                let units = self.compile(&root, drivers, flags, &draft)?;
                join(&units, &draft, flavour)?;
            }
            fs::rename(draft, &folder)?;
        }
        Ok(folder)
    }

    fn key(&self, drivers: &Path, flavours: &[Flavour]) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        (self, flavours, tool::output(tool::wasi_clang().arg("-dumpversion"))?).hash(&mut hasher);
        for file in matching(drivers, &["*.h".to_owned(), format!("{}.c", self.name)])? {
            fs::read(drivers.join(file))?.hash(&mut hasher);
        }
        Ok(hasher.finish())
    }

    /// The root of the sources.
    pub(super) fn fetch(&self, folder: &Path) -> Result<PathBuf> {
        Ok(tool::fetch_crate(&self.package, &self.version, folder)?.join(&self.root))
    }

    /// Gives the bitcode of each file.
    fn compile(
        &self,
        root: &Path,
        drivers: &Path,
        flags: &[&str],
        folder: &Path,
    ) -> Result<Vec<PathBuf>> {
        let sources = &matching(root, &self.sources)? - &matching(root, &self.exclude)?;
        let driver = drivers.join(&self.name).with_extension("c");
        let compile = |(index, source): (usize, PathBuf)| {
            let unit = folder.join(format!("{index}.bc"));
            let mut clang = tool::wasi_clang();
            clang.current_dir(root).args(["-DNDEBUG", "-I"]).arg(drivers).arg("-I.");
            clang.args(self.include.iter().map(|folder| format!("-I{folder}")));
            clang.args(&self.flags).args(flags).args(["-c", "-emit-llvm"]);
            tool::output(clang.arg(source).arg("-o").arg(&unit)).map(|_| unit)
        };
        sources.into_iter().chain([driver]).enumerate().map(compile).collect()
    }
}

fn join(units: &[PathBuf], folder: &Path, flavour: &str) -> Result {
    let run = |program: &str, inputs: &[PathBuf], args: &[&str]| {
        tool::output(Command::new(program).current_dir(folder).args(inputs).args(args))
    };
    let (bitcode, text) = (format!("{flavour}.bc"), format!("{flavour}.ll"));
    run("llvm-link-22", units, &["-o", &bitcode])?;
    if flavour == "O0" {
        // clang -O0 marks every function `noinline`, which would tie an optimiser's hands.
        let marked = [folder.join("marked.bc")];
        fs::rename(folder.join(&bitcode), &marked[0])?;
        let unmark = ["-passes=forceattrs", "-force-remove-attribute=noinline", "-o", &bitcode];
        run("opt-22", &marked, &unmark)?;
    }
    run("llvm-dis-22", &[], &[&bitcode, "-o", &text]).map(drop)
}

/// The files that match, as paths from `root`.
fn matching(root: &Path, patterns: &[String]) -> Result<BTreeSet<PathBuf>> {
    let (mut files, start) = (BTreeSet::new(), glob::Pattern::escape(&root.to_string_lossy()));
    for pattern in patterns {
        for file in glob::glob(&format!("{start}/{pattern}"))? {
            files.insert(file?.strip_prefix(root)?.to_owned());
        }
    }
    Ok(files)
}
