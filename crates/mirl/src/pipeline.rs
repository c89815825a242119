//! The one way from IR to bytes.

use mirl_ir::{Module, ModuleSource, Symbol, Target};
use mirl_legal::{Context, FunctionId};
use mirl_target_wasm::ObjectBuilder;
use mirl_target_wasm::internal::check_target;

use crate::compiled::Compiled;
use crate::error::{Error, gather};
use crate::incremental::{Entry, Kept, KeptCode};
use crate::link::{link_module, write_object};
use crate::link_options::function_table;
use crate::optimise::FinalBodies;
use crate::options::{Options, OutputKind};
use crate::originals::Originals;
use crate::source::Source;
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
    run(source, options, None)
}

/// Compiles, and passes over what is `kept` from earlier compilations. That takes a module that holds its bodies.
pub(crate) fn run(
    source: &dyn Source,
    options: &Options,
    kept: Option<&mut Kept>,
) -> Result<Compiled, Error> {
    let (module, timings) = (source.declarations(), Timings::new(options.clock));
    let target = options.target_for(module)?;
    check_target(&target)?;
    match optimise::with_changed_signatures(source, &target, options, &timings) {
        Some(changed) => run_for(&changed, source, &target, options, timings, kept),
        None => run_for(source, source, &target, options, timings, kept),
    }
}

/// Compiles `source`, which is `original` or what has become of that.
fn run_for(
    source: &dyn Source,
    original: &dyn Source,
    target: &Target,
    options: &Options,
    timings: Timings,
    kept: Option<&mut Kept>,
) -> Result<Compiled, Error> {
    let mut cx = Context::allowing_constant_time(source.declarations(), target)?;
    let (bodies, code) = kept.map(|kept| kept.follow(&cx)).unzip();

    let held = optimise::for_compilation(source, &mut cx, options, &timings, bodies)?;
    cx.choose_conventions(FinalBodies { held: &held, unread: source.bodies() });
    let table = function_table(source.declarations(), target, options);
    cx.find_collectors(FinalBodies { held: &held, unread: source.bodies() }, table);
    let (builder, warnings) =
        emit_functions(source, Job::new(&cx, &held, options, &timings), code)?;
    // The output takes over the memory of those bodies.
    drop(held);

    let mut watch = timings.start();
    let originals = Originals::choose(original, &cx, &builder, options);
    let wider = originals.as_ref().map(|originals| originals.context(&cx)).transpose()?;
    let (cx, builder) = match originals.as_ref().zip(wider.as_ref()) {
        Some((originals, wider)) => (wider, originals.builder(wider, &builder)?),
        None => (&cx, builder),
    };
    let output = match options.output {
        OutputKind::Object => write_object(builder, options, &mut watch)?,
        OutputKind::Module => link_module(cx, builder, options, &mut watch)?,
    };
    Ok(Compiled::new(output, warnings, timings))
}

/// Takes each function, and each helper that those call, through its steps. Then checks constant time.
fn emit_functions<'m>(
    source: &dyn Source,
    job: Job<'m, '_>,
    mut kept: Option<&mut KeptCode>,
) -> Result<(ObjectBuilder<'m>, Vec<Warning>), Error> {
    let functions: Vec<Symbol> = match &mut kept {
        Some(kept) => kept.missing(job),
        None => job.cx.functions().collect(),
    };
    let new_worker = || Steps::new(job, source.bodies());
    let mut workers = Workers::new(job.options.threads, functions.len(), new_worker);
    let mut gathered = Gathered::new(job)?;
    match kept {
        Some(kept) => {
            let made = workers.map(&functions, |steps, &own| {
                let outcome = steps.compile(FunctionId::Symbol(own));
                (outcome.result.as_ref().ok().and_then(|it| Entry::new(job, own, it)), outcome)
            });
            let mut made = made.into_iter();
            gather(job.cx.functions().map(|own| {
                gathered.add(kept.get(job, own).map(Into::into).unwrap_or_else(|| {
                    let (entry, outcome) = made.next().expect("what was missing has been made");
                    kept.set(own, entry);
                    outcome
                }))
            }))?;
        }
        None => {
            let made =
                workers.map(&functions, |steps, &own| steps.compile(FunctionId::Symbol(own)));
            gather(made.into_iter().map(|outcome| gathered.add(outcome)))?;
        }
    }

    let steps = workers.first();
    while let Some(&helper) = gathered.builder.missing_helpers().last() {
        gathered.add(steps.compile(FunctionId::Helper(helper)))?;
    }

    let mut warnings = constant_time::check_legal(job, gathered.summaries, &mut steps.lowering)?;
    warnings.extend(gathered.warnings);
    Ok((gathered.builder, warnings))
}
