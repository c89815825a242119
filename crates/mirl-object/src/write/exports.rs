//! Makes the exports, which are how the binary form records that a symbol has an export name of its own.
//!
//! An export belongs to a definition and not to one of its symbols, so each definition has one at most.

use std::collections::HashMap;

use super::Writer;
use crate::error::ObjectError;
use crate::file::{ExportEntry, ExternalKind};
use crate::symbol::SymbolKind;

impl<'o> Writer<'o> {
    pub(super) fn exports(&self) -> Result<Vec<ExportEntry<'o>>, ObjectError> {
        let (mut exports, mut names) = (Vec::new(), HashMap::new());
        for (symbol, &index) in self.object.symbols.iter().zip(&self.plan.indices) {
            let Some(name) = symbol.export_name() else { continue };
            let unwritable = || ObjectError::ExportName { name: symbol.name.to_string() };
            let kind = match symbol.kind {
                SymbolKind::Function(_) => ExternalKind::Function,
                SymbolKind::Global(_) => ExternalKind::Global,
                SymbolKind::Tag(_) => ExternalKind::Tag,
                SymbolKind::Table(_) => ExternalKind::Table,
                SymbolKind::Memory(_) => ExternalKind::Memory,
                // The export flag alone says that a symbol is exported by its own name.
                _ if name == symbol.name => continue,
                SymbolKind::Data { .. }
                | SymbolKind::UndefinedFunction { .. }
                | SymbolKind::UndefinedData
                | SymbolKind::UndefinedGlobal(_)
                | SymbolKind::UndefinedTag { .. }
                | SymbolKind::FunctionTable
                | SymbolKind::UndefinedTable(_)
                | SymbolKind::DefaultMemory
                | SymbolKind::UndefinedMemory(_)
                | SymbolKind::Section(_) => return Err(unwritable()),
            };
            match names.insert((kind, index), name) {
                None => exports.push(ExportEntry { name: name.into(), kind, index }),
                Some(earlier) if earlier == name => {}
                Some(_) => return Err(unwritable()),
            }
        }
        Ok(exports)
    }
}
