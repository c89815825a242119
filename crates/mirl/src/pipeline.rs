//! The one way from IR to bytes.

use mirl_ir::{Module, ModuleSource, Symbol};
use mirl_legal::{Context, FunctionId};
use mirl_target_wasm::{ObjectBuilder, check_target};

use crate::compiled::Compiled;
use crate::error::{Error, gather};
use crate::link::{link_module, write_object};
use crate::options::{Options, OutputKind};
use crate::steps::{Job, Steps};
use crate::timings::Timings;
use crate::workers::Workers;
use crate::{constant_time, optimise};

/// Verifies a module and compiles it.
pub fn compile(module: &Module, options: &Options) -> Result<Compiled, Error> {
    compile_source(module, options)
}

/// Verifies and compiles a module whose bodies are read as they are needed.
///
/// Without optimisation each body is read, compiled and dropped. Only those that constant-time code may run are held.
pub fn compile_source(source: &impl ModuleSource, options: &Options) -> Result<Compiled, Error> {
    let (module, timings) = (source.module(), Timings::new(options.clock));
    let target = options.target_for(module)?;
    check_target(&target)?;
    let mut cx = Context::allowing_constant_time(module, &target)?;

    let held = optimise::for_compilation(source, &mut cx, options, &timings)?;

    let job = Job::new(&cx, &held, options, &timings);
    let functions: Vec<Symbol> = cx.functions().collect();
    let mut workers =
        Workers::new(options.threads, functions.len(), || Steps::new(job, source.reader()));
    let outcomes = workers.map(&functions, |steps, &own| steps.compile(FunctionId::Symbol(own)));
    let mut emitted = gather(outcomes.into_iter().map(|outcome| outcome.report(options)))?;

    let steps = workers.first();
    let summaries = emitted.iter_mut().map(|function| function.summary.take());
    let mut warnings = constant_time::check_legal(
        job,
        functions.iter().copied().zip(summaries),
        &mut steps.lowering,
    )?;

    let mut builder = ObjectBuilder::new(&cx)?.fold_identical_code(options.optimises());
    loop {
        for function in emitted.drain(..) {
            builder.add_function(function.code)?;
            warnings.extend(function.warnings);
        }
        let Some(&helper) = builder.missing_helpers().last() else { break };
        emitted.push(steps.compile(FunctionId::Helper(helper)).report(options)?);
    }

    let mut watch = timings.start();
    let output = match options.output {
        OutputKind::Object => write_object(builder, options, &mut watch)?,
        OutputKind::Module => link_module(&cx, builder, options, &mut watch)?,
    };
    Ok(Compiled::new(output, warnings, timings))
}
