//! `mirl cfg`.

use mirl::internal::draw;

use crate::arguments::Cfg;
use crate::failure::Failure;
use crate::input::{Input, defined_function};
use crate::output;
use crate::source::Source;

pub(crate) fn cfg(arguments: &Cfg) -> Result<(), Failure> {
    let source = Source::read(&arguments.file)?;
    let module = Input::read(&source, false)?.into_verified_module(&source)?;
    let functions = match &arguments.function {
        Some(name) => vec![defined_function(&module, name)?],
        None => module.defined_functions().collect(),
    };
    output::write(&arguments.output, draw(&module, &functions).as_bytes())
}
