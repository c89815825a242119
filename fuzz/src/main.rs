//! Feeds damaged inputs to mirl's readers, and random programs to its compiler. `cargo xtask fuzz` runs it.
//!
//! The checks run in a second process, so that a hang, a huge allocation or a stack overflow is a finding
//! like any other. Invariant: a seed and a corpus decide every input, whatever the clock does.

mod campaign;
mod checks;
mod corpus;
mod mutate;
mod shrink;
mod subject;
mod verdict;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
enum Role {
    /// Make inputs, and keep those that fail.
    Lead(campaign::Plan),
    /// Check the inputs that arrive on standard input.
    Work {
        /// The `mirl` program, for its engine.
        mirl: PathBuf,
    },
}

fn main() -> ExitCode {
    let outcome = match Role::parse() {
        Role::Lead(plan) => campaign::run(&plan),
        Role::Work { mirl } => worker::serve(&mirl),
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| 0.into())
}
