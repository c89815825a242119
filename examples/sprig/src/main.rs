//! `sprig engine|copying|leaking SOURCE OUTPUT` compiles a program for one kind of collector.

use std::process::ExitCode;
use std::{env, fs};

use mirl::{OptLevel, Options};
use sprig::Collector;

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let built = match arguments[..] {
        ["engine", source, output] => build(Collector::Engine, source, output),
        ["copying", source, output] => build(Collector::Copying, source, output),
        ["leaking", source, output] => build(Collector::Leaking, source, output),
        _ => {
            eprintln!("usage: sprig engine|copying|leaking SOURCE OUTPUT");
            return ExitCode::from(2);
        }
    };
    built
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn build(collector: Collector, source: &str, output: &str) -> sprig::Result<()> {
    let text = fs::read_to_string(source).map_err(|error| format!("{source}: {error}"))?;
    let module = sprig::translate(&text, collector)?;
    Ok(fs::write(output, mirl::compile(&module, &Options::new().level(OptLevel::Speed))?.bytes())?)
}
