//! The jobs that clang's driver makes of a command line.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode};

use anstream::{AutoStream, ColorChoice};
use tempfile::TempDir;

use super::command_line::CommandLine;
use super::process::{self, Step, Stop};
use super::quoting;
use super::toolchain::Toolchain;
use crate::failure::{self, Failure};

#[derive(Debug)]
pub(super) struct Plan {
    pub(super) jobs: Vec<Job>,
    /// The driver's diagnostics, and with `-v` what it says of itself.
    messages: Vec<u8>,
    /// Holds the files that pass between the jobs.
    _scratch: TempDir,
}

#[derive(Clone, Debug)]
pub(super) struct Job {
    pub(super) program: OsString,
    pub(super) words: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Makes an object of a source, or with `-flto` bitcode in its place.
    Compile,
    Link,
    WasmOpt,
    Other,
}

impl Plan {
    pub(super) fn of(line: &CommandLine<'_>, toolchain: &Toolchain) -> Step<Self> {
        let scratch = scratch_folder()?;
        let mut driver = toolchain.driver();
        driver.arg("-###").envs(["TMPDIR", "TMP"].map(|name| (name, scratch.path())));
        // The driver chooses colours for its jobs by its own standard error, which is a pipe here.
        if AutoStream::choice(&io::stderr()) != ColorChoice::Never {
            driver.arg("-fdiagnostics-color");
        }
        // A warning may quote a word, whose second line could pass for a job.
        if line.arguments.iter().any(|it| it.word.as_encoded_bytes().contains(&b'\n')) {
            driver.arg("-w");
        }
        let output = driver.args(line.given).output();
        let output = output.map_err(|error| process::cannot_run(&driver, &error))?;

        let (mut jobs, mut messages, mut has_error) = (Vec::new(), Vec::new(), false);
        let mut rest = &output.stderr[..];
        while let Some(first) = rest.split_inclusive(|&byte| byte == b'\n').next() {
            if first.starts_with(b" \"") {
                let mut words = quoting::take_line(&mut rest).into_iter();
                jobs.extend(words.next().map(|program| Job { program, words: words.collect() }));
                continue;
            }
            rest = &rest[first.len()..];
            let text = anstream::adapter::strip_bytes(first).into_vec();
            let text = String::from_utf8_lossy(&text);
            let level = text.split(": ").nth(1).unwrap_or_default();
            has_error |= level.ends_with("error");
            let is_diagnostic = level.ends_with("error") || matches!(level, "warning" | "note");
            if is_diagnostic || line.is_verbose() && text.trim() != "(in-process)" {
                messages.extend(first);
            }
        }
        let plan = Self { jobs, messages, _scratch: scratch };
        // Before LLVM 18, `-###` succeeds despite errors.
        if has_error {
            plan.show_messages();
            return Err(Stop::Reported(ExitCode::FAILURE));
        }
        process::check(&driver, output.status)
            .inspect_err(|_| _ = io::stderr().write_all(&output.stderr))?;
        Ok(plan)
    }

    pub(super) fn show_messages(&self) {
        _ = io::stderr().write_all(&self.messages);
    }
}

pub(super) fn scratch_folder() -> Result<TempDir, Failure> {
    tempfile::Builder::new()
        .prefix("mirl-cc-")
        .tempdir()
        .map_err(|error| Failure::new(format_args!("cannot make a temporary folder: {error}")))
}

impl Job {
    pub(super) fn kind(&self) -> Kind {
        let is_for_lto = self.has("-emit-llvm-bc") && self.flag("-flto=").is_some();
        // `-Xclang` can give an action that replaces the driver's.
        let is_action = |word: &&str| {
            (word.starts_with("-emit-") || word.starts_with("-ast-"))
                && !word.ends_with("-uselists")
                || matches!(*word, "-S" | "-E" | "-fsyntax-only")
        };
        match self.words.first().and_then(|word| word.to_str()) {
            Some("-cc1") if self.texts().filter(is_action).count() > 1 => Kind::Other,
            Some("-cc1") if self.has("-emit-obj") || is_for_lto => Kind::Compile,
            Some("-m") => Kind::Link,
            _ if self.runs("wasm-opt") => Kind::WasmOpt,
            _ => Kind::Other,
        }
    }

    pub(super) fn assembles(&self) -> bool {
        self.words.first().is_some_and(|word| word == "-cc1as")
    }

    pub(super) fn runs(&self, name: &str) -> bool {
        Path::new(&self.program).file_stem().is_some_and(|stem| stem == name)
    }

    pub(super) fn texts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.words.iter().filter_map(|word| word.to_str())
    }

    pub(super) fn has(&self, flag: &str) -> bool {
        self.words.iter().any(|word| word == flag)
    }

    /// The first word that has this `start`.
    pub(super) fn flag(&self, start: &str) -> Option<&str> {
        self.texts().find(|word| word.starts_with(start))
    }

    /// The word after each `flag`.
    pub(super) fn values(&self, flag: &str) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.words.windows(2).filter(move |pair| pair[0] == flag).map(|pair| &*pair[1])
    }

    pub(super) fn output(&self) -> Option<&Path> {
        self.values("-o").next_back().map(Path::new)
    }

    /// The job as a command. With `-v` it is shown, as clang would.
    pub(super) fn command(&self, line: &CommandLine<'_>) -> Command {
        self.show(line);
        let mut command = Command::new(&self.program);
        command.args(&self.words);
        command
    }

    pub(super) fn show(&self, line: &CommandLine<'_>) {
        if line.is_verbose() {
            failure::tell(&quoting::join([&self.program].into_iter().chain(&self.words)));
        }
    }
}
