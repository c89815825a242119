//! Everything in a file but the bodies of its functions: what a body needs in order to be read alone.
//!
//! LLVM lets anything be used before it is defined, so the file is first cut into entities, and those
//! are then read kind by kind, each kind after all that it can refer to.

mod block_addresses;
mod functions;
mod globals;
mod initializer;
mod instrumentation;
mod linkage;
mod named_types;
mod outline;
mod prototypes;
mod references;
mod special;
mod startup;
mod target;

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::sync::OnceLock;

use mirl_ir::internal::Origin;
use mirl_ir::{Declaration, Module, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use self::block_addresses::BlockAddresses;
pub(crate) use self::globals::VARIABLE_SPACE;
pub(crate) use self::instrumentation::{Hook, Instrumentation, Protector};
use self::outline::Outline;
use crate::body::Intrinsic;
use crate::debug::Metadata;
use crate::error::{Error, Result};
use crate::syntax::{Cursor, Name, unescape_text};
use crate::types::{Ty, Types};

/// What a name with an `@` stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Global {
    Symbol(Symbol),
    Intrinsic(Intrinsic),
}

/// Where the text of a defined function is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition<'a> {
    pub(crate) name: Name<'a>,
    pub(crate) result: Ty,
    /// At the `(` of the parameters.
    pub(crate) params: Cursor<'a>,
    /// At the `{` of the body. Its text ends with the `}`.
    pub(crate) body: Cursor<'a>,
    /// Whether it is compiled with the feature `exception-handling`.
    pub(crate) has_exceptions: bool,
    pub(crate) forbids_tail_calls: bool,
}

#[derive(Debug)]
pub(crate) struct Index<'a> {
    pub(crate) module: Module,
    pub(crate) types: Types<'a>,
    pub(crate) globals: FxHashMap<Name<'a>, Global>,
    pub(crate) definitions: FxHashMap<Symbol, Definition<'a>>,
    /// What is added to the body of a function. Few have an entry.
    pub(crate) instrumented: FxHashMap<Symbol, Instrumentation>,
    /// For an import that must be inlined, the private function that its calls go to.
    pub(crate) private_copies: FxHashMap<Symbol, Symbol>,
    /// The debug metadata, if there is any and it is wanted.
    pub(crate) metadata: Option<Metadata<'a>>,
    /// Whether the file has debug metadata, wanted or not.
    pub(crate) has_debug_info: bool,
    text: &'a [u8],
    /// Few files take the address of a label, so the search waits until one does.
    block_addresses: OnceLock<BlockAddresses>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(text: &'a [u8], reads_debug: bool) -> Result<Self> {
        let mut outline = Outline::new(text, reads_debug)?;
        let mut module = Module::new();
        let pointer_int = target::read(&outline.targets, &mut module)?;
        references::check(text, &outline)?;
        special::check_module_flags(&outline)?;
        let metadata = outline
            .nodes
            .take()
            .map(|nodes| Metadata::read(text, nodes, module.debug_mut()))
            .transpose()?;
        let mut index = Self {
            metadata: metadata.filter(|_| !module.debug().is_empty()),
            module,
            types: named_types::read(&outline.types, pointer_int)?,
            globals: FxHashMap::default(),
            definitions: FxHashMap::default(),
            instrumented: FxHashMap::default(),
            private_copies: FxHashMap::default(),
            has_debug_info: special::has_debug_info(&outline),
            text,
            block_addresses: OnceLock::new(),
        };
        index.globals.reserve(outline.globals.len() + outline.functions.len());
        let mut namer = Namer { outline: &outline, taken: None };
        let globals = index.declare_globals(&outline.globals, &mut namer)?;
        let functions = index.declare_functions(&outline, &mut namer)?;
        index.infer_prototypes(functions.unprototyped)?;
        for &(function, ref attributes) in &functions.instrumented {
            index.instrument(function, attributes)?;
        }
        functions.always_inlined.into_iter().for_each(|import| index.add_private_copy(import));
        functions.tls_globals.into_iter().for_each(|global| index.declare_tls_global(global));
        index.types.share();
        index.define_globals(&globals)?;
        index.apply_special_globals(&outline)?;
        index.add_custom_sections(&outline)?;
        if let Some(main) = functions.renamed_main {
            index.wrap_main(main)?;
        }
        Ok(index)
    }

    /// The number that stands for the address of `label` in `function`, if that address is ever taken.
    pub(crate) fn block_address(&self, function: Name<'_>, label: Name<'_>) -> Option<u32> {
        self.block_addresses.get_or_init(|| BlockAddresses::new(self.text)).get(function, label)
    }

    fn find_or_declare(&mut self, name: &str, declaration: Declaration) -> Symbol {
        let known = self.module.find(name);
        known.unwrap_or_else(|| self.module.declare(name, declaration).expect("the name is free"))
    }

    /// Adds a symbol that the text does not have, under `name` or the first free name like it.
    fn declare_new(&mut self, mut name: String, declaration: Declaration) -> Symbol {
        while self.module.find(&name).is_some() {
            name.push('_');
        }
        self.find_or_declare(&name, declaration)
    }

    /// Adds the symbol that the text calls `name`, and the output `output_name`.
    fn declare(
        &mut self,
        name: Name<'a>,
        output_name: &str,
        mut declaration: Declaration,
        at: usize,
    ) -> Result<Symbol> {
        declaration.origin = Origin::at(at);
        match (self.module.declare(output_name, declaration), self.globals.entry(name)) {
            (Ok(symbol), Entry::Vacant(entry)) => {
                entry.insert(Global::Symbol(symbol));
                Ok(symbol)
            }
            _ => Err(Error::redefined(at, '@', name)),
        }
    }
}

/// Gives symbols the names that they have in the output.
struct Namer<'o, 'a> {
    outline: &'o Outline<'a>,
    /// The names in the file. Few files need them.
    taken: Option<FxHashSet<Cow<'a, str>>>,
}

impl<'a> Namer<'_, 'a> {
    fn output_name(&mut self, name: Name<'a>, at: usize) -> Result<Cow<'a, str>> {
        match name {
            Name::Text(spelling) => symbol_name(spelling, at),
            Name::Number(number) => {
                let mut name = format!("__unnamed_{number}");
                while self.is_taken(&name) {
                    name.push('_');
                }
                Ok(Cow::Owned(name))
            }
        }
    }

    fn is_taken(&mut self, name: &str) -> bool {
        let Outline { globals, functions, .. } = self.outline;
        let taken = self.taken.get_or_insert_with(|| {
            let names = globals.iter().map(|global| global.name);
            let names = names.chain(functions.iter().map(|function| function.name));
            let spelled = names.filter_map(|name| match name {
                Name::Text(spelling) => symbol_name(spelling, 0).ok(),
                Name::Number(_) => None,
            });
            spelled.collect()
        });
        taken.contains(name)
    }
}

/// A leading `\01` only asks that no prefix be added, and WebAssembly adds none.
fn symbol_name(spelling: &[u8], at: usize) -> Result<Cow<'_, str>> {
    unescape_text(spelling.strip_prefix(br"\01").unwrap_or(spelling), at)
}
