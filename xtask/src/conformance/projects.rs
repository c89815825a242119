//! Builds real projects by their own build files, with `mirl cc` or with plain clang, and runs their tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::outcome::{Outcome, Outcomes};
use super::{in_parallel, sources, unwinding};
use crate::context::TestContext;
use crate::{Result, tool};

pub(crate) const LEVELS: [&str; 2] = ["-O2", "-O0"];
const FLAGS: &str =
    "-D_WASI_EMULATED_PROCESS_CLOCKS -D_WASI_EMULATED_GETPID -D_WASI_EMULATED_SIGNAL";
const LINK_FLAGS: &str = "-Wl,-z,stack-size=4194304 -lc-printscan-long-double \
    -lwasi-emulated-process-clocks -lwasi-emulated-getpid -lwasi-emulated-signal";
/// What `mirl cc` knows by itself.
const CLANG_FLAGS: &str = "--target=wasm32-wasip1 -Qunused-arguments --no-wasm-opt \
    -nostdlibinc -idirafter/usr/include/wasm32-wasi -B/usr/lib/wasm32-wasi -L/usr/lib/wasm32-wasi";
/// The compilers and their flags come from this file too, since Meson takes those of the environment for the host's.
const CROSS_FILE: &str =
    "[host_machine]\nsystem = 'wasi'\ncpu_family = 'wasm32'\ncpu = 'wasm32'\nendian = 'little'\n";

/// An entry of `xtask/conformance/projects.ron`. The files in `overlays/NAME` beside that are added to its sources.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Project {
    pub(crate) name: String,
    /// Debian's source package.
    package: String,
    /// Further packages, each of which becomes a folder among the sources.
    #[serde(default)]
    dependencies: Vec<String>,
    /// Where the build file is.
    #[serde(default)]
    folder: String,
    system: System,
    /// For CMake or Meson.
    #[serde(default)]
    options: String,
    /// Whether it needs the run time of exceptions or `setjmp`.
    #[serde(default)]
    unwinds: bool,
    /// For the compilers.
    flags: String,
    /// The programs to build, each with the arguments with which it must succeed.
    tests: Vec<String>,
    /// What the benchmark builds, if not those programs.
    #[serde(default)]
    timed: Vec<String>,
}

#[derive(Clone, Copy, serde::Deserialize)]
enum System {
    Make,
    CMake,
    Meson,
}

#[derive(Clone, Copy)]
pub(crate) enum Compiler {
    Clang,
    Mirl,
}

/// A project that is ready to be built.
pub(crate) struct Build {
    folder: PathBuf,
    /// Builds the targets that are added to it, one job at a time.
    pub(crate) command: Command,
}

pub(crate) fn all(root: &Path) -> Result<Vec<Project>> {
    Ok(ron::from_str(&fs::read_to_string(root.join("xtask/conformance/projects.ron"))?)?)
}

/// Tests each build whose name, such as `lz4-O2`, starts with one of `chosen`, or else all.
pub(super) fn check(cx: &TestContext, chosen: Option<&[String]>) -> Result<Outcomes> {
    let (projects, mut builds) = (all(&cx.root)?, Vec::new());
    for (project, level) in projects.iter().flat_map(|project| LEVELS.map(|level| (project, level)))
    {
        builds.push((project, level, format!("{}{level}", project.name)));
    }
    if let Some(chosen) = chosen {
        if let Some(unknown) =
            chosen.iter().find(|it| !builds.iter().any(|(.., name)| name.starts_with(*it)))
        {
            return Err(format!("`{unknown}` is not among the projects").into());
        }
        builds.retain(|(.., name)| chosen.iter().any(|start| name.starts_with(start)));
    }
    // The builds share the cache, so it is filled before they start.
    builds.iter().try_for_each(|(project, ..)| project.fetch(&cx.root))?;
    in_parallel(&builds, |(project, level, name)| {
        println!("building {name}");
        let mut build = project.configure(cx, Compiler::Mirl, level)?;
        let tested = tool::output(build.command.args(project.programs()))
            .and_then(|_| project.test(cx, &build.folder));
        let outcome = tested.map_or_else(|it| Outcome::Wrong(it.to_string()), |()| Outcome::Agrees);
        Ok((outcome, name.clone()))
    })
}

impl Project {
    fn programs(&self) -> Vec<&str> {
        self.tests.iter().filter_map(|test| test.split(' ').next()).collect()
    }

    pub(crate) fn timed_targets(&self) -> Vec<&str> {
        if self.timed.is_empty() {
            self.programs()
        } else {
            self.timed.iter().map(String::as_str).collect()
        }
    }

    fn fetch(&self, root: &Path) -> Result {
        for package in self.dependencies.iter().chain([&self.package]) {
            sources::debian_package(package)?;
        }
        self.unwinds.then(|| unwinding::runtime(root)).transpose().map(drop)
    }

    pub(crate) fn configure(
        &self,
        cx: &TestContext,
        compiler: Compiler,
        level: &str,
    ) -> Result<Build> {
        let home = cx.scratch.join(format!("{}{level}", self.name));
        if home.exists() {
            fs::remove_dir_all(&home)?;
        }
        let source = self.copy_sources(&cx.root, &home.join("source"))?;
        let ([cc, cxx], own_flags) = compiler.install(cx, &home)?;
        let support = cx.root.join("xtask/conformance/wasi");
        let mut flags =
            format!("{own_flags} {level} {FLAGS} -I{} {}", support.display(), self.flags);
        let mut link_flags = LINK_FLAGS.to_owned();
        if matches!(compiler, Compiler::Clang) {
            link_flags += &format!(" {}", cx.stack_guard()?.display());
        }
        if self.unwinds {
            let runtime = unwinding::runtime(&cx.root)?;
            flags += &format!(" -I{}", runtime.display());
            if matches!(compiler, Compiler::Clang) {
                flags += " -mllvm -wasm-use-legacy-eh=false";
            }
            link_flags += &format!(" -L{} -lunwinding", runtime.display());
        }

        let in_environment = |line: &str| {
            let mut command = tool::command(line);
            command.env("CC", &cc).env("CXX", &cxx).env("LDFLAGS", &link_flags);
            command.env("CFLAGS", &flags).env("CXXFLAGS", &flags).env_remove("MAKEFLAGS");
            command
        };
        let (options, folder) = (self.options.split_whitespace(), home.join("build"));
        let (folder, mut command) = match self.system {
            System::Make => (source, in_environment("make --silent")),
            System::CMake => {
                let mut cmake = in_environment(
                    "cmake -GNinja -DCMAKE_SYSTEM_NAME=Generic -DCMAKE_BUILD_TYPE=None",
                );
                tool::output(cmake.args(options).arg("-S").arg(source).arg("-B").arg(&folder))?;
                (folder, tool::command("ninja --quiet -j1"))
            }
            System::Meson => {
                let list = |words: &str| {
                    format!("['{}']", Vec::from_iter(words.split_whitespace()).join("', '"))
                };
                let settings = format!(
                    "{CROSS_FILE}[binaries]\nc = '{}'\nar = 'llvm-ar-22'\n[built-in options]\nc_args = {}\nc_link_args = {}\n",
                    cc.display(),
                    list(&flags),
                    list(&format!("{own_flags} {level} {link_flags}")),
                );
                let file = home.join("wasi.ini");
                fs::write(&file, settings)?;
                let mut meson = tool::command("meson setup --buildtype=plain --cross-file");
                tool::output(meson.arg(file).args(options).args([&folder, &source]))?;
                (folder, tool::command("ninja --quiet -j1"))
            }
        };
        command.current_dir(&folder);
        Ok(Build { folder, command })
    }

    /// Gives the folder with the build file.
    fn copy_sources(&self, root: &Path, into: &Path) -> Result<PathBuf> {
        copy(&sources::debian_package(&self.package)?, into)?;
        for package in &self.dependencies {
            copy(&sources::debian_package(package)?, &into.join(package))?;
        }
        let overlay = root.join("xtask/conformance/overlays").join(&self.name);
        if overlay.exists() {
            copy(&overlay, into)?;
        }
        Ok(into.join(&self.folder))
    }

    fn test(&self, cx: &TestContext, folder: &Path) -> Result {
        for test in &self.tests {
            let mut words = test.split(' ');
            let mut run = cx.mirl("run");
            run.args(["--dir", "."]).args(words.next()).arg("--").args(words);
            tool::output(run.current_dir(folder))?;
        }
        Ok(())
    }
}

impl Compiler {
    /// The programs for C and C++, and the flags that they need.
    fn install(self, cx: &TestContext, home: &Path) -> Result<([PathBuf; 2], String)> {
        match self {
            Self::Clang => {
                let flags = format!("{CLANG_FLAGS} -stdlib++-isystem{}", tool::CXX_HEADERS);
                Ok((["clang-22", "clang++-22"].map(PathBuf::from), flags))
            }
            Self::Mirl => {
                let links = ["mirl-cc", "mirl-c++"].map(|name| home.join(name));
                for link in &links {
                    tool::output(tool::command("ln -s").arg(cx.mirl.canonicalize()?).arg(link))?;
                }
                Ok((links, String::new()))
            }
        }
    }
}

/// Adds the files of one folder to another.
fn copy(from: &Path, into: &Path) -> Result {
    fs::create_dir_all(into)?;
    tool::output(tool::command("cp -R").arg(from.join(".")).arg(into)).map(drop)
}
