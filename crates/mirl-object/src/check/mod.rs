//! Checks that the parts of an object fit together.
//!
//! Invariant: after a successful check, every index in the object is in range and every relocation site lies
//! in its owner's bytes, so the writer and the linker index without checks. Code is not looked into.
//! Cost: one visit of each type, symbol, relocation and constant.

#![deny(clippy::wildcard_enum_match_arm)]

mod constants;
mod types;

use self::types::{check_limits, check_table_type};
use crate::error::{ObjectError, Place};
use crate::file::{
    DYLINK_SECTION, FEATURES_SECTION, LINKING_SECTION, NAME_SECTION, PRODUCERS_SECTION,
    RELOC_PREFIX,
};
use crate::model::{CustomSection, Global, InitFunction, Named, Object, Segment};
use crate::reloc::{Reloc, RelocKind, RelocValue};
use crate::symbol::{Symbol, SymbolFlags, SymbolKind};
use crate::types::{FuncType, ValType};

const RESERVED_SECTIONS: [&str; 6] =
    [LINKING_SECTION, NAME_SECTION, PRODUCERS_SECTION, FEATURES_SECTION, DYLINK_SECTION, "dylink"];

impl Object<'_> {
    /// Finds the first index, relocation or flag that makes no sense. It does not validate code.
    pub fn check(&self) -> Result<(), ObjectError> {
        self.types.check()?;
        for (index, &ty) in self.tags.iter().enumerate() {
            self.signature(Place::Tag(index), ty)?;
        }
        for (index, global) in self.globals.iter().enumerate() {
            self.types.check_value(Place::Global(index), global.ty.value)?;
        }
        for (index, table) in self.tables.iter().enumerate() {
            check_table_type(Place::Table(index), &self.types, table.ty)?;
        }
        for (index, &limits) in self.memories.iter().enumerate() {
            check_limits(Place::Memory(index), limits)?;
        }
        for (index, symbol) in self.symbols.iter().enumerate() {
            self.check_symbol(Place::Symbol(index), symbol)?;
        }
        for (index, function) in self.functions.iter().enumerate() {
            let at = Place::Function(index);
            self.signature(at, function.ty)?;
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
        self.check_constants()?;
        self.check_interface()?;
        self.names.keys().try_for_each(|&named| self.check_name(named))
    }

    /// Checks `sections` as if [`add_sections_with_symbols`](Self::add_sections_with_symbols) had appended them.
    #[doc(hidden)]
    pub fn check_added_sections(&self, sections: &[CustomSection<'_>]) -> Result<(), ObjectError> {
        (self.custom_sections.len()..).zip(sections).try_for_each(|(index, section)| {
            self.check_custom_section(Place::CustomSection(index), section, sections.len())
        })
    }

    /// The parameters and results of the type at `index`, which must be that of a function.
    #[inline]
    fn signature(&self, at: Place, index: u32) -> Result<&FuncType, ObjectError> {
        let ty = item(at, "type", &self.types, index)?;
        ty.as_func().ok_or_else(|| invalid(at, "its type is not that of a function"))
    }

    fn check_interface(&self) -> Result<(), ObjectError> {
        for (index, export) in self.exports.iter().enumerate() {
            let at = Place::Export(index);
            if let SymbolKind::Section(_) = item(at, "symbol", &self.symbols, export.symbol)?.kind {
                return Err(invalid(at, "a section cannot be exported"));
            }
        }
        for (index, &symbol) in self.start_functions.iter().enumerate() {
            let at = Place::StartFunction(index);
            let ty = self.function_type(item(at, "symbol", &self.symbols, symbol)?);
            if ty.and_then(|ty| self.types.func(ty)) != Some(&FuncType::default()) {
                return Err(invalid(at, "it must be a function without parameters and results"));
            }
        }
        Ok(())
    }

    fn check_name(&self, named: Named) -> Result<(), ObjectError> {
        let at = Place::Name(named);
        let kind = |symbol| item(at, "symbol", &self.symbols, symbol).map(Symbol::kind);
        let may_have_name = match named {
            Named::Module => true,
            Named::Symbol(symbol) => {
                !(kind(symbol)?.is_data() || matches!(kind(symbol)?, SymbolKind::Section(_)))
            }
            Named::Local { symbol, .. } => kind(symbol)?.is_function(),
            Named::Type(ty) | Named::Field { ty, .. } => {
                item(at, "type", &self.types, ty).map(|_| true)?
            }
            Named::ElementSegment(index) => {
                item(at, "element segment", &self.element_segments, index).map(|_| true)?
            }
            Named::DataSegment(index) => {
                item(at, "data segment", &self.data_segments, index).map(|_| true)?
            }
        };
        may_have_name.then_some(()).ok_or(invalid(at, "the name section has no place for it"))
    }

    fn check_symbol(&self, at: Place, symbol: &Symbol<'_>) -> Result<(), ObjectError> {
        match symbol.kind {
            SymbolKind::Function(index) => _ = item(at, "function", &self.functions, index)?,
            SymbolKind::Tag(index) => _ = item(at, "tag", &self.tags, index)?,
            SymbolKind::UndefinedFunction { ty } | SymbolKind::UndefinedTag { ty } => {
                _ = self.signature(at, ty)?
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
            SymbolKind::UndefinedGlobal(ty) => self.types.check_value(at, ty.value)?,
            SymbolKind::Table(index) => _ = item(at, "table", &self.tables, index)?,
            SymbolKind::UndefinedTable(ty) => check_table_type(at, &self.types, ty)?,
            SymbolKind::Memory(index) => _ = item(at, "memory", &self.memories, index)?,
            SymbolKind::UndefinedMemory(limits) => check_limits(at, limits)?,
            SymbolKind::FunctionTable | SymbolKind::DefaultMemory if self.standalone => {
                return Err(invalid(
                    at,
                    "a standalone object has no table of functions and no default memory",
                ));
            }
            SymbolKind::UndefinedData | SymbolKind::FunctionTable | SymbolKind::DefaultMemory => {}
        }
        let may_be_local = symbol.kind.is_defined() && !symbol.flags.contains(SymbolFlags::WEAK);
        if symbol.flags.contains(SymbolFlags::LOCAL) && !may_be_local {
            return Err(ObjectError::LocalBinding { name: symbol.name.to_string() });
        }
        Ok(())
    }

    fn check_segment(&self, at: Place, segment: &Segment<'_>) -> Result<(), ObjectError> {
        if self.standalone {
            return Err(invalid(at, "a standalone object has no default memory to put it in"));
        }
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
            Some(ty) if self.signature(at, ty)?.params().is_empty() => Ok(()),
            _ => Err(ObjectError::Constructor { name: symbol.name.to_string() }),
        }
    }

    fn check_custom_section(
        &self,
        at: Place,
        section: &CustomSection<'_>,
        added_symbols: usize,
    ) -> Result<(), ObjectError> {
        // A whole module may have any section, which only a file of an object cannot hold.
        if is_reserved(&section.name) && !(self.standalone && section.relocs.is_empty()) {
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

    #[inline(always)]
    fn target_suits(
        &self,
        at: Place,
        reloc: &Reloc,
        added_symbols: usize,
    ) -> Result<bool, ObjectError> {
        let kind = || match (reloc.index as usize).checked_sub(self.symbols.len()) {
            None => Ok(&self.symbols[reloc.index as usize].kind),
            // Which section it is does not matter here.
            Some(added) if added < added_symbols => Ok(&SymbolKind::Section(0)),
            Some(_) => Err(ObjectError::Index { at, list: "symbol", index: reloc.index }),
        };
        let in_custom_section = matches!(at, Place::CustomSection(_));
        let in_code = matches!(at, Place::Function(_));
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
            RelocValue::TableNumber => kind()?.is_table(),
            RelocValue::MemoryIndex => in_code && kind()?.is_memory(),
            RelocValue::ElementIndex => {
                item(at, "element segment", &self.element_segments, reloc.index).map(|_| in_code)?
            }
            RelocValue::DataIndex => {
                item(at, "data segment", &self.data_segments, reloc.index).map(|_| in_code)?
            }
            RelocValue::FunctionOffset => in_custom_section && kind()?.is_function(),
            RelocValue::SectionOffset => {
                in_custom_section && matches!(kind()?, SymbolKind::Section(_))
            }
        })
    }
}

/// Whether the object format itself uses custom sections of this name.
pub(crate) fn is_reserved(section: &str) -> bool {
    RESERVED_SECTIONS.contains(&section) || section.starts_with(RELOC_PREFIX)
}

fn invalid(at: Place, fault: &'static str) -> ObjectError {
    ObjectError::Invalid { at, fault }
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
