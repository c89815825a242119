//! The module that is checked. The check has a summary of each function, and loads a body only to walk it.

use std::cell::{OnceCell, RefCell};

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Body;
use mirl_ir::{Features, Item, Layouts, Module, RelocationModel, Resolution, Symbol, Target};

use crate::fact::Fact;
use crate::function::Function;
use crate::provenance::{Object, Provenance};
use crate::range::Range;
use crate::report::Report;
use crate::survey::Summary;
use crate::symbols::{aliasee, main_memory, secrets, stack_pointer};
use crate::walk;

/// What is to be checked.
#[derive(Debug)]
pub struct Request<'a> {
    /// The declarations.
    pub module: &'a Module,
    /// The row.
    pub target: &'a Target,
    /// Every function that goes into the output.
    pub summaries: SecondaryMap<Symbol, Option<Box<Summary>>>,
    /// The functions and lines at which a leak is no finding.
    pub allowed: &'a [(String, u32)],
    /// A function of the module that a float operation may run as its libcall.
    pub own_libcall: Option<Symbol>,
    /// Whether the bodies are the legaliser's, whose types are machine types.
    pub is_legal: bool,
}

impl<'a> Request<'a> {
    /// A request with no functions yet.
    pub fn new(module: &'a Module, target: &'a Target) -> Self {
        let (summaries, allowed, own_libcall, is_legal) = Default::default();
        Self { module, target, summaries, allowed, own_libcall, is_legal }
    }

    /// Checks the constant-time functions. `load` gives a function that has been summarised, and is asked at most
    /// once for each.
    pub fn check<E>(
        self,
        load: impl FnMut(Symbol) -> Result<Function<'a>, E>,
    ) -> Result<Report, E> {
        let loaded = self.module.symbols().map(|_| OnceCell::new()).collect();
        let cache = Cache { load: RefCell::new(load), loaded, failure: OnceCell::new() };
        let report = walk::check(&Program {
            module: self.module,
            layouts: Layouts::new(self.module.types(), self.target),
            pointer_bits: self.target.pointer_bits(),
            allows_exceptions: self.target.features().contains(Features::EXCEPTION_HANDLING),
            relocation_model: self.target.relocation_model(),
            main_memory: main_memory(self.module),
            stack_pointer: stack_pointer(self.module),
            summaries: self.summaries,
            allowed: self.allowed,
            own_libcall: self.own_libcall,
            is_legal: self.is_legal,
            functions: &cache,
        });
        cache.failure.into_inner().map_or(Ok(report), Err)
    }
}

/// A request as the walk sees it.
pub(crate) struct Program<'a> {
    pub(crate) module: &'a Module,
    pub(crate) layouts: Layouts,
    pub(crate) pointer_bits: u32,
    pub(crate) allows_exceptions: bool,
    relocation_model: RelocationModel,
    /// The declared memory that annotations and frames are of.
    pub(crate) main_memory: Option<Symbol>,
    pub(crate) stack_pointer: Option<Symbol>,
    pub(crate) summaries: SecondaryMap<Symbol, Option<Box<Summary>>>,
    pub(crate) allowed: &'a [(String, u32)],
    pub(crate) own_libcall: Option<Symbol>,
    pub(crate) is_legal: bool,
    functions: &'a dyn Functions,
}

/// Gives the functions that have a summary.
trait Functions {
    fn get(&self, symbol: Symbol) -> &Function<'_>;
}

/// Keeps each function from when it is first asked for, and the first failure to load one.
struct Cache<'a, L, E> {
    load: RefCell<L>,
    loaded: Vec<OnceCell<Box<Function<'a>>>>,
    failure: OnceCell<E>,
}

impl<'a, L: FnMut(Symbol) -> Result<Function<'a>, E>, E> Functions for Cache<'a, L, E> {
    fn get(&self, symbol: Symbol) -> &Function<'_> {
        self.loaded[symbol.index()].get_or_init(|| {
            Box::new(self.load.borrow_mut()(symbol).unwrap_or_else(|error| {
                self.failure.get_or_init(|| error);
                Function::unloadable()
            }))
        })
    }
}

impl<'a> Program<'a> {
    /// Whether `symbol` is a function that goes into the output.
    pub(crate) fn has_body(&self, symbol: Symbol) -> bool {
        self.summaries[symbol].is_some()
    }

    pub(crate) fn function(&self, symbol: Symbol) -> &'a Function<'a> {
        debug_assert!(self.has_body(symbol));
        self.functions.get(symbol)
    }

    pub(crate) fn body(&self, function: Symbol) -> &'a Body {
        &self.function(function).body
    }

    pub(crate) fn is_constant_time(&self, function: Symbol) -> bool {
        secrets(self.module, function).is_some()
    }

    /// Whether a store into `object` can be valid.
    pub(crate) fn is_writable(&self, object: Object) -> bool {
        let Object::Symbol(symbol) = object else { return true };
        match &self.module.declaration(symbol).item {
            Item::Data(data) => !data.constant,
            Item::Global(_) => true,
            Item::Function(_) | Item::Alias(_) | Item::Tag(_) => false,
            Item::Table(_) | Item::Memory(_) | Item::Segment(_) => false,
        }
    }

    pub(crate) fn resolution(&self, symbol: Symbol) -> Resolution {
        self.module.declaration(symbol).resolution()
    }

    pub(crate) fn address_resolution(&self, symbol: Symbol) -> Resolution {
        self.module.declaration(symbol).address_resolution(self.relocation_model)
    }

    pub(crate) fn address_of(&self, symbol: Symbol, offset: i64) -> Fact {
        let (base, may_lead_elsewhere) = match &self.module.declaration(symbol).item {
            Item::Alias(alias) => {
                (alias.offset, self.address_resolution(symbol) != Resolution::Own)
            }
            Item::Function(_) => (0, self.address_resolution(symbol) != self.resolution(symbol)),
            // The linker defines these as the bounds of a section, where other globals lie.
            Item::Data(_) if self.resolution(symbol) == Resolution::External => {
                let name = self.module.name(symbol);
                (0, name.starts_with("__start_") || name.starts_with("__stop_"))
            }
            Item::Data(_) | Item::Global(_) | Item::Tag(_) => (0, false),
            Item::Table(_) | Item::Memory(_) | Item::Segment(_) => (0, false),
        };
        let offset = Range::just(i128::from(base) + i128::from(offset));
        let own = Fact::pointer(Object::Symbol(aliasee(self.module, symbol)), offset);
        own.leading_to(if may_lead_elsewhere { Provenance::ESCAPED } else { Provenance::NONE })
    }
}
