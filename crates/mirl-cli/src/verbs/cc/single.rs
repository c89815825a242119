//! The line that build systems write most: one source, `-c`, and flags that concern only the front end.
//!
//! It takes one start of clang, whose driver parses in its own process and writes bitcode to a pipe. Any word that
//! is not known here leaves the line to the list of jobs, which gives the same object.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::command_line::{self, Argument, CommandLine};
use super::compile::{FRONT_END_ONLY, Settings};
use super::process::{self, Step};
use super::toolchain::Toolchain;

const EXTENSIONS: [&str; 6] = ["c", "cc", "cpp", "cxx", "c++", "C"];

/// Flags that neither ask anything of LLVM nor name a file after the output.
#[rustfmt::skip]
const PLAIN: &[&str] = &[
    "-c", "-w", "-pipe", "-ansi", "-pedantic", "-pedantic-errors", "-pthread", "-MD", "-MMD", "-MP", "-MF", "-MT", "-MQ",
    "-include", "-imacros", "-target", "-nostdinc", "-nostdinc++", "-nostdlibinc", "-nostdlib", "-Qunused-arguments",
];

/// The same, for how a flag starts.
#[rustfmt::skip]
const PLAIN_STARTS: &[&str] = &[
    "-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-std=", "-stdlib=", "--target=", "--sysroot", "-mcpu=",
    "-fvisibility", "-fdiagnostics-", "-fmessage-length=", "-ferror-limit=", "-ffp-contract=",
    "-ffile-prefix-map=", "-fdebug-prefix-map=", "-fmacro-prefix-map=",
];

/// The same, after `-f` or `-fno-`.
#[rustfmt::skip]
const PLAIN_SWITCHES: &[&str] = &[
    "PIC", "pic", "PIE", "pie", "exceptions", "wasm-exceptions", "rtti", "strict-aliasing", "strict-overflow", "wrapv",
    "common", "builtin", "freestanding", "signed-char", "unsigned-char", "function-sections", "data-sections",
    "omit-frame-pointer", "stack-protector", "stack-protector-strong", "color-diagnostics", "fast-math", "math-errno",
    "threadsafe-statics", "inline", "unroll-loops",
];

/// The same, after `-m` or `-mno-`.
#[rustfmt::skip]
const PLAIN_FEATURES: &[&str] = &[
    "simd128", "atomics", "bulk-memory", "sign-ext", "mutable-globals", "nontrapping-fptoint", "tail-call",
    "multivalue", "reference-types", "exception-handling",
];

#[derive(Debug)]
pub(super) struct Single {
    /// For clang's driver, without the output.
    words: Vec<OsString>,
    pub(super) output: PathBuf,
    pub(super) settings: Settings,
}

impl Single {
    pub(super) fn recognise(line: &CommandLine<'_>) -> Option<Self> {
        // A response file may hold more than a command line can.
        if !line.has("-c") || line.given.iter().any(|it| it.as_encoded_bytes().starts_with(b"@")) {
            return None;
        }
        let (mut words, mut sources, mut output) = (Vec::new(), Vec::new(), None);
        let mut settings = Settings {
            has_threads: line.has("-pthread") || line.has("-matomics"),
            is_quiet: line.has("-w"),
            ..Settings::default()
        };
        for Argument { word, value } in &line.arguments {
            match word.to_str()? {
                flag if value.is_none() && command_line::takes_value(flag) => return None,
                "-o" => {
                    output = value.clone().map(PathBuf::from);
                    continue;
                }
                "-flto" | "-flto=full" | "-flto=thin" => {
                    settings.keeps_bitcode = true;
                    continue;
                }
                "-g" | "-g1" | "-g2" | "-g3" | "-ggdb" => settings.debug = true,
                "-g0" => settings.debug = false,
                "-mllvm" if Settings::honours(value.as_ref()?.to_str()?) => {}
                flag if let Some(level) = command_line::level(flag) => settings.level = level,
                flag if is_plain(flag) => {}
                flag if flag.starts_with('-') => return None,
                source => sources.push(Path::new(source)),
            }
            words.extend([word].into_iter().chain(value).cloned());
        }
        let [source] = sources[..] else { return None };
        source.extension().filter(|extension| EXTENSIONS.iter().any(|known| known == extension))?;
        let output = output.or_else(|| Some(Path::new(source.file_name()?).with_extension("o")))?;
        super::protect(source);

        // clang takes both of these from the output, which it is not told.
        if line.has("-MD") || line.has("-MMD") {
            if !line.has("-MF") {
                words.extend(["-MF".into(), output.with_extension("d").into()]);
            }
            if !line.has("-MT") && !line.has("-MQ") {
                words.extend(["-MQ".into(), output.clone().into()]);
            }
        }
        Some(Self { words, output, settings })
    }

    /// The bitcode of the source.
    pub(super) fn parse(&self, toolchain: &Toolchain) -> Step<Vec<u8>> {
        let mut driver = toolchain.driver();
        driver.args(FRONT_END_ONLY.into_iter().flat_map(|flag| ["-Xclang", flag]));
        process::capture(driver.args(&self.words).args(["-o", "-"]), None)
    }
}

fn is_plain(flag: &str) -> bool {
    let is_switch = |start: &str, names: &[&str]| {
        let name = flag.strip_prefix(start);
        name.is_some_and(|name| names.contains(&name.strip_prefix("no-").unwrap_or(name)))
    };
    // With a comma, it hands flags to another tool.
    let is_warning = flag.starts_with("-W") && !flag.contains(',');
    is_warning
        || PLAIN.contains(&flag)
        || PLAIN_STARTS.iter().any(|start| flag.starts_with(start))
        || is_switch("-f", PLAIN_SWITCHES)
        || is_switch("-m", PLAIN_FEATURES)
}
