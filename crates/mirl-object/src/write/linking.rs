//! Makes the `linking` section, which makes a module an object.
//!
//! Invariant: a symbol has the same index in the file as in the object.

use std::borrow::Cow;

use super::Writer;
use crate::file::{
    Comdat, EXTENDED_VERSION, Extension, LINKING_VERSION, Linking, Member, MemberKind, SegmentInfo,
    SymbolEntry, SymbolTag,
};
use crate::model::{Named, SegmentFlags};
use crate::symbol::{Symbol, SymbolFlags, SymbolKind};

impl<'o> Writer<'o> {
    pub(super) fn linking(&mut self, first_custom_section: u32) -> Linking<'o> {
        let symbols = self.object.symbols.iter().zip(&self.plan.indices);
        let mut symbols = Vec::from_iter(
            symbols.map(|(symbol, &index)| self.symbol(symbol, index, first_custom_section)),
        );
        for named in self.object.names.keys() {
            if let Named::Symbol(symbol) = *named {
                symbols[symbol as usize].flags |= SymbolFlags::NAMELESS.bits();
            }
        }
        if self.lacks_table_symbol() {
            symbols.push(SymbolEntry::new(
                SymbolTag::Table,
                SymbolEntry::UNDEFINED | SymbolFlags::NO_STRIP.bits(),
            ));
        }
        let segments = self.object.segments.iter().map(|segment| SegmentInfo {
            name: Cow::Borrowed(&segment.name),
            align_log2: segment.align_log2.into(),
            flags: segment.flags.bits(),
        });
        Linking {
            version: if self.is_extended { EXTENDED_VERSION } else { LINKING_VERSION },
            symbols,
            segments: segments.collect(),
            init_functions: self.object.init_functions.clone(),
            comdats: self.comdats(first_custom_section),
            extension: self.extension(),
        }
    }

    /// The conventions want a symbol for every table of an object that has several.
    fn lacks_table_symbol(&self) -> bool {
        self.plan.has_table
            && self.plan.has_other_tables
            && !self.is_extended
            && self.object.symbols.iter().all(|symbol| symbol.kind != SymbolKind::FunctionTable)
    }

    fn extension(&mut self) -> Extension<'o> {
        let object = self.object;
        let width = if object.memory64 { Extension::WASM64 } else { 0 };
        Extension {
            flags: if object.standalone { Extension::STANDALONE | width } else { 0 },
            element_segments: object.element_segments.len() as u32,
            data_segments: object.data_segments.len() as u32,
            symbols: std::mem::take(&mut self.constant_symbols),
            exports: object.exports.clone(),
            start_functions: object.start_functions.clone(),
        }
    }

    fn symbol(
        &self,
        symbol: &'o Symbol<'o>,
        index: u32,
        first_custom_section: u32,
    ) -> SymbolEntry<'o> {
        let (index, offset, size) = if let SymbolKind::Data { segment, offset, size } = symbol.kind
        {
            (segment, offset, size)
        } else if let SymbolKind::Section(section) = symbol.kind {
            (first_custom_section + section, 0, 0)
        } else {
            (index, 0, 0)
        };
        let (flags, name) = (self.symbol_flags(symbol), Cow::Borrowed(&*symbol.name));
        SymbolEntry { tag: tag(symbol.kind), flags, name, index, offset, size }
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
            | SymbolKind::UndefinedTag { .. }
            | SymbolKind::UndefinedTable(_)
            | SymbolKind::UndefinedMemory(_) => {
                if symbol.is_explicit_import() {
                    implicit |= SymbolEntry::EXPLICIT_NAME;
                }
            }
            SymbolKind::Function(_)
            | SymbolKind::UndefinedData
            | SymbolKind::Global(_)
            | SymbolKind::Tag(_)
            | SymbolKind::Table(_)
            | SymbolKind::DefaultMemory
            | SymbolKind::Memory(_) => {}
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

pub(super) fn tag(kind: SymbolKind) -> SymbolTag {
    match kind {
        SymbolKind::Function(_) | SymbolKind::UndefinedFunction { .. } => SymbolTag::Function,
        SymbolKind::Data { .. } | SymbolKind::UndefinedData => SymbolTag::Data,
        SymbolKind::Global(_) | SymbolKind::UndefinedGlobal(_) => SymbolTag::Global,
        SymbolKind::Tag(_) | SymbolKind::UndefinedTag { .. } => SymbolTag::Tag,
        SymbolKind::FunctionTable | SymbolKind::Table(_) | SymbolKind::UndefinedTable(_) => {
            SymbolTag::Table
        }
        SymbolKind::DefaultMemory | SymbolKind::Memory(_) | SymbolKind::UndefinedMemory(_) => {
            SymbolTag::Memory
        }
        SymbolKind::Section(_) => SymbolTag::Section,
    }
}
