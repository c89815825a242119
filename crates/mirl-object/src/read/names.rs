//! Gives the entries of the `name` section to the symbols, types and segments that they are of.
//!
//! Other tools repeat the names of symbols there, so a symbol takes one only if it is flagged as nameless.
//! A name of something that is not there is passed over, as engines do.

use std::collections::HashMap;

use super::Reader;
use crate::file::SymbolEntry;
use crate::model::Named;
use crate::name_list::{Name, NameKind};
use crate::symbol::SymbolFlags;

impl Reader<'_> {
    pub(super) fn give_names(&mut self, entries: &[SymbolEntry<'_>]) {
        let Some(names) = self.names.take() else { return };
        // By item: the first of its symbols, and the first that is nameless.
        let (mut symbols, mut nameless) = (HashMap::new(), HashMap::new());
        for (symbol, entry) in (0..).zip(entries) {
            let Some(kind) = entry.tag.name_kind() else { continue };
            symbols.entry((kind, entry.index)).or_insert(symbol);
            if entry.flags & SymbolFlags::NAMELESS.bits() != 0 {
                nameless.entry((kind, entry.index)).or_insert(symbol);
            }
        }
        let object = &mut self.object;
        let below = |index: u32, count: usize| ((index as usize) < count).then_some(index);
        for Name { kind, index, member, text } in names.into_list() {
            let named = match kind {
                NameKind::Module => self.is_extended.then_some(Named::Module),
                NameKind::Function
                | NameKind::Table
                | NameKind::Memory
                | NameKind::Global
                | NameKind::Tag => nameless.get(&(kind, index)).copied().map(Named::Symbol),
                NameKind::Local => symbols
                    .get(&(NameKind::Function, index))
                    .map(|&symbol| Named::Local { symbol, local: member }),
                NameKind::Type => below(index, object.types.len()).map(Named::Type),
                NameKind::Field => {
                    below(index, object.types.len()).map(|ty| Named::Field { ty, field: member })
                }
                NameKind::ElementSegment => {
                    below(index, object.element_segments.len()).map(Named::ElementSegment)
                }
                NameKind::DataSegment => {
                    let own = index.checked_sub(object.segments.len() as u32);
                    own.and_then(|own| below(own, object.data_segments.len()))
                        .map(Named::DataSegment)
                }
            };
            object.names.extend(named.map(|named| (named, text)));
        }
    }
}
