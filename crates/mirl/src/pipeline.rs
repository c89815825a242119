//! The one way from IR to bytes.

use mirl_ir::{Module, ModuleSource, Symbol};
use mirl_legal::{Context, FunctionId};
use mirl_target_wasm::{ObjectBuilder, check_target};

use crate::compiled::Compiled;
use crate::error::{Error, gather};
use crate::link::{link_module, write_object};
use crate::optimise::FinalBodies;
use crate::options::{Options, OutputKind};
use crate::steps::{Gathered, Job, Steps};
use crate::timings::Timings;
use crate::warning::Warning;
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
    cx.choose_conventions(FinalBodies { held: &held, unread: source.reader() });
    let (builder, warnings) = emit_functions(source, Job::new(&cx, &held, options, &timings))?;
    // The output takes over the memory of those bodies.
    drop(held);

    let mut watch = timings.start();
    let output = match options.output {
        OutputKind::Object => write_object(builder, options, &mut watch)?,
        OutputKind::Module => link_module(&cx, builder, options, &mut watch)?,
    };
    Ok(Compiled::new(output, warnings, timings))
}

/// Takes each function, and each helper that those call, through its steps. Then checks constant time.
fn emit_functions<'m>(
    source: &impl ModuleSource,
    job: Job<'m, '_>,
) -> Result<(ObjectBuilder<'m>, Vec<Warning>), Error> {
    let functions: Vec<Symbol> = job.cx.functions().collect();
    let new_worker = || Steps::new(job, source.reader());
    let mut workers = Workers::new(job.options.threads, functions.len(), new_worker);
    let outcomes = workers.map(&functions, |steps, &own| steps.compile(FunctionId::Symbol(own)));
    let mut gathered = Gathered::new(job)?;
    gather(outcomes.into_iter().map(|outcome| gathered.add(outcome)))?;

    let steps = workers.first();
    while let Some(&helper) = gathered.builder.missing_helpers().last() {
        gathered.add(steps.compile(FunctionId::Helper(helper)))?;
    }

    let mut warnings = constant_time::check_legal(job, gathered.summaries, &mut steps.lowering)?;
    warnings.extend(gathered.warnings);
    Ok((gathered.builder, warnings))
}
