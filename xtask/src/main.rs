//! Tasks of the mirl repository.

mod api;
mod bench;
mod benchmark;
mod bitcode;
mod cc;
mod collected;
mod conformance;
mod context;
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
mod packages;
mod playground;
mod self_compile;
mod spirv;
mod tool;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Tasks of the mirl repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the listing of each crate's public API.
    Api {
        /// Write nothing, and fail if they are out of date.
        #[arg(long)]
        check: bool,
    },
    /// Measure mirl beside llc, and print the figures as Markdown.
    Bench(bench::Arguments),
    /// Compare the objects from text and from bitcode, and link bitcode from clang.
    Bitcode {
        /// Instead, write anew the bitcode that the tests keep.
        #[arg(long)]
        write: bool,
    },
    /// Check that `mirl cc` behaves as clang does, and run what it builds.
    Cc,
    /// Run the programs of the language with a collector in node, on the engine's collector.
    Collected,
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
    /// Package each crate, and build the program and the examples from the packages.
    Packages,
    /// Build the playground, and serve it on this machine.
    Playground(playground::Arguments),
    /// Have mirl compile rustc's bitcode of the library, and compare that build's output with the native one's.
    SelfCompile {
        /// The mirl program to compile with, in place of a fresh release build.
        #[arg(long, value_name = "PATH")]
        mirl: Option<std::path::PathBuf>,
    },
    /// Rewrite shaders, validate them, and run them on software Vulkan.
    Spirv(spirv::Arguments),
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let outcome = match Task::parse() {
        Task::Api { check } => api::run(&root, check),
        Task::Bench(arguments) => bench::run(&root, &arguments),
        Task::Bitcode { write } => bitcode::run(&root, write),
        Task::Cc => cc::run(&root),
        Task::Collected => collected::run(&root),
        Task::Conformance(arguments) => conformance::run(&root, &arguments),
        Task::Coverage { programs } => coverage::run(&root, programs),
        Task::Ct { mirl } => ct::run(&root, mirl),
        Task::Debug(arguments) => debug::run(&root, &arguments),
        Task::Docs { check } => docs::run(&root, check),
        Task::Dyld(arguments) => dyld::run(&root, &arguments),
        Task::Fuzz(arguments) => fuzz::run(&root, &arguments),
        Task::Golden { check } => golden::run(&root, check),
        Task::Hosted => hosted::run(&root),
        Task::Interop { seed } => interop::run(&root, seed),
        Task::Link(arguments) => link::run(&root, &arguments),
        Task::Packages => packages::run(&root),
        Task::Playground(arguments) => playground::run(&root, &arguments),
        Task::SelfCompile { mirl } => self_compile::run(&root, mirl),
        Task::Spirv(arguments) => spirv::run(&root, &arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
