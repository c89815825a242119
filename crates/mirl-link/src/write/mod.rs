//! Writes a laid-out program as a module. An empty section is left out.
//!
//! Invariant: nothing here can fail, or changes an index, an address or an offset in the code.

mod dylink;
mod lists;
mod metadata;
mod relocs;
mod types;

use std::borrow::Cow;

use mirl_object::{DEFAULT_IMPORT_MODULE, FUNCTION_TABLE, GlobalType};
use wasm_encoder::{
    ConstExpr, CustomSection, DataCountSection, DataSection, ElementSection, Elements, EntityType,
    ExportKind, ExportSection, FunctionSection, GlobalSection, ImportSection, MemorySection,
    MemoryType, Module, RawSection, RefType, Section, SectionId, StartSection, TableSection,
    TableType, TagKind, TagSection, TagType, TypeSection,
};

use self::relocs::Positions;
use self::types::{global_type, initializer, val_type};
use crate::custom::Joined;
use crate::exports::Exports;
use crate::layout::{Layout, Relocator};
use crate::live::Live;
use crate::options::Options;
use crate::program::{
    Address, FunctionDef, FunctionId, GlobalDef, GlobalId, GlobalSource, Import, MEMORY_BASE,
    Program, TABLE_BASE, Target,
};

/// A module that is written up to its custom sections.
#[derive(Clone)]
pub(crate) struct Unfinished {
    module: Module,
    positions: Positions,
    /// Where the contents of the code section start.
    pub(crate) code_offset: usize,
}

pub(crate) struct Writer<'l> {
    program: &'l Program<'l>,
    layout: &'l Layout,
    options: &'l Options,
    exports: &'l Exports<'l>,
    module: Module,
    positions: Positions,
}

impl<'l> Writer<'l> {
    pub(crate) fn new(
        program: &'l Program<'l>,
        layout: &'l Layout,
        options: &'l Options,
        exports: &'l Exports<'l>,
    ) -> Self {
        Self {
            program,
            layout,
            options,
            exports,
            module: Module::new(),
            positions: Positions::default(),
        }
    }

    /// Writes all of wasm's own sections, with the function `start` in the start section.
    pub(crate) fn up_to_data(mut self, start: Option<FunctionId>) -> Unfinished {
        self.dylink();
        self.types();
        self.imports();
        self.functions();
        self.table();
        self.memory();
        self.tags();
        self.globals();
        self.exports();
        if let Some(start) = start {
            let function_index = self.layout.indices.functions.index(start);
            self.add(&StartSection { function_index });
        }
        self.elements();
        let code_offset = self.code_and_data();
        Unfinished { module: self.module, positions: self.positions, code_offset }
    }

    /// Ends a module with the objects' custom sections and the linker's own. If it has a `debug_url`, that
    /// takes the place of its DWARF.
    pub(crate) fn finish(
        mut self,
        unfinished: Unfinished,
        live: &Live,
        joined: &Joined<'_>,
        debug_url: Option<&str>,
    ) -> Vec<u8> {
        (self.module, self.positions) = (unfinished.module, unfinished.positions);
        for (name, bytes) in &joined.sections {
            let is_kept = debug_url.is_none() || !name.starts_with(".debug_");
            self.positions.custom.push(is_kept.then_some(self.positions.count));
            if is_kept {
                self.add_custom(name, bytes);
            }
        }
        if self.options.emit_relocs {
            self.relocs(live, joined);
        }
        self.metadata(debug_url);
        self.module.finish()
    }

    fn add(&mut self, section: &impl Section) {
        self.module.section(section);
        self.positions.count += 1;
    }

    fn add_custom(&mut self, name: &str, bytes: &[u8]) {
        self.add(&CustomSection { name: name.into(), data: bytes.into() });
    }

    fn add_unless(&mut self, is_empty: bool, section: &impl Section) {
        if !is_empty {
            self.add(section);
        }
    }

    /// Where a segment of data or of the table starts. In position-independent output that is always its `base`.
    fn segment_start(&self, base: GlobalId, start: u64) -> ConstExpr {
        if self.program.is_pic() {
            ConstExpr::global_get(self.layout.indices.globals.index(base))
        } else {
            self.pointer(start)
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

    fn table_type(&self) -> TableType {
        let minimum =
            u64::from(self.program.first_slot) + self.layout.indices.elements.order.len() as u64;
        let is_fixed = !self.options.growable_table && !self.program.imports_table;
        TableType {
            element_type: RefType::FUNCREF,
            table64: self.program.memory64,
            minimum,
            maximum: is_fixed.then_some(minimum),
            shared: false,
        }
    }

    fn live_tags(&self) -> impl Iterator<Item = (Option<Import<'l>>, TagType)> {
        let indices = &self.layout.indices;
        indices.tags.order.iter().map(|&id| &self.program.tags[id]).map(|tag| {
            (
                tag.import,
                TagType { kind: TagKind::Exception, func_type_idx: indices.types.index(tag.ty) },
            )
        })
    }

    fn types(&mut self) {
        let mut section = TypeSection::new();
        for &id in &self.layout.indices.types.order {
            let ty = &self.program.types[id];
            let [params, results] =
                [ty.params(), ty.results()].map(|list| list.iter().copied().map(val_type));
            section.ty().function(params, results);
        }
        self.add_unless(section.is_empty(), &section);
    }

    fn imports(&mut self) {
        let mut section = ImportSection::new();
        if let Some((module, name)) = self.program.memory_import {
            section.import(module, name, self.memory_type());
        }
        if self.program.imports_table {
            section.import(DEFAULT_IMPORT_MODULE, FUNCTION_TABLE, self.table_type());
        }
        for function in self.live_functions() {
            if let Some(import) = function.import() {
                let ty = self.layout.indices.types.index(function.ty);
                section.import(import.module, import.name, EntityType::Function(ty));
            }
        }
        for global in self.live_globals() {
            if let Some(import) = global.import() {
                section.import(import.module, import.name, global_type(global.ty));
            }
        }
        for (import, ty) in self.live_tags() {
            if let Some(import) = import {
                section.import(import.module, import.name, ty);
            }
        }
        self.add_unless(section.is_empty(), &section);
    }

    fn functions(&mut self) {
        let mut section = FunctionSection::new();
        for function in self.live_functions().filter(|function| function.import().is_none()) {
            section.function(self.layout.indices.types.index(function.ty));
        }
        self.add_unless(section.is_empty(), &section);
    }

    fn table(&mut self) {
        let is_own = self.layout.indices.has_table && !self.program.imports_table;
        self.add_unless(!is_own, TableSection::new().table(self.table_type()));
    }

    fn memory(&mut self) {
        self.add_unless(
            self.program.memory_import.is_some(),
            MemorySection::new().memory(self.memory_type()),
        );
    }

    fn tags(&mut self) {
        let mut section = TagSection::new();
        for (_, ty) in self.live_tags().filter(|(import, _)| import.is_none()) {
            section.tag(ty);
        }
        self.add_unless(section.is_empty(), &section);
    }

    /// Data is exported as a constant global that holds its address, or its offset if each thread has
    /// its own. Those come after all others.
    fn globals(&mut self) {
        let mut section = GlobalSection::new();
        let relocator = Relocator::new(self.program, self.layout);
        let address = |address| self.pointer(self.layout.memory.value(address));
        for global in self.live_globals() {
            let first_value = match global.source {
                GlobalSource::Object(file, own) => match own.address() {
                    Some(reloc) => {
                        self.pointer(relocator.value(&self.program.objects[file], reloc))
                    }
                    None => initializer(own),
                },
                GlobalSource::Generated(value) => address(value),
                GlobalSource::Flag => ConstExpr::i32_const(0),
                GlobalSource::Import(_) => continue,
            };
            section.global(global_type(global.ty), &first_value);
        }
        let program = self.program;
        let holding_pointer =
            |mutable| global_type(GlobalType::new(program.pointer_type(), mutable));
        for (target, _) in self.layout.indices.got_entries() {
            let is_set_later = program.base_of(target).is_some() || program.is_per_thread(target);
            section.global(holding_pointer(is_set_later), &self.pointer(relocator.address(target)));
        }
        for (_, target) in
            self.exports.iter().filter(|(_, target)| matches!(target, Target::Data(_)))
        {
            let base =
                if program.is_per_thread(target) { Address::TlsBase } else { Address::Constant(0) };
            let value = relocator.address(target) - self.layout.memory.value(base);
            section.global(holding_pointer(false), &self.pointer(value));
        }
        self.add_unless(section.is_empty(), &section);
    }

    fn exports(&mut self) {
        let indices = &self.layout.indices;
        let mut next_global = (indices.globals.order.len() + indices.got.len()) as u32;
        let mut section = ExportSection::new();
        if let Some(name) = self.exports.memory {
            section.export(name, ExportKind::Memory, 0);
        }
        for (name, target) in self.exports.iter() {
            match target {
                Target::Function(id) => {
                    section.export(name, ExportKind::Func, indices.functions.index(id))
                }
                Target::Global(id) => {
                    section.export(name, ExportKind::Global, indices.globals.index(id))
                }
                Target::Tag(id) => section.export(name, ExportKind::Tag, indices.tags.index(id)),
                Target::Table => section.export(name, ExportKind::Table, 0),
                Target::Data(_) => {
                    next_global += 1;
                    section.export(name, ExportKind::Global, next_global - 1)
                }
                Target::Null | Target::Missing => unreachable!("only what exists is exported"),
            };
        }
        self.add_unless(section.is_empty(), &section);
    }

    fn elements(&mut self) {
        let indices = &self.layout.indices;
        let functions: Vec<_> =
            indices.elements.order.iter().map(|&id| indices.functions.index(id)).collect();
        let mut section = ElementSection::new();
        section.active(
            None,
            &self.segment_start(TABLE_BASE, self.program.first_slot.into()),
            Elements::Functions(Cow::Borrowed(&functions)),
        );
        self.add_unless(functions.is_empty(), &section);
    }

    /// Active segments would overwrite a shared memory each time a thread makes its instance.
    /// Returns where the contents of the code section start.
    fn code_and_data(&mut self) -> usize {
        let (code, image) = (&self.layout.code.bytes, &self.layout.image);
        let is_passive = self.program.shared_memory;
        let mut data = DataSection::new();
        for run in &image.runs {
            let bytes = run.bytes.iter().copied();
            if is_passive {
                data.passive(bytes)
            } else {
                data.active(0, &self.segment_start(MEMORY_BASE, run.address), bytes)
            };
        }
        self.add_unless(data.is_empty() || !is_passive, &DataCountSection { count: data.len() });
        self.positions.code = self.positions.count;
        self.add_unless(code.is_empty(), &RawSection { id: SectionId::Code as u8, data: code });
        let code_offset = self.module.len() - code.len();
        self.positions.data = self.positions.count;
        self.add_unless(data.is_empty(), &data);
        code_offset
    }
}
