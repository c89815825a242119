//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand};
use mirl::opt::Pass;
use mirl::{Features, OptLevel, PrintAfter};

use crate::verbs::Cc;
use crate::{failure, terminal};

/// Compiles mirl IR and LLVM IR to WebAssembly, and optimises WebAssembly.
#[derive(Debug, Parser)]
#[command(name = "mirl", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) verb: Verb,
}

impl Arguments {
    /// Under a name that starts with `wasm-ld`, the program is the linker.
    pub(crate) fn of_process() -> Self {
        let mut words: Vec<_> = std::env::args_os().collect();
        if let Some(verb) = Verb::of_compiler(&words) {
            return Self { verb };
        }
        let name = words.first().and_then(|path| Path::new(path).file_name()?.to_str());
        if name.is_some_and(|name| name.starts_with("wasm-ld")) {
            words.splice(..1, ["mirl".into(), "link".into()]);
        }
        // rustc picks among the linkers of one program in this way.
        if words.get(1).is_some_and(|word| word == "-flavor") {
            words.insert(1, "link".into());
        }
        Self::try_parse_from(&words).unwrap_or_else(|error| {
            // clap quotes a word as it is, in between its own colours.
            let is_plain = |word: &OsString| terminal::is_plain(&word.to_string_lossy());
            if error.use_stderr() && !words.iter().all(is_plain) {
                failure::tell(error.to_string().trim_end());
                std::process::exit(error.exit_code());
            }
            error.exit()
        })
    }
}

// Only the arguments of the verb that is called are built.
#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Verb {
    /// Compile to a module, an object or WAT
    #[command(
        after_help = "Examples:\n  mirl emit program.ll -O2 -c -o program.o\n  mirl emit program.wasm -Os -o smaller.wasm"
    )]
    Emit(Emit),
    /// Compile if need be, then run under WASI
    #[command(
        after_help = "Examples:\n  mirl run hello.mirl\n  mirl run gcd.mirl --invoke gcd -- 12 18\n  mirl run program.ll -L/usr/lib/wasm32-wasi -lc"
    )]
    Run(Run),
    /// Compile and link C, with the arguments of clang
    #[command(after_help = "Example:\n  mirl cc -O2 program.c -o program.wasm")]
    Cc(Cc),
    /// Compile and link C++, with the arguments of clang++
    #[command(name = "c++", after_help = "Example:\n  mirl c++ -O2 -c program.cpp")]
    Cxx(Cc),
    /// Report every broken rule of the IR
    #[command(after_help = "Example:\n  mirl verify program.mirl")]
    Verify(Verify),
    /// Print the input as mirl text, in its usual layout
    #[command(after_help = "Example:\n  mirl fmt program.ll -o program.mirl")]
    Fmt(Format),
    /// Optimise, and print the result as mirl text
    #[command(after_help = "Example:\n  mirl opt program.mirl --passes promote,simplify")]
    Opt(Opt),
    /// Draw the control flow and the region tree of functions, as Graphviz DOT
    #[command(
        after_help = "Example:\n  mirl cfg program.mirl --function main | dot -Tsvg -o main.svg"
    )]
    Cfg(Cfg),
    /// Explain how the arguments and results of a signature travel
    #[command(
        after_help = "Example:\n  mirl abi 'type $pair = struct { f32, f32 } ($pair, i8 sext, ...) -> i128'"
    )]
    Abi(Abi),
    /// Check that no secret steers a branch, an address or a slow operation
    #[command(
        after_help = "Exit code: 0 clean, 1 leak, 2 wrong call, 3 unread.\n\nExample:\n  mirl ct cipher.ll --secret 'encrypt:*0[0..32]' --secret 'encrypt:*1'"
    )]
    Ct(crate::verbs::Ct),
    /// Load native ELF objects and run them, or write them as an executable
    #[command(
        after_help = "Examples:\n  mirl dyld main.o library.o -- input.txt\n  mirl dyld arm.o --base 0x10000 -o program"
    )]
    Dyld(crate::verbs::Dyld),
    /// Rewrite a SPIR-V module
    #[command(
        after_help = "Example:\n  mirl spirv shader.spv --pass clamp-indices --pass limit-loops -o safe.spv"
    )]
    Spirv(crate::verbs::Spirv),
    /// Link objects and archives into a module, with the flags of wasm-ld
    #[command(after_help = crate::verbs::link_help())]
    Link(Link),
    /// Print an object or a module as YAML
    #[command(after_help = "Example:\n  mirl obj2yaml program.o -o program.yaml")]
    Obj2yaml(Obj2yaml),
    /// Make an object or a module of YAML
    #[command(after_help = "Example:\n  mirl yaml2obj program.yaml -D PAGES=2 -o program.o")]
    Yaml2obj(Yaml2obj),
    /// List the built-in targets and the features
    #[command(after_help = "Example:\n  mirl targets")]
    Targets,
}

impl Verb {
    /// `cc` or `c++`, as the verb or as the end of the program's name, which may start with a target. Every
    /// further word is clang's, even `--`, so clap sees only the call for the verb's own help.
    fn of_compiler(words: &[OsString]) -> Option<Self> {
        let (program, rest) = words.split_first()?;
        let name = Path::new(program).file_stem()?.to_string_lossy();
        let (start, end) = name.rsplit_once('-').unwrap_or(("", &name));
        let (verb, words) = if matches!(end, "cc" | "c++") {
            let target = start.strip_suffix("-mirl").unwrap_or(start);
            let flag = target.starts_with("wasm").then(|| format!("--target={target}").into());
            (end, flag.into_iter().chain(rest.iter().cloned()).collect())
        } else {
            let (verb, rest) = rest.split_first().filter(|(_, rest)| *rest != ["--help"])?;
            (verb.to_str()?, rest.to_vec())
        };
        match verb {
            "cc" => Some(Self::Cc(Cc { words })),
            "c++" => Some(Self::Cxx(Cc { words })),
            _ => None,
        }
    }
}

#[derive(Debug, Args)]
pub(crate) struct Emit {
    /// mirl text, LLVM IR or a wasm module; `-` is standard input
    pub(crate) file: PathBuf,
    /// Where to write; `-` is standard output [default: the input's name with .wasm or .o, or standard output for text]
    #[arg(short, value_name = "OUT")]
    pub(crate) output: Option<PathBuf>,
    /// Write a relocatable object, not a final module
    #[arg(short = 'c', conflicts_with = "wat")]
    pub(crate) object: bool,
    /// Write the final module as text
    #[arg(long)]
    pub(crate) wat: bool,
    /// Also write a source map for browsers, to the output's name with .map added
    #[arg(long, conflicts_with_all = ["object", "wat"])]
    pub(crate) source_map: bool,
    /// List the largest functions and data on standard error
    #[arg(long)]
    pub(crate) size_report: bool,
    #[command(flatten)]
    pub(crate) compilation: Compilation,
}

#[derive(Debug, Args)]
pub(crate) struct Run {
    /// mirl text, LLVM IR text or a wasm module; `-` is standard input
    pub(crate) file: PathBuf,
    /// Call this export with the arguments as numbers, and print its results
    #[arg(long, value_name = "NAME")]
    pub(crate) invoke: Option<String>,
    #[command(flatten)]
    pub(crate) sandbox: crate::verbs::Sandbox,
    #[command(flatten)]
    pub(crate) compilation: Compilation,
    /// The arguments of the program or function
    #[arg(last = true, value_name = "ARG", help_heading = None)]
    pub(crate) args: Vec<String>,
}

#[derive(Debug, Args)]
pub(crate) struct Verify {
    /// mirl text, LLVM IR or a wasm module; `-` is standard input
    pub(crate) file: PathBuf,
}

#[derive(Debug, Args)]
pub(crate) struct Format {
    /// mirl text, LLVM IR or a wasm module; `-` is standard input
    pub(crate) file: PathBuf,
    /// Where to write
    #[arg(short, value_name = "OUT", default_value = "-")]
    pub(crate) output: PathBuf,
}

#[derive(Debug, Args)]
pub(crate) struct Opt {
    /// mirl text, LLVM IR or a wasm module; `-` is standard input
    pub(crate) file: PathBuf,
    /// Where to write
    #[arg(short, value_name = "OUT", default_value = "-")]
    pub(crate) output: PathBuf,
    /// The passes to run, in order [default: those of the level]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = pass)]
    pub(crate) passes: Option<Vec<Pass>>,
    #[command(flatten)]
    pub(crate) trace: Trace,
    /// Optimise not at all (0), for speed (2, also 1 and 3) or for size (s, also z)
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = level, overrides_with = "level")]
    pub(crate) level: OptLevel,
    /// Keep debug info, or make them up from mirl text that has none
    #[arg(short = 'g')]
    pub(crate) debug: bool,
    #[command(flatten)]
    pub(crate) machine: Machine,
}

#[derive(Debug, Args)]
pub(crate) struct Cfg {
    /// mirl text, LLVM IR or a wasm module; `-` is standard input
    pub(crate) file: PathBuf,
    /// Where to write
    #[arg(short, value_name = "OUT", default_value = "-")]
    pub(crate) output: PathBuf,
    /// Draw only this function
    #[arg(long, value_name = "NAME")]
    pub(crate) function: Option<String>,
}

#[derive(Debug, Args)]
pub(crate) struct Trace {
    /// Print a function to standard error each time that one of these passes, or `legalise`, has run on it
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = printed_step)]
    pub(crate) print_after: Vec<PrintAfter>,
    /// Check the IR after each pass and the legaliser, and the code against it, to find faults in mirl itself
    #[arg(long)]
    pub(crate) verify_each: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Abi {
    /// A signature in mirl text, after a `type` definition for each struct and union in it
    pub(crate) signature: String,
    #[command(flatten)]
    pub(crate) machine: Machine,
}

#[derive(Debug, Args)]
pub(crate) struct Link {
    /// Objects, archives and flags; @FILE stands for the words in a file
    #[arg(
        value_name = "INPUT | FLAG",
        required = true,
        allow_hyphen_values = true,
        trailing_var_arg = true
    )]
    pub(crate) words: Vec<String>,
}

#[derive(Debug, Args)]
pub(crate) struct Obj2yaml {
    /// An object or a module; `-` is standard input
    pub(crate) file: PathBuf,
    /// Where to write
    #[arg(short, value_name = "OUT", default_value = "-")]
    pub(crate) output: PathBuf,
}

#[derive(Debug, Args)]
pub(crate) struct Yaml2obj {
    /// YAML in LLVM's `--- !WASM` schema; `-` is standard input
    pub(crate) file: PathBuf,
    /// Where to write
    #[arg(short, value_name = "OUT", default_value = "-")]
    pub(crate) output: PathBuf,
    /// Which document of the file to read
    #[arg(long, value_name = "N", default_value = "1")]
    pub(crate) docnum: NonZeroUsize,
    /// Put VALUE in place of each `[[NAME]]` and `[[NAME=default]]`
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = definition)]
    pub(crate) macros: Vec<(String, String)>,
}

#[derive(Debug, Args)]
pub(crate) struct Compilation {
    /// Optimise not at all (0), for speed (2, also 1 and 3) or for size (s, also z)
    #[arg(short = 'O', value_name = "LEVEL", default_value = "0", value_parser = level, overrides_with = "level")]
    pub(crate) level: OptLevel,
    /// Write DWARF, for backtraces and debuggers
    #[arg(short = 'g')]
    pub(crate) debug: bool,
    /// How many threads compile [default: one per core]
    #[arg(short = 'j', value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub(crate) machine: Machine,
    /// Print the time of each step to standard error
    #[arg(long)]
    pub(crate) time_passes: bool,
    #[command(flatten)]
    pub(crate) trace: Trace,
    #[command(flatten)]
    pub(crate) linking: crate::verbs::Linking,
    #[command(flatten)]
    pub(crate) policy: crate::policy::Policy,
}

#[derive(Debug, Args)]
pub(crate) struct Machine {
    /// A built-in target, or a row in a .ron file [default: what the input states, or wasm32]
    #[arg(long, value_name = "NAME | FILE.ron")]
    pub(crate) target: Option<String>,
    /// Features to turn on or off, such as +simd128,-sign-ext
    #[arg(long = "feature", value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = feature)]
    pub(crate) features: Vec<FeatureChange>,
    /// Make position-independent code [default: for an object, if the input states it]
    #[arg(long)]
    pub(crate) pic: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum FeatureChange {
    On(Features),
    Off(Features),
}

fn level(text: &str) -> Result<OptLevel, &'static str> {
    match text {
        "0" => Ok(OptLevel::None),
        "1" | "2" | "3" => Ok(OptLevel::Speed),
        "s" | "z" => Ok(OptLevel::Size),
        _ => Err("the levels are 0, 1, 2, 3, s and z"),
    }
}

fn definition(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    parts.map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write NAME=VALUE")
}

fn printed_step(text: &str) -> Result<PrintAfter, String> {
    PrintAfter::all().find(|step| step.name() == text).ok_or_else(|| {
        let names: Vec<_> = PrintAfter::all().map(PrintAfter::name).collect();
        format!("the passes are {}", names.join(", "))
    })
}

fn pass(text: &str) -> Result<Pass, String> {
    Pass::from_name(text).ok_or_else(|| {
        let names: Vec<_> = Pass::ALL.iter().map(|pass| pass.name()).collect();
        format!("the passes are {}", names.join(", "))
    })
}

fn feature(text: &str) -> Result<FeatureChange, String> {
    let known =
        || format!("the features are {}", Features::all().names().collect::<Vec<_>>().join(", "));
    let features =
        Features::from_name(text.strip_prefix(['+', '-']).unwrap_or(text)).ok_or_else(known)?;
    Ok(if text.starts_with('-') {
        FeatureChange::Off(features)
    } else {
        FeatureChange::On(features)
    })
}
