//! The way from IR to bytes.

use std::sync::OnceLock;

use mirl_ir::analysis::Cfg;
use mirl_ir::{Linkage, Module, ModuleSource, Symbol, Verified};
use mirl_legal::internal::Legal;
use mirl_legal::{Context, is_libcall};
use mirl_opt::internal::reachable_symbols;
use mirl_target_wasm::internal::{Assembly, Contents, Descriptions, Encoded, Sizes};

use crate::constant_time::legalise_and_check;
use crate::error::{Error, gather};
use crate::optimise::{Optimised, optimise};
use crate::options::{OptLevel, Options, OutputKind};
use crate::steps::{Back, Form, Front};
use crate::timings::Timings;
use crate::warning::Warning;
use crate::workers::Workers;

/// The output of a compilation.
#[derive(Debug)]
pub struct Compiled {
    contents: Contents<'static>,
    /// The contents with their long runs of zeros, if they have any and someone has asked.
    spelled: OnceLock<Vec<u8>>,
    source_map: Option<String>,
    warnings: Vec<Warning>,
    sizes: Option<Sizes>,
}

impl Compiled {
    /// The module or object, in binary form.
    pub fn bytes(&self) -> &[u8] {
        let spell = || self.spelled.get_or_init(|| self.contents.borrowed().into_vec()).as_slice();
        self.contents.as_bytes().unwrap_or_else(spell)
    }

    /// The same, to keep.
    pub fn into_bytes(self) -> Vec<u8> {
        self.spelled.into_inner().unwrap_or_else(|| self.contents.into_vec())
    }

    /// The source map as JSON, if one was [asked for](Options::source_map) and the output is a final module.
    pub fn source_map(&self) -> Option<&str> {
        self.source_map.as_deref()
    }

    /// What is suspect, but did not stop the compilation.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    #[doc(hidden)]
    pub fn contents(&self) -> &Contents<'static> {
        &self.contents
    }

    #[doc(hidden)]
    pub fn sizes(&self) -> Option<&Sizes> {
        self.sizes.as_ref()
    }
}

/// Verifies a module and compiles it.
pub fn compile(module: &Module, options: &Options) -> Result<Compiled, Error> {
    compile_program(module, options, &Timings::default())
}

/// Compiles a module whose bodies are read as they are needed.
pub fn compile_program(
    program: &impl ModuleSource,
    options: &Options,
    timings: &Timings,
) -> Result<Compiled, Error> {
    let module = program.module();
    let target = options.target_for(module)?;
    module.verify_declarations()?;
    let mut cx = Context::new(module, &target)?;

    let mut warnings = Vec::new();
    let codes =
        if options.level == OptLevel::None && module.constant_time_functions().next().is_none() {
            compile_directly(program, &cx, options, timings)?
        } else {
            let is_root = |symbol| {
                options.level == OptLevel::None
                    || module.declaration(symbol).linkage != Linkage::Local
                        && is_libcall(module.name(symbol))
            };
            let optimised = optimise(program, &target, options, None, is_root, timings)?;
            if options.level != OptLevel::None {
                let is_needed = reachable_symbols(module, &optimised.functions, is_root);
                cx.retain(|symbol| is_needed[symbol]);
            }
            let mut watch = timings.start();
            let checked = legalise_and_check(&optimised, &cx, options, &mut warnings)?;
            watch.lap("constant time");
            compile_optimised(&optimised, checked, &cx, options, timings)?
        };
    for (caller, code) in cx.functions().zip(&codes) {
        let callees = code.discouraged_callees.iter();
        warnings.extend(callees.filter_map(|&callee| Warning::of_call(module, caller, callee)));
    }

    let mut watch = timings.start();
    let assembly = Assembly::new(&cx, codes, options.level != OptLevel::None)?;
    watch.lap("assemble");
    let wanted = Descriptions {
        dwarf: options.debug,
        source_map_url: options.source_map.as_deref(),
        sizes: options.reports_sizes,
    };
    let emitted = match options.output {
        OutputKind::Object => assembly.write(wanted)?,
        OutputKind::Module => assembly.link(&options.link_inputs, wanted)?,
    };
    watch.lap(if options.output == OutputKind::Object { "write" } else { "link" });
    warnings.extend(emitted.warnings.into_iter().map(Warning::Link));
    Ok(Compiled {
        contents: emitted.contents,
        spelled: OnceLock::new(),
        source_map: emitted.source_map,
        warnings,
        sizes: emitted.sizes,
    })
}

/// Each function goes through all its steps while it is hot in the cache, and only its encoding is kept.
fn compile_directly(
    program: &impl ModuleSource,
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
        let verified = front.read(cx.module, symbol, &mut watch)?;
        back.emit(symbol, Form::Verified(verified), &mut watch)
    }))
}

/// The `checked` functions, in the order of their symbols, are legal already.
fn compile_optimised(
    optimised: &Optimised,
    checked: Vec<(Symbol, Legal)>,
    cx: &Context<'_>,
    options: &Options,
    timings: &Timings,
) -> Result<Vec<Encoded>, Error> {
    let mut checked = checked.into_iter().peekable();
    let jobs: Vec<_> = cx
        .functions()
        .map(|symbol| {
            (symbol, checked.next_if(|(own, _)| *own == symbol).map(|(_, legal)| Box::new(legal)))
        })
        .collect();
    let mut workers =
        Workers::new(options.threads, jobs.len(), || (Cfg::default(), Back::new(cx, options)));
    gather(workers.map(jobs, |(cfg, back), (symbol, mut legal)| {
        let mut watch = timings.start();
        let form = match &mut legal {
            Some(legal) => Form::Legal(legal),
            None => {
                cfg.compute(optimised.body(symbol));
                Form::Verified(Verified::assume(cx.module, symbol, optimised.body(symbol), cfg))
            }
        };
        back.emit(symbol, form, &mut watch)
    }))
}
