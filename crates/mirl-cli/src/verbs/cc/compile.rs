//! Makes the object of one source, with as little of LLVM as will do.
//!
//! mirl gets the bitcode of clang's front end. What its reader refuses goes through LLVM's passes, which lower
//! coroutines, and is tried again. Only then does LLVM write the object. The source is parsed once in any case.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;

use mirl::{Features, ModuleSource, OptLevel, Options, OutputKind, Target, Warning};
use mirl_llvm::{Cause, ReadOptions};

use super::command_line::{self, CommandLine};
use super::jobs::Job;
use super::process::{self, Step};
use super::refusal::Refusal;
use crate::failure::{self, Failure};
use crate::output;

/// The flags of `clang -cc1` for bitcode that no pass has seen.
pub(super) const FRONT_END_ONLY: [&str; 2] = ["-emit-llvm-bc", "-disable-llvm-passes"];
const STANDARD_EXCEPTIONS: &str = "-wasm-use-legacy-eh=false";

/// How the flags of `clang -cc1` start that only LLVM's passes obey.
#[rustfmt::skip]
const NEED_PASSES: &[&str] = &[
    "-fsanitize=", "-fsanitize-coverage", "-fprofile-instrument=", "-coverage-notes-file", "-coverage-data-file",
    "-fmemory-profile", "-fpass-plugin=", "-Rpass", "-opt-record-file",
];

/// The same for its code generator.
#[rustfmt::skip]
const NEED_CODE_GENERATOR: &[&str] = &[
    "-split-dwarf-output", "-stack-usage-file", "-fembed-bitcode", "-target-abi", "-fthinlto-index=",
];

/// What the flags ask of mirl, besides what the bitcode states.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Settings {
    pub(super) level: OptLevel,
    pub(super) debug: bool,
    /// The output is for link-time optimisation.
    pub(super) keeps_bitcode: bool,
    /// Only functions state features, and a file of thread-locals may have none.
    pub(super) has_threads: bool,
    pub(super) is_quiet: bool,
}

/// The bytes of an output, and mirl's warnings about it.
pub(super) struct Product(Vec<u8>, Vec<Warning>);

impl Product {
    pub(super) fn write(self, path: &Path) -> Step {
        self.1.iter().for_each(failure::warn);
        Ok(output::write(path, &self.0)?)
    }
}

impl Settings {
    fn of(job: &Job) -> Self {
        Self {
            level: job.texts().rev().find_map(command_line::level).unwrap_or(OptLevel::None),
            debug: job.flag("-debug-info-kind=").is_some(),
            keeps_bitcode: job.flag("-flto=").is_some(),
            has_threads: job.values("-target-feature").any(|feature| feature == "+atomics"),
            is_quiet: job.has("-w"),
        }
    }

    /// Whether mirl does what this `option` of `-mllvm` asks.
    pub(super) fn honours(option: &str) -> bool {
        matches!(option, "-wasm-enable-eh" | "-wasm-enable-sjlj" | STANDARD_EXCEPTIONS)
    }

    pub(super) fn compile(self, bitcode: &[u8]) -> Result<Product, Refusal> {
        let source = ReadOptions::new().debug(self.debug).read(bitcode)?;
        let module = source.module();
        // Code for WASI 0.2 differs only in what it imports. The linker knows no such row, so it gets an object.
        let is_for_component = module.target().is_some_and(|triple| triple.ends_with("-wasip2"));
        let target = if is_for_component {
            let row = Target::named("wasm32-wasip1")?;
            let features = module.features().unwrap_or(row.features());
            row.with_features(features)
        } else {
            module.stated_target("wasm32")?
        };
        if self.keeps_bitcode && !is_for_component {
            // At the link it would be too late to ask LLVM.
            source.into_module()?;
            return Ok(Product(bitcode.to_vec(), Vec::new()));
        }
        // The build system has the cores busy, and parsing takes most of the time.
        let mut options = Options::new()
            .output(OutputKind::Object)
            .level(self.level)
            .debug(self.debug)
            .threads(1)
            .target(target);
        if self.has_threads && module.features().is_none() {
            options = options.enable(Features::ATOMICS | Features::BULK_MEMORY);
        }
        let compiled = mirl::compile_source(&source, &options)?;
        let warnings = if self.is_quiet { Vec::new() } else { compiled.warnings().to_vec() };
        Ok(Product(compiled.into_bytes(), warnings))
    }
}

/// `parsed` is the bitcode of the job's front end, if that has run.
pub(super) fn perform(job: &Job, parsed: Option<Vec<u8>>, line: &CommandLine<'_>) -> Step {
    let (unit, settings) = (Unit::new(job, line)?, Settings::of(job));
    let (passes, llvm) = ("LLVM's passes run", "LLVM writes the object");
    let explain = |what, why: &dyn std::fmt::Display| {
        line.explain(format_args!("{}: {what}: {why}", unit.source.display()));
    };
    let needing = |starts: &[&str]| starts.iter().find_map(|start| job.flag(start));
    let foreign_option =
        job.values("-mllvm").filter_map(OsStr::to_str).find(|it| !Settings::honours(it));
    if let Some(flag) = needing(NEED_CODE_GENERATOR).or(foreign_option) {
        explain(llvm, &format_args!("`{flag}` needs its code generator"));
        return Product(unit.run_on_source(&["-emit-obj"])?, Vec::new()).write(unit.output);
    }

    let (bitcode, is_instrumented) = match (parsed, needing(NEED_PASSES)) {
        (Some(bitcode), _) => (bitcode, false),
        (None, None) => (unit.run_on_source(&FRONT_END_ONLY)?, false),
        (None, Some(flag)) => {
            explain(passes, &format_args!("`{flag}` needs them"));
            (unit.run_on_source(&["-emit-llvm-bc"])?, true)
        }
    };
    let mut outcome = settings.compile(&bitcode);
    if let (Err(Refusal::Unread(cause)), false) = (&outcome, is_instrumented) {
        explain(passes, cause);
        outcome = settings.compile(&unit.run_on_bitcode(&bitcode, &["-emit-llvm-bc", "-O0"])?);
    }
    let product = match outcome {
        Ok(product) => product,
        Err(cause @ (Refusal::Unread(_) | Refusal::Target(_))) => {
            explain(llvm, &cause);
            // With such a clang mirl would compile no file at all, and the user should know.
            let is_other_version =
                matches!(&cause, Refusal::Unread(it) if matches!(it.cause(), Cause::Version(_)));
            if is_other_version && !settings.is_quiet {
                failure::warn(format_args!("{llvm}: {cause}"));
            }
            let flags = ["-emit-obj", "-disable-llvm-passes"];
            let flags = if is_instrumented { &flags[..] } else { &flags[..1] };
            Product(unit.run_on_bitcode(&bitcode, flags)?, Vec::new())
        }
        Err(refusal) => return Err(unit.locate(refusal, settings).into()),
    };
    product.write(unit.output)
}

/// A job of `clang -cc1`, taken apart so that it can run with another action or input, and write to a pipe.
struct Unit<'a> {
    /// Without its action, output and input.
    base: Job,
    output: &'a Path,
    language: &'a OsStr,
    source: &'a Path,
    /// The source, if it comes from standard input.
    text: Option<Vec<u8>>,
    line: &'a CommandLine<'a>,
}

impl<'a> Unit<'a> {
    fn new(job: &'a Job, line: &'a CommandLine<'a>) -> Result<Self, Failure> {
        let ([flags @ .., _, language, source], Some(output)) = (&job.words[..], job.output())
        else {
            return Err(Failure::new("clang lists a job without an input or an output"));
        };
        // Those for LLVM's link-time optimisation would leave work that only its linker does.
        let is_dropped = |word: &str| {
            word.starts_with("-flto")
                || matches!(
                    word,
                    "-emit-obj" | "-emit-llvm-bc" | "-fsplit-lto-unit" | "-fwhole-program-vtables"
                )
        };
        let mut words: Vec<_> =
            flags.iter().filter(|word| !word.to_str().is_some_and(is_dropped)).cloned().collect();
        // A module cannot mix LLVM's older instructions for exceptions with mirl's.
        if job.has("-exception-model=wasm") && job.flag("-wasm-use-legacy-eh").is_none() {
            words.extend(["-mllvm".into(), STANDARD_EXCEPTIONS.into()]);
        }
        let mut text = None;
        if source == "-" {
            let read = io::stdin().read_to_end(text.insert(Vec::new()));
            read.map_err(|error| Failure::new(format_args!("cannot read <stdin>: {error}")))?;
        } else {
            super::protect(source.as_ref());
        }
        let base = Job { program: job.program.clone(), words };
        Ok(Self { base, output, language, source: source.as_ref(), text, line })
    }

    fn run_on_source(&self, flags: &[&str]) -> Step<Vec<u8>> {
        self.run(flags, [self.language, self.source.as_ref()], self.text.as_deref())
    }

    fn run_on_bitcode(&self, bitcode: &[u8], flags: &[&str]) -> Step<Vec<u8>> {
        self.run(flags, ["ir", "-"].map(OsStr::new), Some(bitcode))
    }

    fn run(&self, flags: &[&str], input: [&OsStr; 2], bytes: Option<&[u8]>) -> Step<Vec<u8>> {
        let mut job = self.base.clone();
        let flags = flags.iter().chain(&["-o", "-", "-x"]).map(OsStr::new);
        job.words.extend(flags.chain(input).map(OsStr::to_owned));
        process::capture(&mut job.command(self.line), bytes)
    }

    /// The message for a refusal. Without `-g` it has no line, so the source is compiled again with line tables.
    fn locate(&self, refusal: Refusal, settings: Settings) -> Failure {
        let with_lines = || {
            let flags =
                [&FRONT_END_ONLY[..], &["-w", "-debug-info-kind=line-tables-only"]].concat();
            let bitcode = self.run_on_source(&flags).ok()?;
            Settings { debug: true, ..settings }.compile(&bitcode).err()
        };
        let located = if settings.debug { None } else { with_lines() };
        located.filter(|it| it.position().is_some()).unwrap_or(refusal).in_source(self.source)
    }
}
