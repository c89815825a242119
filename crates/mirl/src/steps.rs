//! The two ends of the way that one function takes, each with the buffers of one thread.

use mirl_ir::internal::{Body, BodyReader, Cfg, Verifier};
use mirl_ir::{Module, Symbol, VerifyError};
use mirl_legal::internal::{Context, Legal, Legaliser};
use mirl_target_wasm::internal::{Encoded, Generator};

use crate::error::Error;
use crate::options::Options;
use crate::timings::Stopwatch;

/// Reads and verifies.
pub(crate) struct Front<R> {
    reader: R,
    verifier: Verifier,
}

impl<R: BodyReader<Error: std::error::Error + Send + Sync + 'static>> Front<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self { reader, verifier: Verifier::default() }
    }

    pub(crate) fn read(
        &mut self,
        module: &Module,
        function: Symbol,
        watch: &mut Stopwatch<'_>,
    ) -> Result<(&Body, &Cfg), Error> {
        let body = self.reader.read(function).map_err(|error| Error::Read(error.into()))?;
        let body = body.ok_or_else(|| vec![VerifyError::missing_body(module, function)])?;
        watch.lap("read bodies");
        let cfg = self.verifier.function(module, function, body)?;
        watch.lap("verify");
        Ok((body, cfg))
    }
}

/// How far a function has come.
pub(crate) enum Form<'a> {
    Verified(&'a Body, &'a Cfg),
    /// Constant-time code is legalised early, to be checked as a whole.
    Legal(&'a mut Legal),
}

/// Legalises and encodes.
pub(crate) struct Back<'m> {
    legaliser: Legaliser<'m>,
    generator: Generator<'m>,
}

impl<'m> Back<'m> {
    pub(crate) fn new(cx: &'m Context<'m>, options: &Options) -> Self {
        Self {
            legaliser: Legaliser::new(cx),
            generator: Generator::new(cx, options.needs_debug_facts())
                .checking(options.verify_each),
        }
    }

    pub(crate) fn emit(
        &mut self,
        function: Symbol,
        form: Form<'_>,
        watch: &mut Stopwatch<'_>,
    ) -> Result<Encoded, Error> {
        let legal = match form {
            Form::Verified(body, cfg) => self.legaliser.function(function, body, cfg)?,
            Form::Legal(legal) => legal,
        };
        watch.lap("legalise");
        Ok(self.generator.function(function, legal, |phase| watch.lap_phase(phase))?)
    }
}
