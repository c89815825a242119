//! `toy SOURCE OUTPUT [LIBRARY]...` compiles a program, and links it with objects and archives of C.

use std::process::ExitCode;
use std::{env, fs};

use mirl::{LinkInput, OptLevel, Options};

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [source, output, libraries @ ..] = arguments.as_slice() else {
        eprintln!("usage: toy SOURCE OUTPUT [LIBRARY]...");
        return ExitCode::from(2);
    };
    match build(source, output, libraries) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build(source: &str, output: &str, libraries: &[String]) -> toy::Result<()> {
    let read = |path: &str| fs::read(path).map_err(|error| format!("{path}: {error}"));
    let module = toy::translate(source, &String::from_utf8(read(source)?)?)?;
    let mut options = Options::new().level(OptLevel::Speed).debug(true);
    options = options.link(|link| link.export_table = true);
    for library in libraries {
        options = options.link_with(LinkInput::new(library, read(library)?));
    }
    Ok(fs::write(output, mirl::compile(&module, &options)?.bytes())?)
}
