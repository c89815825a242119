//! `mirl cfg`.

use mirl::internal::draw;

use crate::arguments::Cfg;
use crate::failure::Failure;
use crate::input::Input;
use crate::output;
use crate::source::Source;

pub(crate) fn cfg(arguments: &Cfg) -> Result<(), Failure> {
    let source = Source::read(&arguments.file)?;
    let module = Input::read(&source, false)?.into_module(&source)?;
    module.verify().map_err(|errors| Failure::of_compilation(&source, &errors.into()))?;
    let defined = |name: &String| {
        let function = module.find(name).filter(|&symbol| module.body(symbol).is_some());
        function.ok_or_else(|| Failure::new(format_args!("the input defines no function `{name}`")))
    };
    let functions = match &arguments.function {
        Some(name) => vec![defined(name)?],
        None => module.defined_functions().collect(),
    };
    output::write(&arguments.output, draw(&module, &functions).as_bytes())
}
