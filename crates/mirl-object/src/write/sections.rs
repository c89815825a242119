//! Makes the sections that make an object a wasm module, and its own custom ones. An empty one is left out.

use std::borrow::Cow;

use super::Writer;
use crate::constant::ConstOp;
use crate::file::{
    Body, DataEntry, ElementEntry, ExportEntry, GlobalEntry, Import, ImportType, Payload, Section,
    TableEntry, Tag,
};
use crate::model::{ElementMode, ElementSegment, Elements, FIRST_TABLE_SLOT, PAGE_SIZE};
use crate::reloc::Reloc;
use crate::renumber::Renumber;
use crate::symbol::{
    DEFAULT_IMPORT_MODULE, DEFAULT_MEMORY, FUNCTION_TABLE, GOT_DATA, GOT_FUNCTION, SymbolKind,
};
use crate::types::{GlobalType, Limits, RefType, TableType, ValType};

impl<'o> Writer<'o> {
    pub(super) fn module_sections(&mut self, exports: Vec<ExportEntry<'o>>) {
        let object = self.object;
        if !object.types.is_empty() {
            self.add(Payload::Type(object.types.clone()));
        }
        self.imports();
        self.list(Payload::Function, object.functions.iter().map(|function| function.ty));
        let tables = Vec::from_iter(
            object.tables.iter().map(|table| TableEntry::new(&self.with_indices(table))),
        );
        self.list(Payload::Table, tables);
        self.list(Payload::Memory, object.memories.iter().copied());
        self.list(Payload::Tag, object.tags.iter().map(|&ty| Tag { ty }));
        let globals = Vec::from_iter(
            object.globals.iter().map(|global| GlobalEntry::new(&self.with_indices(global))),
        );
        self.list(Payload::Global, globals);
        self.list(Payload::Export, exports);
        self.elements();
        if let count @ 1.. = object.segments.len() + object.data_segments.len() {
            self.add(Payload::DataCount(count as u32));
        }
        self.code();
        self.data();
    }

    /// A definition with wasm's indices in place of its symbols, which are noted for the `linking` section.
    fn with_indices<T: Renumber>(&mut self, definition: &T) -> T {
        definition.with_symbols(|symbol| {
            self.constant_symbols.push(symbol);
            self.plan.indices[symbol as usize]
        })
    }

    fn imports(&mut self) {
        let memory64 = self.object.memory64;
        let limits = |minimum| Limits::new(minimum, None).with_64(memory64);
        let import = |module: &'o str, field: &'o str, ty| Import {
            module: module.into(),
            field: field.into(),
            ty,
        };

        let memory = ImportType::Memory(limits(self.plan.data_end.div_ceil(PAGE_SIZE)));
        let slots = u64::from(FIRST_TABLE_SLOT) + self.plan.elements.len() as u64;
        let table = ImportType::Table(TableType::new(RefType::FUNCREF, limits(slots)));
        let mut table =
            self.plan.has_table.then(|| import(DEFAULT_IMPORT_MODULE, FUNCTION_TABLE, table));
        let symbols = self.object.symbols.iter().filter_map(|symbol| {
            let ty = match symbol.kind {
                SymbolKind::UndefinedFunction { ty } => ImportType::Function(ty),
                SymbolKind::UndefinedGlobal(ty) => ImportType::Global(ty),
                SymbolKind::UndefinedTag { ty } => ImportType::Tag(Tag { ty }),
                SymbolKind::UndefinedTable(ty) => ImportType::Table(ty),
                SymbolKind::UndefinedMemory(limits) => ImportType::Memory(limits),
                SymbolKind::Function(_)
                | SymbolKind::Data { .. }
                | SymbolKind::UndefinedData
                | SymbolKind::Global(_)
                | SymbolKind::Tag(_)
                | SymbolKind::FunctionTable
                | SymbolKind::Table(_)
                | SymbolKind::DefaultMemory
                | SymbolKind::Memory(_)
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
        let memory = (!self.object.standalone)
            .then(|| import(DEFAULT_IMPORT_MODULE, DEFAULT_MEMORY, memory));
        let first_table = table.take_if(|_| self.plan.imports_other_tables);
        let imports = Vec::from_iter(
            memory.into_iter().chain(first_table).chain(symbols).chain(got).chain(table),
        );
        self.list(Payload::Import, imports);
    }

    /// The object's own segments, then those that only make it a valid module.
    fn elements(&mut self) {
        let object = self.object;
        let mut segments =
            Vec::from_iter(object.element_segments.iter().map(|it| self.with_indices(it)));
        let slots =
            ElementMode::Active { table: 0, offset: self.pointer(FIRST_TABLE_SLOT.into()).into() };
        for (mode, functions) in [
            (slots, self.plan.elements.clone()),
            (ElementMode::Declarative, self.referenced_functions()),
        ] {
            if !functions.is_empty() {
                segments.push(ElementSegment::new(
                    mode,
                    RefType::FUNC,
                    Elements::Functions(functions),
                ));
            }
        }
        self.list(Payload::Element, segments.iter().map(ElementEntry::new));
    }

    /// The functions that code takes with `ref.func`, which only an extended object does.
    fn referenced_functions(&self) -> Vec<u32> {
        let mut functions = Vec::new();
        for function in self.object.functions.iter().take_while(|_| self.is_extended) {
            let relocs = function.relocs.iter().filter(|reloc| function.is_ref_func(reloc));
            functions.extend(relocs.map(|reloc| self.plan.indices[reloc.index as usize]));
        }
        functions.sort_unstable();
        functions.dedup();
        functions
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
            DataEntry { memory: None, offset: Some(self.pointer(address).into()), contents }
        });
        let mut data = Vec::from_iter(data);
        for segment in &self.object.data_segments {
            data.push(DataEntry::new(&self.with_indices(&segment.mode), (&*segment.bytes).into()));
        }
        self.add_parts(Payload::Data(data), segments.map(|segment| &segment.relocs[..]));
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

    fn pointer(&self, value: u64) -> ConstOp {
        if self.object.memory64 { ConstOp::I64(value as i64) } else { ConstOp::I32(value as i32) }
    }
}

/// A relocation as the file has it, if its owner starts at `start` of the section.
fn in_section(reloc: &Reloc, start: usize) -> Reloc {
    let addend =
        if reloc.kind.encoding().is_wide() { reloc.addend } else { (reloc.addend as i32).into() };
    Reloc { offset: reloc.offset + start as u32, addend, ..*reloc }
}
