//! The two ends of the way that one function takes, each with the buffers of one thread.

use mirl_ir::{BodyReader, Module, Symbol, Verified, Verifier, VerifyError};
use mirl_legal::internal::Legal;
use mirl_legal::{Context, Legaliser};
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

    pub(crate) fn read<'a>(
        &'a mut self,
        module: &'a Module,
        function: Symbol,
        watch: &mut Stopwatch<'_>,
    ) -> Result<Verified<'a>, Error> {
        let body = self.reader.read(function).map_err(|error| Error::Read(error.into()))?;
        let body = body.ok_or_else(|| vec![VerifyError::missing_body(module, function)])?;
        watch.lap("read bodies");
        let verified = self.verifier.function(module, function, body)?;
        watch.lap("verify");
        Ok(verified)
    }
}

/// How far a function has come.
pub(crate) enum Form<'a> {
    Verified(Verified<'a>),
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
            generator: Generator::new(cx, options.needs_debug_info()).checking(options.verify_each),
        }
    }

    pub(crate) fn emit(
        &mut self,
        function: Symbol,
        form: Form<'_>,
        watch: &mut Stopwatch<'_>,
    ) -> Result<Encoded, Error> {
        let legal = match form {
            Form::Verified(verified) => {
                self.legaliser.function(verified)?;
                self.legaliser.storage_mut()
            }
            Form::Legal(legal) => legal,
        };
        watch.lap("legalise");
        Ok(self.generator.function(function, legal, |phase| watch.lap_phase(phase))?)
    }
}
