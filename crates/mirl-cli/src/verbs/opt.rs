//! `mirl opt`.

use mirl::opt::Pipeline;
use mirl::{OptLevel, Options, PrintAfter};

use super::{target, trace};
use crate::arguments::Opt;
use crate::failure::Failure;
use crate::input::Input;
use crate::output::Output;
use crate::source::Source;

pub(crate) fn opt(arguments: &Opt) -> Result<(), Failure> {
    if arguments.trace.print_after.contains(&PrintAfter::Legalise) {
        return Err(Failure::wrong_call("`opt` stops before the legaliser: use `emit`"));
    }
    let source = Source::read(&arguments.file)?;
    let input = Input::read_for(&source, arguments.debug, target::enabled(&arguments.machine))?;
    let target = target::for_input(&source, &input, &arguments.machine, "wasm32")?;
    input.warn_of_losses();
    let in_place = input.is_mirl_text().then_some(&source);
    let mut module = input.into_module(&source)?;
    // A later compilation of the text must know the model too.
    module.set_relocation_model(target.relocation_model().max(module.relocation_model()));
    let mut options = Options::new().level(arguments.level).target(target);
    if let Some(passes) = &arguments.passes {
        let goal = arguments.level.pipeline().goal();
        options = options.pipeline(Pipeline::new(goal).then(passes.iter().copied()));
    }
    let optimises = arguments.passes.is_some() || arguments.level != OptLevel::None;
    mirl::optimise(&mut module, &trace::apply(&arguments.trace, options, optimises)?)
        .map_err(|error| Failure::of_compilation(&source, &error))?;
    Output::new(&arguments.output, module.to_string().as_bytes()).rewriting(in_place).write()
}
