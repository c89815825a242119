//! Reads the bodies that the optimiser needs, and spreads its work over threads.

use std::sync::Arc;

use mirl_ir::{BodyReader, BodyView, Linkage, Module, Symbol, Target};
use mirl_legal::is_libcall;
use mirl_opt::Pipeline;
use mirl_opt::internal::{
    Batch, Context, Functions, Optimised, Optimiser, change_signatures, constant_time_closure,
};

use crate::error::{Error, gather};
use crate::incremental::KeptBodies;
use crate::link_options::named_symbols;
use crate::options::{Options, PrintAfter};
use crate::source::{Bodies, Source};
use crate::steps::Reader;
use crate::timings::Timings;
use crate::workers::Workers;

/// Verifies a module, and replaces each body with what the passes of `options` make of it. No definition is removed.
/// If the module is standalone or has heap types, the signatures of its local functions may change.
///
/// # Errors
/// If the module does not verify, or a pass breaks it. The module then stays as it was.
pub fn optimise(module: &mut Module, options: &Options) -> Result<(), Error> {
    let (target, pipeline) = (options.target_of_ir(module)?, options.passes());
    module.verify_declarations()?;
    let request =
        Request { target: &target, pipeline: &pipeline, options, timings: &Timings::default() };
    let changed = with_changed_signatures(&*module, &target, options, request.timings);
    let optimised = request.run(changed.as_ref().unwrap_or(module), Scope::All, &|_| true, None)?;
    changed.into_iter().for_each(|changed| *module = changed);
    optimised.store_in(module);
    Ok(())
}

/// The whole module, once the signatures of its local functions are changed, if the passes of `options` start with that.
/// `None` too if it has a fault, which is reported by whatever reads it next.
pub(crate) fn with_changed_signatures(
    source: &dyn Source,
    target: &Target,
    options: &Options,
    timings: &Timings,
) -> Option<Module> {
    let (module, pipeline) = (source.declarations(), options.passes());
    pipeline.may_change_signatures(module).then(|| module.verify_declarations().ok())??;
    let symbols = pipeline.functions(module);
    let mut workers = Workers::new(options.threads, symbols.len(), || Reader::new(source.bodies()));
    let bodies = workers.map(&symbols, |reader, &own| {
        let verified = reader.read(module, own, &mut timings.start()).ok()?;
        Some(module.body(own).is_none().then(|| verified.body().to_body()))
    });
    let (mut changed, mut watch) = (module.clone(), timings.start());
    for (&own, body) in symbols.iter().zip(bodies) {
        body?.into_iter().for_each(|body| changed.set_body(own, body));
    }
    change_signatures(&mut changed, target);
    watch.lap("optimise");
    Some(changed)
}

/// The bodies that a compilation holds in memory. Above `-O0`, `cx` loses the definitions that nothing needs any more.
pub(crate) fn for_compilation(
    source: &dyn Source,
    cx: &mut mirl_legal::Context<'_>,
    options: &Options,
    timings: &Timings,
    kept: Option<&mut KeptBodies>,
) -> Result<Optimised, Error> {
    let (module, pipeline) = (source.declarations(), options.passes());
    let request = Request { target: cx.target(), pipeline: &pipeline, options, timings };
    if options.optimises() {
        // The link may ask for a symbol by name, and the legaliser may yet add a call of a libcall.
        let named = named_symbols(module, cx.target(), options);
        let is_root = |symbol| {
            module.declaration(symbol).linkage != Linkage::Local
                && (named.contains(&symbol) || is_libcall(module.name(symbol)))
        };
        let optimised = request.run(source, Scope::All, &is_root, kept)?;
        cx.retain(optimised.needed(module, &is_root));
        Ok(optimised)
    } else if options.pipeline.is_some() {
        request.run(source, Scope::All, &|_| true, kept)
    } else if module.constant_time_functions().next().is_some() {
        request.run(source, Scope::ConstantTime, &|_| true, kept)
    } else {
        Ok(Optimised::default())
    }
}

/// Gives the bodies that are legalised: the optimiser's where it holds one, and else the source's.
pub(crate) struct FinalBodies<'a> {
    pub(crate) held: &'a Optimised,
    pub(crate) unread: Bodies<'a>,
}

impl BodyReader for FinalBodies<'_> {
    type Error = Error;

    fn read(&mut self, function: Symbol) -> Result<Option<BodyView<'_>>, Error> {
        match self.held.body(function) {
            Some(body) => Ok(Some(body.into())),
            None => self.unread.read(function),
        }
    }
}

/// Which functions go through the optimiser.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    All,
    /// Those that constant-time code may run.
    ConstantTime,
}

/// One run of a pipeline.
pub(crate) struct Request<'a> {
    pub(crate) target: &'a Target,
    pub(crate) pipeline: &'a Pipeline,
    pub(crate) options: &'a Options,
    pub(crate) timings: &'a Timings,
}

impl Request<'_> {
    /// The declarations are verified already. A function that nothing needs any more may be left without a body,
    /// unless `is_root` says that it is needed.
    pub(crate) fn run(
        &self,
        source: &dyn Source,
        scope: Scope,
        is_root: &dyn Fn(Symbol) -> bool,
        mut kept: Option<&mut KeptBodies>,
    ) -> Result<Optimised, Error> {
        let Self { target, pipeline, options, timings } = *self;
        let (module, watched) = (source.declarations(), options.watched_passes());
        let (cx, symbols) =
            (Context::new(module, target, pipeline.goal()), pipeline.functions(module));
        let mut workers = Workers::new(options.threads, symbols.len(), || {
            (Reader::new(source.bodies()), Optimiser::new(&cx, pipeline, &watched))
        });

        let known = |own| kept.as_ref()?.admitted(own);
        let admit = |(reader, optimiser): &mut (Reader<'_>, Optimiser<'_>), symbol| {
            let mut watch = timings.start();
            let function = optimiser.admit(reader.read(module, symbol, &mut watch)?);
            watch.lap("optimise");
            Ok(Arc::new(function))
        };
        let unknown: Vec<_> = symbols.iter().copied().filter(|&own| known(own).is_none()).collect();
        let admit_all =
            |workers: &mut Workers<_>| gather(workers.map(&unknown, |it, &own| admit(it, own)));
        let mut functions = Functions::new();
        match scope {
            Scope::All => {
                symbols.iter().for_each(|&own| functions[own] = known(own));
                let admitted = unknown.iter().zip(admit_all(&mut workers)?);
                admitted.for_each(|(&own, function)| functions[own] = Some(function));
            }
            Scope::ConstantTime => {
                let closure = constant_time_closure(module, |own| {
                    known(own).map_or_else(|| admit(workers.first(), own), Ok)
                });
                // A failure is reported as at any other level: with those of the other functions, in their order.
                functions =
                    closure.map_err(|first| admit_all(&mut workers).err().unwrap_or(first))?;
            }
        }

        if let Some(kept) = &mut kept {
            for (own, function) in functions.iter() {
                function.iter().for_each(|function| kept.keep(module, own, function));
            }
        }

        let memo = kept.map(|kept| &mut kept.optimised);
        Optimised::new(module, pipeline, functions, is_root, memo, |batch: Batch<'_>| {
            let outcomes = workers.map(batch.symbols, |(_, optimiser), &own| {
                let mut watch = timings.start();
                let function = optimiser.optimise(batch, own);
                watch.lap("optimise");
                (own, function, optimiser.take_snapshots())
            });
            gather(outcomes.into_iter().map(|(own, function, snapshots)| {
                for (pass, body) in snapshots {
                    options.print(PrintAfter::Pass(pass), &module.display_function(own, &body));
                }
                Ok(function?)
            }))
        })
    }
}
