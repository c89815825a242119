//! Compiles a source as the command line asks.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use mirl::internal::{Timings, compile_program};
use mirl::{Compiled, OptLevel, Options, Warning};

use super::{ct, target, trace};
use crate::arguments::Compilation;
use crate::failure::{self, Failure};
use crate::input::Input;
use crate::source::Source;
use crate::{findings, libraries};

/// `fallback` is the row for an input that names none. The flags are added to `options`.
pub(super) fn compile(
    source: &Source,
    flags: &Compilation,
    options: Options,
    fallback: &str,
) -> Result<Compiled, Failure> {
    let timings = if flags.time_passes { Timings::new(clock) } else { Timings::default() };
    let mut watch = timings.start();
    let has_policy = !flags.policy.is_empty();
    let options =
        options.level(flags.level).debug(flags.debug).threads(flags.jobs.map_or(0, usize::from));
    let options = options.verify_each(flags.verify_each);
    let mut input = Input::read(source, options.needs_debug_info() || has_policy)?;
    watch.lap("read declarations");
    let options = options.target(target::for_input(source, &input, &flags.machine, fallback)?);
    let inputs = libraries::for_module(input.module(), &flags.linking)?;
    let mut options = inputs.into_iter().fold(options, Options::link_with);
    if has_policy || input.module().constant_time_functions().next().is_some() {
        let module;
        (module, options) = ct::marked(source, input, &flags.policy, options)?;
        input = Input::Mirl(module.into());
    }
    options.print_after = trace::print_after(&flags.trace, flags.level != OptLevel::None)?;
    let compiled = match &input {
        Input::Mirl(module) => compile_program(&**module, &options, &timings),
        Input::Llvm(module) => compile_program(&**module, &options, &timings),
    };
    let compiled = compiled.map_err(|error| Failure::of_compilation(source, &error))?;
    let mut messages = findings::Messages::new(source);
    for warning in compiled.warnings() {
        match warning {
            Warning::Unread(finding) => failure::show(&messages.of(finding)),
            _ => failure::warn(warning),
        }
    }
    if flags.time_passes {
        report(&timings.into_totals());
    }
    // The process ends soon, and that frees the declarations faster than one by one.
    std::mem::forget(input);
    Ok(compiled)
}

fn clock() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

fn report(totals: &[(&str, Duration)]) {
    let sum: Duration = totals.iter().map(|(_, time)| time).sum();
    for (step, time) in totals.iter().chain(&[("total", sum)]) {
        let (milliseconds, share) = (time.as_secs_f64() * 1e3, time.div_duration_f64(sum) * 1e2);
        failure::tell(&format!("{step:<18} {milliseconds:9.3} ms {share:5.1}%"));
    }
}
