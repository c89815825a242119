//! Makes the `linking` section, which makes a module an object.
//!
//! Invariant: a symbol has the same index in the file as in the object.

use std::borrow::Cow;

use super::Writer;
use crate::file::{
    Comdat, LINKING_VERSION, Linking, Member, MemberKind, SegmentInfo, SymbolEntry, SymbolTag,
};
use crate::model::SegmentFlags;
use crate::symbol::{Symbol, SymbolFlags, SymbolKind};

impl<'o> Writer<'o> {
    pub(super) fn linking(&self, first_custom_section: u32) -> Linking<'o> {
        let symbols = self.object.symbols.iter().zip(&self.plan.indices);
        let segments = self.object.segments.iter().map(|segment| SegmentInfo {
            name: Cow::Borrowed(&segment.name),
            align_log2: segment.align_log2.into(),
            flags: segment.flags.bits(),
        });
        Linking {
            version: LINKING_VERSION,
            symbols: symbols
                .map(|(symbol, &index)| self.symbol(symbol, index, first_custom_section))
                .collect(),
            segments: segments.collect(),
            init_functions: self.object.init_functions.clone(),
            comdats: self.comdats(first_custom_section),
        }
    }

    fn symbol(
        &self,
        symbol: &'o Symbol<'o>,
        index: u32,
        first_custom_section: u32,
    ) -> SymbolEntry<'o> {
        let (tag, index, offset, size) = match symbol.kind {
            SymbolKind::Function(_) | SymbolKind::UndefinedFunction { .. } => {
                (SymbolTag::Function, index, 0, 0)
            }
            SymbolKind::Data { segment, offset, size } => (SymbolTag::Data, segment, offset, size),
            SymbolKind::UndefinedData => (SymbolTag::Data, 0, 0, 0),
            SymbolKind::Global(_) | SymbolKind::UndefinedGlobal(_) => {
                (SymbolTag::Global, index, 0, 0)
            }
            SymbolKind::Tag(_) | SymbolKind::UndefinedTag { .. } => (SymbolTag::Tag, index, 0, 0),
            SymbolKind::Section(section) => {
                (SymbolTag::Section, first_custom_section + section, 0, 0)
            }
            SymbolKind::FunctionTable => (SymbolTag::Table, 0, 0, 0),
        };
        let (flags, name) = (self.symbol_flags(symbol), Cow::Borrowed(&*symbol.name));
        SymbolEntry { tag, flags, name, index, offset, size }
    }

    fn symbol_flags(&self, symbol: &Symbol<'_>) -> u32 {
        let mut flags = symbol.flags - SymbolFlags::IMPORT_IF_UNDEFINED;
        flags.set(SymbolFlags::EXPORTED, symbol.is_exported());
        // Data has no export name in a file, and a linker takes a local symbol with both flags as only kept.
        if flags.contains(SymbolFlags::LOCAL)
            && symbol.kind().is_data()
            && symbol.export_name().is_some()
        {
            flags.set(SymbolFlags::NO_STRIP, false);
        }
        let mut implicit = if symbol.kind.is_defined() { 0 } else { SymbolEntry::UNDEFINED };
        match symbol.kind {
            SymbolKind::Data { segment, .. } => {
                flags.set(
                    SymbolFlags::TLS,
                    self.object.segments[segment as usize].flags.contains(SegmentFlags::TLS),
                );
            }
            SymbolKind::Section(_) => flags = SymbolFlags::LOCAL,
            // `wasm-ld` crashes if it has stripped the table and then has a function to put in it.
            SymbolKind::FunctionTable => flags |= SymbolFlags::NO_STRIP,
            // Only this flag tells an import from `env` from a symbol that is merely undefined.
            SymbolKind::UndefinedFunction { .. }
            | SymbolKind::UndefinedGlobal(_)
            | SymbolKind::UndefinedTag { .. } => {
                if symbol.is_explicit_import() {
                    implicit |= SymbolEntry::EXPLICIT_NAME;
                }
            }
            SymbolKind::Function(_)
            | SymbolKind::UndefinedData
            | SymbolKind::Global(_)
            | SymbolKind::Tag(_) => {}
        }
        flags.bits() | implicit
    }

    fn comdats(&self, first_custom_section: u32) -> Vec<Comdat<'o>> {
        let object = self.object;
        let empty =
            |name: &'o Cow<'o, str>| Comdat { name: Cow::Borrowed(name), members: Vec::new() };
        let mut comdats: Vec<_> = object.comdats.iter().map(empty).collect();
        let mut join = |kind, index, comdat: Option<u32>| {
            if let Some(comdat) = comdat {
                comdats[comdat as usize].members.push(Member { kind, index });
            }
        };
        for (index, segment) in (0..).zip(&object.segments) {
            join(MemberKind::Segment, index, segment.comdat);
        }
        for (index, function) in (self.plan.imported_functions..).zip(&object.functions) {
            join(MemberKind::Function, index, function.comdat);
        }
        for (index, section) in (first_custom_section..).zip(&object.custom_sections) {
            join(MemberKind::Section, index, section.comdat);
        }
        // A comdat without members would only knock out another object's definitions.
        comdats.retain(|comdat| !comdat.members.is_empty());
        comdats
    }
}
