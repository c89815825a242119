//! Makes the sections that make an object a wasm module, and its own custom ones. An empty one is left out.

use std::borrow::Cow;

use wasm_encoder::ValType;

use super::Writer;
use crate::file::{
    Body, Constant, DataSegment, ElementFlags, ElementSegment, Export, Expression, ExternalKind,
    GlobalEntry, Import, ImportType, Limits, Payload, Section, Table, Tag,
};
use crate::model::{FIRST_SLOT, PAGE_SIZE};
use crate::reloc::Reloc;
use crate::symbol::{DEFAULT_MODULE, FUNCTION_TABLE, SymbolKind};

impl<'o> Writer<'o> {
    pub(super) fn module_sections(&mut self) {
        let object = self.object;
        self.list(Payload::Type, object.types.iter().cloned());
        self.imports();
        self.list(Payload::Function, object.functions.iter().map(|function| function.ty));
        self.list(Payload::Tag, object.tags.iter().map(|&ty| Tag { ty }));
        let globals = object.globals.iter();
        self.list(
            Payload::Global,
            globals.map(|global| GlobalEntry { ty: global.ty, init: global.constant().into() }),
        );
        self.exports();
        self.elements();
        if !object.segments.is_empty() {
            self.add(Payload::DataCount(object.segments.len() as u32));
        }
        self.code();
        self.data();
    }

    fn imports(&mut self) {
        let memory64 = self.object.memory64;
        let limits = |minimum| Limits {
            minimum,
            maximum: None,
            memory64,
            shared: false,
            page_size_log2: None,
        };
        let import = |module: &'o str, field: &'o str, ty| Import {
            module: module.into(),
            field: field.into(),
            ty,
        };

        let memory = ImportType::Memory(limits(self.plan.data_end.div_ceil(PAGE_SIZE)));
        let slots = u64::from(FIRST_SLOT) + self.plan.elements.len() as u64;
        let table = ImportType::Table(Table { element: ValType::FUNCREF, limits: limits(slots) });
        let table = self.plan.has_table.then(|| import(DEFAULT_MODULE, FUNCTION_TABLE, table));
        let symbols = self.object.symbols.iter().filter_map(|symbol| {
            let ty = match symbol.kind {
                SymbolKind::UndefinedFunction { ty } => ImportType::Function(ty),
                SymbolKind::UndefinedGlobal(ty) => ImportType::Global(ty),
                SymbolKind::UndefinedTag { ty } => ImportType::Tag(Tag { ty }),
                _ => return None,
            };
            let module = symbol.import_module.as_deref().unwrap_or(DEFAULT_MODULE);
            Some(import(module, symbol.import_name.as_deref().unwrap_or(&symbol.name), ty))
        });
        let memory = import(DEFAULT_MODULE, "__linear_memory", memory);
        self.list(Payload::Import, [memory].into_iter().chain(symbols).chain(table));
    }

    /// An export is how the format records that a symbol has an export name of its own.
    fn exports(&mut self) {
        let symbols = self.object.symbols.iter().zip(&self.plan.indices);
        let exports = symbols.filter_map(|(symbol, &index)| {
            let kind = match symbol.kind {
                SymbolKind::Function(_) => ExternalKind::Function,
                SymbolKind::Global(_) => ExternalKind::Global,
                _ => return None,
            };
            Some(Export { name: symbol.export_name.as_deref()?.into(), kind, index })
        });
        self.list(Payload::Export, exports.collect::<Vec<_>>());
    }

    fn elements(&mut self) {
        let segment = ElementSegment {
            flags: ElementFlags(0),
            table: 0,
            offset: Some(self.pointer(FIRST_SLOT.into())),
            ty: ValType::FUNCREF,
            functions: self.plan.elements.clone(),
            expressions: Vec::new(),
        };
        self.list(Payload::Element, (!segment.functions.is_empty()).then_some(segment));
    }

    fn code(&mut self) {
        let functions = self.object.functions.iter();
        let bodies =
            functions.clone().map(|function| Body(self.filled(&function.body, &function.relocs)));
        let payload = Payload::Code(bodies.collect());
        self.plan.code_offsets = payload.pieces().iter().map(|piece| piece.start).collect();
        self.add_pieces(payload, functions.map(|function| &function.relocs[..]));
    }

    fn data(&mut self) {
        let segments = self.object.segments.iter();
        let data = segments.clone().zip(&self.plan.addresses).map(|(segment, &address)| {
            let mut contents = segment.contents.borrowed();
            for reloc in &segment.relocs {
                self.fill(contents.site(reloc.offset), reloc);
            }
            DataSegment { memory: None, offset: Some(self.pointer(address)), contents }
        });
        self.add_pieces(Payload::Data(data.collect()), segments.map(|segment| &segment.relocs[..]));
    }

    pub(super) fn custom_sections(&mut self) {
        for section in &self.object.custom_sections {
            let bytes = self.filled(&section.bytes, &section.relocs);
            let payload = Payload::Custom { name: Cow::Borrowed(&section.name), bytes };
            let relocs = section.relocs.iter().map(|reloc| in_section(reloc, 0)).collect();
            self.sections.push(Section { relocs, ..Section::new(payload) });
        }
    }

    /// Adds the code or the data, with a list of holes for each piece.
    fn add_pieces(
        &mut self,
        payload: Payload<'o>,
        holes: impl Iterator<Item = &'o [Reloc]> + Clone,
    ) {
        let pieces = payload.pieces();
        let mut relocs = Vec::with_capacity(holes.clone().map(<[Reloc]>::len).sum());
        for (piece, holes) in pieces.iter().zip(holes) {
            relocs.extend(holes.iter().map(|reloc| in_section(reloc, piece.start)));
        }
        if !pieces.is_empty() {
            self.sections.push(Section { relocs, ..Section::new(payload) });
        }
    }

    /// `bytes`, with provisional values in their holes.
    fn filled(&self, bytes: &'o [u8], relocs: &[Reloc]) -> Cow<'o, [u8]> {
        let mut bytes = Cow::Borrowed(bytes);
        for reloc in relocs {
            self.fill(&mut bytes.to_mut()[reloc.offset as usize..], reloc);
        }
        bytes
    }

    fn fill(&self, site: &mut [u8], reloc: &Reloc) {
        let value = self.plan.value(self.object, reloc).wrapping_add_signed(reloc.addend);
        reloc.kind.hole().fill(site, value);
    }

    fn pointer(&self, value: u64) -> Expression<'o> {
        if self.object.memory64 { Constant::I64(value as i64) } else { Constant::I32(value as i32) }
            .into()
    }
}

/// A relocation as the file has it, if its owner starts at `start` of the section.
fn in_section(reloc: &Reloc, start: usize) -> Reloc {
    let addend =
        if reloc.kind.hole().is_wide() { reloc.addend } else { (reloc.addend as i32).into() };
    Reloc { offset: reloc.offset + start as u32, addend, ..*reloc }
}
