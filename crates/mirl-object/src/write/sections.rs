//! Writes the sections that make an object a wasm module. An empty one is left out.

use wasm_encoder::{
    EntityType, ExportKind, InstructionSink, MemoryType, RefType, SectionId, TableType,
};

use super::Writer;
use super::plan::FIRST_SLOT;
use crate::model::{Contents, PAGE_SIZE};
use crate::symbol::SymbolKind;

const DEFAULT_MODULE: &str = "env";
const FUNCTION_TYPE: u8 = 0x60;
/// The flags of a segment that is copied into memory or table 0 at instantiation.
const ACTIVE: u8 = 0;

impl Writer<'_> {
    pub(super) fn module_sections(&mut self) {
        self.types();
        self.imports();
        self.functions();
        self.globals();
        self.exports();
        self.elements();
        self.data_count();
        self.code();
        self.data();
        self.custom_sections();
    }

    /// Writes a section that starts with the number of its `items`.
    fn list<T>(
        &mut self,
        id: SectionId,
        items: impl Iterator<Item = T> + Clone,
        write: impl Fn(&mut Self, T),
    ) {
        let count = items.clone().count();
        if count > 0 {
            let frame = self.out.section(id);
            self.out.put(&count);
            items.for_each(|item| write(self, item));
            self.out.close(frame);
        }
    }

    fn types(&mut self) {
        self.list(SectionId::Type, self.object.types.iter(), |this, ty| {
            this.out.byte(FUNCTION_TYPE);
            this.out.put(ty.params());
            this.out.put(ty.results());
        });
    }

    fn imports(&mut self) {
        let memory64 = self.object.memory64;
        let minimum = self.plan.data_end.div_ceil(PAGE_SIZE);
        let memory =
            MemoryType { minimum, maximum: None, memory64, shared: false, page_size_log2: None };
        let minimum = u64::from(FIRST_SLOT) + self.plan.elements.len() as u64;
        let table = TableType {
            element_type: RefType::FUNCREF,
            table64: memory64,
            minimum,
            maximum: None,
            shared: false,
        };

        let memory = std::iter::once((DEFAULT_MODULE, "__linear_memory", memory.into()));
        let table = self.plan.has_table.then_some((
            DEFAULT_MODULE,
            "__indirect_function_table",
            table.into(),
        ));
        let symbols = self.object.symbols.iter().filter_map(|symbol| {
            let ty = match symbol.kind {
                SymbolKind::UndefinedFunction { ty } => EntityType::Function(ty),
                SymbolKind::UndefinedGlobal(ty) => EntityType::Global(ty.into()),
                _ => return None,
            };
            let module = symbol.import_module.as_deref().unwrap_or(DEFAULT_MODULE);
            Some((module, symbol.import_name.as_deref().unwrap_or(&symbol.name), ty))
        });
        self.list(
            SectionId::Import,
            memory.chain(symbols).chain(table),
            |this, (module, name, ty)| {
                this.out.put(module);
                this.out.put(name);
                this.out.put(&ty);
            },
        );
    }

    fn functions(&mut self) {
        self.list(SectionId::Function, self.object.functions.iter(), |this, function| {
            this.out.put(&function.ty)
        });
    }

    fn globals(&mut self) {
        self.list(SectionId::Global, self.object.globals.iter(), |this, global| {
            this.out.put(&wasm_encoder::GlobalType::from(global.ty));
            this.out.put(&global.initializer());
        });
    }

    /// An export is how the format records that a symbol has an export name of its own.
    fn exports(&mut self) {
        let exports = self.object.symbols.iter().enumerate().filter_map(|(index, symbol)| {
            let kind = match symbol.kind {
                SymbolKind::Function(_) => ExportKind::Func,
                SymbolKind::Global(_) => ExportKind::Global,
                _ => return None,
            };
            Some((symbol.export_name.as_deref()?, kind, index))
        });
        self.list(SectionId::Export, exports, |this, (name, kind, symbol)| {
            this.out.put(name);
            this.out.put(&kind);
            this.out.put(&this.plan.indices[symbol]);
        });
    }

    fn elements(&mut self) {
        if !self.plan.elements.is_empty() {
            let frame = self.out.section(SectionId::Element);
            self.out.put(&1_u32);
            self.active_at(FIRST_SLOT.into());
            self.out.put(self.plan.elements.as_slice());
            self.out.close(frame);
        }
    }

    fn data_count(&mut self) {
        if !self.object.segments.is_empty() {
            let frame = self.out.section(SectionId::DataCount);
            self.out.put(&self.object.segments.len());
            self.out.close(frame);
        }
    }

    fn code(&mut self) {
        let functions = &self.object.functions;
        if functions.is_empty() {
            return;
        }
        self.code.section = self.out.next_section();
        let frame = self.out.section(SectionId::Code);
        self.out.put(&functions.len());
        for function in functions {
            self.out.put(&function.body.len());
            self.code.offsets.push(self.out.offset_in(&frame));
            self.relocated(&function.body, &function.relocs);
        }
        self.out.close(frame);
    }

    fn data(&mut self) {
        let segments = &self.object.segments;
        if segments.is_empty() {
            return;
        }
        self.data.section = self.out.next_section();
        let frame = self.out.section(SectionId::Data);
        self.out.put(&segments.len());
        for (index, segment) in segments.iter().enumerate() {
            self.active_at(self.plan.addresses[index]);
            self.out.put(&segment.contents.size());
            self.data.offsets.push(self.out.offset_in(&frame));
            match &segment.contents {
                Contents::Bytes(bytes) => self.relocated(bytes, &segment.relocs),
                Contents::Zeroed(size) => {
                    self.out.bytes.resize(self.out.bytes.len() + *size as usize, 0)
                }
            }
        }
        self.out.close(frame);
    }

    /// Starts an element or data segment that is copied to `position`.
    fn active_at(&mut self, position: u64) {
        self.out.byte(ACTIVE);
        let mut code = InstructionSink::new(&mut self.out.bytes);
        if self.object.memory64 {
            code.i64_const(position as i64)
        } else {
            code.i32_const(position as i32)
        }
        .end();
    }

    fn custom_sections(&mut self) {
        self.first_custom_section = self.out.next_section();
        for section in &self.object.custom_sections {
            let frame = self.out.custom_section(&section.name);
            self.relocated(&section.bytes, &section.relocs);
            self.out.close(frame);
        }
    }
}
