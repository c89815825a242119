//! The verifier: the one guard between a front end and the passes, which index without checking.
//!
//! It accepts any bits at all in a module or body, and reports every error that does not merely follow
//! from another.
//! Cost: the dominator tree, one pass over the code, and a sort of each switch's cases. Valid code
//! causes no allocation once the buffers have grown.

mod debug;
mod declarations;
mod error;
mod errors;
mod flow;
mod instruction;
mod report;

pub use self::debug::{debug_info_fault, global_fault, location_fault, part_fault};
pub use self::declarations::verify_declarations;
pub use self::error::{VerifyCause, VerifyError};
pub use self::errors::{Lines, VerifyErrors};
use self::flow::{Home, Walk};
use self::report::Report;
use crate::analysis::{Cfg, Dominators};
use crate::body::Body;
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
            match self.body(symbol) {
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
}

/// Checks one body after another, with the same buffers.
#[derive(Debug, Default)]
pub struct Verifier {
    cfg: Cfg,
    dominators: Dominators,
    homes: Vec<Home>,
    cases: Vec<(u64, Value)>,
}

impl Verifier {
    /// Checks `body` as that of `function`, and gives its control-flow graph.
    pub fn function(
        &mut self,
        module: &Module,
        function: Symbol,
        body: &Body,
    ) -> Result<&Cfg, Vec<VerifyError>> {
        let mut report = Report::new(module, function, body);
        let Some(signature) = defined_signature(module, function) else {
            report.fail(VerifyCause::UnexpectedBody);
            return Err(report.into_errors());
        };
        if let Some(Err(cause)) =
            body.facts.as_ref().map(|facts| debug::check_body(module.debug(), body, facts))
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
            homes: &mut self.homes,
            cases: &mut self.cases,
            report,
        };
        walk.function(has_graph);
        let errors = walk.report.into_errors();
        if errors.is_empty() { Ok(&self.cfg) } else { Err(errors) }
    }
}

/// The signature of `symbol`, if it is a function whose body belongs in `module`.
pub(crate) fn defined_signature(module: &Module, symbol: Symbol) -> Option<&crate::Signature> {
    let declaration = module.get(symbol)?;
    match &declaration.item {
        Item::Function(function) if declaration.needs_body() => Some(&function.signature),
        _ => None,
    }
}
