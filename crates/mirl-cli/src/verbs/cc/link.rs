//! Hands clang's job for the linker to `mirl link`.

use std::ffi::OsString;
use std::path::Path;

use mirl::OptLevel;

use super::command_line::{self, CommandLine};
use super::jobs::Job;
use super::process::{self, Step};
use super::toolchain::Toolchain;
use crate::arguments::Link;
use crate::failure::Failure;

pub(super) fn perform(job: &Job, line: &CommandLine<'_>, toolchain: &Toolchain) -> Step {
    let mut job = job.clone();
    job.words.extend(toolchain.library_folder().map(|folder| format!("-L{folder}").into()));
    if line.value("-fuse-ld", "=").is_some_and(|linker| Path::new(linker).is_absolute()) {
        return process::run(&mut job.command(line));
    }
    let is_builtins = |word: &&str| word.contains("libclang_rt.builtins");
    if let Some(path) = job.texts().filter(is_builtins).find(|path| !Path::new(path).exists()) {
        return Err(Failure::new(format_args!(
            "{path} is missing; install the package libclang-rt-22-dev-wasm32, or use wasi-sdk's clang"
        ))
        .into());
    }
    // clang does not tell the linker the level. A flag of the user's comes later, and prevails.
    if let Some(level) = line.words().rev().find_map(command_line::level) {
        let flag = match level {
            OptLevel::None => "--lto-O0",
            OptLevel::Size => "--lto-Os",
            _ => "--lto-O2",
        };
        job.words.insert(0, flag.into());
    }
    if job.runs("wasm-component-ld") {
        #[cfg(feature = "component")]
        return super::component::link(&job, line, toolchain);
        #[cfg(not(feature = "component"))]
        return Err(Failure::new(
            "this mirl was built without the cargo feature `component`, so it makes no components",
        )
        .into());
    }
    link(job.words, line)
}

pub(super) fn link(words: Vec<OsString>, line: &CommandLine<'_>) -> Step {
    Job { program: "mirl".into(), words: [&["link".into()], &words[..]].concat() }.show(line);
    let words = words.into_iter().map(OsString::into_string).collect::<Result<_, _>>();
    let words = words.map_err(|word| {
        Failure::new(format_args!("the linker takes only UTF-8, and `{}` is not", word.display()))
    })?;
    Ok(crate::verbs::link(&Link { words })?)
}
