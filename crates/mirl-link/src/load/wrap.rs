//! Sends an object's references to `NAME` to `__wrap_NAME`, and those to `__real_NAME` to `NAME`.
//!
//! Invariant: as with `wasm-ld`, that includes the references of the object that defines `NAME`. Definitions keep
//! their names, and debug information goes on describing them.

use mirl_object::internal::Renumber;
use mirl_object::{Object, Reloc, Symbol, SymbolFlags, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) const WRAP: &str = "__wrap_";
const REAL: &str = "__real_";

/// The object with its references redirected, if it has a symbol that one of the `wrapped` names concerns.
pub(super) fn redirect<'a>(object: &Object<'a>, wrapped: &FxHashSet<&str>) -> Option<Object<'a>> {
    let is_external = |symbol: &Symbol<'_>| !symbol.flags().contains(SymbolFlags::LOCAL);
    let is_wrapped = |symbol: &Symbol<'_>| is_external(symbol) && wrapped.contains(symbol.name());
    let real_name = |symbol: &Symbol<'_>| {
        let name = symbol.name().strip_prefix(REAL).filter(|name| wrapped.contains(name));
        name.filter(|_| !symbol.kind().is_defined()).map(str::to_owned)
    };
    if wrapped.is_empty()
        || !object.symbols().iter().any(|it| is_wrapped(it) || real_name(it).is_some())
    {
        return None;
    }
    let (mut redirected, mut wrappers) = (object.clone(), FxHashMap::default());
    for (index, symbol) in (0..).zip(object.symbols()) {
        if let Some(name) = real_name(symbol) {
            redirected.symbols_mut()[index as usize].set_name(name);
        } else if is_wrapped(symbol) {
            let data = symbol.kind().is_data().then_some(SymbolKind::UndefinedData);
            let Some(kind) = object
                .function_type(symbol)
                .map(|ty| SymbolKind::UndefinedFunction { ty })
                .or(data)
            else {
                continue;
            };
            let is_weak_reference =
                !symbol.kind().is_defined() && symbol.flags().contains(SymbolFlags::WEAK);
            let flags = if is_weak_reference { SymbolFlags::WEAK } else { SymbolFlags::empty() };
            wrappers.insert(
                index,
                redirected.add_symbol(Symbol::new([WRAP, symbol.name()].concat(), kind, flags)),
            );
        }
    }
    let retarget = |reloc: &mut Reloc| {
        if let Some(&wrapper) =
            wrappers.get(&reloc.index()).filter(|_| reloc.kind().value().names_symbol())
        {
            *reloc = Reloc::new(reloc.kind(), reloc.offset(), wrapper, reloc.addend());
        }
    };
    redirected.functions_mut().iter_mut().flat_map(|it| it.relocs_mut()).for_each(retarget);
    redirected.segments_mut().iter_mut().flat_map(|it| it.relocs_mut()).for_each(retarget);
    let wrapper = |symbol| wrappers.get(&symbol).copied().unwrap_or(symbol);
    redirected.globals_mut().iter_mut().for_each(|it| *it = it.with_symbols(wrapper));
    redirected.tables_mut().iter_mut().for_each(|it| *it = it.with_symbols(wrapper));
    redirected.element_segments_mut().iter_mut().for_each(|it| *it = it.with_symbols(wrapper));
    Some(redirected)
}
