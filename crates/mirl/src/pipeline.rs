//! The way from IR to bytes.

use mirl_ir::Module;
use mirl_ir::internal::{Cfg, Program, verify_declarations};
use mirl_legal::internal::{Context, Routine};
use mirl_opt::internal::{Functions, reachable_symbols};
use mirl_target_wasm::internal::{Assembly, Descriptions, Emitted, Encoded};

use crate::error::{Error, gather};
use crate::optimise::optimise;
use crate::options::{OptLevel, Options, OutputKind, stated_target};
use crate::steps::{Back, Front};
use crate::timings::Timings;
use crate::workers::Workers;

/// The output of a compilation.
#[derive(Debug)]
pub struct Compiled(Emitted);

impl Compiled {
    /// The module or object, in binary form.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The same, to keep.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0.bytes
    }

    /// The source map as JSON, if one was [asked for](Options::source_map) and the output is a final module.
    pub fn source_map(&self) -> Option<&str> {
        self.0.source_map.as_deref()
    }

    /// What is suspect, but did not stop the compilation.
    pub fn warnings(&self) -> impl Iterator<Item = &impl std::fmt::Display> {
        self.0.warnings.iter()
    }
}

/// Verifies a module and compiles it.
pub fn compile(module: &Module, options: &Options) -> Result<Compiled, Error> {
    compile_program(module, options, &Timings::default())
}

/// Compiles a module whose bodies are read as they are needed.
pub fn compile_program(
    program: &impl Program,
    options: &Options,
    timings: &Timings,
) -> Result<Compiled, Error> {
    let module = program.module();
    let target = options.target.clone().map_or_else(|| stated_target(module, "wasm32"), Ok)?;
    verify_declarations(module)?;
    let mut cx = Context::new(module, &target)?;

    let codes = if options.level == OptLevel::None {
        compile_directly(program, &cx, options, timings)?
    } else {
        let functions = optimise(program, &target, options, None, timings)?;
        let is_needed = reachable_symbols(module, &functions, |symbol| {
            Routine::may_be_called(module.name(symbol))
        });
        cx.retain(|symbol| is_needed[symbol]);
        compile_optimised(&functions, &cx, options, timings)?
    };

    let mut watch = timings.start();
    let assembly = Assembly::new(&cx, codes, options.level != OptLevel::None)?;
    watch.lap("assemble");
    let wanted =
        Descriptions { dwarf: options.debug, source_map_url: options.source_map.as_deref() };
    let emitted = match options.output {
        OutputKind::Object => assembly.write(wanted)?,
        OutputKind::Module => assembly.link(&options.link_inputs, wanted)?,
    };
    watch.lap(if options.output == OutputKind::Object { "write" } else { "link" });
    Ok(Compiled(emitted))
}

/// Each function goes through all its steps while it is hot in the cache, and only its encoding is kept.
fn compile_directly(
    program: &impl Program,
    cx: &Context<'_>,
    options: &Options,
    timings: &Timings,
) -> Result<Vec<Encoded>, Error> {
    let symbols: Vec<_> = cx.functions().collect();
    let mut workers = Workers::new(options.threads, symbols.len(), || {
        (Front::new(program.reader()), Back::new(cx, options))
    });
    gather(workers.map(&symbols, |(front, back), &symbol| {
        let mut watch = timings.start();
        let (body, cfg) = front.read(cx.module, symbol, &mut watch)?;
        back.emit(symbol, body, cfg, &mut watch)
    }))
}

fn compile_optimised(
    functions: &Functions,
    cx: &Context<'_>,
    options: &Options,
    timings: &Timings,
) -> Result<Vec<Encoded>, Error> {
    let symbols: Vec<_> = cx.functions().collect();
    let mut workers =
        Workers::new(options.threads, symbols.len(), || (Cfg::default(), Back::new(cx, options)));
    gather(workers.map(&symbols, |(cfg, back), &symbol| {
        let (mut watch, body) =
            (timings.start(), &functions[symbol].as_ref().expect("it was optimised").body);
        cfg.compute(body);
        back.emit(symbol, body, cfg, &mut watch)
    }))
}
