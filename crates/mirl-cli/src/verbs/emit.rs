//! `mirl emit`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mirl::{Options, OutputKind};
use mirl_object::FEATURES_SECTION;

use super::compile::compile;
use crate::arguments::Emit;
use crate::failure::Failure;
use crate::output::Output;
use crate::source::{Source, is_standard};
use crate::{output, size_report};

pub(crate) fn emit(arguments: &Emit) -> Result<(), Failure> {
    if let Some(word) = arguments.compilation.linking.first_request().filter(|_| arguments.object) {
        return Err(Failure::wrong_call(format_args!("-c links nothing, so `{word}` has no use")));
    }
    let path = arguments.output.clone().unwrap_or_else(|| default_path(arguments));
    if !arguments.wat {
        output::refuse_terminal(&path, "name a file with -o, or ask for text with --wat")?;
    }
    let kind = if arguments.object { OutputKind::Object } else { OutputKind::Module };
    let (mut options, map_path) = (
        Options::new().output(kind).report_sizes(arguments.size_report),
        path.with_added_extension("map"),
    );
    if arguments.source_map {
        if output::is_stream(&path) {
            return Err(Failure::wrong_call(
                "a source map goes beside the module: name a file with -o",
            ));
        }
        options = options.source_map(&relative_url(&map_path));
    }
    let compiled =
        compile(&Source::read(&arguments.file)?, &arguments.compilation, options, "wasm32")?;
    if let Some(sizes) = compiled.sizes() {
        size_report::tell(sizes, compiled.contents().size());
    }
    if arguments.wat {
        return output::write(&path, &text_of(compiled.bytes())?);
    }
    let map = compiled.source_map().map(|map| Output::new(&map_path, map.as_bytes()));
    output::write_together(
        [Output::new(&path, compiled.contents().borrowed())].into_iter().chain(map),
    )
}

fn text_of(module: &[u8]) -> Result<Vec<u8>, Failure> {
    let mut text = Text::default();
    wasmprinter::Config::new().print(module, &mut text).map_err(Failure::new)?;
    Ok(text.0)
}

/// WAT without the list of features: that would be an annotation, which older assemblers refuse.
#[derive(Default)]
struct Text(Vec<u8>);

impl wasmprinter::Print for Text {
    fn write_str(&mut self, text: &str) -> io::Result<()> {
        self.0.write_all(text.as_bytes())
    }

    fn print_custom_section(&mut self, name: &str, _: u64, _: &[u8]) -> io::Result<bool> {
        Ok(name == FEATURES_SECTION)
    }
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
