//! The command line of `wasm-ld`.
//!
//! It is not clap's, because a long flag may have one dash, and some short ones their value joined to them.

use std::fmt::Write;

use mirl_link::Unresolved;

use super::debug_file;
use super::flags::{Action, COMMON, Flag, IGNORED, OWN, REFUSED};
use super::job::{Job, Named};
use crate::demangle;

/// The flags of one letter that may have their value joined to them, as in `-lc`.
const JOINED: [char; 8] = ['L', 'l', 'm', 'O', 'o', 'u', 'y', 'z'];
/// The long flags that may, as in `--lto-O2`.
const LEVELS: [&str; 2] = ["lto-O", "lto-CGO"];

pub(super) fn parse(words: &[String]) -> Result<Job, String> {
    let mut job = Job { output: "a.out".into(), ..Job::default() };
    (job.options.entry, job.options.image_base) = (Some("_start".into()), 0);
    job.options.merge_producers = true;
    job.options.demangler = Some(demangle::symbol);
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if word == "-" || !word.starts_with('-') {
            job.add(Named::File(word.into()));
            continue;
        }
        let (action, joined) = recognise(word).ok_or_else(|| refusal(word))?;
        let value = joined.or_else(|| action.required_value().and_then(|_| words.next()));
        action.apply(&mut job, word, value)?;
    }
    if job.options.import_memory.is_some() && !job.states_memory_export {
        job.options.export_memory = None;
    }
    if job.warns_of_unresolved && job.options.unresolved == Unresolved::Error {
        job.options.unresolved = Unresolved::Warn;
    }
    job.choose_output()?;
    job.place_data()?;
    if let Some(file) = &job.debug_file {
        job.options.external_debug_info.get_or_insert_with(|| debug_file::url(&job.output, file));
    } else if job.options.external_debug_info.is_some() {
        return Err("--separate-dwarf-url needs --separate-dwarf".into());
    }
    Ok(job)
}

fn refusal(word: &str) -> String {
    let name = word.trim_start_matches('-').split('=').next();
    match REFUSED.iter().find(|&&(refused, _)| Some(refused) == name) {
        Some((name, reason)) => format!("the flag `--{name}` is refused: {reason}"),
        None => format!("the flag `{word}` is not supported"),
    }
}

fn flags() -> impl Iterator<Item = &'static Flag> {
    COMMON.iter().chain(OWN).chain(IGNORED)
}

/// What a word that starts with a dash asks for, and the value that it holds itself.
fn recognise(word: &str) -> Option<(&'static Action, Option<&str>)> {
    let find = |name: &str| flags().find(|flag| flag.0.contains(&name)).map(|flag| &flag.2);
    let long = word.strip_prefix("--").unwrap_or(&word[1..]);
    for name in LEVELS {
        if let Some(level) = long.strip_prefix(name).filter(|level| level.len() == 1) {
            return Some((find(name)?, Some(level)));
        }
    }
    let (name, value) =
        long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
    let joined = || {
        let value =
            word[1..].strip_prefix(JOINED).filter(|_| REFUSED.iter().all(|it| it.0 != name))?;
        Some((find(&word[1..2])?, Some(value)))
    };
    find(name).map(|action| (action, value)).or_else(joined)
}

pub(crate) fn help() -> String {
    let mut text = "Flags:\n".to_owned();
    COMMON.iter().chain(OWN).for_each(|flag| describe(&mut text, flag));
    text += "\nIgnored, as they cannot change what the module does:\n";
    IGNORED.iter().for_each(|flag| describe(&mut text, flag));
    text += "\nRefused:\n";
    REFUSED.iter().for_each(|(name, reason)| _ = writeln!(text, "  --{name:<29} {reason}"));
    text + "\nExample:\n  mirl link crt1-command.o program.o -L/usr/lib/wasm32-wasi -lc -o program.wasm"
}

fn describe(text: &mut String, (names, purpose, action): &Flag) {
    let names: Vec<_> = names
        .iter()
        .map(|name| format!("{}{name}", if name.len() == 1 { "-" } else { "--" }))
        .collect();
    let value = match action {
        Action::Optional(form, _) | Action::OptionalChoice(form, _) => format!("[={form}]"),
        _ => action.required_value().map(|form| format!(" {form}")).unwrap_or_default(),
    };
    _ = writeln!(text, "  {:<31} {purpose}", names.join(", ") + &value);
}
