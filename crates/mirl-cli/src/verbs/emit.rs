//! `mirl emit`.

use std::path::{Path, PathBuf};

use mirl::{Options, OutputKind};

use super::compile::compile;
use crate::arguments::Emit;
use crate::failure::Failure;
use crate::source::{Source, is_standard};
use crate::{output, size_report};

pub(crate) fn emit(arguments: &Emit) -> Result<(), Failure> {
    let path = arguments.output.clone().unwrap_or_else(|| default_path(arguments));
    if !arguments.wat {
        output::refuse_terminal(&path, "name a file with -o, or ask for text with --wat")?;
    }
    if is_same_file(&path, &arguments.file) {
        return Err(Failure::wrong_call("the output would overwrite the input"));
    }
    let kind = if arguments.object { OutputKind::Object } else { OutputKind::Module };
    let (mut options, map_path) = (Options::new().output(kind), path.with_added_extension("map"));
    options.reports_sizes = arguments.size_report;
    if arguments.source_map {
        if is_standard(&path) {
            return Err(Failure::wrong_call(
                "a source map goes beside the module: name a file with -o",
            ));
        }
        options = options.source_map(&relative_url(&map_path));
    }
    let compiled =
        compile(&Source::read(&arguments.file)?, &arguments.compilation, options, "wasm32")?;
    if let Some(sizes) = compiled.sizes() {
        size_report::tell(sizes, compiled.bytes().len());
    }
    if let Some(map) = compiled.source_map() {
        output::write(&map_path, map.as_bytes())?;
    }
    let bytes = compiled.into_bytes();
    if arguments.wat {
        return output::write(
            &path,
            wasmprinter::print_bytes(&bytes).map_err(Failure::new)?.as_bytes(),
        );
    }
    output::write(&path, &bytes)
}

fn is_same_file(output: &Path, input: &Path) -> bool {
    let real =
        |path: &Path| path.canonicalize().ok().filter(|_| !is_standard(path) && path.is_file());
    real(output).is_some_and(|output| Some(output) == real(input))
}

/// The URL of a file, as seen from its own folder.
fn relative_url(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    path.file_name().unwrap_or_default().as_encoded_bytes().iter().map(escape).collect()
}

/// In the present folder, as with a C compiler, and never the input itself.
fn default_path(arguments: &Emit) -> PathBuf {
    let Some(name) =
        arguments.file.file_name().filter(|_| !arguments.wat && !is_standard(&arguments.file))
    else {
        return "-".into();
    };
    let (name, extension) = (Path::new(name), if arguments.object { "o" } else { "wasm" });
    if name.extension().is_some_and(|own| own == extension) {
        name.with_added_extension(extension)
    } else {
        name.with_extension(extension)
    }
}
