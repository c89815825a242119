//! Chores of the mirl repository.

mod api;
mod bench;
mod conformance;
mod coverage;
mod ct;
mod debug;
mod docs;
mod dyld;
mod fuzz;
mod gdb;
mod generated;
mod golden;
mod hosted;
mod interop;
mod link;
mod race;
mod spirv;
mod tool;
mod workshop;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Chores of the mirl repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Write the listing of each crate's public API.
    Api {
        /// Write nothing, and fail if they are out of date.
        #[arg(long)]
        check: bool,
    },
    /// Measure mirl beside llc, and print the figures as Markdown.
    Bench(bench::Arguments),
    /// Compare mirl with LLVM on GCC's execute tests, Csmith's programs, and the tests of expat, cJSON and lz4.
    Conformance(conformance::Arguments),
    /// List the lines of the back end that no random program reaches.
    Coverage {
        /// How many programs to compile.
        #[arg(long, default_value_t = 1000)]
        programs: u64,
    },
    /// Check the constant-time verdicts on real cryptography.
    Ct {
        /// The mirl program to check, in place of this workspace's own.
        #[arg(long, value_name = "PATH")]
        mirl: Option<std::path::PathBuf>,
    },
    /// Check debug information with llvm-dwarfdump and gdb.
    Debug(debug::Arguments),
    /// Write the generated parts of the docs.
    Docs {
        /// Write nothing, and fail if they are out of date.
        #[arg(long)]
        check: bool,
    },
    /// Load the native objects of clang and gcc, and run them on the host, under qemu and under gdb.
    Dyld(dyld::Arguments),
    /// Feed damaged inputs to every reader, and random programs to the compiler.
    Fuzz(fuzz::Arguments),
    /// Write the tables of the C ABI, and compare them with clang's answers.
    Golden {
        /// Write nothing, and fail if they are out of date.
        #[arg(long)]
        check: bool,
    },
    /// Build the library for wasm32-unknown-unknown, and compare its output with the native build's.
    Hosted,
    /// Link mirl's objects with clang's and with wasi-libc, and run them.
    Interop {
        /// The seed of the random signatures.
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Link C and C++ programs with mirl in the place of wasm-ld, and compare the YAML form with LLVM's.
    Link(link::Arguments),
    /// Rewrite shaders, validate them, and run them on software Vulkan.
    Spirv(spirv::Arguments),
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let outcome = match Chore::parse() {
        Chore::Api { check } => api::run(&root, check),
        Chore::Bench(arguments) => bench::run(&root, &arguments),
        Chore::Conformance(arguments) => conformance::run(&root, &arguments),
        Chore::Coverage { programs } => coverage::run(&root, programs),
        Chore::Ct { mirl } => ct::run(&root, mirl),
        Chore::Debug(arguments) => debug::run(&root, &arguments),
        Chore::Docs { check } => docs::run(&root, check),
        Chore::Dyld(arguments) => dyld::run(&root, &arguments),
        Chore::Fuzz(arguments) => fuzz::run(&root, &arguments),
        Chore::Golden { check } => golden::run(&root, check),
        Chore::Hosted => hosted::run(&root),
        Chore::Interop { seed } => interop::run(&root, seed),
        Chore::Link(arguments) => link::run(&root, &arguments),
        Chore::Spirv(arguments) => spirv::run(&root, &arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
