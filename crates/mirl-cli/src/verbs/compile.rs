//! Compiles a source as the command line asks.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use mirl::{Compiled, ModuleSource, OptLevel, Options, Overlay, Warning};

use super::{target, trace};
use crate::arguments::Compilation;
use crate::failure::{self, Failure};
use crate::findings;
use crate::input::Input;
use crate::policy::Policy;
use crate::source::Source;

/// `fallback` is the row for an input that names none. The flags are added to `options`.
pub(super) fn compile(
    source: &Source,
    flags: &Compilation,
    options: Options,
    fallback: &str,
) -> Result<Compiled, Failure> {
    let has_policy = !flags.policy.is_empty();
    let options =
        options.level(flags.level).debug(flags.debug).threads(flags.jobs.map_or(0, usize::from));
    let options = if flags.time_passes { options.time_steps(clock) } else { options };
    let start = clock();
    let debug = options.needs_debug_info() || has_policy;
    let mut input = Input::read_for(source, debug, target::enabled(&flags.machine))?;
    let reading = ("read declarations", clock() - start);
    let options = options.target(target::for_input(source, &input, &flags.machine, fallback)?);
    let options = if flags.machine.pic { options.pic(true) } else { options };
    let (options, link) = flags.linking.apply(input.module(), flags, options)?;
    let options = trace::apply(&flags.trace, options, flags.level != OptLevel::None)?;

    let compiled = match &mut input {
        Input::Mirl(module) if has_policy || module.constant_time_functions().next().is_some() => {
            let options = flags.policy.apply_to_whole(source, module, options)?;
            compile_as_is(source, &**module, &options)?
        }
        Input::Mirl(module) => compile_as_is(source, &**module, &options)?,
        Input::Llvm(module) => compile_stream(source, &**module, &flags.policy, options)?,
        Input::Wasm(module) => compile_stream(source, &**module, &flags.policy, options)?,
    };
    input.warn_of_losses();
    let mut messages = findings::Messages::new(source);
    for warning in compiled.warnings() {
        match warning {
            Warning::Unread(finding) => failure::show(&messages.of(finding)),
            _ => failure::warn(warning),
        }
    }
    link.check_warnings(compiled.warnings().iter().any(|it| matches!(it, Warning::Link(_))))?;
    if flags.time_passes {
        report(&[&[reading], compiled.timings()].concat());
    }
    // The process ends soon, and that frees the declarations faster than one by one.
    std::mem::forget(input);
    Ok(compiled)
}

/// Compiles a module whose bodies are still to be read, under the secret annotations of `policy`.
fn compile_stream(
    source: &Source,
    module: &impl ModuleSource,
    policy: &Policy,
    options: Options,
) -> Result<Compiled, Failure> {
    if policy.is_empty() {
        return compile_as_is(source, module, &options);
    }
    let mut annotated = Overlay::new(module);
    let options = policy.apply_to_stream(source, &mut annotated, options)?;
    compile_as_is(source, &annotated, &options)
}

fn compile_as_is(
    source: &Source,
    module: &impl ModuleSource,
    options: &Options,
) -> Result<Compiled, Failure> {
    mirl::compile_source(module, options).map_err(|error| Failure::of_compilation(source, &error))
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
