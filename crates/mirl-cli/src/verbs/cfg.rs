//! `mirl cfg`.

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
    let dot = mirl::draw_cfg(&module, &functions)
        .map_err(|errors| Failure::of_compilation(&source, &errors.into()))?;
    output::write(&arguments.output, dot.as_bytes())
}
