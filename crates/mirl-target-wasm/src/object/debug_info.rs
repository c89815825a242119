//! Has DWARF and a source map written for an object, from the debug info of its functions.
//!
//! Invariant: they name only symbols that the object has anyway, so no index in the code depends on them.

use cranelift_entity::SecondaryMap;
use mirl_dwarf::{AddressSize, Place, RelocationTarget, Section, SourceMap, Storage, Unit};
use mirl_ir::debug::Info;
use mirl_ir::{RelocationModel, Symbol};
use mirl_legal::Context;
use mirl_object::{CustomSection, Object, Reloc, RelocKind, SymbolKind};
use wasm_encoder::Encode;

use crate::encoded::LinkerSymbol;
use crate::error::EmitError;

/// The debug info of an object, apart from it, so that the object can go to a linker first.
///
/// It covers the functions that were encoded [with debug info](crate::Generator::debug). Its methods name a
/// function by its index among the object's [functions](Object::functions).
#[derive(Debug)]
pub struct ObjectDebugInfo<'m> {
    info: &'m Info,
    address_size: AddressSize,
    functions: Vec<FunctionDebugInfo>,
    /// Where each of the global variables of `info` is.
    global_places: Vec<Option<Place>>,
    stack_pointer: Option<u32>,
    /// The number of the object's symbols.
    symbol_count: usize,
}

#[derive(Debug)]
pub(super) struct FunctionDebugInfo {
    /// The function's index in the object.
    pub(super) index: u32,
    pub(super) symbol: u32,
    pub(super) info: Box<mirl_dwarf::Function>,
}

impl<'m> ObjectDebugInfo<'m> {
    /// `symbols` has the object's symbol for each of the module's, and `linker_symbol` for those of the linker's that it uses.
    pub(super) fn new(
        cx: &Context<'m>,
        object: &Object<'_>,
        symbols: &SecondaryMap<Symbol, Option<u32>>,
        linker_symbol: impl Fn(LinkerSymbol) -> Option<u32>,
        functions: Vec<FunctionDebugInfo>,
    ) -> Self {
        let place_of = |global: Symbol| {
            let symbol = symbols[global]?;
            let kind = object.symbols()[symbol as usize].kind();
            // Linkers differ in what they make of a thread-local's address here.
            if matches!(kind, SymbolKind::Data { .. }) && !cx.is_thread_local(global) {
                Some(Place::memory(match cx.target().relocation_model() {
                    RelocationModel::Static => Storage::Data(symbol),
                    RelocationModel::Pic => Storage::DataAbove {
                        base: linker_symbol(LinkerSymbol::MemoryBase)?,
                        symbol,
                    },
                }))
            } else {
                kind.is_global().then(|| Place::value(Storage::Global(symbol)))
            }
        };
        let info = cx.module().debug();
        Self {
            info,
            address_size: if object.is_memory64() {
                AddressSize::Wasm64
            } else {
                AddressSize::Wasm32
            },
            functions,
            global_places: info.globals.values().map(|global| place_of(global.symbol)).collect(),
            stack_pointer: linker_symbol(LinkerSymbol::StackPointer),
            symbol_count: object.symbols().len(),
        }
    }

    /// Follows a linker that has shortened some functions and dropped others. Call it once.
    ///
    /// For each function, `moved` gives the map from its offsets in the object to those in its final body, or
    /// `None` if the function is gone.
    pub fn move_code<Map: Fn(u32) -> u32>(&mut self, mut moved: impl FnMut(u32) -> Option<Map>) {
        self.functions.retain_mut(|function| {
            let Some(map) = moved(function.index) else { return false };
            function.info.move_offsets(map);
            true
        });
    }

    /// The source map of a final module, as JSON. `start` gives the offset of a function's body in the
    /// module's file, or `None` if the function is gone.
    pub fn source_map(
        &self,
        mut start: impl FnMut(u32) -> Option<u32>,
    ) -> Result<String, EmitError> {
        let mut map = SourceMap::new(self.info)?;
        for function in &self.functions {
            if let Some(start) = start(function.index) {
                map.add_function(start, &function.info)?;
            }
        }
        Ok(map.finish())
    }

    /// The sections of DWARF, or none if the module has no debug info.
    ///
    /// They are for [`Object::add_sections_with_symbols`], or a linker's equivalent. Add them before any other
    /// symbol is added to the object, since they name one another by the symbols after its last.
    pub fn into_dwarf(self) -> Result<Vec<CustomSection<'static>>, EmitError> {
        if self.info.is_empty() {
            return Ok(Vec::new());
        }
        let mut unit = Unit::new(self.info, self.address_size)?;
        for FunctionDebugInfo { symbol, mut info, .. } in self.functions {
            if let (None, Some(top)) = (info.frame_base(), self.stack_pointer) {
                info.set_frame_base(Storage::Global(top));
            }
            unit.add_function(symbol, &info)?;
        }
        for (global, &place) in self.info.globals.values().zip(&self.global_places) {
            unit.add_global(
                &global.name,
                global.ty,
                (global.file, global.line),
                global.scope,
                place,
            )?;
        }
        let sections = unit.finish()?;
        let names: Vec<_> = sections.iter().map(|section| section.name).collect();
        let symbol_of = |name: &str| {
            let position = names.iter().position(|&own| own == name);
            (self.symbol_count + position.expect("a section that is named is written")) as u32
        };
        Ok(sections.into_iter().map(|section| custom_section(section, symbol_of)).collect())
    }
}

/// The section that tells a browser where a module's source map is.
pub fn source_map_url_section(url: &str) -> CustomSection<'static> {
    let mut bytes = Vec::new();
    url.encode(&mut bytes);
    CustomSection::new("sourceMappingURL", bytes, Vec::new())
}

/// `symbol_of` gives the symbol of the section of a name.
fn custom_section(section: Section, symbol_of: impl Fn(&str) -> u32) -> CustomSection<'static> {
    let relocs = section.relocations.iter().map(|relocation| {
        let is_wide = relocation.size == 8;
        let (kind, index) = match relocation.target {
            RelocationTarget::Function(symbol) if is_wide => (RelocKind::FunctionOffsetI64, symbol),
            RelocationTarget::Function(symbol) => (RelocKind::FunctionOffsetI32, symbol),
            RelocationTarget::Data(symbol) if is_wide => (RelocKind::MemoryAddrI64, symbol),
            RelocationTarget::Data(symbol) => (RelocKind::MemoryAddrI32, symbol),
            RelocationTarget::Global(symbol) => (RelocKind::GlobalIndexI32, symbol),
            RelocationTarget::Section(name) => (RelocKind::SectionOffsetI32, symbol_of(name)),
        };
        Reloc::new(kind, relocation.offset as u32, index, relocation.addend)
    });
    let relocs = relocs.collect();
    CustomSection::new(section.name, section.bytes, relocs)
}
