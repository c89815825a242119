//! Builds C libraries from three kinds of IR, and runs their own tests.
//!
//! The reference is clang and wasm-ld alone. The files of a build stay if mirl refuses it or gets it wrong.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use super::outcome::{Outcome, Outcomes, Step, succeed};
use super::toolchain::{LAYOUT, MIRL_SECONDS, Toolchain, limited};
use super::{in_parallel, sources};
use crate::{Result, tool};

/// A name for each kind of IR, and clang's flags for it.
const FLAVOURS: [(&str, &str); 3] =
    [("O1", "-O1"), ("Os", "-Os"), ("O2-no-passes", "-O2 -Xclang -disable-llvm-passes")];
const LEVELS: [&str; 3] = ["-O2", "-O0", "-Os"];
/// Seconds of CPU time for one program. lz4's unit tests take minutes where nothing has optimised them.
const TEST_SECONDS: u32 = 900;
/// wasi-libc has these only on request.
const EMULATED: [(&str, &str); 2] = [
    ("-D_WASI_EMULATED_PROCESS_CLOCKS", "libwasi-emulated-process-clocks.a"),
    ("-D_WASI_EMULATED_GETPID", "libwasi-emulated-getpid.a"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Library {
    /// Debian's source package.
    package: String,
    /// The folder in it where the tests are compiled and run, from which the other paths start.
    folder: PathBuf,
    /// Patterns of the files that are linked into every program.
    shared: Vec<String>,
    /// Patterns of the files that each have a `main`.
    programs: Vec<String>,
    /// Further arguments for clang.
    flags: String,
    /// The arguments of each program.
    #[serde(default)]
    arguments: String,
    /// The same when only some builds are tested.
    #[serde(default)]
    sample_arguments: String,
}

/// A library whose sources are at hand.
struct Suite<'a> {
    toolchain: &'a Toolchain,
    sandbox: &'a Path,
    library: &'a Library,
    folder: PathBuf,
    shared: Vec<PathBuf>,
    programs: Vec<PathBuf>,
}

/// A program that passes when clang alone builds it, and what it then prints.
type Reference = (PathBuf, Vec<u8>);

/// The outcome of each program in `count` builds of each library, or in all nine.
pub(super) fn compare(toolchain: &Toolchain, count: Option<usize>) -> Result<Outcomes> {
    let root = &toolchain.cx.root;
    let mut libraries: Vec<Library> =
        ron::from_str(&fs::read_to_string(root.join("xtask/conformance/libraries.ron"))?)?;
    if count.is_some() {
        libraries
            .iter_mut()
            .for_each(|library| library.arguments.clone_from(&library.sample_arguments));
    }
    let sandbox = tool::build_example(root, "sandbox")?;
    let suites = libraries.iter().map(|library| Suite::new(toolchain, &sandbox, library));
    let suites = suites.collect::<Result<Vec<_>>>()?;
    let references = in_parallel(&suites, Suite::references)?;

    let (mut outcomes, mut builds) = (Vec::new(), Vec::new());
    for (position, (suite, (passing, left_out))) in suites.iter().zip(&references).enumerate() {
        outcomes.extend(left_out.iter().cloned());
        // Even one build of each library meets every kind of IR.
        let all =
            LEVELS.iter().flat_map(|level| (0..FLAVOURS.len()).map(move |turn| (turn, level)));
        for (turn, &level) in all.take(count.unwrap_or(usize::MAX)) {
            builds.push((suite, passing, FLAVOURS[(position + turn) % FLAVOURS.len()], level));
        }
    }
    println!("testing {} builds of {} libraries", builds.len(), suites.len());
    let tested = in_parallel(&builds, |&(suite, passing, flavour, level)| {
        suite.test(passing, flavour, level)
    })?;
    outcomes.extend(tested.into_iter().flatten());
    Ok(outcomes)
}

impl<'a> Suite<'a> {
    fn new(toolchain: &'a Toolchain, sandbox: &'a Path, library: &'a Library) -> Result<Self> {
        let folder = sources::debian_package(&library.package)?.join(&library.folder);
        let matching = |patterns: &[String]| {
            let files = patterns.iter().map(|pattern| tool::files(&folder, pattern));
            files.collect::<Result<Vec<_>>>().map(|files| BTreeSet::from_iter(files.concat()))
        };
        let programs = matching(&library.programs)?;
        let shared = Vec::from_iter(&matching(&library.shared)? - &programs);
        Ok(Self { toolchain, sandbox, library, folder, shared, programs: Vec::from_iter(programs) })
    }

    /// The programs that pass with clang alone, of which there must be some, and the others.
    fn references(&self) -> Result<(Vec<Reference>, Outcomes)> {
        let scratch = self.scratch("clang")?;
        let compile = |source: &PathBuf| {
            let object = output(&scratch, source, "o");
            tool::output(&mut self.clang("-O1 -c", source, &object)).map(|_| object)
        };
        let shared = self.shared.iter().map(compile).collect::<Result<Vec<_>>>()?;
        let (mut passing, mut left_out) = (Vec::new(), Vec::new());
        for program in &self.programs {
            match self.run(tool::linker(), &compile(program)?, &shared) {
                Ok(printed) => passing.push((program.clone(), printed)),
                Err(_) => left_out
                    .push((Outcome::LeftOut("clang's build fails"), self.name(program, "clang"))),
            }
        }
        if passing.is_empty() {
            return Err(
                format!("no test of {} passes with clang alone", self.library.package).into()
            );
        }
        Ok((passing, left_out))
    }

    fn test(
        &self,
        references: &[Reference],
        (flavour, flags): (&str, &str),
        level: &str,
    ) -> Result<Outcomes> {
        let scratch = self.scratch(&format!("{flavour}{level}"))?;
        let compile = |source: &PathBuf| -> Result<Step<PathBuf>> {
            let (ir, object) = (output(&scratch, source, "ll"), output(&scratch, source, "o"));
            tool::output(self.clang(flags, source, &ir).args(["-S", "-emit-llvm"]))?;
            Ok(self.toolchain.emit(&ir, level, &object).map(|()| object))
        };
        let shared: Step<Vec<_>> = self.shared.iter().map(compile).collect::<Result<_>>()?;
        let mut outcomes = Vec::new();
        for (program, expected) in references {
            let linker = self.toolchain.mirl(MIRL_SECONDS, "link");
            let printed =
                compile(program)?.and_then(|object| self.run(linker, &object, &shared.clone()?));
            let outcome = match printed {
                Ok(printed) if printed == *expected => Outcome::Agrees,
                Ok(_) => Outcome::Wrong("the output differs".to_owned()),
                // These libraries use nothing that wasm lacks.
                Err(Outcome::Refused(message)) => {
                    Outcome::Wrong(format!("refused with \"{message}\""))
                }
                Err(outcome) => outcome,
            };
            outcomes.push((outcome, self.name(program, &format!("IR {flavour}, mirl {level}"))));
        }
        if outcomes.iter().all(|(outcome, _)| *outcome == Outcome::Agrees) {
            fs::remove_dir_all(scratch)?;
        }
        Ok(outcomes)
    }

    fn clang(&self, flags: &str, source: &Path, output: &Path) -> Command {
        let (mut clang, root) = (tool::wasi_clang(), &self.toolchain.cx.root);
        clang.current_dir(&self.folder).args(flags.split(' ')).args(self.library.flags.split(' '));
        clang.args(EMULATED.map(|(flag, _)| flag));
        for headers in ["xtask/conformance/include", "xtask/bench/drivers"] {
            clang.arg("-I").arg(root.join(headers));
        }
        clang.arg(source).arg("-o").arg(output);
        clang
    }

    /// Links a program, and gives what it prints.
    fn run(&self, mut linker: Command, object: &Path, shared: &[PathBuf]) -> Step<Vec<u8>> {
        linker
            .args(shared)
            .args(EMULATED.map(|(_, name)| Path::new(tool::LIBRARY_FOLDER).join(name)));
        let module =
            self.toolchain.link(linker, object, LAYOUT).map_err(|failure| failure.of("link"))?;
        let mut sandbox = limited(TEST_SECONDS, self.sandbox);
        sandbox
            .current_dir(&self.folder)
            .arg(&module)
            .args(self.library.arguments.split_whitespace());
        succeed(&mut sandbox).map_err(|failure| {
            Outcome::Wrong(format!("the test ends with \"{}\"", failure.message))
        })
    }

    fn scratch(&self, build: &str) -> Result<PathBuf> {
        let folder = self.toolchain.cx.scratch.join(format!("{}-{build}", self.library.package));
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    fn name(&self, program: &Path, build: &str) -> String {
        let stem = program.file_stem().unwrap_or_default().display();
        format!("{} {stem} ({build})", self.library.package)
    }
}

/// The file in `folder` that is made of `source`.
fn output(folder: &Path, source: &Path, extension: &str) -> PathBuf {
    folder.join(source.file_name().unwrap_or_default()).with_extension(extension)
}
