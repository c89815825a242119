//! Rewrites the module on standard input, and runs it before and after. `cargo xtask fuzz` calls this.
//!
//! Input that is no module decides a random one. With `--print`, that module is written out and not run.
//! With `--trace`, all that the original did is listed.

use std::io::{self, Read, Write};
use std::process::ExitCode;

use mirl_tests::rewriting::{check, generate};

/// The exit code for input that decides no module.
const NO_MODULE: u8 = 2;

fn main() -> io::Result<ExitCode> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let module = if mirl::wasm::is_wasm(&input) { Some(input) } else { generate(&input) };
    let Some(module) = module else { return Ok(NO_MODULE.into()) };
    let has_flag = |flag: &str| std::env::args().any(|word| word == flag);
    if has_flag("--print") {
        return io::stdout().write_all(&module).map(|()| ExitCode::SUCCESS);
    }
    match check(&module) {
        Ok(trace) if has_flag("--trace") => println!("{trace:#?}"),
        Ok(_) => {}
        Err(fault) => {
            eprintln!("{fault}");
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
