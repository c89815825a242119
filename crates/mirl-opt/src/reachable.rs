//! Finds the symbols that anything outside the module can get at. The other definitions are dead.

#![deny(clippy::wildcard_enum_match_arm)]

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use mirl_ir::{Comdat, Declaration, Item, Linkage, Module, Symbol};

use crate::function::{Function, Functions};

/// Whether a definition may go once nothing in the module names it.
pub(crate) fn is_discardable(declaration: &Declaration) -> bool {
    // A linker may collect the segments of a named section, though nothing names them.
    let is_in_section = matches!(&declaration.item, Item::Data(data) if data.section.is_some());
    let is_private = match declaration.linkage {
        Linkage::Local | Linkage::LinkOnce => true,
        Linkage::Export | Linkage::Weak | Linkage::Import | Linkage::WeakImport => false,
    };
    is_private && !is_in_section && !is_used_by_engine(declaration)
}

/// Whether a definition has unseen uses apart from those of other objects, each of which has its own copy.
fn is_used_by_engine(declaration: &Declaration) -> bool {
    match (declaration.linkage, &declaration.item) {
        (Linkage::LinkOnce, item) => {
            declaration.retained
                || declaration.export_name.is_some()
                || matches!(item, Item::Function(function) if function.start)
                || matches!(item, Item::Global(global) if global.root_frames)
        }
        _ => declaration.has_unseen_uses(),
    }
}

/// The symbols that a global's contents or an alias name.
pub(crate) fn references_outside_code(
    module: &Module,
    symbol: Symbol,
) -> impl Iterator<Item = Symbol> {
    module.declaration(symbol).item.symbols()
}

/// For each symbol, whether it is needed. `is_root` names further ones that are.
pub(crate) fn reachable_symbols(
    module: &Module,
    functions: &Functions,
    is_root: impl Fn(Symbol) -> bool,
) -> SecondaryMap<Symbol, bool> {
    // A segment that cannot trap is needed only if its table or its memory is.
    let mut contents = SecondaryMap::<Symbol, Vec<Symbol>>::new();
    let mut is_kept = |symbol: Symbol| match sure_target(module, symbol) {
        _ if is_root(symbol) => true,
        Some(target) => {
            contents[target].push(symbol);
            false
        }
        None => !is_discardable(module.declaration(symbol)),
    };
    let constructors = module.constructors().iter().map(|constructor| constructor.function);
    let roots = module.symbols().filter(|&it| is_kept(it)).chain(constructors).collect();
    reached_from(module, roots, |symbol| {
        functions[symbol].iter().flat_map(|own| own.named()).chain(contents[symbol].iter().copied())
    })
}

/// The table or the memory of `symbol`, if it is an active segment that is sure to fit there.
#[inline]
fn sure_target(module: &Module, symbol: Symbol) -> Option<Symbol> {
    let segment = module.segment(symbol).filter(|_| !module.declaration(symbol).retained)?;
    let target = segment.placement.as_ref()?.0;
    module.fitting_offset(segment).map(|_| target)
}

/// The functions that constant-time code may run. `read` is asked once for each that needs a body.
pub fn constant_time_closure<E>(
    module: &Module,
    mut read: impl FnMut(Symbol) -> Result<Arc<Function>, E>,
) -> Result<Functions, E> {
    let (mut functions, mut failure) = (Functions::new(), None);
    let roots = module.constant_time_functions().map(|(function, _)| function).collect();
    reached_from(module, roots, |symbol| {
        let declaration = module.declaration(symbol);
        if failure.is_none() && declaration.needs_body() && declaration.linkage.is_definition() {
            functions[symbol] = read(symbol).map_err(|error| failure = Some(error)).ok();
        }
        functions[symbol].iter().flat_map(|function| function.named()).collect::<Vec<_>>()
    });
    failure.map_or(Ok(functions), Err)
}

/// For each symbol, whether it is among `pending` or something that is reached names it.
/// `named_in_code` is asked once for each symbol that is reached.
pub(crate) fn reached_from<N: IntoIterator<Item = Symbol>>(
    module: &Module,
    mut pending: Vec<Symbol>,
    mut named_in_code: impl FnMut(Symbol) -> N,
) -> SecondaryMap<Symbol, bool> {
    if pending.is_empty() {
        return SecondaryMap::new();
    }
    let mut members = SecondaryMap::<Comdat, Vec<Symbol>>::new();
    for symbol in module.symbols() {
        if let Some(comdat) = module.declaration(symbol).comdat {
            members[comdat].push(symbol);
        }
    }
    let mut is_reached = SecondaryMap::<Symbol, bool>::new();
    while let Some(symbol) = pending.pop() {
        if std::mem::replace(&mut is_reached[symbol], true) {
            continue;
        }
        pending.extend(references_outside_code(module, symbol));
        pending.extend(named_in_code(symbol));
        // Other objects count on the copy of a group that the linker keeps being whole.
        if let Some(comdat) = module.declaration(symbol).comdat {
            pending.append(&mut members[comdat]);
        }
    }
    is_reached
}
