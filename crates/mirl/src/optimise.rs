//! Reads every function, and then optimises them level by level up the call graph.

use mirl_ir::internal::Body;
use mirl_ir::{Module, ModuleSource, Symbol, Target};
use mirl_opt::internal::{CallGraph, Context, Functions, Goal, Optimiser, Pass, UseCounts};

use crate::error::{Error, gather};
use crate::options::{OptLevel, Options, PrintAfter};
use crate::steps::Front;
use crate::timings::Timings;
use crate::workers::Workers;

/// The functions' bodies, and who called whom.
pub(crate) struct Optimised {
    pub(crate) functions: Functions,
    pub(crate) graph: CallGraph,
}

impl Optimised {
    pub(crate) fn body(&self, function: Symbol) -> &Body {
        &self.functions[function].as_ref().expect("it is defined").body
    }
}

/// The bodies after `passes`, or after the usual ones. The declarations are verified already.
///
/// A function that nothing needs any more may be left without a body, unless `is_root` says that it is needed.
pub(crate) fn optimise(
    program: &impl ModuleSource,
    target: &Target,
    options: &Options,
    passes: Option<&[Pass]>,
    is_root: impl Fn(Symbol) -> bool,
    timings: &Timings,
) -> Result<Optimised, Error> {
    let module = program.module();
    let cx = Context::new(
        module,
        target,
        if options.level == OptLevel::Size { Goal::Size } else { Goal::Speed },
    );
    let watched = options.print_after.as_ref().map_or(&[][..], |after| &after.passes);
    let is_inlining =
        passes.map_or(options.level != OptLevel::None, |all| all.contains(&Pass::Inline));
    let inline_only: Vec<_> = module.inline_only_functions().filter(|_| is_inlining).collect();
    let symbols: Vec<_> = module.defined_functions().chain(inline_only.iter().copied()).collect();
    let mut workers = Workers::new(options.threads, symbols.len(), || {
        (Front::new(program.reader()), Optimiser::new(&cx, watched))
    });

    let admitted = workers.map(&symbols, |(front, optimiser), &symbol| {
        let mut watch = timings.start();
        let verified = front.read(module, symbol, &mut watch)?;
        let function = Box::new(optimiser.admit(verified.body().storage(), verified.cfg()));
        watch.lap("optimise");
        Ok(function)
    });
    let mut functions = Functions::new();
    symbols
        .iter()
        .zip(gather(admitted)?)
        .for_each(|(&symbol, function)| functions[symbol] = Some(function));

    let graph = CallGraph::new(module, &functions);
    let mut uses = UseCounts::new(module, &graph, is_root);
    let mut run = |functions: &mut Functions, batch: &[Symbol], passes: Option<&[Pass]>| {
        let optimised = workers.map(batch, |(_, optimiser), &symbol| {
            let mut watch = timings.start();
            let passes =
                passes.or_else(|| passes_of_level(options.level, graph.is_guarded(symbol)));
            let function = Box::new(optimiser.optimise(symbol, functions, &graph, passes));
            watch.lap("optimise");
            (function, optimiser.take_snapshots())
        });
        for (&symbol, (function, snapshots)) in batch.iter().zip(optimised) {
            // An earlier function of the batch may have held its last use.
            if functions[symbol].is_some() {
                uses.replace(functions, symbol, function);
            }
            print_snapshots(module, options, symbol, snapshots);
        }
    };
    // A batch is small enough that its old and new bodies together cost little memory.
    for batch in graph.levels().iter().flat_map(|level| level.chunks(256)) {
        run(&mut functions, batch, passes);
    }

    // Nothing is inlined from here on, so no import needs its body, and no query will get a better answer.
    inline_only.iter().for_each(|&import| functions[import] = None);
    if passes.is_none() {
        let is_open = |&it: &Symbol| functions[it].as_ref().is_some_and(|it| it.has_queries);
        let open: Vec<_> = module.defined_functions().filter(is_open).collect();
        run(
            &mut functions,
            &open,
            Some(if is_inlining { Pass::CLOSING } else { &[Pass::CloseQueries] }),
        );
    }
    Ok(Optimised { functions, graph })
}

fn print_snapshots(
    module: &Module,
    options: &Options,
    function: Symbol,
    snapshots: Vec<(Pass, Body)>,
) {
    let Some(PrintAfter { print, .. }) = options.print_after else { return };
    for (pass, body) in snapshots {
        print(&format!("; after {}\n{}", pass.name(), module.display_function(function, &body)));
    }
}

/// `None` for all of them. The constant-time check bounds a loop's counter only once it has left its slot.
fn passes_of_level(level: OptLevel, is_guarded: bool) -> Option<&'static [Pass]> {
    (level == OptLevel::None).then_some(if is_guarded { &[Pass::Promote] } else { &[] })
}

/// Verifies a module, and replaces each body with what `passes`, or those of the level, make of it.
pub fn optimise_module(
    module: &mut Module,
    target: &Target,
    options: &Options,
    passes: Option<&[Pass]>,
) -> Result<(), Error> {
    module.verify_declarations()?;

    let mut functions =
        optimise(module, target, options, passes, |_| true, &Timings::default())?.functions;
    for (symbol, function) in functions.iter_mut() {
        if let Some(function) = function.take() {
            module.set_body(symbol, function.body);
        }
    }
    Ok(())
}
