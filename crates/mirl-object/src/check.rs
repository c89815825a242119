//! Checks that the parts of an object fit together.
//!
//! Invariant: after a successful check, every index in the object is in range and every relocation site lies
//! in its owner's bytes, so the writer and the linker index without checks. Code is not looked into.
//! Cost: one visit of each symbol and relocation.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::error::{ObjectError, Place};
use crate::file::{
    DYLINK_SECTION, FEATURES_SECTION, LINKING_SECTION, NAME_SECTION, PRODUCERS_SECTION,
    RELOC_PREFIX,
};
use crate::model::{CustomSection, Global, InitFunction, Object, Segment};
use crate::reloc::{Reloc, RelocKind, RelocValue};
use crate::symbol::{Symbol, SymbolFlags, SymbolKind};
use crate::types::ValType;

const RESERVED_SECTIONS: [&str; 6] =
    [LINKING_SECTION, NAME_SECTION, PRODUCERS_SECTION, FEATURES_SECTION, DYLINK_SECTION, "dylink"];

impl Object<'_> {
    /// Finds the first index, relocation or flag that makes no sense. It does not validate code.
    pub fn check(&self) -> Result<(), ObjectError> {
        for (index, &ty) in self.tags.iter().enumerate() {
            item(Place::Tag(index), "type", &self.types, ty)?;
        }
        for (index, symbol) in self.symbols.iter().enumerate() {
            self.check_symbol(Place::Symbol(index), symbol)?;
        }
        for (index, function) in self.functions.iter().enumerate() {
            let at = Place::Function(index);
            item(at, "type", &self.types, function.ty)?;
            self.check_comdat(at, function.comdat)?;
            self.check_relocs(at, within(&function.body), &function.relocs, 0)?;
        }
        for (index, segment) in self.segments.iter().enumerate() {
            self.check_segment(Place::Segment(index), segment)?;
        }
        for (index, global) in self.globals.iter().enumerate() {
            self.check_global(Place::Global(index), global)?;
        }
        for (index, init) in self.init_functions.iter().enumerate() {
            self.check_init_function(Place::InitFunction(index), init)?;
        }
        for (index, section) in self.custom_sections.iter().enumerate() {
            self.check_custom_section(Place::CustomSection(index), section, 0)?;
        }
        Ok(())
    }

    /// Checks `sections` as if [`add_sections_with_symbols`](Self::add_sections_with_symbols) had appended them.
    pub fn check_added_sections(&self, sections: &[CustomSection<'_>]) -> Result<(), ObjectError> {
        (self.custom_sections.len()..).zip(sections).try_for_each(|(index, section)| {
            self.check_custom_section(Place::CustomSection(index), section, sections.len())
        })
    }

    fn check_symbol(&self, at: Place, symbol: &Symbol<'_>) -> Result<(), ObjectError> {
        match symbol.kind {
            SymbolKind::Function(index) => _ = item(at, "function", &self.functions, index)?,
            SymbolKind::Tag(index) => _ = item(at, "tag", &self.tags, index)?,
            SymbolKind::UndefinedFunction { ty } | SymbolKind::UndefinedTag { ty } => {
                _ = item(at, "type", &self.types, ty)?
            }
            SymbolKind::Global(index) => _ = item(at, "global", &self.globals, index)?,
            SymbolKind::Section(index) => {
                _ = item(at, "custom section", &self.custom_sections, index)?
            }
            SymbolKind::Data { segment, offset, .. } => {
                if offset > item(at, "segment", &self.segments, segment)?.contents.size() {
                    return Err(ObjectError::OutsideSegment { name: symbol.name.to_string() });
                }
            }
            SymbolKind::UndefinedData
            | SymbolKind::UndefinedGlobal(_)
            | SymbolKind::FunctionTable => {}
        }
        let may_be_local = symbol.kind.is_defined() && !symbol.flags.contains(SymbolFlags::WEAK);
        if symbol.flags.contains(SymbolFlags::LOCAL) && !may_be_local {
            return Err(ObjectError::LocalBinding { name: symbol.name.to_string() });
        }
        Ok(())
    }

    fn check_segment(&self, at: Place, segment: &Segment<'_>) -> Result<(), ObjectError> {
        if segment.align_log2 >= 32 {
            return Err(ObjectError::Alignment {
                name: segment.name.to_string(),
                align_log2: segment.align_log2,
            });
        }
        self.check_comdat(at, segment.comdat)?;
        let fits = |reloc: &Reloc| segment.contents.stores(reloc.offset.into(), reloc.end() as u64);
        self.check_relocs(at, fits, &segment.relocs, 0)
    }

    fn check_global(&self, at: Place, global: &Global) -> Result<(), ObjectError> {
        let Some(reloc) = &global.address else { return Ok(()) };
        let (ty, kinds) = match self.is_memory64() {
            false => (ValType::I32, [RelocKind::MemoryAddrI32, RelocKind::TableIndexI32]),
            true => (ValType::I64, [RelocKind::MemoryAddrI64, RelocKind::TableIndexI64]),
        };
        if global.ty.value != ty || !kinds.contains(&reloc.kind) {
            return Err(ObjectError::UnsuitableReloc { at, offset: reloc.offset });
        }
        self.check_relocs(at, |reloc| reloc.offset == 0, global.address.as_slice(), 0)
    }

    fn check_init_function(&self, at: Place, init: &InitFunction) -> Result<(), ObjectError> {
        let symbol = item(at, "symbol", &self.symbols, init.symbol)?;
        match self.function_type(symbol) {
            Some(ty) if self.types[ty as usize].params().is_empty() => Ok(()),
            _ => Err(ObjectError::Constructor { name: symbol.name.to_string() }),
        }
    }

    fn check_custom_section(
        &self,
        at: Place,
        section: &CustomSection<'_>,
        added_symbols: usize,
    ) -> Result<(), ObjectError> {
        if RESERVED_SECTIONS.contains(&&*section.name) || section.name.starts_with(RELOC_PREFIX) {
            return Err(ObjectError::ReservedSection { name: section.name.to_string() });
        }
        self.check_comdat(at, section.comdat)?;
        self.check_relocs(at, within(&section.bytes), &section.relocs, added_symbols)
    }

    fn check_comdat(&self, at: Place, comdat: Option<u32>) -> Result<(), ObjectError> {
        comdat.map_or(Ok(()), |index| item(at, "comdat", &self.comdats, index).map(drop))
    }

    fn check_relocs(
        &self,
        at: Place,
        fits: impl Fn(&Reloc) -> bool,
        relocs: &[Reloc],
        added_symbols: usize,
    ) -> Result<(), ObjectError> {
        let mut free_from = 0;
        for reloc in relocs {
            if (reloc.offset as usize) < free_from || !fits(reloc) {
                return Err(ObjectError::MisplacedReloc { at, offset: reloc.offset });
            }
            free_from = reloc.end();
            let addend_suits = reloc.addend == 0 || reloc.kind.value().has_addend();
            if !(self.target_suits(at, reloc, added_symbols)? && addend_suits) {
                return Err(ObjectError::UnsuitableReloc { at, offset: reloc.offset });
            }
        }
        Ok(())
    }

    fn target_suits(
        &self,
        at: Place,
        reloc: &Reloc,
        added_symbols: usize,
    ) -> Result<bool, ObjectError> {
        let kind = || match (reloc.index as usize).checked_sub(self.symbols.len()) {
            None => Ok(self.symbols[reloc.index as usize].kind),
            Some(added) if added < added_symbols => {
                Ok(SymbolKind::Section((self.custom_sections.len() + added) as u32))
            }
            Some(_) => Err(ObjectError::Index { at, list: "symbol", index: reloc.index }),
        };
        let in_custom_section = matches!(at, Place::CustomSection(_));
        Ok(match reloc.kind.value() {
            RelocValue::TypeIndex => item(at, "type", &self.types, reloc.index).map(|_| true)?,
            RelocValue::FunctionIndex | RelocValue::TableSlot | RelocValue::SlotFromBase => {
                kind()?.is_function()
            }
            RelocValue::Address | RelocValue::TlsOffset => kind()?.is_data(),
            RelocValue::AddressFromSite => matches!(at, Place::Segment(_)) && kind()?.is_data(),
            RelocValue::GlobalIndex => {
                let kind = kind()?;
                kind.is_global() || kind.is_function() || kind.is_data()
            }
            RelocValue::TagIndex => kind()?.is_tag(),
            RelocValue::TableNumber => kind()? == SymbolKind::FunctionTable,
            RelocValue::FunctionOffset => in_custom_section && kind()?.is_function(),
            RelocValue::SectionOffset => {
                in_custom_section && matches!(kind()?, SymbolKind::Section(_))
            }
        })
    }
}

/// Returns whether a relocation site ends within `bytes`.
fn within(bytes: &[u8]) -> impl Fn(&Reloc) -> bool {
    |reloc| reloc.end() <= bytes.len()
}

fn item<'l, T>(
    at: Place,
    list: &'static str,
    items: &'l [T],
    index: u32,
) -> Result<&'l T, ObjectError> {
    items.get(index as usize).ok_or(ObjectError::Index { at, list, index })
}
