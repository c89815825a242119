//! Enters the definitions of the linker and of each object into the program.
//!
//! Invariant: a member of a comdat that lost gets no id, so nothing can reach it.

use mirl_object::internal::{DEFAULT_IMPORT_MODULE, Renumber};
use mirl_object::{
    DEFAULT_MEMORY, FUNCTION_TABLE, FuncType, GlobalType, Limits, Object, PAGE_SIZE, RefType,
    Segment, SegmentFlags, Symbol, SymbolFlags, SymbolKind, TableType,
};

use super::Resolver;
use crate::error::LinkError;
use crate::load::LoadedObject;
use crate::options::{Options, OutputKind};
use crate::prevail::comdats_of_members;
use crate::program::{
    APPLY_DATA_RELOCS, Address, Binding, CALL_CTORS, CALL_CTORS_NAME, FunctionDef, FunctionId,
    FunctionSource, Generated, GlobalDef, GlobalId, GlobalSource, Import, MEMORY_BASE, MemoryDef,
    MemoryId, OWN_MEMORY, OWN_TABLE, ObjectFile, ObjectId, STACK_POINTER, SegmentDef, SegmentId,
    TABLE_BASE, TLS_BASE, TableDef, TableId, TagDef, TagId, Target, TypeId,
};

pub(crate) const OWN_DATA: [(&str, Address); 8] = [
    ("__stack_low", Address::StackLow),
    ("__stack_high", Address::StackHigh),
    ("__global_base", Address::ImageBase),
    ("__dso_handle", Address::ImageBase),
    ("__data_end", Address::DataEnd),
    ("__heap_base", Address::HeapBase),
    ("__heap_end", Address::HeapEnd),
    ("__wasm_first_page_end", Address::Constant(PAGE_SIZE)),
];

/// The ids of one object's definitions.
struct Ids {
    functions: Vec<Option<FunctionId>>,
    segments: Vec<Option<SegmentId>>,
    globals: Vec<GlobalId>,
    tags: Vec<TagId>,
    tables: Vec<TableId>,
    memories: Vec<MemoryId>,
}

impl<'o> Resolver<'o> {
    pub(super) fn define_own_symbols(&mut self) {
        let call_ctors =
            self.own_function(CALL_CTORS_NAME, FuncType::new([], []), Generated::CallCtors);
        let tls_base = self.own_global("__tls_base", true, Address::TlsBase);
        debug_assert!(call_ctors == CALL_CTORS && tls_base == TLS_BASE);
        let places = [
            self.loaders_global("__stack_pointer", true, Address::StackHigh),
            self.loaders_global("__memory_base", false, Address::Constant(0)),
            self.loaders_global(
                "__table_base",
                false,
                Address::Constant(self.program.first_slot.into()),
            ),
        ];
        debug_assert!(places == [STACK_POINTER, MEMORY_BASE, TABLE_BASE]);
        self.own_global("__tls_size", false, Address::TlsSize);
        self.own_global("__tls_align", false, Address::TlsAlign);
        if self.program.shared_memory {
            self.own_function(
                "__wasm_init_tls",
                FuncType::new([self.program.pointer_type()], []),
                Generated::InitTls,
            );
        }
        if self.program.dynamic.is_some() {
            self.own_function(APPLY_DATA_RELOCS, FuncType::new([], []), Generated::ApplyDataRelocs);
        }
        let output = self.program.output;
        let data = OWN_DATA.into_iter().filter(|&(name, _)| has_own_data(output, name));
        self.program.names.extend(data.map(|(name, address)| (name, Target::Data(address))));
        self.own_table_and_memory();
        if self.program.is_standalone {
            self.program.names.clear();
        }
    }

    fn own_table_and_memory(&mut self) {
        let program = &mut self.program;
        let limits = Limits::new(0, None).with_64(program.memory64);
        let table = program.tables.push(TableDef {
            name: FUNCTION_TABLE,
            ty: TableType::new(RefType::FUNCREF, limits),
            import: program
                .imports_table
                .then_some(Import { module: DEFAULT_IMPORT_MODULE, name: FUNCTION_TABLE }),
            definition: None,
        });
        let import = program.memory_import.map(|(module, name)| Import { module, name });
        let memory = program.memories.push(MemoryDef { name: DEFAULT_MEMORY, limits, import });
        debug_assert!(table == OWN_TABLE && memory == OWN_MEMORY);
        program.names.insert(FUNCTION_TABLE, Target::Table(table));
    }

    fn own_function(&mut self, name: &'static str, ty: FuncType, body: Generated) -> FunctionId {
        let ty = self.intern_group(&[ty.into()]);
        let id = self.program.functions.push(FunctionDef {
            name,
            ty,
            source: FunctionSource::Generated(body),
        });
        self.program.names.insert(name, Target::Function(id));
        id
    }

    fn own_global(&mut self, name: &'static str, mutable: bool, value: Address) -> GlobalId {
        let ty = GlobalType::new(self.program.pointer_type(), mutable);
        let id = self.program.globals.push(GlobalDef {
            name,
            ty,
            source: GlobalSource::Generated(value),
        });
        self.program.names.insert(name, Target::Global(id));
        id
    }

    /// A global that position-independent output imports, and that otherwise starts as `value`.
    fn loaders_global(&mut self, name: &'static str, mutable: bool, value: Address) -> GlobalId {
        let id = self.own_global(name, mutable, value);
        if self.program.is_pic() {
            self.program.globals[id].source =
                GlobalSource::Import(Import { module: DEFAULT_IMPORT_MODULE, name });
        }
        id
    }

    pub(super) fn add_object(
        &mut self,
        loaded: &'o LoadedObject<'o>,
        options: &Options,
    ) -> Result<(), LinkError> {
        let object = loaded.object();
        let file = self.program.objects.next_key();
        let types = self.intern_all(object.types());
        let first_element_segment = self.program.element_segments.next_key();
        let first_data_segment = self.program.data_segments.next_key();
        let keeps_section = if self.program.is_standalone {
            Options::keeps_standalone_section
        } else {
            Options::keeps_section
        };
        let kept = self.claim_comdats(file, object);
        let is_kept = |comdat: Option<u32>| comdat.is_none_or(|index| kept[index as usize]);
        let ids = self.add_definitions(file, object, &types, is_kept);
        let sections = object
            .custom_sections()
            .iter()
            .map(|section| {
                (is_kept(section.comdat()) && keeps_section(options, section.name()))
                    .then_some(section)
            })
            .collect();
        let symbols = Vec::with_capacity(object.symbols().len());
        self.program.objects.push(ObjectFile {
            name: &loaded.name,
            role: loaded.role,
            object,
            types,
            first_element_segment,
            first_data_segment,
            symbols,
            functions: Vec::new(),
            segments: Vec::new(),
            sections,
        });

        for symbol in object.symbols() {
            let target = ids.target(symbol.kind());
            self.program.objects[file].symbols.push(Binding::new(target));
            self.label(target, symbol.name());
            if target != Target::Missing && !symbol.flags().contains(SymbolFlags::LOCAL) {
                self.define(file, symbol, target, options)?;
            }
        }
        let file = &mut self.program.objects[file];
        (file.functions, file.segments) = (ids.functions, ids.segments);
        Ok(())
    }

    /// Returns for each of the object's comdats whether its copy is the one that is kept.
    fn claim_comdats(&mut self, file: ObjectId, object: &'o Object<'o>) -> Vec<bool> {
        let names: Vec<_> = object.comdats().collect();
        let mut kept = vec![false; names.len()];
        for index in comdats_of_members(object) {
            kept[index] = *self.comdats.entry(names[index]).or_insert(Some(file)) == Some(file);
        }
        kept
    }

    fn add_definitions(
        &mut self,
        file: ObjectId,
        object: &'o Object<'o>,
        types: &[TypeId],
        is_kept: impl Fn(Option<u32>) -> bool,
    ) -> Ids {
        let program = &mut self.program;
        let functions = object.functions().iter().map(|function| {
            let source = FunctionSource::Object(file, function);
            let definition = FunctionDef { name: "", ty: types[function.ty() as usize], source };
            is_kept(function.comdat()).then(|| program.functions.push(definition))
        });
        let functions = functions.collect();
        let segments = object.segments().iter().map(|segment| {
            is_kept(segment.comdat()).then(|| {
                let named_section = is_named_by_user(segment).then(|| {
                    let entry = program.named_section_ids.entry(segment.name());
                    *entry.or_insert_with(|| program.named_sections.push(segment.name()))
                });
                program.segments.push(SegmentDef { file, segment, named_section })
            })
        });
        let type_id = |index: u32| types[index as usize].as_u32();
        let globals = object.globals().iter().map(|global| {
            program.globals.push(GlobalDef {
                name: "",
                ty: global.ty().with_types(type_id),
                source: GlobalSource::Object(file, global),
            })
        });
        let tags = object.tags().iter().map(|&ty| {
            program.tags.push(TagDef { name: "", ty: types[ty as usize], import: None })
        });
        let tables = object.tables().iter().map(|table| {
            let ty = table.ty().with_types(type_id);
            program.tables.push(TableDef {
                name: "",
                ty,
                import: None,
                definition: Some((file, table)),
            })
        });
        let memories = object
            .memories()
            .iter()
            .map(|&limits| program.memories.push(MemoryDef { name: "", limits, import: None }));
        object
            .element_segments()
            .iter()
            .for_each(|it| _ = program.element_segments.push((file, it)));
        object.data_segments().iter().for_each(|it| _ = program.data_segments.push((file, it)));
        Ids {
            functions,
            segments: segments.collect(),
            globals: globals.collect(),
            tags: tags.collect(),
            tables: tables.collect(),
            memories: memories.collect(),
        }
    }

    /// In the name section, a definition goes by the first of its names.
    fn label(&mut self, target: Target, name: &'o str) {
        let label = match target {
            Target::Function(id) => &mut self.program.functions[id].name,
            Target::Global(id) => &mut self.program.globals[id].name,
            Target::Tag(id) => &mut self.program.tags[id].name,
            Target::Table(id) => &mut self.program.tables[id].name,
            Target::Memory(id) => &mut self.program.memories[id].name,
            Target::Data(_) | Target::Null | Target::Missing => return,
        };
        if label.is_empty() {
            *label = name;
        }
    }

    /// Lets a definition compete for its name.
    fn define(
        &mut self,
        file: ObjectId,
        symbol: &'o Symbol<'o>,
        target: Target,
        options: &Options,
    ) -> Result<(), LinkError> {
        let program = &self.program;
        if let Some(&(rival, rival_flags)) = program.definers.get(symbol.name()) {
            let [is_weak, is_rival_weak] =
                [symbol.flags(), rival_flags].map(|it| it.contains(SymbolFlags::WEAK));
            if !is_weak && !is_rival_weak && !options.allow_duplicates {
                let [first, second] = [rival, file].map(|id| program.objects[id].name.to_owned());
                let name = program.demangle(symbol.name()).into();
                self.errors.push(LinkError::Duplicate { name, first, second });
            }
            if !is_rival_weak || is_weak && !program.objects[file].role.has_prevailed {
                return Ok(());
            }
        }
        self.program.definers.insert(symbol.name(), (file, symbol.flags()));
        // The linker would go on filling its own, which no one would read.
        let what = match self.program.names.insert(symbol.name(), target) {
            Some(Target::Global(TLS_BASE)) => "a definition of `__tls_base`",
            Some(Target::Table(OWN_TABLE)) if symbol.kind().is_table() => {
                "a definition of `__indirect_function_table`"
            }
            Some(_) | None => return Ok(()),
        };
        Err(LinkError::Unsupported { what, object: self.program.objects[file].name.to_owned() })
    }
}

/// The stack and the heap of position-independent output are the loader's, and so are their symbols.
fn has_own_data(output: OutputKind, name: &str) -> bool {
    match name {
        "__dso_handle" | "__wasm_first_page_end" => true,
        "__data_end" => output != OutputKind::Shared,
        _ => !output.is_position_independent(),
    }
}

/// Whether a segment belongs to a section of the user's, and not to one of those that a compiler picks.
fn is_named_by_user(segment: &Segment<'_>) -> bool {
    let kind = segment.name().strip_prefix('.').and_then(|name| name.split('.').next());
    !(segment.name().is_empty()
        || segment.flags().contains(SegmentFlags::TLS)
        || matches!(kind, Some("data" | "rodata" | "bss" | "text")))
}

impl Ids {
    fn target(&self, kind: SymbolKind) -> Target {
        let target = match kind {
            SymbolKind::Function(index) => self.functions[index as usize].map(Target::Function),
            SymbolKind::Global(index) => Some(Target::Global(self.globals[index as usize])),
            SymbolKind::Tag(index) => Some(Target::Tag(self.tags[index as usize])),
            SymbolKind::Table(index) => Some(Target::Table(self.tables[index as usize])),
            SymbolKind::Memory(index) => Some(Target::Memory(self.memories[index as usize])),
            SymbolKind::Data { segment, offset, .. } => self.segments[segment as usize]
                .map(|id| Target::Data(Address::InSegment(id, offset))),
            SymbolKind::UndefinedFunction { .. }
            | SymbolKind::UndefinedData
            | SymbolKind::UndefinedGlobal(_)
            | SymbolKind::UndefinedTag { .. }
            | SymbolKind::FunctionTable
            | SymbolKind::UndefinedTable(_)
            | SymbolKind::DefaultMemory
            | SymbolKind::UndefinedMemory(_)
            | SymbolKind::Section(_) => None,
        };
        target.unwrap_or(Target::Missing)
    }
}
