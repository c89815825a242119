//! The steps that each function takes, from its body to its encoding, with the buffers of one thread.

use cranelift_entity::SecondaryMap;
use mirl_ct::internal::Summary;
use mirl_ir::analysis::Cfg;
use mirl_ir::{Module, Symbol, Verified, Verifier, VerifyError};
use mirl_legal::{Context, FunctionId, LegalFunction, Legaliser};
use mirl_opt::internal::Optimised;
use mirl_target_wasm::{EncodedFunction, Generator, ObjectBuilder};

use crate::constant_time::checkable;
use crate::error::Error;
use crate::homes::Homes;
use crate::options::{Options, PrintAfter};
use crate::source::Bodies;
use crate::timings::{Stopwatch, Timings};
use crate::warning::Warning;

/// Reads and verifies.
pub(crate) struct Reader<'s> {
    reader: Bodies<'s>,
    verifier: Verifier,
}

impl<'s> Reader<'s> {
    pub(crate) fn new(reader: Bodies<'s>) -> Self {
        Self { reader, verifier: Verifier::new() }
    }

    pub(crate) fn read<'a>(
        &'a mut self,
        module: &'a Module,
        function: Symbol,
        watch: &mut Stopwatch<'_>,
    ) -> Result<Verified<'a>, Error> {
        let body = self.reader.read(function)?;
        let body = body.ok_or_else(|| vec![VerifyError::missing_body(module, function)])?;
        watch.lap("read bodies");
        let verified = self.verifier.function(module, function, body)?;
        watch.lap("verify");
        Ok(verified)
    }
}

/// What all threads of one compilation share.
#[derive(Clone, Copy)]
pub(crate) struct Job<'m, 'j> {
    pub(crate) cx: &'m Context<'m>,
    /// The bodies that the optimiser has had. Any other is still to be read.
    pub(crate) held: &'j Optimised,
    pub(crate) options: &'j Options,
    pub(crate) timings: &'j Timings,
    /// Whether the output has a function that constant-time code may run.
    pub(crate) checks_constant_time: bool,
}

impl<'m, 'j> Job<'m, 'j> {
    pub(crate) fn new(
        cx: &'m Context<'m>,
        held: &'j Optimised,
        options: &'j Options,
        timings: &'j Timings,
    ) -> Self {
        let checks_constant_time = cx.functions().any(|own| held.is_constant_time_reachable(own));
        Self { cx, held, options, timings, checks_constant_time }
    }
}

/// A function's code, with all else that outlives its body.
pub(crate) struct Emitted<'m> {
    pub(crate) code: EncodedFunction<'m>,
    pub(crate) warnings: Vec<Warning>,
    /// What the constant-time check needs of it, if that runs.
    pub(crate) summary: Option<Box<Summary>>,
}

/// What came of one function, with its legal IR if that is to be printed.
pub(crate) struct Outcome<'m> {
    pub(crate) result: Result<Emitted<'m>, Error>,
    text: Option<String>,
}

impl<'m> From<Emitted<'m>> for Outcome<'m> {
    fn from(emitted: Emitted<'m>) -> Self {
        Self { result: Ok(emitted), text: None }
    }
}

/// What the functions have left, gathered in their order, whichever thread had them.
pub(crate) struct Gathered<'m, 'j> {
    options: &'j Options,
    pub(crate) builder: ObjectBuilder<'m>,
    pub(crate) summaries: SecondaryMap<Symbol, Option<Box<Summary>>>,
    pub(crate) warnings: Vec<Warning>,
}

impl<'m, 'j> Gathered<'m, 'j> {
    pub(crate) fn new(Job { cx, options, .. }: Job<'m, 'j>) -> Result<Self, Error> {
        let builder = ObjectBuilder::new(cx)?.fold_identical_code(options.optimises());
        Ok(Self { options, builder, summaries: SecondaryMap::new(), warnings: Vec::new() })
    }

    pub(crate) fn add(&mut self, Outcome { result, text }: Outcome<'m>) -> Result<(), Error> {
        text.inspect(|text| self.options.print(PrintAfter::Legalise, text));
        let Emitted { code, warnings, summary } = result?;
        if let (FunctionId::Symbol(own), Some(_)) = (code.id(), &summary) {
            self.summaries[own] = summary;
        }
        self.warnings.extend(warnings);
        Ok(self.builder.add_function(code)?)
    }
}

/// The steps up to legal IR.
pub(crate) struct Lowering<'m, 'j> {
    job: Job<'m, 'j>,
    reader: Reader<'j>,
    cfg: Cfg,
    homes: Homes,
    legaliser: Legaliser<'m>,
}

impl Lowering<'_, '_> {
    /// The legal form of a function, as the constant-time check reads it. It is the same each time.
    pub(crate) fn legalise(
        &mut self,
        id: FunctionId,
        watch: &mut Stopwatch<'_>,
    ) -> Result<LegalFunction<'_>, Error> {
        let module = self.job.cx.module();
        let legal = match id {
            FunctionId::Helper(helper) => self.legaliser.helper(helper)?,
            FunctionId::Symbol(own) => self.legaliser.function(match self.job.held.body(own) {
                Some(body) => {
                    self.cfg.compute(body);
                    Verified::assume(module, own, body, &self.cfg)
                }
                // To the check a stored address has escaped, and its verdict must not depend on debug info.
                None if self.job.checks_constant_time => self.reader.read(module, own, watch)?,
                None => self.homes.apply(self.job.cx, self.reader.read(module, own, watch)?),
            })?,
        };
        watch.lap("legalise");
        Ok(legal)
    }
}

/// Takes one function after another through all its steps, while it is hot in the cache.
pub(crate) struct Steps<'m, 'j> {
    pub(crate) lowering: Lowering<'m, 'j>,
    generator: Generator<'m>,
}

impl<'m, 'j> Steps<'m, 'j> {
    pub(crate) fn new(job: Job<'m, 'j>, reader: Bodies<'j>) -> Self {
        let Job { cx, options, .. } = job;
        let legaliser =
            Legaliser::new(cx).verify_each(options.verify_each || cfg!(debug_assertions));
        Self {
            lowering: Lowering {
                job,
                reader: Reader::new(reader),
                cfg: Cfg::default(),
                homes: Homes::default(),
                legaliser,
            },
            generator: Generator::new(cx)
                .debug(options.needs_debug_info())
                .verify_each(options.verify_each),
        }
    }

    pub(crate) fn compile(&mut self, id: FunctionId) -> Outcome<'m> {
        let mut text = None;
        Outcome { result: self.emit(id, &mut text), text }
    }

    fn emit(&mut self, id: FunctionId, text: &mut Option<String>) -> Result<Emitted<'m>, Error> {
        let job = self.lowering.job;
        let (module, mut watch) = (job.cx.module(), job.timings.start());
        let mut legal = self.lowering.legalise(id, &mut watch)?;
        let (mut warnings, mut summary) = (Vec::new(), None);
        if let FunctionId::Symbol(own) = id {
            let callees = legal.discouraged_callees().iter();
            warnings.extend(callees.filter_map(|&callee| Warning::of_call(module, own, callee)));
            if job.checks_constant_time {
                let is_hardened = job.held.is_constant_time_reachable(own);
                summary = Some(Summary::new(module, &checkable(own, legal), is_hardened).into());
                // The one change to what the check reads, which learns bounds from a select and none from its mask.
                if is_hardened {
                    legal = self.lowering.legaliser.mask_selects()?;
                }
                watch.lap("constant time");
            }
        }
        *text = job.options.prints_after(PrintAfter::Legalise).then(|| legal.to_string());
        let code = self.generator.function_in_phases(legal, |phase| watch.lap(phase.name()))?;
        Ok(Emitted { code, warnings, summary })
    }
}
