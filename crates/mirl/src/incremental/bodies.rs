//! The bodies that are kept for the optimiser: as it admitted them, and as it left them.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use mirl_ir::{Module, Symbol};
use mirl_opt::internal::{Function, Memo};

use super::changes::{Changes, named_by};

#[derive(Default)]
pub(crate) struct KeptBodies {
    admitted: SecondaryMap<Symbol, Option<Admitted>>,
    pub(crate) optimised: Memo,
}

/// A body that was verified and swept.
#[derive(Clone)]
struct Admitted {
    function: Arc<Function>,
    /// The declarations that it was verified against.
    named: Box<[Symbol]>,
}

impl KeptBodies {
    pub(super) fn forget(&mut self, changes: &Changes) {
        changes.drop_from(&mut self.admitted, |admitted| &admitted.named);
        if !changes.declarations.is_empty() {
            self.optimised.forget(|symbol| changes.declarations.contains(&symbol));
        }
    }

    pub(crate) fn admitted(&self, function: Symbol) -> Option<Arc<Function>> {
        self.admitted[function].as_ref().map(|admitted| admitted.function.clone())
    }

    /// Keeps what was admitted of the body that `module` has for `own`, unless that is kept already.
    pub(crate) fn keep(&mut self, module: &Module, own: Symbol, function: &Arc<Function>) {
        if let (entry @ None, Some(body)) = (&mut self.admitted[own], module.stored_body(own)) {
            *entry = Some(Admitted { function: function.clone(), named: named_by(own, body) });
        }
    }
}
