//! Gives each entry of the symbol table its meaning, from the imports and exports.
//!
//! Invariant: a symbol has the same index in the object as in the file.

use std::collections::HashMap;

use super::{Reader, inconsistent};
use crate::error::ObjectError;
use crate::file::{ExternalKind, ImportType, Imported, SymbolEntry, SymbolTag};
use crate::symbol::{DEFAULT_IMPORT_MODULE, FUNCTION_TABLE, Symbol, SymbolFlags, SymbolKind};

impl<'a> Reader<'a> {
    pub(super) fn symbols(
        &self,
        entries: Vec<SymbolEntry<'a>>,
        imported: &Imported<'_, 'a>,
    ) -> Result<Vec<Symbol<'a>>, ObjectError> {
        let exports = self.exports.iter().map(|export| ((export.kind, export.index), &export.name));
        let export_names: HashMap<_, _> = exports.collect();
        let symbol = |entry: SymbolEntry<'a>| {
            let flags =
                SymbolFlags::from_known_bits(entry.flags) - SymbolFlags::IMPORT_IF_UNDEFINED;
            if !entry.is_defined() {
                return undefined(entry, flags, imported, self.object.standalone);
            }
            let space = entry.tag.space().filter(|_| flags.contains(SymbolFlags::EXPORTED));
            let export_name = space.and_then(|space| export_names.get(&(space, entry.index)));
            let kind = self.definition(&entry, imported)?;
            Ok(Symbol {
                export_name: export_name.copied().cloned(),
                ..Symbol::new(entry.name, kind, flags)
            })
        };
        let mut symbols = Vec::with_capacity(entries.len());
        for entry in entries {
            symbols.push(symbol(entry)?);
        }
        Ok(symbols)
    }

    fn definition(
        &self,
        entry: &SymbolEntry<'_>,
        imported: &Imported<'_, '_>,
    ) -> Result<SymbolKind, ObjectError> {
        let &SymbolEntry { index, offset, size, .. } = entry;
        let own = |space| index.checked_sub(imported.count(space));
        let kind = match entry.tag {
            SymbolTag::Data if entry.flags & SymbolEntry::ABSOLUTE != 0 => {
                return Err(ObjectError::Unsupported { what: "an absolute symbol" });
            }
            SymbolTag::Data => Some(SymbolKind::Data { segment: index, offset, size }),
            SymbolTag::Function => own(ExternalKind::Function).map(SymbolKind::Function),
            SymbolTag::Global => own(ExternalKind::Global).map(SymbolKind::Global),
            SymbolTag::Tag => own(ExternalKind::Tag).map(SymbolKind::Tag),
            SymbolTag::Section => {
                self.custom_sections.get(index as usize).copied().flatten().map(SymbolKind::Section)
            }
            SymbolTag::Table => own(ExternalKind::Table).map(SymbolKind::Table),
            SymbolTag::Memory => own(ExternalKind::Memory).map(SymbolKind::Memory),
        };
        kind.ok_or(inconsistent("a defined symbol names no definition"))
    }
}

fn undefined<'a>(
    entry: SymbolEntry<'a>,
    flags: SymbolFlags,
    imported: &Imported<'_, 'a>,
    is_standalone: bool,
) -> Result<Symbol<'a>, ObjectError> {
    if entry.tag == SymbolTag::Data {
        return Ok(Symbol::new(entry.name, SymbolKind::UndefinedData, flags));
    }
    let import = entry.tag.space().and_then(|space| imported.get(space, entry.index));
    let import = import.ok_or(inconsistent("an undefined symbol names no import"))?;
    let is_explicit = entry.has_name() || import.module != DEFAULT_IMPORT_MODULE;
    let import_module = is_explicit.then(|| import.module.clone());
    let import_name = entry.has_name().then(|| import.field.clone());
    let name = if entry.has_name() { entry.name } else { import.field.clone() };
    let kind = match import.ty {
        ImportType::Function(ty) => SymbolKind::UndefinedFunction { ty },
        ImportType::Global(ty) => SymbolKind::UndefinedGlobal(ty),
        ImportType::Tag(tag) => SymbolKind::UndefinedTag { ty: tag.ty },
        ImportType::Table(_) if name == FUNCTION_TABLE && !is_standalone => {
            SymbolKind::FunctionTable
        }
        ImportType::Table(ty) => SymbolKind::UndefinedTable(ty),
        ImportType::Memory(_) if entry.index == 0 && !is_standalone => SymbolKind::DefaultMemory,
        ImportType::Memory(limits) => SymbolKind::UndefinedMemory(limits),
    };
    Ok(Symbol { import_module, import_name, ..Symbol::new(name, kind, flags) })
}
