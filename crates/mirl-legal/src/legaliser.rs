//! Takes one function through the layers: the scan, the frames of roots, the structuriser, and the checks of the result.

use mirl_ir::Verified;

use crate::emit::MAX_VALUES;
use crate::expand::helpers::helper_body;
use crate::frame::Frame;
use crate::legal::Legal;
use crate::ops::Ops;
use crate::roots::save_roots;
use crate::scan::bindings::Bindings;
use crate::scan::scan;
use crate::scan::value_map::ValueMap;
use crate::{Context, FunctionId, Helper, LegalError, LegalFunction, Unsupported};

/// Legalises the functions of one module, one after another, in buffers that it keeps. Each thread has its own.
#[derive(Debug)]
pub struct Legaliser<'m> {
    ops: Ops<'m>,
    values: ValueMap,
    bindings: Bindings,
    verifies: bool,
    /// Which function the buffers hold, if they hold a whole one.
    last: Option<FunctionId>,
}

impl<'m> Legaliser<'m> {
    /// A legaliser with empty buffers.
    pub fn new(cx: &'m Context<'m>) -> Self {
        Self {
            ops: Ops::new(cx),
            values: ValueMap::default(),
            bindings: Bindings::default(),
            verifies: cfg!(debug_assertions),
            last: None,
        }
    }

    /// Says whether each result is [verified](LegalFunction::verify). By default it is under debug assertions.
    #[must_use]
    pub fn verify_each(self, verifies: bool) -> Self {
        Self { verifies, ..self }
    }

    /// Legalises a function of the context's module. The result lasts until the next one is made.
    pub fn function(&mut self, verified: Verified<'_>) -> Result<LegalFunction<'_>, LegalError> {
        self.last = None;
        let (cx, function, source) = (self.ops.cx, verified.function(), verified.body().storage());
        if !std::ptr::eq(verified.module(), cx.module) {
            return Err(LegalError::new(
                verified.module().name(function),
                Unsupported::OtherModule,
            ));
        }
        let refuse = |(origin, cause)| {
            let position = source.source_position(cx.module.debug(), origin);
            cx.refuse(function, source.text_origin(origin), cause).in_source(position)
        };

        self.ops.start();
        scan(verified, &mut self.ops, &mut self.values, &mut self.bindings);
        let is_whole = self.ops.out.is_accepted();
        if is_whole
            && (self.ops.roots.are_met()
                || cx.traits.root_frames.is_some() && source.has_handlers())
        {
            let roots = self.values.roots(&self.ops, source);
            save_roots(&mut self.ops, &roots);
        }
        let out = &mut self.ops.out;
        if out.is_too_large() {
            return Err(refuse((out.body().cursor, Unsupported::TooLarge(MAX_VALUES))));
        }
        if let Some(unsupported) = out.take_unsupported() {
            return Err(refuse(unsupported));
        }
        out.legal_mut().structurise();
        if out.legal().has_null_casts {
            out.legal_mut().bypass_null_casts(cx, FunctionId::Symbol(function));
        }
        if cx.module.is_standalone() {
            out.legal().check_standalone().map_err(refuse)?;
        }
        if cx.has_call_diagnostics {
            out.legal_mut().diagnose_calls(cx.module).map_err(refuse)?;
        }
        self.finish(FunctionId::Symbol(function))
    }

    /// Builds the helper that a [`Libcall`](crate::Libcall) names. Its body may call further libcalls.
    pub fn helper(&mut self, helper: Helper) -> Result<LegalFunction<'_>, LegalError> {
        self.last = None;
        let (ops, signature) = (&mut self.ops, helper.signature());
        ops.start();
        let (frame, params) = Frame::enter(ops, &signature);
        let result = helper_body(ops, helper, &params);
        frame.leave(ops, result.as_slice());
        ops.out.legal_mut().structurise();
        self.finish(FunctionId::Helper(helper))
    }

    /// Turns each `select.machine` of the last result into arithmetic, which no engine compiles to a branch.
    pub fn mask_selects(&mut self) -> Result<LegalFunction<'_>, LegalError> {
        let no_function = || LegalError::new(self.ops.cx.target.name(), Unsupported::NoFunction);
        let id = self.last.take().ok_or_else(no_function)?;
        self.ops.out.legal_mut().mask_selects();
        self.finish(id)
    }

    /// The storage of the last result, for tests that damage it.
    #[doc(hidden)]
    pub fn storage_mut(&mut self) -> &mut Legal {
        self.ops.out.legal_mut()
    }

    /// Hands out the function that was just made, once it is verified.
    fn finish(&mut self, id: FunctionId) -> Result<LegalFunction<'_>, LegalError> {
        let function = LegalFunction::new(self.ops.cx, id, self.ops.out.legal());
        if self.verifies {
            function.verify()?;
        }
        self.last = Some(id);
        Ok(function)
    }
}

#[cfg(test)]
mod tests {
    use mirl_ir::{Features, Module, Target, Verifier};

    use super::*;
    use crate::Rule;

    #[test]
    fn one_instruction_stops_growing_at_the_limit_and_leaves_nothing_behind() {
        let text = "mirl 1
            func @f(%table: <4096 x i16>, %indices: <4096 x i16>) {
              swizzle %table, %indices
              ret
            }
            func @g() {
              ret
            }";
        let (module, target) = (Module::parse(text).unwrap(), Target::named("wasm32").unwrap());
        let cx = Context::new(&module, &target).unwrap();
        let (mut verifier, mut legaliser) = (Verifier::new(), Legaliser::new(&cx));
        let [large, small] = ["f", "g"].map(|name| module.find(name).unwrap());

        let body = verifier.function(&module, large, module.body(large).unwrap()).unwrap();
        let error = legaliser.function(body).unwrap_err();
        assert_eq!(error.cause(), &Unsupported::TooLarge(MAX_VALUES));
        assert!(legaliser.ops.out.body().value_count() < 2 * MAX_VALUES);

        let body = verifier.function(&module, small, module.body(small).unwrap()).unwrap();
        let body = legaliser.function(body).unwrap().body();
        assert_eq!(body.instructions(body.entry()).len(), 1);
    }

    #[test]
    fn a_lowering_that_ignores_the_row_is_an_error() {
        let text = "mirl 1\nfunc @f(%p: ptr) {\n mem.fill %p, 0, 100\n ret\n}";
        let module = Module::parse(text).unwrap();
        let target = Target::named("wasm32").unwrap().with_features(Features::empty());
        let (cx, symbol) = (Context::new(&module, &target).unwrap(), module.find("f").unwrap());
        let mut verifier = Verifier::new();
        let body = verifier.function(&module, symbol, module.body(symbol).unwrap()).unwrap();

        let mut legaliser = Legaliser::new(&cx).verify_each(false);
        legaliser.ops.features = Features::all();
        let invalid = legaliser.function(body).unwrap().verify().unwrap_err();
        assert_eq!(invalid.rule(), &Rule::Feature("bulk-memory-opt"));

        let mut legaliser = legaliser.verify_each(true);
        let after_masking = legaliser.mask_selects().unwrap_err();
        let error = legaliser.function(body).unwrap_err();
        assert_eq!(
            (error.cause(), error.offset()),
            (&Unsupported::InvalidResult(invalid), text.find("mem.fill"))
        );
        assert_eq!(after_masking, error);
    }
}
