//! The flags of `wasm-ld`, in the one table that `link`, `emit` and `run` read and take their help from.

use anstream::ColorChoice;
use mirl::{Features, OptLevel};
use mirl_link::{ExportScope, Strip, Unresolved};
use mirl_object::PAGE_SIZE;

use super::build_id::BuildId;
use super::job::{Job, Named, Version};
use crate::demangle;
use crate::verbs::number;

pub(super) enum Action {
    Switch(fn(&mut Job)),
    Text(&'static str, fn(&mut Job, String)),
    Number(fn(&mut Job, u64)),
    /// Gives none for a value that is not of the form named first.
    Choice(&'static str, fn(&mut Job, &str) -> Option<()>),
    /// Its value is optional, so it must be joined with `=`.
    Optional(&'static str, fn(&mut Job, Option<&str>)),
    /// Both of the last two.
    OptionalChoice(&'static str, fn(&mut Job, Option<&str>) -> Option<()>),
}
use Action::{Choice, Number, Optional, OptionalChoice, Switch, Text};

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
            (OptionalChoice(form, set), _) => {
                set(job, value).ok_or_else(|| refusal(form, value.unwrap_or_default()))?;
            }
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
            Switch(_) | Optional(..) | OptionalChoice(..) => None,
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
    (&["whole-archive"], "Take every member of the archives that follow", Switch(|job| job.mode.is_whole = true)),
    (&["no-whole-archive"], "Take only the members that are needed", Switch(|job| job.mode.is_whole = false)),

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
    (&["import-undefined"], "Import undefined functions, but let no data be undefined", Switch(|job| job.options.import_undefined = true)),
    (&["gc-sections"], "Drop what nothing reaches (the default)", Switch(|job| job.options.keep_unreached = false)),
    (&["no-gc-sections"], "Keep it", Switch(|job| job.options.keep_unreached = true)),

    (&["z"], "Give the stack N bytes. -z muldefs is --allow-multiple-definition", Choice("stack-size=N", |job, setting| {
        match setting {
            "muldefs" => job.options.allow_duplicates = true,
            _ => job.options.stack_size = number::parse(setting.strip_prefix("stack-size=")?).ok()?,
        }
        Some(())
    })),
    (&["stack-first"], "Put the stack below the data (the default)", Switch(|job| job.options.stack_first = true)),
    (&["no-stack-first"], "Put it above", Switch(|job| job.options.stack_first = false)),
    (&["global-base"], "Start the data here", Number(|job, base| job.global_base = (base != 0).then_some(base))),
    (&["initial-memory"], "Start with so many bytes", Number(|job, bytes| job.options.initial_memory = Some(bytes))),
    (&["initial-heap"], "Start with at least so many bytes of heap", Number(|job, bytes| job.options.initial_heap = bytes)),
    (&["no-growable-memory"], "Do not let the memory grow", Switch(|job| job.options.growable_memory = false)),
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
    (&["table-base"], "Put its first function in this slot [default: 1]", Choice("SLOT", |job, slot| {
        job.options.table_base = number::parse(slot).ok()?.try_into().ok()?;
        Some(())
    })),

    (&["S", "strip-debug"], "Leave out DWARF", Switch(|job| {
        if job.options.strip == Strip::Nothing {
            job.options.strip = Strip::Debug;
        }
    })),
    (&["s", "strip-all"], "Leave out names and features too", Switch(|job| job.options.strip = Strip::All)),
    (&["keep-section"], "Keep this section all the same", Text("NAME", |job, name| job.options.keep_sections.push(name))),
    (&["demangle"], "Demangle C++ and Rust names in messages and in the name section (the default)", Switch(|job| job.options.demangler = Some(demangle::symbol))),
    (&["no-demangle"], "Do not", Switch(|job| job.options.demangler = None)),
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
    (&["help"], "Print the flags, and stop", Switch(|job| job.asks_for_help = true)),

    (&["shared"], "Make a shared library", Switch(|job| job.is_shared = true)),
    (&["pie"], "Make a position-independent executable", Switch(|job| job.is_pie = true)),
    (&["no-pie"], "Do not (the default)", Switch(|job| job.is_pie = false)),
    (&["r", "relocatable"], "Make one object of all the inputs", Switch(|job| job.is_relocatable = true)),
    (&["standalone"], "Add nothing to what the objects state: no memory, table, entry or stack", Switch(|job| job.options.standalone = true)),
    (&["emit-relocs"], "Keep the relocations and a table of symbols in the module", Switch(|job| job.options.emit_relocs = true)),
    (&["Bsymbolic"], "Let no other module replace a shared library's definitions", Switch(|job| job.options.symbolic = true)),
    (&["Bdynamic", "call_shared", "dy"], "Take shared libraries from here on, as --shared and --pie do", Switch(|job| job.mode.is_dynamic = Some(true))),
    (&["Bstatic", "static", "non_shared", "dn"], "Take none", Switch(|job| job.mode.is_dynamic = Some(false))),
    (&["as-needed"], "Depend on the shared libraries that follow only if they are used", Switch(|job| job.mode.is_as_needed = true)),
    (&["no-as-needed"], "Depend on all (the default)", Switch(|job| job.mode.is_as_needed = false)),
    (&["no-shlib-sigcheck"], "Do not check calls against the types in shared libraries", Switch(|job| job.options.check_library_types = false)),
    (&["rpath"], "Have the loader look for shared libraries here", Text("FOLDER", |job, path| job.options.runtime_path.push(path))),
    (&["soname"], "Name the module in its name section", Text("NAME", |job, name| job.options.module_name = Some(name))),

    (&["start-lib"], "Link the objects that follow only if they are needed", Switch(|job| job.mode.is_in_library = true)),
    (&["end-lib"], "Link them always again", Switch(|job| job.mode.is_in_library = false)),
    (&["wrap"], "Send NAME to __wrap_NAME, and __real_NAME to NAME", Text("NAME", |job, name| job.options.wrapped.push(name))),
    (&["allow-multiple-definition"], "Take the first of several definitions", Switch(|job| job.options.allow_duplicates = true)),
    (&["no-allow-multiple-definition"], "Refuse them (the default)", Switch(|job| job.options.allow_duplicates = false)),
    (&["unresolved-symbols"], "Refuse undefined symbols, make them null, or leave them to a loader", Choice("report-all|ignore-all|import-dynamic", |job, policy| {
        job.options.unresolved = match policy {
            "report-all" => Unresolved::Error,
            "ignore-all" => Unresolved::Ignore,
            "import-dynamic" => Unresolved::ImportDynamic,
            _ => return None,
        };
        Some(())
    })),
    (&["warn-unresolved-symbols"], "Only warn of those that would be refused", Switch(|job| job.warns_of_unresolved = true)),
    (&["error-unresolved-symbols", "no-undefined"], "Do not (the default)", Switch(|job| job.warns_of_unresolved = false)),
    (&["noinhibit-exec"], "--warn-unresolved-symbols and --allow-multiple-definition", Switch(|job| {
        (job.warns_of_unresolved, job.options.allow_duplicates) = (true, true);
    })),

    (&["features"], "Allow and state exactly these features", Text("A,B", |job, list| job.options.features = Some(split(&list)))),
    (&["extra-features"], "State these features too", Text("A,B", |job, list| job.options.extra_features.extend(split(&list)))),
    (&["check-features"], "Refuse objects that disagree on a feature (the default)", Switch(|job| job.options.check_features = true)),
    (&["no-check-features"], "Do not", Switch(|job| job.options.check_features = false)),
    (&["page-size"], "Insist on this size of pages", Choice("65536", |_, size| (number::parse(size).ok()? == PAGE_SIZE).then_some(()))),
    (&["build-id"], "Identify the build in a section [default: fast]", OptionalChoice("fast|sha1|uuid|0xHEX|none", |job, style| {
        job.build_id = if style == Some("none") { None } else { Some(BuildId::parse(style.unwrap_or("fast"))?) };
        Some(())
    })),
    (&["separate-dwarf"], "Keep the DWARF only in a copy of the module, which it points to", Text("FILE", |job, path| job.debug_file = Some(path.into()))),
    (&["separate-dwarf-url"], "Point to it by this URL, not by its relative path", Text("URL", |job, url| job.options.external_debug_info = Some(url))),

    (&["Map"], "List where each function and segment went", Text("FILE", |job, path| job.reports.map = Some(path.into()))),
    (&["M", "print-map"], "The same, on standard output", Switch(|job| job.reports.map = Some("-".into()))),
    (&["why-extract"], "List why each member of an archive is linked", Text("FILE", |job, path| job.reports.why_extract = Some(path.into()))),
    (&["t", "trace", "verbose"], "Print the objects that are linked", Switch(|job| job.reports.lists_objects = true)),
    (&["y", "trace-symbol"], "Print the objects that define or use a symbol", Text("NAME", |job, name| job.reports.traced_symbols.push(name))),
    (&["print-gc-sections"], "Print what is dropped", Switch(|job| job.reports.lists_dropped = true)),
    (&["no-print-gc-sections"], "Do not (the default)", Switch(|job| job.reports.lists_dropped = false)),
    (&["error-limit"], "Show at most so many errors [default: 0, for all]", Number(|job, count| job.error_limit = count as usize)),
    (&["color-diagnostics"], "Colour the messages", OptionalChoice("auto|always|never", |_, when| {
        let choices = [("auto", ColorChoice::Auto), ("always", ColorChoice::Always), ("never", ColorChoice::Never)];
        choices.into_iter().find(|&(name, _)| name == when.unwrap_or("always")).map(|(_, choice)| choice.write_global())
    })),
    (&["no-color-diagnostics"], "Do not", Switch(|_| ColorChoice::Never.write_global())),

    (&["lto-O"], "Optimise bitcode at this level, as in --lto-O0 [default: 2]", Choice("0|1|2|3|s|z", set_level)),
    (&["plugin-opt"], "The same. Each function states its own processor", Choice("O<level>|mcpu=NAME", |job, setting| {
        setting.strip_prefix('O').map_or(setting.starts_with("mcpu=").then_some(()), |level| set_level(job, level))
    })),
    (&["feature"], "Compile bitcode with one more feature, as in +exception-handling", Choice("+FEATURE", add_feature)),
    (&["threads", "thinlto-jobs"], "Compile bitcode on so many threads", Number(|job, count| job.compiler.threads = count as usize)),
    (&["mllvm"], "An option of LLVM's. If there is bitcode, one that would change its meaning is refused", Text("OPTION", |job, option| {
        job.compiler.add_llvm_option(option);
    })),
];

/// The flags that cannot change what the module does.
#[rustfmt::skip]
pub(super) const IGNORED: &[Flag] = &[
    (&["flavor"], "There is no other", Choice("wasm", |_, name| (name == "wasm").then_some(()))),
    (&["rsp-quoting"], "There is no other", Choice("posix", |_, name| (name == "posix").then_some(()))),
    (&["experimental-pic"], "--shared and --pie need no such flag", Switch(|_| {})),
    (&["compress-relocations"], "LEBs are always shortened where they can be", Switch(|_| {})),
    (&["merge-data-segments", "no-merge-data-segments"], "Data segments are always split at runs of zeros", Switch(|_| {})),
    (&["start-group", "end-group"], "Every archive is searched for every symbol", Switch(|_| {})),
    (&["allow-shlib-undefined"], "What a shared library needs is left to the loader", Switch(|_| {})),
    (&["rpath-link"], "The same", Text("FOLDER", |_, _| {})),
    (&["lto-CGO", "lto-partitions"], "Code for bitcode follows --lto-O and --threads", Number(|_, _| {})),
    (&["thinlto-cache-dir", "thinlto-cache-policy"], "There is no cache", Text("VALUE", |_, _| {})),
];

/// The flags of `wasm-ld` that are refused, each with the reason.
pub(super) const REFUSED: &[(&str, &str)] = &[
    ("lto-debug-pass-manager", "mirl runs none of LLVM's passes"),
    ("reproduce", "mirl writes no archive of its inputs; --trace lists them"),
    ("save-temps", "bitcode is compiled in memory; --relocatable writes its object"),
];

fn split(list: &str) -> Vec<String> {
    list.split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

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
