//! What the legaliser knows about the whole module. It is settled before the first function, and all threads then read it.

use cranelift_entity::SecondaryMap;
use mirl_abi::Abi;
use mirl_ir::internal::Origin;
use mirl_ir::{Capabilities, Features, Item, Module, Signature, Symbol, Target};

use crate::collectors::Collection;
use crate::heap_types::HeapFacts;
use crate::traits::Traits;
use crate::{LegalError, Unsupported};

/// A module whose declarations are verified, and the target that it is compiled for.
#[derive(Debug)]
pub struct Context<'m> {
    pub(crate) module: &'m Module,
    pub(crate) target: &'m Target,
    pub(crate) abi: Abi,
    /// Whether any function asks for an error or a warning where it is called.
    pub(crate) has_call_diagnostics: bool,
    pub(crate) traits: Traits,
    pub(crate) heap: HeapFacts,
    pub(crate) collection: Collection,
    /// The definitions that the output leaves out.
    is_dead: SecondaryMap<Symbol, bool>,
    /// The signature of each function that was given the fast convention.
    pub(crate) fast_signatures: SecondaryMap<Symbol, Option<Box<Signature>>>,
}

impl<'m> Context<'m> {
    /// What the legaliser needs of a row: it spills no value, turns a pointer into an integer, and takes the
    /// address of a function for a slot in a table.
    pub const CAPABILITIES: Capabilities = Capabilities::VALUES_IN_LOCALS
        .union(Capabilities::PHYSICAL_ADDRESSING)
        .union(Capabilities::FUNCTION_SLOTS);

    /// Verifies the declarations. Refuses a row that lacks one of [`Self::CAPABILITIES`], the declarations that the row
    /// does not allow, and constant-time functions, whose promise the legaliser alone does not keep.
    pub fn new(module: &'m Module, target: &'m Target) -> Result<Self, LegalError> {
        let cx = Self::allowing_constant_time(module, target)?;
        match module.constant_time_functions().next() {
            Some((function, _)) => {
                Err(cx.refuse(function, Origin::default(), Unsupported::ConstantTime))
            }
            None => Ok(cx),
        }
    }

    /// As [`new`](Self::new), for a caller that keeps the promise of constant time itself: it checks the code, and
    /// [masks the selects](crate::Legaliser::mask_selects) of each function that such code may run.
    pub fn allowing_constant_time(
        module: &'m Module,
        target: &'m Target,
    ) -> Result<Self, LegalError> {
        module.verify_declarations().and_then(|()| module.verify_layout(target)).map_err(
            |errors| {
                let (name, offset) = (errors[0].name().to_owned(), errors[0].offset());
                LegalError::new(&name, Unsupported::InvalidDeclarations(errors)).at(offset)
            },
        )?;
        let missing = Self::CAPABILITIES.difference(target.capabilities());
        if missing != Capabilities::empty() {
            return Err(LegalError::new(target.name(), Unsupported::Capabilities(missing)));
        }
        let abi = Abi::new(module.types(), target);
        let mut cx = Self {
            module,
            target,
            heap: HeapFacts::new(module.types(), &abi),
            abi,
            traits: Traits::before_symbols(module),
            collection: Collection::default(),
            has_call_diagnostics: false,
            is_dead: SecondaryMap::new(),
            fast_signatures: SecondaryMap::new(),
        };
        for symbol in module.symbols() {
            let item = &module.declaration(symbol).item;
            if let Item::Function(function) = item {
                cx.has_call_diagnostics |= function.diagnoses_calls();
            }
            cx.traits.add(module, symbol);
            cx.check_item(item).map_err(|cause| cx.refuse(symbol, Origin::default(), cause))?;
        }
        Ok(cx)
    }

    /// The module, whose declarations are verified.
    #[inline]
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// The target that the module is compiled for.
    #[inline]
    pub fn target(&self) -> &'m Target {
        self.target
    }

    /// The calling convention, with the layout of every type.
    #[inline]
    pub fn abi(&self) -> &Abi {
        &self.abi
    }

    /// The signature that `symbol` is compiled and called with, if it is a function or an alias of one. It is the
    /// declared one, unless `mirl::compile` has given a local function the fast convention.
    #[inline]
    pub fn signature(&self, symbol: Symbol) -> Option<&Signature> {
        self.fast_signatures[symbol].as_deref().or_else(|| self.module.signature(symbol))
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

    /// The functions that go into the output, in order.
    pub fn functions(&self) -> impl Iterator<Item = Symbol> {
        self.module.defined_functions().filter(|&symbol| !self.is_dead[symbol])
    }

    /// The error for `symbol` at `origin`, or at its declaration if that place is unknown.
    pub(crate) fn refuse(&self, symbol: Symbol, origin: Origin, cause: Unsupported) -> LegalError {
        let offset = origin.offset().or(self.module.declaration(symbol).origin.offset());
        LegalError::new(self.module.name(symbol), cause).at(offset)
    }

    /// Refuses `what` unless the row has all of `features`.
    pub(crate) fn require(
        &self,
        features: Features,
        what: &'static str,
    ) -> Result<(), Unsupported> {
        let missing = features.difference(self.target.features()).names().next();
        missing.map_or(Ok(()), |name| Err(Unsupported::Feature(what, name)))
    }
}
