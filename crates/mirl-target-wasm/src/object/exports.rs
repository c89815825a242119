//! The listed exports, and the exports and imports that only a file, or only a final module, has trouble with.

use mirl_ir::{Declaration, Features, Item, Linkage, Module, Symbol, Visibility};
use mirl_object::{Export, SymbolFlags, SymbolKind};
use rustc_hash::FxHashSet;

use super::assembly::Assembly;
use crate::encoded::LinkerSymbol;
use crate::error::EmitError;

/// A visible wasm global, tag, table or memory is exported by any link. Functions and data are only if that is asked for,
/// or if the module is standalone.
pub(super) fn is_always_exported(module: &Module, declaration: &Declaration) -> bool {
    let is_visible =
        declaration.linkage != Linkage::Local && declaration.visibility == Visibility::Default;
    (module.is_standalone()
        || matches!(
            declaration.item,
            Item::Global(_) | Item::Tag(_) | Item::Table(_) | Item::Memory(_)
        ))
        && declaration.linkage.is_definition()
        && (is_visible || declaration.export_name.is_some())
}

impl Assembly<'_> {
    /// Adds the exports that the module lists.
    pub(super) fn add_exports(&mut self) -> Result<(), EmitError> {
        for export in self.cx.module().exports() {
            let symbol = self.symbol(export.symbol)?;
            self.object.add_export(Export::new(&export.name, symbol));
        }
        Ok(())
    }

    /// The binary form of an object ties an export name to a function, and not to one of its symbols.
    pub(super) fn check_export_names(&self) -> Result<(), EmitError> {
        let mut named = FxHashSet::default();
        for symbol in self.object.symbols() {
            if let SymbolKind::Function(index) = symbol.kind()
                && symbol.export_name().is_some()
                && !named.insert(index)
            {
                return Err(EmitError::SecondExportName(symbol.name().to_owned()));
            }
        }
        Ok(())
    }

    /// The binary form exports data by the name of its symbol, so another export name becomes an alias.
    pub(super) fn alias_data_exports(&mut self) -> Result<(), EmitError> {
        for index in 0..self.object.symbols().len() {
            let symbol = &mut self.object.symbols_mut()[index];
            let (own, kind) = (symbol.name(), symbol.kind());
            let Some(name) = symbol.export_name().filter(|&name| kind.is_data() && name != own)
            else {
                continue;
            };
            // An alias would not give way together with a weak definition.
            if symbol.flags().contains(SymbolFlags::WEAK) || self.cx.module().find(name).is_some() {
                return Err(EmitError::DataExportName(own.to_owned()));
            }
            let flags = SymbolFlags::HIDDEN | SymbolFlags::EXPORTED;
            let alias = mirl_object::Symbol::new(name.to_owned(), kind, flags);
            symbol.set_export_name(None);
            self.object.add_symbol(alias);
        }
        Ok(())
    }

    /// An import that has a name of its own and no module is the host's, whatever the linker finds.
    pub(super) fn check_import_names(&self) -> Result<(), EmitError> {
        let (module, target) = (self.cx.module(), self.cx.target());
        let is_renamed =
            |&own: &Symbol| module.declaration(own).import.is_some() && self.symbols[own].is_some();
        let mut renamed = module.symbols().filter(is_renamed);
        renamed.find_map(|own| EmitError::unknown_import(module, own, target)).map_or(Ok(()), Err)
    }

    /// In an object the linker may yet resolve a mutable global, so only a final module needs the feature.
    pub(super) fn check_mutable_globals(&self) -> Result<(), EmitError> {
        let module = self.cx.module();
        if self.cx.target().features().contains(Features::MUTABLE_GLOBALS) {
            return Ok(());
        }
        let listed: FxHashSet<Symbol> =
            module.exports().iter().map(|export| export.symbol).collect();
        let needs_feature = |&symbol: &Symbol| {
            let declaration = module.declaration(symbol);
            let is_imported = !declaration.linkage.is_definition()
                && self.symbols[symbol].is_some()
                && module.name(symbol) != LinkerSymbol::StackPointer.name();
            matches!(&declaration.item, Item::Global(global) if global.mutable)
                && (is_imported
                    || is_always_exported(module, declaration)
                    || listed.contains(&symbol))
        };
        match module.symbols().find(needs_feature) {
            Some(global) => Err(EmitError::MutableGlobal(module.name(global).to_owned())),
            None => Ok(()),
        }
    }
}
