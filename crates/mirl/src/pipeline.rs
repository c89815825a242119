//! The way from IR to bytes.
//!
//! One function goes through all its steps while it is hot in the cache, and only its encoding is kept.

use mirl_ir::internal::{BodyReader, Program, Verifier, verify_declarations};
use mirl_ir::{Module, Symbol, VerifyError};
use mirl_legal::internal::{Context, Legaliser};
use mirl_target_wasm::internal::{Assembly, Code, Emitted, Generator};

use crate::error::{Error, gather};
use crate::options::{Options, OutputKind, stated_target};
use crate::timings::Timings;
use crate::workers;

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
    let cx = Context::new(module, &target)?;

    let functions: Vec<_> = module.defined_functions().collect();
    let codes = gather(workers::map(&functions, options.threads, || {
        function_compiler(program, &cx, timings)
    }))?;

    let mut watch = timings.start();
    let assembly = Assembly::new(&cx, codes)?;
    watch.lap("assemble");
    let emitted = match options.output {
        OutputKind::Object => Emitted { bytes: assembly.write()?, warnings: Vec::new() },
        OutputKind::Module => assembly.link()?,
    };
    watch.lap(if options.output == OutputKind::Object { "write" } else { "link" });
    Ok(Compiled(emitted))
}

/// One thread's buffers, and the steps that each function takes through them.
fn function_compiler<'a>(
    program: &'a impl Program,
    cx: &'a Context<'a>,
    timings: &'a Timings,
) -> impl FnMut(&Symbol) -> Result<Code, Error> {
    let (mut reader, mut verifier) = (program.reader(), Verifier::default());
    let (mut legaliser, mut generator) = (Legaliser::new(cx), Generator::new(cx));
    move |&function| {
        let mut watch = timings.start();
        let body = reader.read(function).map_err(|error| Error::Read(error.into()))?;
        let body = body.ok_or_else(|| vec![VerifyError::missing_body(cx.module, function)])?;
        watch.lap("read bodies");
        let cfg = verifier.function(cx.module, function, body)?;
        watch.lap("verify");
        let legal = legaliser.function(function, body, cfg)?;
        watch.lap("legalise");
        Ok(generator.function(function, legal, |phase| watch.lap_phase(phase))?)
    }
}
