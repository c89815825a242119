//! Everything in a file but the bodies of its functions: what a body needs in order to be read alone.
//!
//! LLVM lets anything be used before it is defined, so a decoder hands over a file kind by kind: the target and the
//! types, then the headers of globals and functions to a [`Declarer`], and last the contents of the globals.

mod call_table;
mod exceptions;
mod functions;
mod globals;
mod initializer;
mod instrumentation;
mod linkage;
mod lsda;
mod prototypes;
mod special;
mod startup;
mod sums;
mod target;

use std::borrow::Cow;
use std::cell::LazyCell;

use mirl_ir::internal::Origin;
use mirl_ir::{Declaration, Features, Module, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use self::exceptions::Exceptions;
pub(crate) use self::exceptions::{Setjmp, Table};
pub(crate) use self::functions::FunctionHeader;
use self::functions::Unfinished;
pub(crate) use self::globals::{Contents, Declared, Defined, Form, GlobalHeader, GlobalKind};
pub(crate) use self::initializer::Image;
pub(crate) use self::instrumentation::{Hook, Instrumentation, Protector};
pub(crate) use self::linkage::Qualifiers;
pub(crate) use self::lsda::{Clauses, TypeInfo};
pub(crate) use self::prototypes::UnprototypedCalls;
pub(crate) use self::special::admit_module_assembly;
pub(crate) use self::sums::Resolved;
pub(crate) use self::target::{Target, apply_module_flag, features_of};
use crate::debug::{Meaning, Metadata, Nodes};
use crate::error::{Error, Result};
use crate::name::{Name, symbol_name};
use crate::translate::Intrinsic;
use crate::types::{Ty, Types};

/// What the name or number of a global or a function stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Global {
    Symbol(Symbol),
    Intrinsic(Intrinsic),
}

/// A function that has a body in the file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition {
    /// The decoder's number for the body.
    pub(crate) body: usize,
    pub(crate) at: usize,
    pub(crate) result: Ty,
    /// How many parameters its convention has added.
    pub(crate) padding: usize,
    pub(crate) has_personality: bool,
    pub(crate) forbids_tail_calls: bool,
}

#[derive(Debug)]
pub(crate) struct Index {
    pub(crate) module: Module,
    pub(crate) types: Types,
    pub(crate) definitions: FxHashMap<Symbol, Definition>,
    /// What is added to the body of a function. Few have an entry.
    pub(crate) instrumented: FxHashMap<Symbol, Instrumentation>,
    /// For an import that must be inlined, the private function that its calls go to.
    pub(crate) private_copies: FxHashMap<Symbol, Symbol>,
    /// `None` unless the file is read with the feature `exception-handling`.
    pub(crate) exceptions: Option<Exceptions>,
    /// The table that a call through a `funcref` puts it in. `None` unless a declaration has that type.
    pub(crate) call_table: Option<Symbol>,
    /// What each node of debug metadata has become, if there is any and it is wanted.
    meanings: Option<Vec<Meaning>>,
    /// The functions that C declared without a prototype.
    unprototyped: FxHashSet<Symbol>,
    renamed_main: Option<Symbol>,
}

impl Index {
    /// Makes debug info of the `nodes`.
    pub(crate) fn describe(&mut self, nodes: &dyn Nodes) -> Result<()> {
        let meanings = Metadata::read(nodes, self.module.debug_mut())?;
        self.meanings = (!self.module.debug().is_empty()).then_some(meanings);
        Ok(())
    }

    /// The debug metadata, if it has been made debug info.
    pub(crate) fn metadata<'m>(&'m self, nodes: &'m dyn Nodes) -> Option<Metadata<'m>> {
        self.meanings.as_deref().map(|meanings| Metadata::new(nodes, meanings))
    }

    fn find_or_declare(&mut self, name: &str, declaration: Declaration) -> Symbol {
        let known = self.module.find(name);
        known.unwrap_or_else(|| self.module.declare(name, declaration).expect("the name is free"))
    }

    /// Adds a symbol that the file does not have, under `name` or the first free name like it.
    fn declare_new(&mut self, mut name: String, declaration: Declaration) -> Symbol {
        while self.module.find(&name).is_some() {
            name.push('_');
        }
        self.find_or_declare(&name, declaration)
    }
}

/// Makes the set of all the names of a file's symbols. Few files need it.
type AllNames<'d> = Box<dyn FnOnce() -> FxHashSet<String> + 'd>;

/// Makes an [`Index`] of the headers of a file's globals, and then of those of its functions.
pub(crate) struct Declarer<'d> {
    index: Index,
    taken: LazyCell<FxHashSet<String>, AllNames<'d>>,
    unfinished: Unfinished,
}

impl<'d> Declarer<'d> {
    /// `names` are those of all the symbols that will be declared.
    pub(crate) fn new(
        module: Module,
        types: Types,
        names: impl Iterator<Item = Cow<'d, [u8]>> + 'd,
    ) -> Self {
        let (definitions, instrumented, private_copies, unprototyped) = Default::default();
        let index = Index {
            module,
            types,
            definitions,
            instrumented,
            private_copies,
            exceptions: None,
            call_table: None,
            meanings: None,
            unprototyped,
            renamed_main: None,
        };
        let collect =
            || names.filter_map(|name| symbol_name(&name, 0).ok().map(str::to_owned)).collect();
        Self { index, taken: LazyCell::new(Box::new(collect)), unfinished: Unfinished::default() }
    }

    /// The types so far, to which a header may add.
    pub(crate) fn types(&mut self) -> &mut Types {
        &mut self.index.types
    }

    /// Follows the last header. The globals are still to be [defined](Index::define_globals).
    /// The code will have the `enabled` features besides those that the file states.
    pub(crate) fn finish(mut self, enabled: Features) -> Result<Index> {
        self.unfinished.finish(&mut self.index, enabled)?;
        self.index.declare_call_table();
        self.index.types.share();
        Ok(self.index)
    }

    /// Adds the symbol that the file calls `name`.
    fn declare(
        &mut self,
        name: Name<'_>,
        mut declaration: Declaration,
        at: usize,
    ) -> Result<Symbol> {
        let output_name = match name {
            Name::Text(bytes) => Cow::Borrowed(symbol_name(bytes, at)?),
            Name::Number(number) => {
                let mut name = format!("__unnamed_{number}");
                while self.taken.contains(&name) {
                    name.push('_');
                }
                Cow::Owned(name)
            }
        };
        declaration.origin = Origin::at(at);
        self.index
            .module
            .declare(&output_name, declaration)
            .map_err(|_| Error::redefined(at, '@', name))
    }
}
