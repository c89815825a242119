//! `mirl obj2yaml` and `mirl yaml2obj`.

use mirl_object::{File, YamlOptions};
use mirl_text::LineIndex;

use crate::arguments::{Obj2yaml, Yaml2obj};
use crate::failure::Failure;
use crate::output;
use crate::source::Source;

pub(crate) fn obj2yaml(arguments: &Obj2yaml) -> Result<(), Failure> {
    let source = Source::read(&arguments.file)?;
    if source.bytes.starts_with(b"!<arch>\n") {
        return Err(Failure::at(
            &source,
            None,
            "this is an archive; take its objects out with `ar x`",
        ));
    }
    let file = File::from_bytes(source.bytes).map_err(|error| Failure::at(&source, None, error))?;
    let text = file.to_yaml().map_err(|error| Failure::at(&source, None, error))?;
    output::write(&arguments.output, text.as_bytes())
}

pub(crate) fn yaml2obj(arguments: &Yaml2obj) -> Result<(), Failure> {
    output::refuse_terminal(&arguments.output, "name a file with -o")?;
    let source = Source::read(&arguments.file)?;
    let options = YamlOptions::new().document(arguments.docnum.get());
    let options =
        arguments.macros.iter().fold(options, |options, (name, value)| options.define(name, value));
    let text = source.text()?;
    let file = File::from_yaml(text, &options).map_err(|error| {
        let offset = LineIndex::new(text.as_bytes()).offset(error.line(), error.column());
        Failure::at(&source, Some(offset), error.cause())
    })?;
    output::write(&arguments.output, &file.to_bytes())
}
