//! Makes the sections that make an object a wasm module, and its own custom ones. An empty one is left out.

use std::borrow::Cow;

use super::Writer;
use crate::file::{
    Body, Constant, DataSegment, ElementFlags, ElementSegment, Export, Expression, GlobalEntry,
    Import, ImportType, Limits, Payload, Section, Table, Tag,
};
use crate::model::{FIRST_TABLE_SLOT, PAGE_SIZE};
use crate::reloc::Reloc;
use crate::symbol::{DEFAULT_IMPORT_MODULE, FUNCTION_TABLE, GOT_DATA, GOT_FUNCTION, SymbolKind};
use crate::types::{GlobalType, ValType};

impl<'o> Writer<'o> {
    pub(super) fn module_sections(&mut self, exports: Vec<Export<'o>>) {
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
        self.list(Payload::Export, exports);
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
        let slots = u64::from(FIRST_TABLE_SLOT) + self.plan.elements.len() as u64;
        let table = ImportType::Table(Table { element: ValType::FuncRef, limits: limits(slots) });
        let table =
            self.plan.has_table.then(|| import(DEFAULT_IMPORT_MODULE, FUNCTION_TABLE, table));
        let symbols = self.object.symbols.iter().filter_map(|symbol| {
            let ty = match symbol.kind {
                SymbolKind::UndefinedFunction { ty } => ImportType::Function(ty),
                SymbolKind::UndefinedGlobal(ty) => ImportType::Global(ty),
                SymbolKind::UndefinedTag { ty } => ImportType::Tag(Tag { ty }),
                SymbolKind::Function(_)
                | SymbolKind::Data { .. }
                | SymbolKind::UndefinedData
                | SymbolKind::Global(_)
                | SymbolKind::Tag(_)
                | SymbolKind::FunctionTable
                | SymbolKind::Section(_) => return None,
            };
            let module = symbol.import_module.as_deref().unwrap_or(DEFAULT_IMPORT_MODULE);
            Some(import(module, symbol.import_name.as_deref().unwrap_or(&symbol.name), ty))
        });
        let entry = GlobalType::new(if memory64 { ValType::I64 } else { ValType::I32 }, true);
        let got = self.plan.got.iter().map(|&index| {
            let symbol = &self.object.symbols[index as usize];
            let module = if symbol.kind.is_function() { GOT_FUNCTION } else { GOT_DATA };
            import(module, &symbol.name, ImportType::Global(entry))
        });
        let memory = import(DEFAULT_IMPORT_MODULE, "__linear_memory", memory);
        let imports = Vec::from_iter([memory].into_iter().chain(symbols).chain(got).chain(table));
        self.add(Payload::Import(imports));
    }

    fn elements(&mut self) {
        let segment = ElementSegment {
            flags: ElementFlags(0),
            table: 0,
            offset: Some(self.pointer(FIRST_TABLE_SLOT.into())),
            ty: ValType::FuncRef,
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
        self.plan.code_offsets = payload.parts().iter().map(|part| part.start).collect();
        self.add_parts(payload, functions.map(|function| &function.relocs[..]));
    }

    fn data(&mut self) {
        let segments = self.object.segments.iter();
        let data = segments.clone().zip(&self.plan.addresses).map(|(segment, &address)| {
            let mut contents = segment.contents.borrowed();
            for reloc in &segment.relocs {
                let site = contents.stored_mut(reloc.offset.into()).expect("the object is checked");
                self.fill(site, reloc);
            }
            DataSegment { memory: None, offset: Some(self.pointer(address)), contents }
        });
        self.add_parts(Payload::Data(data.collect()), segments.map(|segment| &segment.relocs[..]));
    }

    pub(super) fn custom_sections(&mut self) {
        for section in &self.object.custom_sections {
            let bytes = self.filled(&section.bytes, &section.relocs);
            let payload = Payload::Custom { name: Cow::Borrowed(&section.name), bytes };
            let relocs = section.relocs.iter().map(|reloc| in_section(reloc, 0)).collect();
            self.sections.push(Section { relocs, ..Section::new(payload) });
        }
    }

    /// Adds the code or the data, with a list of relocations for each function or segment.
    fn add_parts(
        &mut self,
        payload: Payload<'o>,
        lists: impl Iterator<Item = &'o [Reloc]> + Clone,
    ) {
        let parts = payload.parts();
        let mut relocs = Vec::with_capacity(lists.clone().map(<[Reloc]>::len).sum());
        for (part, own) in parts.iter().zip(lists) {
            relocs.extend(own.iter().map(|reloc| in_section(reloc, part.start)));
        }
        if !parts.is_empty() {
            self.sections.push(Section { relocs, ..Section::new(payload) });
        }
    }

    /// `bytes`, with provisional values at their relocation sites.
    fn filled(&self, bytes: &'o [u8], relocs: &[Reloc]) -> Cow<'o, [u8]> {
        let mut bytes = Cow::Borrowed(bytes);
        for reloc in relocs {
            self.fill(&mut bytes.to_mut()[reloc.offset as usize..], reloc);
        }
        bytes
    }

    fn fill(&self, site: &mut [u8], reloc: &Reloc) {
        let value = self.plan.value(self.object, reloc).wrapping_add_signed(reloc.addend);
        reloc.kind.encoding().fill(site, value);
    }

    fn pointer(&self, value: u64) -> Expression<'o> {
        if self.object.memory64 { Constant::I64(value as i64) } else { Constant::I32(value as i32) }
            .into()
    }
}

/// A relocation as the file has it, if its owner starts at `start` of the section.
fn in_section(reloc: &Reloc, start: usize) -> Reloc {
    let addend =
        if reloc.kind.encoding().is_wide() { reloc.addend } else { (reloc.addend as i32).into() };
    Reloc { offset: reloc.offset + start as u32, addend, ..*reloc }
}
