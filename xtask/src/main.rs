//! Chores of the mirl repository.

mod docs;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

/// Chores of the mirl repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Write the generated parts of the docs.
    Docs {
        /// Write nothing, and fail if they are out of date.
        #[arg(long)]
        check: bool,
    },
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let outcome = match Chore::parse() {
        Chore::Docs { check } => docs::run(&root, check),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
