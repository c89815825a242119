//! `mirl opt`.

use mirl::internal::optimise_module;
use mirl::{OptLevel, Options};

use super::{target, trace};
use crate::arguments::Opt;
use crate::failure::Failure;
use crate::input::Input;
use crate::output::Output;
use crate::source::Source;

pub(crate) fn opt(arguments: &Opt) -> Result<(), Failure> {
    let source = Source::read(&arguments.file)?;
    let input = Input::read(&source, arguments.debug)?;
    let target = target::for_input(&source, &input, &arguments.machine, "wasm32")?;
    let in_place = input.is_mirl_text().then_some(&source);
    let mut module = input.into_module(&source)?;
    let mut options = Options::new().level(arguments.level);
    let optimises = arguments.passes.is_some() || arguments.level != OptLevel::None;
    options.print_after = trace::print_after(&arguments.trace, optimises)?;
    optimise_module(&mut module, &target, &options, arguments.passes.as_deref())
        .map_err(|error| Failure::of_compilation(&source, &error))?;
    Output::new(&arguments.output, module.to_string().as_bytes()).rewriting(in_place).write()
}
