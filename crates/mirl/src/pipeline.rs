//! The way from IR to bytes.

use std::sync::OnceLock;

use mirl_ir::analysis::Cfg;
use mirl_ir::{Linkage, Module, ModuleSource, Symbol, Verified};
use mirl_legal::internal::Legal;
use mirl_legal::{Context, FunctionId, LegalFunction, is_libcall};
use mirl_object::Contents;
use mirl_opt::internal::reachable_symbols;
use mirl_target_wasm::{ObjectBuilder, check_target};

use crate::constant_time::legalise_and_check;
use crate::error::{Error, gather};
use crate::link::{link_module, write_object};
use crate::optimise::{Optimised, optimise};
use crate::options::{OptLevel, Options, OutputKind};
use crate::sizes::Sizes;
use crate::steps::{Back, Emitted, Form, Front};
use crate::timings::Timings;
use crate::warning::Warning;
use crate::workers::Workers;

/// The output of a compilation.
#[derive(Debug)]
pub struct Compiled {
    contents: Contents<'static>,
    /// The contents with their long runs of zeros, if they have any and someone has asked.
    dense: OnceLock<Vec<u8>>,
    source_map: Option<String>,
    warnings: Vec<Warning>,
    sizes: Option<Sizes>,
}

impl Compiled {
    /// The module or object, in binary form.
    pub fn bytes(&self) -> &[u8] {
        let expand = || self.dense.get_or_init(|| self.contents.borrowed().into_vec()).as_slice();
        self.contents.as_bytes().unwrap_or_else(expand)
    }

    /// The same, to keep.
    pub fn into_bytes(self) -> Vec<u8> {
        self.dense.into_inner().unwrap_or_else(|| self.contents.into_vec())
    }

    /// The source map as JSON, if one was [asked for](Options::source_map) and the output is a final module.
    pub fn source_map(&self) -> Option<&str> {
        self.source_map.as_deref()
    }

    /// What is suspect, but did not stop the compilation.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The same bytes, in a form in which long runs of zeros take no memory.
    pub fn contents(&self) -> &Contents<'static> {
        &self.contents
    }

    /// The sizes of the functions and the data, if the options asked for them.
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
    check_target(&target)?;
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

    let mut builder = ObjectBuilder::new(&cx)?.fold_identical_code(options.level != OptLevel::None);
    for emitted in codes {
        builder.add_function(emitted.code)?;
        warnings.extend(emitted.warnings);
    }
    let (mut back, mut watch) = (Back::new(&cx, options), timings.start());
    while let Some(&helper) = builder.missing_helpers().last() {
        builder.add_function(back.emit(Form::Helper(helper), &mut watch)?.code)?;
    }

    let (object, debug_info) = match options.output {
        OutputKind::Object => builder.finish_for_file()?,
        OutputKind::Module => builder.finish_for_link()?,
    };
    watch.lap("assemble");
    let output = match options.output {
        OutputKind::Object => write_object(object, debug_info, options)?,
        OutputKind::Module => link_module(&cx, object, debug_info, options)?,
    };
    watch.lap(if options.output == OutputKind::Object { "write" } else { "link" });
    warnings.extend(output.warnings.into_iter().map(Warning::Link));
    Ok(Compiled {
        contents: output.contents,
        dense: OnceLock::new(),
        source_map: output.source_map,
        warnings,
        sizes: output.sizes,
    })
}

/// Each function goes through all its steps while it is hot in the cache, and only its encoding is kept.
fn compile_directly<'m>(
    program: &impl ModuleSource,
    cx: &'m Context<'m>,
    options: &Options,
    timings: &Timings,
) -> Result<Vec<Emitted<'m>>, Error> {
    let symbols: Vec<_> = cx.functions().collect();
    let mut workers = Workers::new(options.threads, symbols.len(), || {
        (Front::new(program.reader()), Back::new(cx, options))
    });
    gather(workers.map(&symbols, |(front, back), &symbol| {
        let mut watch = timings.start();
        let verified = front.read(cx.module, symbol, &mut watch)?;
        back.emit(Form::Verified(verified), &mut watch)
    }))
}

/// The `checked` functions, in the order of their symbols, are legal already.
fn compile_optimised<'m>(
    optimised: &Optimised,
    checked: Vec<(Symbol, Legal)>,
    cx: &'m Context<'m>,
    options: &Options,
    timings: &Timings,
) -> Result<Vec<Emitted<'m>>, Error> {
    let mut checked = checked.into_iter().peekable();
    let jobs: Vec<_> = cx
        .functions()
        .map(|symbol| {
            (symbol, checked.next_if(|(own, _)| *own == symbol).map(|(_, legal)| Box::new(legal)))
        })
        .collect();
    let mut workers =
        Workers::new(options.threads, jobs.len(), || (Cfg::default(), Back::new(cx, options)));
    gather(workers.map(jobs, |(cfg, back), (symbol, legal)| {
        let mut watch = timings.start();
        let form = match &legal {
            Some(legal) => Form::Legal(LegalFunction::new(cx, FunctionId::Symbol(symbol), legal)),
            None => {
                cfg.compute(optimised.body(symbol));
                Form::Verified(Verified::assume(cx.module, symbol, optimised.body(symbol), cfg))
            }
        };
        back.emit(form, &mut watch)
    }))
}
