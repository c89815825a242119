//! Turns tables, globals and segments into definitions, in which symbols stand for wasm's indices.

use std::mem::take;

use super::{Reader, inconsistent};
use crate::error::ObjectError;
use crate::file::{Extension, ExternalKind, Imported, Linking, SymbolTag};
use crate::model::Segment;
use crate::renumber::Renumber;
use crate::symbol::FUNCTION_TABLE;

impl<'a> Reader<'a> {
    pub(super) fn definitions(&mut self, extension: Extension<'a>) -> Result<(), ObjectError> {
        let placed = self.data.len().checked_sub(extension.data_segments as usize);
        let placed = placed.filter(|_| extension.element_segments as usize <= self.elements.len());
        let placed = placed.ok_or(inconsistent("more segments are stated than there are"))?;
        if self.data_relocs.drain(placed..).any(|relocs| !relocs.is_empty()) {
            return Err(ObjectError::Unsupported {
                what: "a relocation in data that the linker does not place",
            });
        }

        let (mut symbols, mut lacks_symbol) = (extension.symbols.into_iter(), false);
        let mut next = |_| {
            lacks_symbol |= symbols.len() == 0;
            symbols.next().unwrap_or(0)
        };
        let object = &mut self.object;
        object
            .tables
            .extend(self.tables.iter().map(|entry| entry.definition().with_symbols(&mut next)));
        object
            .globals
            .extend(self.globals.iter().map(|entry| entry.definition().with_symbols(&mut next)));
        for entry in self.elements.drain(..extension.element_segments as usize) {
            let segment = entry
                .definition()
                .ok_or(inconsistent("the elements of a segment are not references"))?;
            object.element_segments.push(segment.with_symbols(&mut next));
        }
        for entry in self.data.drain(placed..) {
            let segment = object.data_segments.push_mut(entry.definition());
            segment.mode = segment.mode.with_symbols(&mut next);
        }
        if lacks_symbol {
            return Err(ObjectError::Unsupported {
                what: "a constant expression that names something without a symbol",
            });
        }
        if symbols.len() > 0 {
            return Err(inconsistent(
                "there are more symbols for constant expressions than those have places",
            ));
        }

        let placed = take(&mut self.data).into_iter().zip(take(&mut self.data_relocs));
        object.segments =
            placed.map(|(entry, relocs)| Segment::new("", entry.contents, relocs)).collect();
        (object.exports, object.start_functions) = (extension.exports, extension.start_functions);
        Ok(())
    }

    /// Refuses an object of the tool conventions whose tables would lose their meaning. The linker makes the
    /// default memory and the table of functions anew, so whatever the object has for those is dropped.
    pub(super) fn check_conventional(
        &mut self,
        linking: &Linking<'_>,
        imported: &Imported<'_, '_>,
    ) -> Result<(), ObjectError> {
        self.object.memories.clear();
        let imported_tables = imported.count(ExternalKind::Table) as usize;
        if imported_tables <= 1 && self.tables.is_empty() {
            return Ok(());
        }
        // Only a relocation can tell which of several tables an instruction means.
        let symbols = linking.symbols.iter().filter(|symbol| symbol.tag == SymbolTag::Table);
        if symbols.count() < imported_tables + self.tables.len() {
            return Err(ObjectError::Unsupported { what: "a table without a symbol" });
        }
        let is_of_functions = |table| {
            imported
                .get(ExternalKind::Table, table)
                .is_some_and(|import| import.field == FUNCTION_TABLE)
        };
        if self.elements.iter().any(|entry| entry.offset.is_some() && !is_of_functions(entry.table))
        {
            return Err(ObjectError::Unsupported { what: "an element segment without symbols" });
        }
        Ok(())
    }
}
