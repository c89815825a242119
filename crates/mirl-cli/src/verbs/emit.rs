//! `mirl emit`.

use std::path::{Path, PathBuf};

use mirl::OutputKind;

use super::compile::compile;
use crate::arguments::Emit;
use crate::failure::Failure;
use crate::output;
use crate::source::{Source, is_standard};

pub(crate) fn emit(arguments: &Emit) -> Result<(), Failure> {
    let path = arguments.output.clone().unwrap_or_else(|| default_path(arguments));
    if !arguments.wat {
        output::refuse_terminal(&path, "name a file with -o, or ask for text with --wat")?;
    }
    let kind = if arguments.object { OutputKind::Object } else { OutputKind::Module };
    let bytes = compile(&Source::read(&arguments.file)?, &arguments.compilation, kind, "wasm32")?;
    if arguments.wat {
        return output::write(
            &path,
            wasmprinter::print_bytes(&bytes).map_err(Failure::new)?.as_bytes(),
        );
    }
    output::write(&path, &bytes)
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
