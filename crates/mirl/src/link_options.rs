//! How a final module is linked: as the target's host expects, and then as the caller says.

use std::fmt;
use std::sync::Arc;

use mirl_ir::{Module, Symbol, Target, Threading};
use mirl_legal::internal::FunctionTable;
use mirl_link::{ExportScope, Options as LinkOptions, Strip};
use mirl_object::FUNCTION_TABLE;
use mirl_object::internal::DEFAULT_IMPORT_MODULE;
use rustc_hash::FxHashSet;

use crate::options::{Options, OutputKind};

/// A caller's change. It is kept as a function, because what it starts from is known only with the target.
#[derive(Clone)]
pub(crate) struct LinkChange(Arc<dyn Fn(&mut LinkOptions) + Send + Sync>);

impl LinkChange {
    pub(crate) fn new(change: impl Fn(&mut LinkOptions) + Send + Sync + 'static) -> Self {
        Self(Arc::new(change))
    }
}

impl fmt::Debug for LinkChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LinkChange").finish_non_exhaustive()
    }
}

pub(crate) fn link_options(module: &Module, target: &Target, options: &Options) -> LinkOptions {
    let has_more_inputs = !options.link_inputs.is_empty();
    let mut link = LinkOptions::default();
    // The linker raises the image base above the stack, so data follows a stack of any size.
    link.image_base = 0;
    if let Some(host) = target.host() {
        link.import_module.clone_from(&host.import_module);
        link.import_names.clone_from(&host.import_names);
        link.stack_size = host.stack_size;
        if host.image_base > host.stack_size {
            link.image_base = host.image_base;
        }
        link.entry = host.entry.clone().filter(|name| defines(module, name));
        link.optional_exports.extend(host.entry.clone().filter(|_| has_more_inputs));
    }
    // All threads must get the same memory from their host. wasi-threads has it as `env.memory`.
    if let Threading::Threaded { .. } = target.threading() {
        link.shared_memory = true;
        link.import_memory = Some((DEFAULT_IMPORT_MODULE.to_owned(), "memory".to_owned()));
    }
    // The DWARF of libraries is large, and the code that it points into cannot be shortened.
    if has_more_inputs && !options.debug {
        link.strip = Strip::Debug;
    }
    options.link_changes.iter().for_each(|LinkChange(change)| change(&mut link));
    // The host's names say nothing of another module that the caller has chosen.
    if target.host().is_some_and(|host| {
        host.import_module != link.import_module && host.import_names == link.import_names
    }) {
        link.import_names = None;
    }
    link
}

/// The symbols of `module` that its link asks for by name.
pub(crate) fn named_symbols(
    module: &Module,
    target: &Target,
    options: &Options,
) -> FxHashSet<Symbol> {
    if options.output == OutputKind::Object {
        return FxHashSet::default();
    }
    let link = link_options(module, target, options);
    let lists = [&link.exports, &link.optional_exports, &link.keep_symbols];
    lists.into_iter().flatten().chain(&link.entry).filter_map(|name| module.find(name)).collect()
}

/// Whether the module's indirect calls may reach functions of which it knows nothing.
pub(crate) fn function_table(module: &Module, target: &Target, options: &Options) -> FunctionTable {
    let is_private = |link: LinkOptions| {
        let is_exported = link.export_table
            || link.export_scope == ExportScope::All
            || link.exports.iter().chain(&link.optional_exports).any(|name| name == FUNCTION_TABLE);
        link.output == mirl_link::OutputKind::Static && !link.import_table && !is_exported
    };
    let is_whole = options.output == OutputKind::Module && options.link_inputs.is_empty();
    match is_whole && is_private(link_options(module, target, options)) {
        true => FunctionTable::Closed,
        false => FunctionTable::Open,
    }
}

fn defines(module: &Module, name: &str) -> bool {
    module.find(name).is_some_and(|symbol| module.declaration(symbol).linkage.is_definition())
}
