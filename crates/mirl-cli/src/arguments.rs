//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use mirl::internal::Pass;
use mirl::{Features, OptLevel};

/// Compiles mirl IR and LLVM IR to WebAssembly.
#[derive(Debug, Parser)]
#[command(name = "mirl", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) verb: Verb,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Verb {
    /// Compile to a module, an object or WAT
    #[command(after_help = "Example:\n  mirl emit program.ll -O2 -c -o program.o")]
    Emit(Emit),
    /// Compile if need be, then run under WASI
    #[command(
        after_help = "Examples:\n  mirl run hello.mirl\n  mirl run math.mirl --invoke gcd -- 12 18"
    )]
    Run(Run),
    /// Report every broken rule of the IR
    #[command(after_help = "Example:\n  mirl verify program.mirl")]
    Verify(Verify),
    /// Print the input as mirl text, in its usual layout
    #[command(after_help = "Example:\n  mirl fmt program.ll -o program.mirl")]
    Fmt(Format),
    /// Optimise, and print the result as mirl text
    #[command(after_help = "Example:\n  mirl opt program.mirl --passes promote,simplify")]
    Opt(Opt),
    /// Explain how the arguments and results of a signature travel
    #[command(
        after_help = "Example:\n  mirl abi 'type $pair = struct { f32, f32 } ($pair, i8 sext, ...) -> i128'"
    )]
    Abi(Abi),
    /// Load native ELF objects and run them, or write them as an executable
    #[command(
        after_help = "Examples:\n  mirl dyld main.o library.o -- input.txt\n  mirl dyld arm.o --base 0x10000 -o program"
    )]
    Dyld(crate::verbs::Dyld),
    /// List the built-in targets and the features
    #[command(after_help = "Example:\n  mirl targets")]
    Targets,
}

#[derive(Debug, Args)]
pub(crate) struct Emit {
    /// mirl text or LLVM IR text; `-` is standard input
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
    pub(crate) compilation: Compilation,
    /// The arguments of the program or function
    #[arg(last = true, value_name = "ARG")]
    pub(crate) args: Vec<String>,
}

#[derive(Debug, Args)]
pub(crate) struct Verify {
    /// mirl text or LLVM IR text; `-` is standard input
    pub(crate) file: PathBuf,
}

#[derive(Debug, Args)]
pub(crate) struct Format {
    /// mirl text or LLVM IR text; `-` is standard input
    pub(crate) file: PathBuf,
    /// Where to write
    #[arg(short, value_name = "OUT", default_value = "-")]
    pub(crate) output: PathBuf,
}

#[derive(Debug, Args)]
pub(crate) struct Opt {
    /// mirl text or LLVM IR text; `-` is standard input
    pub(crate) file: PathBuf,
    /// Where to write
    #[arg(short, value_name = "OUT", default_value = "-")]
    pub(crate) output: PathBuf,
    /// The passes to run, in order [default: those of the level]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = pass)]
    pub(crate) passes: Option<Vec<Pass>>,
    /// 0, 2 or s; 1 and 3 mean 2, and z means s
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = level, overrides_with = "level")]
    pub(crate) level: OptLevel,
    #[command(flatten)]
    pub(crate) machine: Machine,
}

#[derive(Debug, Args)]
pub(crate) struct Abi {
    /// A signature in mirl text, after a `type` definition for each struct and union in it
    pub(crate) signature: String,
    #[command(flatten)]
    pub(crate) machine: Machine,
}

#[derive(Debug, Args)]
pub(crate) struct Compilation {
    /// 0, 2 or s; 1 and 3 mean 2, and z means s
    #[arg(short = 'O', value_name = "LEVEL", default_value = "0", value_parser = level, overrides_with = "level")]
    pub(crate) level: OptLevel,
    /// How many threads compile [default: one per core]
    #[arg(short = 'j', value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub(crate) machine: Machine,
    /// Print the time of each step to standard error
    #[arg(long)]
    pub(crate) time_passes: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Machine {
    /// A built-in target, or a row in a .ron file [default: what the input states, or wasm32]
    #[arg(long, value_name = "NAME | FILE.ron")]
    pub(crate) target: Option<String>,
    /// Features to turn on or off, such as +simd128,-sign-ext
    #[arg(long = "feature", value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = feature)]
    pub(crate) features: Vec<FeatureChange>,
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

fn pass(text: &str) -> Result<Pass, String> {
    Pass::ALL.iter().copied().find(|pass| pass.name() == text).ok_or_else(|| {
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
