//! The command line of `wasm-ld`.
//!
//! It is not clap's, because a long flag may have one dash, and some short ones their value joined to them.

use std::fmt::Write;

use super::flags::{Action, COMMON, Flag, OWN};
use super::job::{Job, Named};

/// The flags of one letter that may have their value joined to them, as in `-lc`.
const JOINED: [char; 6] = ['L', 'l', 'm', 'O', 'o', 'z'];
/// The one long flag that may, as in `--lto-O2`.
const LTO_LEVEL: &str = "lto-O";

pub(super) fn parse(words: &[String]) -> Result<Job, String> {
    let mut job = Job { output: "a.out".into(), ..Job::default() };
    (job.options.entry, job.options.image_base) = (Some("_start".into()), 0);
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if word == "-" || !word.starts_with('-') {
            job.add(Named::File(word.into()));
            continue;
        }
        let (action, joined) =
            recognise(word).ok_or_else(|| format!("the flag `{word}` is not supported"))?;
        let value = joined.or_else(|| action.required_value().and_then(|_| words.next()));
        action.apply(&mut job, word, value)?;
    }
    if job.options.import_memory.is_some() && !job.states_memory_export {
        job.options.export_memory = None;
    }
    job.place_data()?;
    Ok(job)
}

fn flags() -> impl Iterator<Item = &'static Flag> {
    COMMON.iter().chain(OWN)
}

/// What a word that starts with a dash asks for, and the value that it holds itself.
fn recognise(word: &str) -> Option<(&'static Action, Option<&str>)> {
    let find = |name: &str| flags().find(|flag| flag.0.contains(&name)).map(|flag| &flag.2);
    let long = word.strip_prefix("--").unwrap_or(&word[1..]);
    if let Some(level) = long.strip_prefix(LTO_LEVEL).filter(|level| level.len() == 1) {
        return Some((find(LTO_LEVEL)?, Some(level)));
    }
    let (name, value) =
        long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
    let joined = || {
        // `-mllvm` is not `-m` with a value.
        let value = word[1..].strip_prefix(JOINED).filter(|_| name != "mllvm")?;
        Some((find(&word[1..2])?, Some(value)))
    };
    find(name).map(|action| (action, value)).or_else(joined)
}

pub(crate) fn help() -> String {
    let mut text = "Flags:\n".to_owned();
    for (names, purpose, action) in flags() {
        let names: Vec<_> = names
            .iter()
            .map(|name| format!("{}{name}", if name.len() == 1 { "-" } else { "--" }))
            .collect();
        let value = match action {
            Action::Optional(form, _) => format!("[={form}]"),
            _ => action.required_value().map(|form| format!(" {form}")).unwrap_or_default(),
        };
        _ = writeln!(text, "  {:<31} {purpose}", names.join(", ") + &value);
    }
    text + "\nExample:\n  mirl link crt1-command.o program.o -L/usr/lib/wasm32-wasi -lc -o program.wasm"
}
