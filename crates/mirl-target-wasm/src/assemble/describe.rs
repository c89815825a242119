//! Has DWARF and a source map written from the marks of the functions.
//!
//! Invariant: they name only symbols that the object has anyway, so no index in the code depends on them.

use mirl_dwarf::{
    AddressSize, Function, Place, RelocationTarget, Section, SourceMap, Storage, Unit,
};
use mirl_ir::Symbol;
use mirl_ir::debug::Info;
use mirl_link::internal::Placement;
use mirl_object::internal::{CustomSection, Reloc, RelocKind, SymbolKind};
use wasm_encoder::Encode;

use super::Assembly;
use crate::code::Synthetic;
use crate::error::EmitError;

/// What is written beside the code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Descriptions<'a> {
    /// Whether DWARF is.
    pub dwarf: bool,
    /// Where a browser finds the source map, if one is. Only a final module has one.
    pub source_map_url: Option<&'a str>,
    /// Whether the sizes of functions and data are.
    pub sizes: bool,
}

#[derive(Debug)]
pub(super) struct Marked {
    /// The function's position in the object.
    pub(super) index: u32,
    pub(super) symbol: u32,
    pub(super) marks: Box<Function>,
}

/// All that describing needs of an assembly, whose object goes to the linker first.
pub(super) struct Describer<'a> {
    info: &'a Info,
    wanted: Descriptions<'a>,
    address_size: AddressSize,
    marked: Vec<Marked>,
    /// One for each of the module's described globals.
    places: Vec<Option<Place>>,
    stack_pointer: Option<u32>,
    symbol_count: usize,
}

impl<'m> Assembly<'m> {
    pub(super) fn describer<'a>(&mut self, wanted: Descriptions<'a>) -> Describer<'a>
    where
        'm: 'a,
    {
        let info = self.cx.module.debug();
        Describer {
            info,
            wanted,
            address_size: if self.object.memory64 {
                AddressSize::Wasm64
            } else {
                AddressSize::Wasm32
            },
            marked: std::mem::take(&mut self.marked),
            places: info.globals.iter().map(|global| self.place_of_global(global.symbol)).collect(),
            stack_pointer: self.synthetics[Synthetic::StackPointer as usize],
            symbol_count: self.object.symbols.len(),
        }
    }

    /// Linkers differ in what they make of a thread-local's address here.
    fn place_of_global(&self, global: Symbol) -> Option<Place> {
        let symbol = self.symbols[global]?;
        match self.object.symbols[symbol as usize].kind {
            SymbolKind::Data { .. } if !self.cx.is_thread_local(global) => {
                Some(Place::memory(Storage::Data(symbol)))
            }
            SymbolKind::Global(_) | SymbolKind::UndefinedGlobal(_) => {
                Some(Place::value(Storage::Global(symbol)))
            }
            _ => None,
        }
    }
}

impl Describer<'_> {
    /// Gives the `sections` of a final module, and returns its source map.
    pub(super) fn describe_linked(
        mut self,
        placement: &Placement<'_>,
        sections: &mut Vec<CustomSection<'static>>,
    ) -> Result<Option<String>, EmitError> {
        let (url, mut starts) = (self.wanted.source_map_url, Vec::new());
        self.marked.retain_mut(|function| {
            let Some(placed) = placement.function(function.index) else { return false };
            function.marks.move_offsets(|offset| placed.offset(offset));
            starts.push(placement.code_offset() as u32 + placed.start());
            true
        });
        let source_map = url.map(|_| self.source_map(&starts)).transpose()?;
        *sections = self.dwarf()?;
        sections.extend(url.map(|url| {
            let mut bytes = Vec::new();
            url.encode(&mut bytes);
            CustomSection {
                name: "sourceMappingURL".into(),
                bytes: bytes.into(),
                ..CustomSection::default()
            }
        }));
        Ok(source_map)
    }

    fn source_map(&self, starts: &[u32]) -> Result<String, EmitError> {
        let mut map = SourceMap::new(self.info)?;
        starts
            .iter()
            .zip(&self.marked)
            .try_for_each(|(&start, function)| map.add_function(start, &function.marks))?;
        Ok(map.finish())
    }

    pub(super) fn dwarf(mut self) -> Result<Vec<CustomSection<'static>>, EmitError> {
        if !self.wanted.dwarf || self.info.is_empty() {
            return Ok(Vec::new());
        }
        let mut unit = Unit::new(self.info, self.address_size)?;
        for Marked { symbol, mut marks, .. } in std::mem::take(&mut self.marked) {
            if let (None, Some(top)) = (marks.frame_base(), self.stack_pointer) {
                marks.set_frame_base(Storage::Global(top));
            }
            unit.add_function(symbol, &marks)?;
        }
        for (global, &place) in self.info.globals.iter().zip(&self.places) {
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
        Ok(sections.into_iter().map(|section| self.custom_section(section, &names)).collect())
    }

    /// The sections that have these `names` get the symbols after the object's last.
    fn custom_section(&self, section: Section, names: &[&str]) -> CustomSection<'static> {
        let relocs = section.relocations.iter().map(|hole| {
            let (kind, index) = match (hole.target, hole.size) {
                (RelocationTarget::Function(symbol), 4) => (RelocKind::FunctionOffsetI32, symbol),
                (RelocationTarget::Function(symbol), _) => (RelocKind::FunctionOffsetI64, symbol),
                (RelocationTarget::Data(symbol), 4) => (RelocKind::MemoryAddrI32, symbol),
                (RelocationTarget::Data(symbol), _) => (RelocKind::MemoryAddrI64, symbol),
                (RelocationTarget::Global(symbol), _) => (RelocKind::GlobalIndexI32, symbol),
                (target, _) => {
                    let position = names.iter().position(
                        |&name| matches!(target, RelocationTarget::Section(own) if own == name),
                    );
                    (
                        RelocKind::SectionOffsetI32,
                        (self.symbol_count + position.expect("what is named is written")) as u32,
                    )
                }
            };
            Reloc { kind, offset: hole.offset as u32, index, addend: hole.addend }
        });
        CustomSection {
            name: section.name.into(),
            relocs: relocs.collect(),
            bytes: section.bytes.into(),
            comdat: None,
        }
    }
}
