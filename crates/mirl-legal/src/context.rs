//! What the legaliser knows about the whole module: shared by all threads, and never changed.

use cranelift_entity::SecondaryMap;
use mirl_abi::Abi;
use mirl_ir::internal::{Origin, Piece, Threading};
use mirl_ir::{Item, Linkage, Module, Symbol, Target};

use crate::{LegalError, Unsupported};

/// A verified module and the target that it is compiled for.
#[derive(Debug)]
pub struct Context<'m> {
    /// The declarations.
    pub module: &'m Module,
    /// The row.
    pub target: &'m Target,
    /// The calling convention, with the layout of every type.
    pub abi: Abi,
    /// Whether any function asks for an error or a warning where it is called.
    pub(crate) has_call_diagnostics: bool,
    /// The definitions that nothing can get at, and that the output leaves out.
    is_dead: SecondaryMap<Symbol, bool>,
}

impl<'m> Context<'m> {
    /// Refuses the declarations that the target does not allow.
    pub fn new(module: &'m Module, target: &'m Target) -> Result<Self, LegalError> {
        let diagnoses_calls = |symbol| matches!(&module.declaration(symbol).item, Item::Function(function) if function.diagnoses_calls());
        let context = Self {
            has_call_diagnostics: module.symbols().any(diagnoses_calls),
            module,
            target,
            abi: Abi::new(module.types(), target),
            is_dead: SecondaryMap::new(),
        };
        if target.threading() != Threading::Single {
            for symbol in module.symbols() {
                context
                    .check_threads(symbol)
                    .map_err(|refusal| context.refuse(symbol, Origin::default(), refusal))?;
            }
        }
        Ok(context)
    }

    /// Leaves out the definitions for which `is_needed` says no.
    pub fn retain(&mut self, is_needed: impl Fn(Symbol) -> bool) {
        self.module.symbols().for_each(|symbol| self.is_dead[symbol] = !is_needed(symbol));
    }

    /// The definitions that go into the output, in order.
    pub fn definitions(&self) -> impl Iterator<Item = Symbol> {
        self.module.symbols().filter(|&symbol| {
            self.module.declaration(symbol).linkage.is_definition() && !self.is_dead[symbol]
        })
    }

    /// The functions among those.
    pub fn functions(&self) -> impl Iterator<Item = Symbol> {
        self.module.defined_functions().filter(|&symbol| !self.is_dead[symbol])
    }

    /// Whether each thread has its own copy of `symbol`. Where one thread runs, none is.
    #[inline]
    pub fn is_thread_local(&self, symbol: Symbol) -> bool {
        matches!(self.module.resolved_item(symbol), Some(Item::Data(data)) if data.thread_local)
            && self.target.threading() != Threading::Single
    }

    /// Whether the linker can add a constant to the address of `symbol`. It cannot to a table slot, nor to
    /// a weak import, which stays null.
    #[inline]
    pub(crate) fn takes_addend(&self, symbol: Symbol) -> bool {
        matches!(self.module.resolved_item(symbol), Some(Item::Data(_)))
            && self.module.declaration(symbol).linkage != Linkage::WeakImport
    }

    pub(crate) fn refuse(
        &self,
        symbol: Symbol,
        origin: Origin,
        refusal: Unsupported,
    ) -> LegalError {
        let origin =
            if origin.offset().is_some() { origin } else { self.module.declaration(symbol).origin };
        LegalError { symbol: self.module.name(symbol).to_owned(), origin, refusal }
    }

    fn check_threads(&self, symbol: Symbol) -> Result<(), Unsupported> {
        let Item::Data(data) = &self.module.declaration(symbol).item else { return Ok(()) };
        match self.target.threading() {
            Threading::Unstated if data.thread_local => return Err(Unsupported::ThreadsUnstated),
            Threading::Threaded { thread_locals: false } if data.thread_local => {
                return Err(Unsupported::NoThreadLocalModel);
            }
            _ => {}
        }
        let mut held = data.initializer.pieces().iter().flat_map(Piece::symbols);
        held.find(|&held| self.is_thread_local(held)).map_or(Ok(()), |held| {
            Err(Unsupported::ThreadLocalInInitializer(self.module.name(held).to_owned()))
        })
    }
}
