//! Writes the custom sections that make a module an object: `linking`, `reloc.*` and `target_features`.
//!
//! Invariant: a symbol has the same index in the file as in the model.

use super::Writer;
use super::sink::Sink;
use crate::model::SegmentFlags;
use crate::reloc::Reloc;
use crate::symbol::{Symbol, SymbolFlags, SymbolKind};

const LINKING_VERSION: u32 = 2;

/// The flags of a symbol that the model leaves implicit.
const UNDEFINED: u32 = 0x10;
const EXPLICIT_NAME: u32 = 0x40;

enum Subsection {
    SegmentInfo = 5,
    InitFunctions = 6,
    Comdats = 7,
    Symbols = 8,
}

enum SymbolTag {
    Function = 0,
    Data = 1,
    Global = 2,
    Section = 3,
    Table = 5,
}

enum MemberTag {
    Segment = 0,
    Function = 1,
    Section = 5,
}

impl Writer<'_> {
    pub(super) fn linking_sections(&mut self) {
        let frame = self.out.custom_section("linking");
        self.out.put(&LINKING_VERSION);
        self.subsection(Subsection::Symbols, &self.object.symbols, Self::symbol);
        self.segment_info();
        self.init_functions();
        self.comdats();
        self.out.close(frame);
        self.relocations();
        self.target_features();
    }

    fn subsection<T>(
        &mut self,
        id: Subsection,
        items: &[T],
        mut write: impl FnMut(&mut Self, usize, &T),
    ) {
        if !items.is_empty() {
            let frame = self.out.subsection(id as u8);
            self.out.put(&items.len());
            items.iter().enumerate().for_each(|(index, item)| write(self, index, item));
            self.out.close(frame);
        }
    }

    fn symbol(&mut self, index: usize, symbol: &Symbol<'_>) {
        let tag = match symbol.kind {
            SymbolKind::Function(_) | SymbolKind::UndefinedFunction { .. } => SymbolTag::Function,
            SymbolKind::Data { .. } | SymbolKind::UndefinedData => SymbolTag::Data,
            SymbolKind::Global(_) | SymbolKind::UndefinedGlobal(_) => SymbolTag::Global,
            SymbolKind::Section(_) => SymbolTag::Section,
            SymbolKind::FunctionTable => SymbolTag::Table,
        };
        let flags = self.symbol_flags(symbol);
        self.out.byte(tag as u8);
        self.out.put(&flags);
        match symbol.kind {
            SymbolKind::Data { segment, offset, size } => {
                self.out.put(&*symbol.name);
                self.out.put(&segment);
                self.out.put(&offset);
                self.out.put(&size);
            }
            SymbolKind::UndefinedData => self.out.put(&*symbol.name),
            SymbolKind::Section(section) => self.out.put(&(self.first_custom_section + section)),
            _ => {
                self.out.put(&self.plan.indices[index]);
                // Otherwise the symbol goes by the name of its import.
                if symbol.kind.is_defined() || flags & EXPLICIT_NAME != 0 {
                    self.out.put(&*symbol.name);
                }
            }
        }
    }

    fn symbol_flags(&self, symbol: &Symbol<'_>) -> u32 {
        let mut flags = symbol.flags - SymbolFlags::MUST_BE_DEFINED;
        flags.set(SymbolFlags::EXPORTED, symbol.is_exported());
        let mut implicit = if symbol.kind.is_defined() { 0 } else { UNDEFINED };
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
            SymbolKind::UndefinedFunction { .. } | SymbolKind::UndefinedGlobal(_)
                if symbol.import_name.is_some() =>
            {
                implicit |= EXPLICIT_NAME;
            }
            _ => {}
        }
        flags.bits() | implicit
    }

    fn segment_info(&mut self) {
        self.subsection(Subsection::SegmentInfo, &self.object.segments, |this, _, segment| {
            this.out.put(&*segment.name);
            this.out.byte(segment.align_log2);
            this.out.put(&segment.flags.bits());
        });
    }

    fn init_functions(&mut self) {
        self.subsection(Subsection::InitFunctions, &self.object.init_functions, |this, _, init| {
            this.out.put(&init.priority);
            this.out.put(&init.symbol);
        });
    }

    fn comdats(&mut self) {
        let segments = (0..).zip(&self.object.segments);
        let segments = segments
            .filter_map(|(index, item)| Some((item.comdat?, MemberTag::Segment as u8, index)));
        let functions = (self.plan.imported_functions..).zip(&self.object.functions);
        let functions = functions
            .filter_map(|(index, item)| Some((item.comdat?, MemberTag::Function as u8, index)));
        let sections = (self.first_custom_section..).zip(&self.object.custom_sections);
        let sections = sections
            .filter_map(|(index, item)| Some((item.comdat?, MemberTag::Section as u8, index)));
        let mut members: Vec<(u32, u8, u32)> = segments.chain(functions).chain(sections).collect();
        members.sort_unstable();

        // A comdat without members would only knock out another object's definitions.
        let groups: Vec<_> = members.chunk_by(|a, b| a.0 == b.0).collect();
        self.subsection(Subsection::Comdats, &groups, |this, _, group| {
            const NO_FLAGS: u8 = 0;
            this.out.put(&*this.object.comdats[group[0].0 as usize]);
            this.out.byte(NO_FLAGS);
            this.out.put(&group.len());
            for (_, tag, index) in *group {
                this.out.byte(*tag);
                this.out.put(index);
            }
        });
    }

    fn relocations(&mut self) {
        let Self { object, out, code, data, .. } = self;
        let in_code = object.functions.iter().map(|function| &function.relocs[..]);
        reloc_section(out, "CODE", code.section, &code.offsets, in_code);
        let in_data = object.segments.iter().map(|segment| &segment.relocs[..]);
        reloc_section(out, "DATA", data.section, &data.offsets, in_data);
        for (index, section) in (self.first_custom_section..).zip(&object.custom_sections) {
            reloc_section(out, &section.name, index, &[0], std::iter::once(&section.relocs[..]));
        }
    }

    fn target_features(&mut self) {
        if !self.object.features.is_empty() {
            let frame = self.out.custom_section("target_features");
            self.out.put(&self.object.features.len());
            for feature in &self.object.features {
                self.out.byte(feature.policy as u8);
                self.out.put(&*feature.name);
            }
            self.out.close(frame);
        }
    }
}

/// Writes the relocations of one section: a list for each of its pieces, which start at `offsets`.
fn reloc_section<'r>(
    out: &mut Sink,
    name: &str,
    section: u32,
    offsets: &[u32],
    lists: impl Iterator<Item = &'r [Reloc]> + Clone,
) {
    let count: usize = lists.clone().map(<[Reloc]>::len).sum();
    if count == 0 {
        return;
    }
    let frame = out.custom_section(&format!("reloc.{name}"));
    out.put(&section);
    out.put(&count);
    for (start, relocs) in offsets.iter().zip(lists) {
        for reloc in relocs {
            out.byte(reloc.kind as u8);
            out.put(&(start + reloc.offset));
            out.put(&reloc.index);
            if reloc.kind.value().has_addend() {
                out.put(&if reloc.kind.hole().is_wide() {
                    reloc.addend
                } else {
                    i64::from(reloc.addend as i32)
                });
            }
        }
    }
    out.close(frame);
}
