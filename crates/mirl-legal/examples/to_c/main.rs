//! A second back end: writes a module of mirl text as a C program, from legal IR and its region tree.
//!
//! ```sh
//! cargo run --example to_c -- module.mirl > module.c
//! cc module.c -lm -o module
//! ./module NAME ARGUMENT...
//! ```
//!
//! The program calls exported functions in turn. Their arguments and results are the bits of machine values.

mod backend;

use std::process::ExitCode;

use mirl_ir::{Features, Module, Target};

fn main() -> ExitCode {
    match run() {
        Ok(program) => {
            print!("{program}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<String, backend::Error> {
    let path = std::env::args_os().nth(1).ok_or("usage: to_c FILE.mirl")?;
    let module = Module::parse(&std::fs::read_to_string(path)?)?;
    let features = Features::SIGN_EXT | Features::NONTRAPPING_FPTOINT | Features::BULK_MEMORY;
    backend::write_program(&module, &Target::named("wasm32")?.with_features(features))
}
