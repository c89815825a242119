//! Finds the symbols that anything outside the module can get at. The other definitions are dead.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::Piece;
use mirl_ir::{Comdat, Declaration, Item, Linkage, Module, Symbol};

use crate::function::Functions;

/// Whether a definition may go once nothing in the module names it.
pub(crate) fn is_discardable(declaration: &Declaration) -> bool {
    // A linker may collect the segments of a named section, though nothing names them.
    let is_in_section = matches!(&declaration.item, Item::Data(data) if data.section.is_some());
    matches!(declaration.linkage, Linkage::Local | Linkage::LinkOnce)
        && !(declaration.retained || declaration.export_name.is_some() || is_in_section)
}

/// The symbols that a global's contents or an alias name.
pub(crate) fn references_outside_code(
    module: &Module,
    symbol: Symbol,
) -> impl Iterator<Item = Symbol> {
    let (pieces, aliased) = match &module.declaration(symbol).item {
        Item::Data(data) => (data.initializer.pieces(), None),
        Item::Alias(alias) => (&[][..], Some(alias.of)),
        _ => (&[][..], None),
    };
    pieces.iter().flat_map(Piece::symbols).chain(aliased)
}

/// For each symbol, whether it is needed. `is_root` names further ones that are.
pub fn reachable_symbols(
    module: &Module,
    functions: &Functions,
    is_root: impl Fn(Symbol) -> bool,
) -> SecondaryMap<Symbol, bool> {
    let roots = module
        .symbols()
        .filter(|&symbol| !is_discardable(module.declaration(symbol)) || is_root(symbol));
    reached_from(
        module,
        functions,
        roots.chain(module.constructors().iter().map(|constructor| constructor.function)).collect(),
    )
}

/// For each symbol, whether it is among `pending` or something that is reached names it.
pub(crate) fn reached_from(
    module: &Module,
    functions: &Functions,
    mut pending: Vec<Symbol>,
) -> SecondaryMap<Symbol, bool> {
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
        pending.extend(
            functions[symbol]
                .iter()
                .flat_map(|function| function.callees.iter().chain(&function.references)),
        );
        // Other objects count on the copy of a group that the linker keeps being whole.
        if let Some(comdat) = module.declaration(symbol).comdat {
            pending.append(&mut members[comdat]);
        }
    }
    is_reached
}
