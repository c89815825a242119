//! The verifier: the one guard between a front end and the passes, which index without checking.
//!
//! It accepts any bits at all in a module or body, and reports every error that does not merely follow
//! from another.
//! Cost: the dominator tree, one pass over the code, and a sort of each switch's cases. Valid code
//! causes no allocation once the buffers have grown.

mod debug;
mod declarations;
mod declared;
mod entities;
mod error;
mod errors;
mod exceptions;
mod flow;
mod instruction;
mod report;

pub use self::debug::{debug_info_fault, global_fault, location_fault, part_fault};
use self::declarations::verify_declarations;
pub use self::error::{VerifyCause, VerifyError};
pub use self::errors::{Lines, VerifyErrors};
use self::flow::{Scope, Walk};
use self::report::Report;
use crate::analysis::{Cfg, Dominators};
use crate::body::{Body, BodyView};
use crate::{Item, Module, Symbol, Value};

impl Module {
    /// Checks every declaration and every body.
    ///
    /// # Errors
    /// All that is wrong: first with declarations, then with each body in turn.
    pub fn verify(&self) -> Result<(), VerifyErrors> {
        let mut errors = verify_declarations(self).err().unwrap_or_default();
        let mut verifier = Verifier::default();
        for symbol in self.symbols() {
            let needs_body = self.declaration(symbol).needs_body();
            match self.stored_body(symbol) {
                Some(body) => {
                    errors
                        .extend(verifier.function(self, symbol, body).err().into_iter().flatten());
                }
                None if needs_body => errors.push(VerifyError::missing_body(self, symbol)),
                None => {}
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(errors.into()) }
    }

    /// Checks all but the bodies, which a [`Verifier`] can then check one at a time.
    pub fn verify_declarations(&self) -> Result<(), VerifyErrors> {
        Ok(verify_declarations(self)?)
    }
}

/// A body that has passed the verifier, which is what the later layers take.
#[derive(Clone, Copy, Debug)]
pub struct Verified<'a> {
    module: &'a Module,
    function: Symbol,
    body: &'a Body,
    cfg: &'a Cfg,
}

impl<'a> Verified<'a> {
    /// For a body that a pass of mirl's has made of a verified one.
    #[doc(hidden)]
    pub fn assume(module: &'a Module, function: Symbol, body: &'a Body, cfg: &'a Cfg) -> Self {
        Self { module, function, body, cfg }
    }

    /// The module that the body was checked against.
    pub fn module(self) -> &'a Module {
        self.module
    }

    /// The function whose body it is.
    pub fn function(self) -> Symbol {
        self.function
    }

    /// The body.
    pub fn body(self) -> BodyView<'a> {
        self.body.into()
    }

    /// The body's control-flow graph.
    pub fn cfg(self) -> &'a Cfg {
        self.cfg
    }
}

/// Checks one body after another, with the same buffers.
#[derive(Debug, Default)]
pub struct Verifier {
    cfg: Cfg,
    dominators: Dominators,
    scopes: Vec<Scope>,
    cases: Vec<(u64, Value)>,
    skips_unreachable: bool,
}

impl Verifier {
    /// A verifier with empty buffers.
    pub fn new() -> Self {
        Self::default()
    }

    /// A verifier for what lies between two passes, where a block that cannot be reached may be in any state.
    #[doc(hidden)]
    pub fn of_reachable_code() -> Self {
        Self { skips_unreachable: true, ..Self::default() }
    }

    /// Checks `body` as that of `function`.
    pub fn function<'a>(
        &'a mut self,
        module: &'a Module,
        function: Symbol,
        body: impl Into<BodyView<'a>>,
    ) -> Result<Verified<'a>, VerifyErrors> {
        let body = body.into().storage();
        self.check(module, function, body)?;
        Ok(Verified { module, function, body, cfg: &self.cfg })
    }

    fn check(
        &mut self,
        module: &Module,
        function: Symbol,
        body: &Body,
    ) -> Result<(), Vec<VerifyError>> {
        let mut report = Report::new(module, function, body);
        let Some(signature) = defined_signature(module, function) else {
            report.fail(VerifyCause::UnexpectedBody);
            return Err(report.into_errors());
        };
        if let Some(Err(cause)) = body
            .debug_info
            .as_ref()
            .map(|body_info| debug::check_body(module.debug(), body, body_info))
        {
            report.fail(cause);
        }
        let has_graph = flow::check_graph(&mut report);
        if has_graph {
            self.cfg.compute(body);
        }
        let mut walk = Walk {
            module,
            body,
            signature,
            cfg: &self.cfg,
            dominators: &mut self.dominators,
            knows_dominators: false,
            scopes: &mut self.scopes,
            cases: &mut self.cases,
            report,
            skips_unreachable: self.skips_unreachable,
        };
        walk.function(has_graph);
        let errors = walk.report.into_errors();
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }
}

/// The signature of `symbol`, if it is a function whose body belongs in `module`.
pub(crate) fn defined_signature(module: &Module, symbol: Symbol) -> Option<&crate::Signature> {
    let declaration = module.get(symbol)?;
    let Item::Function(function) = &declaration.item else { return None };
    declaration.needs_body().then_some(&function.signature)
}
