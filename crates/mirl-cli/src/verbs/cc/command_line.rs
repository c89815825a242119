//! The little that mirl must know of clang's arguments before it starts clang.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs;

use mirl::OptLevel;

use super::quoting;
use crate::failure;

const DEFAULT_TARGET: &str = "wasm32-wasip1";
/// This also ends a file that names itself, which clang then reports.
const MAX_RESPONSE_FILES: usize = 1000;

/// The usual flags whose value is the next word, besides those that start with `-X`.
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "-o", "-x", "-D", "-U", "-I", "-L", "-l", "-B", "-e", "-u", "-z", "-MF", "-MT", "-MQ", "-MJ", "-mllvm",
    "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "-target", "--sysroot",
];

/// The usual flags with which clang writes no object. Its list of jobs tells of the others.
#[rustfmt::skip]
const WITHOUT_OBJECTS: &[&str] = &[
    "-E", "-M", "-MM", "-S", "-fsyntax-only", "-emit-llvm", "-###", "--version", "--help", "-dumpmachine", "-dumpversion",
];

/// A word, with the next if that is its value.
#[derive(Debug)]
pub(super) struct Argument {
    pub(super) word: OsString,
    pub(super) value: Option<OsString>,
}

impl Argument {
    /// The value, if this is `flag` with one as the next word or after `joint`.
    fn value_of(&self, flag: &str, joint: &str) -> Option<&OsStr> {
        if self.word == flag {
            return self.value.as_deref();
        }
        Some(self.word.to_str()?.strip_prefix(flag)?.strip_prefix(joint)?.as_ref())
    }
}

#[derive(Debug)]
pub(super) struct CommandLine<'a> {
    /// What clang gets, with the response files still named.
    pub(super) given: &'a [OsString],
    /// With the words of each response file in its place.
    pub(super) arguments: Vec<Argument>,
}

impl<'a> CommandLine<'a> {
    pub(super) fn new(given: &'a [OsString]) -> Self {
        let (mut words, mut arguments) = (expand(given).into_iter(), Vec::new());
        while let Some(word) = words.next() {
            let has_value = word.to_str().is_some_and(takes_value);
            arguments.push(Argument { word, value: has_value.then(|| words.next()).flatten() });
        }
        Self { given, arguments }
    }

    /// The words that are not the value of another.
    pub(super) fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.arguments.iter().filter_map(|argument| argument.word.to_str())
    }

    pub(super) fn has(&self, flag: &str) -> bool {
        self.words().any(|word| word == flag)
    }

    /// The last value of `flag`, which is the next word or follows `joint`.
    pub(super) fn value(&self, flag: &str, joint: &str) -> Option<&OsStr> {
        self.arguments.iter().rev().find_map(|argument| argument.value_of(flag, joint))
    }

    pub(super) fn target(&self) -> &str {
        let stated = self.arguments.iter().rev().find_map(|argument| {
            argument.value_of("--target", "=").or_else(|| argument.value_of("-target", "="))
        });
        stated.and_then(OsStr::to_str).unwrap_or(DEFAULT_TARGET)
    }

    pub(super) fn stops_before_objects(&self) -> bool {
        self.words().any(|word| {
            WITHOUT_OBJECTS.contains(&word)
                || word.starts_with("-print-")
                || word.starts_with("--print-")
        })
    }

    pub(super) fn is_verbose(&self) -> bool {
        self.has("-v") || self.has("--verbose")
    }

    /// With `-v`, says why mirl leaves something to LLVM.
    pub(super) fn explain(&self, reason: impl Display) {
        if self.is_verbose() {
            failure::tell(&format!("mirl: {reason}"));
        }
    }
}

pub(super) fn takes_value(flag: &str) -> bool {
    WITH_VALUE.contains(&flag) || flag.len() > 2 && flag.starts_with("-X")
}

/// The level that `flag` asks for, if it is one of clang's `-O` flags.
pub(super) fn level(flag: &str) -> Option<OptLevel> {
    match flag.strip_prefix("-O")? {
        "0" => Some(OptLevel::None),
        "s" | "z" => Some(OptLevel::Size),
        "" | "1" | "2" | "3" | "4" | "g" | "fast" => Some(OptLevel::Speed),
        _ => None,
    }
}

/// Replaces each `@FILE` by its words. One that is no regular file stays, since a pipe can be read only once.
fn expand(given: &[OsString]) -> Vec<OsString> {
    let (mut expanded, mut files) = (Vec::new(), 0);
    let mut pending: Vec<_> = given.iter().rev().cloned().collect();
    while let Some(word) = pending.pop() {
        if let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@'))
            && files < MAX_RESPONSE_FILES
            && fs::metadata(path).is_ok_and(|file| file.is_file())
            && let Ok(text) = fs::read(path)
        {
            files += 1;
            let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
            pending.extend(quoting::split(text).into_iter().rev());
        } else {
            expanded.push(word);
        }
    }
    expanded
}
