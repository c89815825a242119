//! What the declarations of a module say of a symbol, with no look at any body.

use mirl_ir::{Item, Module, Resolution, Secrets, Symbol};

/// The functions of `<string.h>` that compilers themselves call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StringFunction {
    Copy,
    Fill,
    Compare,
}

/// The symbol itself, or what it is an alias of.
pub(crate) fn aliasee(module: &Module, symbol: Symbol) -> Symbol {
    if let Item::Alias(alias) = &module.declaration(symbol).item { alias.of } else { symbol }
}

/// What `function` does, if it is the C library's: neither this module's own nor the host's.
pub(crate) fn string_function(module: &Module, function: Symbol) -> Option<StringFunction> {
    let declaration = module.declaration(function);
    let is_libc = declaration.resolution() == Resolution::External
        && declaration.import.is_none()
        && module.signature(function)?.params.len() == 3;
    match module.name(function) {
        "memcpy" | "memmove" if is_libc => Some(StringFunction::Copy),
        "memset" if is_libc => Some(StringFunction::Fill),
        "memcmp" | "bcmp" if is_libc => Some(StringFunction::Compare),
        _ => None,
    }
}

/// The secret annotations of `function`, if it is constant-time.
pub(crate) fn secrets(module: &Module, function: Symbol) -> Option<&Secrets> {
    let Item::Function(function) = &module.declaration(function).item else { return None };
    function.constant_time.as_ref()
}

/// The first memory of a standalone module.
pub(crate) fn main_memory(module: &Module) -> Option<Symbol> {
    module.symbols().filter(|_| module.is_standalone()).find(|&own| module.memory(own).is_some())
}

/// The global of a standalone module that has the name which linkers give to the top of the stack.
pub(crate) fn stack_pointer(module: &Module) -> Option<Symbol> {
    module.symbols().filter(|_| module.is_standalone()).find(|&own| {
        let declaration = module.declaration(own);
        matches!(&declaration.item, Item::Global(global) if !global.secret)
            && declaration.display_name.as_deref().unwrap_or(module.name(own)) == "__stack_pointer"
    })
}
