//! The two ends of the way that one function takes, each with the buffers of one thread.

use mirl_ir::{BodyReader, Module, Symbol, Verified, Verifier, VerifyError};
use mirl_legal::{Context, FunctionId, Helper, LegalFunction, Legaliser};
use mirl_target_wasm::{EncodedFunction, Generator};

use crate::error::Error;
use crate::options::Options;
use crate::timings::Stopwatch;
use crate::warning::Warning;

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
    /// A helper has no body before the legaliser builds it.
    Helper(Helper),
    /// Constant-time code is legalised early, to be checked as a whole.
    Legal(LegalFunction<'a>),
}

/// A function's code, with the warnings about its calls.
pub(crate) struct Emitted<'m> {
    pub(crate) code: EncodedFunction<'m>,
    pub(crate) warnings: Vec<Warning>,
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
            generator: Generator::new(cx)
                .debug_info(options.needs_debug_info())
                .verify_each(options.verify_each),
        }
    }

    pub(crate) fn emit(
        &mut self,
        form: Form<'_>,
        watch: &mut Stopwatch<'_>,
    ) -> Result<Emitted<'m>, Error> {
        let legal = match form {
            Form::Verified(verified) => self.legaliser.function(verified)?,
            Form::Helper(helper) => self.legaliser.helper(helper)?,
            Form::Legal(legal) => legal,
        };
        watch.lap("legalise");
        let code = self.generator.function_in_phases(legal, |phase| watch.lap(phase.name()))?;
        Ok(Emitted { code, warnings: call_warnings(legal) })
    }
}

fn call_warnings(legal: LegalFunction<'_>) -> Vec<Warning> {
    let FunctionId::Symbol(caller) = legal.id() else { return Vec::new() };
    let callees = legal.discouraged_callees().iter();
    callees
        .filter_map(|&callee| Warning::of_call(legal.context().module(), caller, callee))
        .collect()
}
