//! What a module states about the final module as a whole: its exports, its name, and whether anything is added to it.

use std::sync::Arc;

use super::{Item, Module};
use crate::{HeapType, Symbol, Type};

/// An entry of the final module's list of exports.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Export {
    /// What the host calls the export.
    pub name: String,
    /// A function, a global, a tag, a table or a memory, which may be an import.
    pub symbol: Symbol,
}

/// The final module.
impl Module {
    /// Has the final module export `symbol` as `name`, after those that were added before. A symbol may have any
    /// number of such names. It becomes [retained](crate::Declaration::retained).
    pub fn add_export(&mut self, name: &str, symbol: Symbol) {
        self.declarations
            .get_mut(symbol)
            .into_iter()
            .for_each(|declaration| declaration.retained = true);
        Arc::make_mut(&mut self.exports).push(Export { name: name.to_owned(), symbol });
    }

    /// The exports that were [added](Self::add_export), in order.
    pub fn exports(&self) -> &[Export] {
        &self.exports
    }

    /// The symbol of the [added](Self::add_export) export called `name`. It searches the whole list.
    pub fn find_export(&self, name: &str) -> Option<Symbol> {
        self.exports.iter().find(|export| export.name == name).map(|export| export.symbol)
    }

    /// Whether the final module has nothing but what this one declares. It then has no memory for pointers, and so no
    /// data, no stack, no function addresses and no libcalls.
    pub fn is_standalone(&self) -> bool {
        self.is_standalone
    }

    /// Makes the module [standalone](Self::is_standalone).
    pub fn set_standalone(&mut self) {
        self.is_standalone = true;
    }

    /// What the name section calls the final module.
    pub fn display_name(&self) -> Option<&str> {
        self.display_name.as_deref()
    }

    /// States what the name section calls the final module.
    pub fn set_display_name(&mut self, name: &str) {
        self.display_name = Some(name.to_owned());
    }

    /// The global that holds the [frames of roots](crate::Global::root_frames), if there is one. It looks at every symbol.
    pub fn root_frames(&self) -> Option<Symbol> {
        self.symbols().find(|&symbol| self.is_root_frames(symbol))
    }

    /// Whether `symbol` is the global that holds the frames of roots.
    #[inline]
    pub(crate) fn is_root_frames(&self, symbol: Symbol) -> bool {
        matches!(self.resolved_item(symbol), Some(Item::Global(global)) if global.root_frames)
    }

    /// The type of a reference to `function`: its [heap type](crate::Types::function_type) if the module defines that, and
    /// else `ref func`.
    pub fn reference_type(&self, function: Symbol) -> Type {
        let heap =
            self.signature(function).and_then(|signature| self.types.function_type(signature));
        heap.unwrap_or(HeapType::Func).reference()
    }
}
