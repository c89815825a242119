//! The flags of `wasm-ld`, in the one table that `link`, `emit` and `run` read and take their help from.

use mirl::{Features, OptLevel};
use mirl_link::{ExportScope, Strip};

use super::job::{Job, Named, Version};
use crate::verbs::number;

pub(super) enum Action {
    Switch(fn(&mut Job)),
    Text(&'static str, fn(&mut Job, String)),
    Number(fn(&mut Job, u64)),
    /// Gives none for a value that is not of the form named first.
    Choice(&'static str, fn(&mut Job, &str) -> Option<()>),
    /// Its value is optional, so it must be joined with `=`.
    Optional(&'static str, fn(&mut Job, Option<&str>)),
}
use Action::{Choice, Number, Optional, Switch, Text};

impl Action {
    /// Does what the flag `word` asks, with its value if it has one.
    pub(super) fn apply(
        &self,
        job: &mut Job,
        word: &str,
        value: Option<&str>,
    ) -> Result<(), String> {
        let refusal = |form: &str, value: &str| format!("`{word}` takes {form}, not `{value}`");
        match (self, value) {
            (Optional(_, set), _) => set(job, value),
            (Switch(set), None) => set(job),
            (Switch(_), Some(value)) => return Err(refusal("no value", value)),
            (_, None) => return Err(format!("`{word}` needs a value")),
            (Text(_, set), Some(value)) => set(job, value.to_owned()),
            (Number(set), Some(value)) => {
                set(job, number::parse(value).map_err(|_| refusal("a number", value))?);
            }
            (Choice(form, set), Some(value)) => {
                set(job, value).ok_or_else(|| refusal(form, value))?;
            }
        }
        Ok(())
    }

    /// What help calls the value, if there must be one.
    pub(super) fn required_value(&self) -> Option<&'static str> {
        match self {
            Switch(_) | Optional(..) => None,
            Text(form, _) | Choice(form, _) => Some(form),
            Number(_) => Some("N"),
        }
    }
}

/// Its names, what it does, and how.
pub(super) type Flag = (&'static [&'static str], &'static str, Action);

const MEMORY: &str = "memory";

/// The flags of every verb that links.
#[rustfmt::skip]
pub(super) const COMMON: &[Flag] = &[
    (&["L", "library-path"], "Look for libraries here", Text("FOLDER", |job, path| job.folders.push(path.into()))),
    (&["l", "library"], "Link libNAME.a", Text("NAME", |job, name| job.add(Named::Library(name)))),
    (&["whole-archive"], "Take every member of the archives that follow", Switch(|job| job.is_whole = true)),
    (&["no-whole-archive"], "Take only the members that are needed", Switch(|job| job.is_whole = false)),

    (&["e", "entry"], "Start at this function, not at _start", Text("NAME", |job, name| job.entry(Some(name)))),
    (&["no-entry"], "Have no such function", Switch(|job| job.entry(None))),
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

    (&["z"], "Give the stack N bytes", Choice("stack-size=N", |job, setting| {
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
        job.export_memory(Some(name.unwrap_or(MEMORY)));
    })),
    (&["no-export-memory"], "Do not export the memory", Switch(|job| job.export_memory(None))),
    (&["import-table"], "Import the table of functions", Switch(|job| job.options.import_table = true)),
    (&["export-table"], "Export it", Switch(|job| job.options.export_table = true)),
    (&["growable-table"], "Let it grow", Switch(|job| job.options.growable_table = true)),

    (&["S", "strip-debug"], "Leave out DWARF", Switch(|job| {
        if job.options.strip == Strip::Nothing {
            job.options.strip = Strip::Debug;
        }
    })),
    (&["s", "strip-all"], "Leave out names and features too", Switch(|job| job.options.strip = Strip::All)),
    (&["keep-section"], "Keep this section all the same", Text("NAME", |job, name| job.options.keep_sections.push(name))),
    (&["fatal-warnings"], "Fail on a warning", Switch(|job| job.fatal_warnings = true)),
    (&["no-fatal-warnings"], "Do not", Switch(|job| job.fatal_warnings = false)),
];

/// The flags of `link` alone. The verbs that compile have flags of their own for these, or go by the target.
#[rustfmt::skip]
pub(super) const OWN: &[Flag] = &[
    (&["o"], "Where to write [default: a.out]", Text("OUT", |job, path| job.output = path.into())),
    (&["m"], "Insist on this width of pointers", Choice("wasm32|wasm64", |job, name| {
        job.options.wasm64 = Some(name == "wasm64");
        matches!(name, "wasm32" | "wasm64").then_some(())
    })),
    (&["O"], "At 0, do not merge strings", Number(|job, level| job.options.merge_strings = level > 0)),
    (&["v", "V"], "Print the version, and link any inputs", Switch(|job| _ = job.version.get_or_insert(Version::BeforeLinking))),
    (&["version"], "Print the version, and stop", Switch(|job| job.version = Some(Version::Instead))),

    (&["lto-O"], "Optimise bitcode at this level, as in --lto-O0 [default: 2]", Choice("0|1|2|3|s|z", set_level)),
    (&["plugin-opt"], "The same. Each function states its own processor", Choice("O<level>|mcpu=NAME", |job, setting| {
        setting.strip_prefix('O').map_or(setting.starts_with("mcpu=").then_some(()), |level| set_level(job, level))
    })),
    (&["feature"], "Compile bitcode with one more feature, as in +exception-handling", Choice("+FEATURE", add_feature)),
    (&["threads", "thinlto-jobs"], "Compile bitcode on so many threads", Number(|job, count| job.compiler.threads = count as usize)),

    (&["compress-relocations", "no-demangle", "Bstatic", "static"], "Always so", Switch(|_| {})),
    (&["flavor"], "Always so", Choice("wasm", |_, name| (name == "wasm").then_some(()))),
    (&["rsp-quoting"], "Always so", Choice("posix", |_, name| (name == "posix").then_some(()))),
];

/// Sets the level for bitcode from what follows the `O` of a flag.
fn set_level(job: &mut Job, level: &str) -> Option<()> {
    job.compiler.level = match level {
        "0" => OptLevel::None,
        "1" | "2" | "3" => OptLevel::Speed,
        "s" | "z" => OptLevel::Size,
        _ => return None,
    };
    Some(())
}

fn add_feature(job: &mut Job, name: &str) -> Option<()> {
    let feature = Features::from_name(name.strip_prefix('+').unwrap_or(name))?;
    job.compiler.features = job.compiler.features.enable(feature);
    Some(())
}
