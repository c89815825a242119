//! Writes a laid-out program as a module. An empty section is left out.
//!
//! Invariant: nothing here can fail, or changes an index, an address or an offset in the code.

use std::borrow::Cow;

use wasm_encoder::{
    ConstExpr, CustomSection, DataCountSection, DataSection, ElementSection, Elements, EntityType,
    ExportKind, ExportSection, FunctionSection, GlobalSection, GlobalType, ImportSection,
    MemorySection, MemoryType, Module, NameMap, NameSection, RawSection, RefType, Section,
    SectionId, StartSection, TableSection, TableType, TypeSection,
};

use crate::exports::{self, Exports};
use crate::layout::{FIRST_SLOT, Layout};
use crate::program::{
    FunctionDef, FunctionId, FunctionSource, Generated, GlobalDef, GlobalSource, Program, Target,
};

/// Where wasi-threads expects a shared memory to be imported from.
const SHARED_MEMORY_MODULE: &str = "env";

/// A module that is written up to its custom sections.
pub(crate) struct Writer<'l> {
    program: &'l Program<'l>,
    layout: &'l Layout,
    module: Module,
    /// Where the contents of the code section start.
    pub(crate) code_offset: usize,
}

impl<'l> Writer<'l> {
    pub(crate) fn new(
        program: &'l Program<'l>,
        layout: &'l Layout,
        exports: &Exports<'_>,
        start: Option<FunctionId>,
    ) -> Self {
        let mut writer = Self { program, layout, module: Module::new(), code_offset: 0 };
        writer.types();
        writer.imports();
        writer.functions();
        writer.table();
        writer.memory();
        writer.globals(exports);
        writer.exports(exports);
        if let Some(start) = start {
            writer
                .module
                .section(&StartSection { function_index: layout.indices.functions.index(start) });
        }
        writer.elements();
        writer.code_and_data();
        writer
    }

    pub(crate) fn finish(mut self, custom_sections: &[(&str, Vec<u8>)]) -> Vec<u8> {
        for (name, bytes) in custom_sections {
            self.module.section(&CustomSection { name: Cow::Borrowed(name), data: bytes.into() });
        }
        self.names();
        self.module.finish()
    }

    fn add_unless(&mut self, is_empty: bool, section: &impl Section) {
        if !is_empty {
            self.module.section(section);
        }
    }

    fn live_functions(&self) -> impl Iterator<Item = &'l FunctionDef<'l>> {
        self.layout.indices.functions.order.iter().map(|&id| &self.program.functions[id])
    }

    fn live_globals(&self) -> impl Iterator<Item = &'l GlobalDef<'l>> {
        self.layout.indices.globals.order.iter().map(|&id| &self.program.globals[id])
    }

    fn pointer(&self, value: u64) -> ConstExpr {
        if self.program.memory64 {
            ConstExpr::i64_const(value as i64)
        } else {
            ConstExpr::i32_const(value as i32)
        }
    }

    fn memory_type(&self) -> MemoryType {
        let (Program { memory64, shared_memory, .. }, memory) = (self.program, &self.layout.memory);
        let (minimum, maximum) = (memory.pages, memory.max_pages);
        MemoryType {
            minimum,
            maximum,
            memory64: *memory64,
            shared: *shared_memory,
            page_size_log2: None,
        }
    }

    fn types(&mut self) {
        let mut section = TypeSection::new();
        for &id in &self.layout.indices.types.order {
            section.ty().func_type(&self.program.types[id]);
        }
        self.add_unless(section.is_empty(), &section);
    }

    fn imports(&mut self) {
        let mut section = ImportSection::new();
        if self.program.shared_memory {
            section.import(SHARED_MEMORY_MODULE, exports::MEMORY, self.memory_type());
        }
        for function in self.live_functions() {
            if let FunctionSource::Import(import) = function.source {
                let ty = self.layout.indices.types.index(function.ty);
                section.import(import.module, import.name, EntityType::Function(ty));
            }
        }
        for global in self.live_globals() {
            if let GlobalSource::Import(import) = global.source {
                section.import(import.module, import.name, GlobalType::from(global.ty));
            }
        }
        self.add_unless(section.is_empty(), &section);
    }

    fn functions(&mut self) {
        let mut section = FunctionSection::new();
        for function in self
            .live_functions()
            .filter(|function| !matches!(function.source, FunctionSource::Import(_)))
        {
            section.function(self.layout.indices.types.index(function.ty));
        }
        self.add_unless(section.is_empty(), &section);
    }

    fn table(&mut self) {
        let indices = &self.layout.indices;
        let minimum = u64::from(FIRST_SLOT) + indices.elements.order.len() as u64;
        let table64 = self.program.memory64;
        let ty = TableType {
            element_type: RefType::FUNCREF,
            table64,
            minimum,
            maximum: Some(minimum),
            shared: false,
        };
        self.add_unless(!indices.has_table, TableSection::new().table(ty));
    }

    fn memory(&mut self) {
        self.add_unless(
            self.program.shared_memory,
            MemorySection::new().memory(self.memory_type()),
        );
    }

    /// Data is exported as a constant global that holds its address. Those come after all others.
    fn globals(&mut self, exports: &Exports<'_>) {
        let mut section = GlobalSection::new();
        let address = |address| self.pointer(self.layout.memory.value(address));
        for global in self.live_globals() {
            match global.source {
                GlobalSource::Object(own) => {
                    _ = section.global(global.ty.into(), &own.initializer())
                }
                GlobalSource::Generated(value) => {
                    _ = section.global(global.ty.into(), &address(value))
                }
                GlobalSource::Import(_) => {}
            }
        }
        let constant =
            GlobalType { val_type: self.program.pointer_type(), mutable: false, shared: false };
        for (_, target) in exports.iter() {
            if let Target::Data(value) = target {
                section.global(constant, &address(value));
            }
        }
        self.add_unless(section.is_empty(), &section);
    }

    fn exports(&mut self, exports: &Exports<'_>) {
        let indices = &self.layout.indices;
        let mut next_global = indices.globals.order.len() as u32;
        let mut section = ExportSection::new();
        section.export(exports::MEMORY, ExportKind::Memory, 0);
        for (name, target) in exports.iter() {
            match target {
                Target::Function(id) => {
                    section.export(name, ExportKind::Func, indices.functions.index(id))
                }
                Target::Global(id) => {
                    section.export(name, ExportKind::Global, indices.globals.index(id))
                }
                Target::Table => section.export(name, ExportKind::Table, 0),
                Target::Data(_) => {
                    next_global += 1;
                    section.export(name, ExportKind::Global, next_global - 1)
                }
                Target::Null | Target::Missing => unreachable!("only what exists is exported"),
            };
        }
        self.module.section(&section);
    }

    fn elements(&mut self) {
        let indices = &self.layout.indices;
        let functions: Vec<_> =
            indices.elements.order.iter().map(|&id| indices.functions.index(id)).collect();
        let mut section = ElementSection::new();
        section.active(
            None,
            &self.pointer(FIRST_SLOT.into()),
            Elements::Functions(Cow::Borrowed(&functions)),
        );
        self.add_unless(functions.is_empty(), &section);
    }

    /// Active segments would overwrite a shared memory each time a thread makes its instance.
    fn code_and_data(&mut self) {
        let (code, image) = (&self.layout.code.bytes, &self.layout.image);
        let is_passive = self.program.shared_memory;
        let mut data = DataSection::new();
        for run in &image.runs {
            let bytes = run.bytes.iter().copied();
            if is_passive {
                data.passive(bytes)
            } else {
                data.active(0, &self.pointer(run.address), bytes)
            };
        }
        self.add_unless(data.is_empty() || !is_passive, &DataCountSection { count: data.len() });
        self.add_unless(code.is_empty(), &RawSection { id: SectionId::Code as u8, data: code });
        self.code_offset = self.module.len() - code.len();
        self.add_unless(data.is_empty(), &data);
    }

    fn names(&mut self) {
        let mut section = NameSection::new();
        let functions = name_map(self.live_functions().map(function_name));
        if !functions.is_empty() {
            section.functions(&functions);
        }
        let globals = name_map(self.live_globals().map(|global| global.name.into()));
        if !globals.is_empty() {
            section.globals(&globals);
        }
        self.add_unless(functions.is_empty() && globals.is_empty(), &section);
    }
}

/// The name of a stub tells in a stack trace why it trapped.
fn function_name<'l>(function: &FunctionDef<'l>) -> Cow<'l, str> {
    match function.source {
        FunctionSource::Generated(Generated::NullStub) => {
            format!("undefined_weak:{}", function.name).into()
        }
        FunctionSource::Generated(Generated::MismatchStub(_)) => {
            format!("signature_mismatch:{}", function.name).into()
        }
        _ => function.name.into(),
    }
}

fn name_map<'l>(names: impl Iterator<Item = Cow<'l, str>>) -> NameMap {
    let mut map = NameMap::new();
    (0..)
        .zip(names)
        .filter(|(_, name)| !name.is_empty())
        .for_each(|(index, name)| map.append(index, &name));
    map
}
