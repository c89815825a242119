//! The IR as a front end meets it: the text form, the verifier and the builder.

mod builder;
mod constants;
mod editor;
mod forks;
mod heap;
mod layout;
mod merge;
mod mistakes;
mod rows;
mod syntax_errors;
mod text;
mod variables;
mod verifier;
mod views;

use proptest::test_runner::{Config, RngSeed};

/// The same `cases` on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
