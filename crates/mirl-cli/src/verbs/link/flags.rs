//! The command line of `wasm-ld`: one table of flags, which also gives the help.
//!
//! It is not clap's, because a long flag may have one dash, and the order of inputs and flags matters.

use std::fmt::Write;
use std::path::PathBuf;

use mirl_link::{ExportScope, Options, Strip};

use crate::verbs::number;

/// What a command line asks for.
#[derive(Debug, Default)]
pub(super) struct Job {
    pub(super) options: Options,
    /// Each with whether it stands after `--whole-archive`.
    pub(super) inputs: Vec<(Named, bool)>,
    pub(super) folders: Vec<PathBuf>,
    pub(super) output: PathBuf,
    pub(super) fatal_warnings: bool,
    pub(super) version: Option<Version>,
    /// A file of the names that may stay undefined.
    pub(super) undefined_list: Option<PathBuf>,
    is_whole: bool,
    global_base: Option<u64>,
    exports_memory: bool,
}

#[derive(Debug)]
pub(super) enum Named {
    File(PathBuf),
    Library(String),
}

/// When the version is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Version {
    BeforeLinking,
    Instead,
}

enum Action {
    Switch(fn(&mut Job)),
    Text(&'static str, fn(&mut Job, String)),
    Number(fn(&mut Job, u64)),
    /// Gives none for a value that is not of the form named first.
    Choice(&'static str, fn(&mut Job, &str) -> Option<()>),
    /// Its value is optional, so it must be joined with `=`.
    Optional(&'static str, fn(&mut Job, Option<&str>)),
}
use Action::{Choice, Number, Optional, Switch, Text};

/// Its names, what it does, and how.
type Flag = (&'static [&'static str], &'static str, Action);

const MEMORY: &str = "memory";

#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    (&["o"], "Where to write [default: a.out]", Text("OUT", |job, path| job.output = path.into())),
    (&["L", "library-path"], "Look for libraries here", Text("FOLDER", |job, path| job.folders.push(path.into()))),
    (&["l", "library"], "Link libNAME.a", Text("NAME", |job, name| job.add(Named::Library(name)))),
    (&["m"], "Insist on this width of pointers", Choice("wasm32|wasm64", |job, name| {
        job.options.wasm64 = Some(name == "wasm64");
        matches!(name, "wasm32" | "wasm64").then_some(())
    })),
    (&["whole-archive"], "Take every member of the archives that follow", Switch(|job| job.is_whole = true)),
    (&["no-whole-archive"], "Take only the members that are needed", Switch(|job| job.is_whole = false)),

    (&["e", "entry"], "Start at this function [default: _start]", Text("NAME", |job, name| job.options.entry = Some(name))),
    (&["no-entry"], "Have no such function", Switch(|job| job.options.entry = None)),
    (&["export"], "Export a symbol", Text("NAME", |job, name| job.options.exports.push(name))),
    (&["export-if-defined"], "Export a symbol if there is one", Text("NAME", |job, name| job.options.optional_exports.push(name))),
    (&["E", "export-dynamic"], "Export all that is not hidden", Switch(|job| job.scope(ExportScope::Visible))),
    (&["no-export-dynamic"], "Do not", Switch(|job| job.scope(ExportScope::Marked))),
    (&["export-all"], "Export all that is not local", Switch(|job| job.scope(ExportScope::All))),
    (&["u", "undefined"], "Take and keep a symbol", Text("NAME", |job, name| job.options.keep_symbols.push(name))),
    (&["allow-undefined"], "Import undefined functions; undefined data is null", Switch(|job| job.options.allow_undefined = true)),
    (&["allow-undefined-file"], "The same, for the names in this file", Text("FILE", |job, path| job.undefined_list = Some(path.into()))),
    (&["gc-sections"], "Drop what nothing reaches (the default)", Switch(|job| job.options.keep_unreached = false)),
    (&["no-gc-sections"], "Keep it", Switch(|job| job.options.keep_unreached = true)),

    (&["z"], "Give the stack N bytes [default: 65536]", Choice("stack-size=N", |job, setting| {
        job.options.stack_size = number::parse(setting.strip_prefix("stack-size=")?).ok()?;
        Some(())
    })),
    (&["stack-first"], "Put the stack below the data (the default)", Switch(|job| job.options.stack_first = true)),
    (&["no-stack-first"], "Put it above", Switch(|job| job.options.stack_first = false)),
    (&["global-base"], "Start the data here", Number(|job, base| job.global_base = (base != 0).then_some(base))),
    (&["initial-memory"], "Start with so many bytes", Number(|job, bytes| job.options.initial_memory = Some(bytes))),
    (&["max-memory"], "Grow to at most so many bytes", Number(|job, bytes| job.options.max_memory = Some(bytes))),
    (&["shared-memory"], "Let threads share the memory", Switch(|job| job.options.shared_memory = true)),
    (&["import-memory"], "Import the memory [default: env,memory]", Optional("MODULE,NAME", |job, place| {
        let place = place.unwrap_or(MEMORY);
        let (module, name) = place.split_once(',').unwrap_or(("env", place));
        job.options.import_memory = Some((module.to_owned(), name.to_owned()));
    })),
    (&["export-memory"], "Export the memory, even if it is imported", Optional("NAME", |job, name| {
        (job.exports_memory, job.options.export_memory) = (true, Some(name.unwrap_or(MEMORY).to_owned()));
    })),
    (&["import-table"], "Import the table of functions", Switch(|job| job.options.import_table = true)),
    (&["export-table"], "Export it", Switch(|job| job.options.exports.push("__indirect_function_table".into()))),
    (&["growable-table"], "Let it grow", Switch(|job| job.options.growable_table = true)),

    (&["O"], "At 0, do not merge strings", Number(|job, level| job.options.merge_strings = level > 0)),
    (&["S", "strip-debug"], "Leave out DWARF", Switch(|job| {
        if job.options.strip == Strip::Nothing {
            job.options.strip = Strip::Debug;
        }
    })),
    (&["s", "strip-all"], "Leave out names and features too", Switch(|job| job.options.strip = Strip::All)),
    (&["keep-section"], "Keep this section all the same", Text("NAME", |job, name| job.options.keep_sections.push(name))),
    (&["fatal-warnings"], "Fail on a warning", Switch(|job| job.fatal_warnings = true)),
    (&["no-fatal-warnings"], "Do not", Switch(|job| job.fatal_warnings = false)),
    (&["v", "V"], "Print the version, and link any inputs", Switch(|job| _ = job.version.get_or_insert(Version::BeforeLinking))),
    (&["version"], "Print the version, and stop", Switch(|job| job.version = Some(Version::Instead))),

    (&["compress-relocations", "no-demangle", "Bstatic", "static"], "Always so", Switch(|_| {})),
    (&["flavor"], "Always so", Choice("wasm", |_, name| (name == "wasm").then_some(()))),
    (&["rsp-quoting"], "Always so", Choice("posix", |_, name| (name == "posix").then_some(()))),
    (&["threads"], "No effect: a link takes one thread", Number(|_, _| {})),
];

/// The flags of one letter that may have their value joined to them, as in `-lc`.
const JOINED: [char; 6] = ['L', 'l', 'm', 'O', 'o', 'z'];

impl Job {
    fn add(&mut self, input: Named) {
        self.inputs.push((input, self.is_whole));
    }

    /// Nothing takes back `--export-all`.
    fn scope(&mut self, scope: ExportScope) {
        if self.options.export_scope != ExportScope::All {
            self.options.export_scope = scope;
        }
    }

    /// Settles what depends on several flags.
    fn finish(mut self) -> Result<Self, String> {
        let options = &mut self.options;
        if options.stack_first && self.global_base.is_some_and(|base| base < options.stack_size) {
            return Err(
                "--global-base lies within the stack; raise it, or add --no-stack-first".into()
            );
        }
        options.image_base = self.global_base.unwrap_or(if options.stack_first { 0 } else { 1024 });
        if options.import_memory.is_some() && !self.exports_memory {
            options.export_memory = None;
        }
        Ok(self)
    }
}

pub(super) fn parse(words: &[String]) -> Result<Job, String> {
    let mut job = Job { output: "a.out".into(), ..Job::default() };
    job.options.entry = Some("_start".into());
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if word == "-" || !word.starts_with('-') {
            job.add(Named::File(word.into()));
            continue;
        }
        let (action, joined) =
            recognise(word).ok_or_else(|| format!("the flag `{word}` is not supported"))?;
        let mut value =
            || joined.or_else(|| words.next()).ok_or_else(|| format!("`{word}` needs a value"));
        let refusal = |form: &str, value: &str| format!("`{word}` takes {form}, not `{value}`");
        match action {
            Switch(_) if let Some(value) = joined => return Err(refusal("no value", value)),
            Switch(set) => set(&mut job),
            Text(_, set) => set(&mut job, value()?.to_owned()),
            Number(set) => {
                let value = value()?;
                set(&mut job, number::parse(value).map_err(|_| refusal("a number", value))?);
            }
            Choice(form, set) => {
                let value = value()?;
                set(&mut job, value).ok_or_else(|| refusal(form, value))?;
            }
            Optional(_, set) => set(&mut job, joined),
        }
    }
    job.finish()
}

/// What a word that starts with a dash asks for, and the value that it holds itself.
fn recognise(word: &str) -> Option<(&'static Action, Option<&str>)> {
    let find = |name: &str| FLAGS.iter().find(|flag| flag.0.contains(&name)).map(|flag| &flag.2);
    let long = word.strip_prefix("--").unwrap_or(&word[1..]);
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
    for (names, purpose, action) in FLAGS {
        let names: Vec<_> = names
            .iter()
            .map(|name| format!("{}{name}", if name.len() == 1 { "-" } else { "--" }))
            .collect();
        let value = match action {
            Switch(_) => String::new(),
            Text(form, _) | Choice(form, _) => format!(" {form}"),
            Number(_) => " N".to_owned(),
            Optional(form, _) => format!("[={form}]"),
        };
        _ = writeln!(text, "  {:<31} {purpose}", names.join(", ") + &value);
    }
    text + "\nExample:\n  mirl link crt1-command.o program.o -L/usr/lib/wasm32-wasi -lc -o program.wasm"
}
