//! All objects as one program: every definition has one id, and every symbol has its target.
//!
//! Invariant: ids are dense and follow the order of the input. None of them is yet an index of the module.

use std::borrow::Cow;
use std::collections::BTreeSet;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use mirl_object::internal::Renumber;
use mirl_object::{
    CustomSection, DataSegment, ElementSegment, FuncType, Function, Global, GlobalType,
    InitFunction, Limits, Object, Reloc, RelocKind, RelocValue, Segment, SegmentFlags, SymbolFlags,
    SymbolKind, Table, TableType, Types, ValType,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::options::{Demangler, OutputKind};

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub(crate) struct $name(u32);
        entity_impl!($name);
    )*};
}
ids!(ObjectId, TypeId, FunctionId, GlobalId, TagId, SegmentId, NamedSectionId);
ids!(TableId, MemoryId, ElementId, DataId);

/// The linker's own function that calls every constructor.
pub(crate) const CALL_CTORS: FunctionId = FunctionId(0);
pub(crate) const CALL_CTORS_NAME: &str = "__wasm_call_ctors";
pub(crate) const SECTION_START: &str = "__start_";
pub(crate) const SECTION_END: &str = "__stop_";
/// The linker's own function that a dynamic loader calls to fill in the addresses in data.
pub(crate) const APPLY_DATA_RELOCS: &str = "__wasm_apply_data_relocs";
/// The linker's own globals `__tls_base`, `__stack_pointer`, `__memory_base` and `__table_base`.
pub(crate) const TLS_BASE: GlobalId = GlobalId(0);
pub(crate) const STACK_POINTER: GlobalId = GlobalId(1);
pub(crate) const MEMORY_BASE: GlobalId = GlobalId(2);
pub(crate) const TABLE_BASE: GlobalId = GlobalId(3);
/// The linker's own table and memory. A standalone module never keeps them.
pub(crate) const OWN_TABLE: TableId = TableId(0);
pub(crate) const OWN_MEMORY: MemoryId = MemoryId(0);

#[derive(Default)]
pub(crate) struct Program<'o> {
    pub(crate) output: OutputKind,
    /// Whether the module has only what its objects state.
    pub(crate) is_standalone: bool,
    /// None unless the module needs a dynamic loader.
    pub(crate) dynamic: Option<Dynamic<'o>>,
    pub(crate) demangler: Option<Demangler>,
    pub(crate) imports_table: bool,
    /// The table slot of the first function. In position-independent output it counts from `__table_base`.
    pub(crate) first_slot: u32,
    pub(crate) memory64: bool,
    pub(crate) shared_memory: bool,
    /// The module and the name that the memory is imported from.
    pub(crate) memory_import: Option<(&'o str, &'o str)>,
    /// The features that any object uses.
    pub(crate) features: BTreeSet<&'o str>,
    pub(crate) objects: PrimaryMap<ObjectId, ObjectFile<'o>>,
    /// Distinct recursion groups, so that equal types have equal ids. The index of a type here is its id, also
    /// within the type of a definition.
    pub(crate) types: Types,
    pub(crate) functions: PrimaryMap<FunctionId, FunctionDef<'o>>,
    pub(crate) globals: PrimaryMap<GlobalId, GlobalDef<'o>>,
    pub(crate) tags: PrimaryMap<TagId, TagDef<'o>>,
    pub(crate) segments: PrimaryMap<SegmentId, SegmentDef<'o>>,
    pub(crate) tables: PrimaryMap<TableId, TableDef<'o>>,
    pub(crate) memories: PrimaryMap<MemoryId, MemoryDef<'o>>,
    pub(crate) element_segments: PrimaryMap<ElementId, (ObjectId, &'o ElementSegment)>,
    /// Those that the linker does not place.
    pub(crate) data_segments: PrimaryMap<DataId, (ObjectId, &'o DataSegment<'o>)>,
    /// What the undefined symbols import, in the order of their first references.
    pub(crate) imports: Vec<Target>,
    /// The objects' start functions, in the order in which they run.
    pub(crate) start_functions: Vec<FunctionId>,
    /// The names of the sections that users have named.
    pub(crate) named_sections: PrimaryMap<NamedSectionId, &'o str>,
    pub(crate) named_section_ids: FxHashMap<&'o str, NamedSectionId>,
    /// In the order in which they run. It is filled once it is known which objects stay.
    pub(crate) constructors: Vec<FunctionId>,
    /// The symbols that are not local. It is only asked, never iterated.
    pub(crate) names: FxHashMap<&'o str, Target>,
    /// The object that holds the prevailing definition of each name, and the flags it has there.
    pub(crate) definers: FxHashMap<&'o str, (ObjectId, SymbolFlags)>,
    /// For each name that is imported, the input that gives it its kind and type.
    pub(crate) declarers: FxHashMap<&'o str, &'o str>,
}

/// What concerns the other modules that a dynamic loader joins this one with.
#[derive(Default)]
pub(crate) struct Dynamic<'o> {
    /// The file names of the shared libraries to load first.
    pub(crate) needed: Vec<&'o str>,
    /// The imported symbols that may stay undefined at run time.
    pub(crate) weak_imports: FxHashSet<&'o str>,
    /// For the import of a symbol that another module may replace, this module's own definition. It must be
    /// exported if the import is kept, since the loader may find no other.
    pub(crate) fallbacks: FxHashMap<Target, Target>,
}

impl<'o> Program<'o> {
    pub(crate) fn is_pic(&self) -> bool {
        self.output.is_position_independent()
    }

    /// The parameters and results of the type of a function or a tag.
    pub(crate) fn signature(&self, ty: TypeId) -> &FuncType {
        self.types.func(ty.as_u32()).expect("the object is checked")
    }

    /// Where `target` is imported from, if it is.
    pub(crate) fn import(&self, target: Target) -> Option<Import<'o>> {
        match target {
            Target::Function(id) => self.functions[id].import(),
            Target::Global(id) => self.globals[id].import(),
            Target::Tag(id) => self.tags[id].import,
            Target::Table(id) => self.tables[id].import,
            Target::Memory(id) => self.memories[id].import,
            Target::Data(_) | Target::Null | Target::Missing => None,
        }
    }

    /// The global that must be added at run time to what the layout has for the address of `target`.
    pub(crate) fn base_of(&self, target: Target) -> Option<GlobalId> {
        let base = match target {
            Target::Function(_) => TABLE_BASE,
            Target::Data(Address::Constant(_)) => return None,
            Target::Data(_) => MEMORY_BASE,
            Target::Global(_)
            | Target::Tag(_)
            | Target::Table(_)
            | Target::Memory(_)
            | Target::Null
            | Target::Missing => {
                return None;
            }
        };
        self.is_pic().then_some(base)
    }

    /// Whether a relocation in data gets its value only once the module is loaded.
    pub(crate) fn is_relocated_at_load(&self, file: &ObjectFile<'_>, reloc: &Reloc) -> bool {
        self.dynamic.is_some() && is_absolute(reloc) && {
            let binding = file.binding(reloc);
            binding.got.is_some() || self.base_of(binding.target).is_some()
        }
    }

    /// Whether each thread has its own address for `target`.
    pub(crate) fn is_per_thread(&self, target: Target) -> bool {
        matches!(target, Target::Data(address) if !self.is_fixed(address))
    }

    /// The name of a symbol as people read it.
    pub(crate) fn demangle<'n>(&self, name: &'n str) -> Cow<'n, str> {
        self.demangler.and_then(|demangle| demangle(name)).map_or(name.into(), Cow::Owned)
    }

    /// What messages call the input that decides the kind and the type of the symbol `name`.
    pub(crate) fn origin(&self, name: &str) -> &'o str {
        let definer = self.definers.get(name).map(|&(id, _)| self.objects[id].name);
        definer.or_else(|| self.declarers.get(name).copied()).unwrap_or("the linker")
    }

    /// The objects in the order of their constructors and of their parts of sections.
    pub(crate) fn ranked_objects(&self) -> Vec<(ObjectId, &ObjectFile<'o>)> {
        let mut objects: Vec<_> = self.objects.iter().collect();
        objects.sort_by_key(|(_, file)| file.role.rank);
        objects
    }

    /// What a symbol that is not local means. `__start_NAME` and `__stop_NAME` enclose the named section `NAME`.
    pub(crate) fn find(&self, name: &str) -> Option<Target> {
        let named_section =
            |prefix| self.named_section_ids.get(name.strip_prefix(prefix)?).copied();
        self.names.get(name).copied().or_else(|| {
            let start = named_section(SECTION_START).map(Address::SectionStart);
            start.or_else(|| named_section(SECTION_END).map(Address::SectionEnd)).map(Target::Data)
        })
    }

    pub(crate) fn pointer_type(&self) -> ValType {
        if self.memory64 { ValType::I64 } else { ValType::I32 }
    }

    /// Whether the start section clears the zeroed data.
    pub(crate) fn clears_memory(&self) -> bool {
        let has_fill =
            ["bulk-memory", "bulk-memory-opt"].iter().any(|name| self.features.contains(name));
        self.has_dirty_memory() && (has_fill || self.shared_memory)
    }

    /// A memory that the host brings may hold anything, but a dynamic loader zeroes the place that it gives
    /// to a position-independent module.
    pub(crate) fn has_dirty_memory(&self) -> bool {
        self.memory_import.is_some() && !self.is_pic()
    }

    pub(crate) fn is_thread_local(&self, address: Address) -> bool {
        matches!(address, Address::InSegment(segment, _) if self.segments[segment].is_thread_local())
    }

    /// Whether `address` is the same on every thread.
    pub(crate) fn is_fixed(&self, address: Address) -> bool {
        !(self.shared_memory && self.is_thread_local(address))
    }
}

/// Whether a relocation asks for an address or a slot itself, and not for its distance from something.
pub(crate) fn is_absolute(reloc: &Reloc) -> bool {
    matches!(reloc.kind().value(), RelocValue::Address | RelocValue::TableSlot)
        && !matches!(reloc.kind(), RelocKind::MemoryAddrRelSleb | RelocKind::MemoryAddrRelSleb64)
}

/// An object, with the meaning of its own indices.
pub(crate) struct ObjectFile<'o> {
    /// What messages call the object.
    pub(crate) name: &'o str,
    pub(crate) object: &'o Object<'o>,
    pub(crate) role: Role,
    pub(crate) types: Vec<TypeId>,
    pub(crate) first_element_segment: ElementId,
    pub(crate) first_data_segment: DataId,
    pub(crate) symbols: Vec<Binding>,
    /// None for a definition whose comdat lost.
    pub(crate) functions: Vec<Option<FunctionId>>,
    pub(crate) segments: Vec<Option<SegmentId>>,
    /// None for a custom section that is left out.
    pub(crate) sections: Vec<Option<&'o CustomSection<'o>>>,
}

impl ObjectFile<'_> {
    /// The object's constructors, but for those that are null or went with their comdat.
    pub(crate) fn constructors(&self) -> impl Iterator<Item = &InitFunction> {
        self.object.init_functions().iter().filter(|init| {
            let symbol = init.symbol() as usize;
            if let SymbolKind::Function(index) = self.object.symbols()[symbol].kind() {
                self.functions[index as usize].is_some()
            } else {
                self.symbols[symbol].target != Target::Null
            }
        })
    }

    /// The object's start functions, but for those that are null.
    pub(crate) fn start_functions(&self) -> impl Iterator<Item = u32> {
        let symbols = self.object.start_functions().iter().copied();
        symbols.filter(|&symbol| self.symbols[symbol as usize].target != Target::Null)
    }

    /// One of the object's items, with the id of each type in place of its index.
    pub(crate) fn with_type_ids<T: Renumber>(&self, item: &T) -> T {
        item.with_types(|index| self.types[index as usize].as_u32())
    }

    pub(crate) fn element_segment(&self, index: u32) -> ElementId {
        ElementId(self.first_element_segment.0 + index)
    }

    pub(crate) fn data_segment(&self, index: u32) -> DataId {
        DataId(self.first_data_segment.0 + index)
    }

    pub(crate) fn binding(&self, reloc: &Reloc) -> Binding {
        self.symbols[reloc.index() as usize]
    }
}

/// How an object takes part in the link.
#[derive(Clone, Copy, Default)]
pub(crate) struct Role {
    /// Whether the module exports the object's definitions that are neither local nor hidden.
    pub(crate) exports_visible: bool,
    /// Whether the object came out of an archive on demand. Then its constructors and retained segments stay
    /// only if another of its definitions does.
    pub(crate) is_lazy: bool,
    /// Whether the object was compiled from IR, so that even its weak definitions are known to prevail.
    pub(crate) has_prevailed: bool,
    /// Where the object's constructors and its parts of sections stand among all, the lowest first.
    pub(crate) rank: u32,
}

/// What one symbol of one object means.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub(crate) target: Target,
    /// What a call reaches instead: a stub, if the target is null or has another type than the object declared,
    /// or an import, if another module may replace it.
    pub(crate) stub: Option<FunctionId>,
    /// The imported global that holds the symbol's address, if that may lie in another module.
    pub(crate) got: PackedOption<GlobalId>,
    /// Whether the symbol is undefined, and each use of it is worth a warning.
    pub(crate) is_unresolved: bool,
    /// Whether the target is this symbol's own definition.
    pub(crate) prevails: bool,
}

impl Binding {
    pub(crate) fn new(target: Target) -> Self {
        Self { target, stub: None, got: None.into(), is_unresolved: false, prevails: false }
    }

    pub(crate) fn callee(self) -> Option<FunctionId> {
        self.stub.or(self.target.function())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Function(FunctionId),
    Data(Address),
    Global(GlobalId),
    Tag(TagId),
    Table(TableId),
    Memory(MemoryId),
    /// A function or variable that nothing in this module defines, and that may go without.
    Null,
    /// Nothing defines the symbol, which is an error only if something that is kept refers to it.
    Missing,
}

impl Target {
    pub(crate) fn function(self) -> Option<FunctionId> {
        if let Self::Function(function) = self { Some(function) } else { None }
    }

    pub(crate) fn global(self) -> Option<GlobalId> {
        if let Self::Global(global) = self { Some(global) } else { None }
    }
}

/// A number of the width of a pointer that is known once memory is laid out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Address {
    InSegment(SegmentId, u64),
    Constant(u64),
    SectionStart(NamedSectionId),
    SectionEnd(NamedSectionId),
    StackLow,
    StackHigh,
    /// The start of the data.
    ImageBase,
    DataEnd,
    HeapBase,
    HeapEnd,
    TlsBase,
    TlsSize,
    TlsAlign,
}

pub(crate) struct FunctionDef<'o> {
    pub(crate) name: &'o str,
    pub(crate) ty: TypeId,
    pub(crate) source: FunctionSource<'o>,
}

impl<'o> FunctionDef<'o> {
    pub(crate) fn import(&self) -> Option<Import<'o>> {
        if let FunctionSource::Import(import) = self.source { Some(import) } else { None }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum FunctionSource<'o> {
    Object(ObjectId, &'o Function<'o>),
    Import(Import<'o>),
    Generated(Generated),
}

/// A function that the linker writes.
#[derive(Clone, Copy)]
pub(crate) enum Generated {
    /// Traps in place of a null function.
    NullStub,
    /// Traps in place of a function that this object calls with the wrong type.
    MismatchStub(ObjectId),
    /// Fills in the addresses in data that depend on where modules are loaded.
    ApplyDataRelocs,
    /// Adds their bases to the globals that hold addresses, and goes on to the rest of the start section.
    ApplyGlobalRelocs {
        then: Option<FunctionId>,
    },
    /// Calls the linker's own start function, if there is one, and then those of the objects.
    Start {
        first: Option<FunctionId>,
    },
    CallCtors,
    /// Calls the constructors, unless that has begun before.
    CallCtorsOnce(Guard),
    /// Is exported in place of `export`, and calls that between two other functions.
    Wrapper {
        before: Option<FunctionId>,
        export: FunctionId,
        after: Option<Epilogue>,
    },
    InitTls,
    /// Fills a shared memory, in the first instance only, and clears the zeroed data of an imported one.
    InitMemory {
        then_ctors: bool,
    },
}

/// What remembers that the constructors have been called.
#[derive(Clone, Copy)]
pub(crate) enum Guard {
    Global(GlobalId),
    /// The flag word of a shared memory, which all instances see.
    MemoryFlag,
}

/// What follows a call of an export.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Epilogue {
    /// The C library's `__wasm_call_dtors`.
    Destructors(FunctionId),
    /// The C library's `fflush`, for all streams.
    Flush(FunctionId),
}

pub(crate) struct GlobalDef<'o> {
    pub(crate) name: &'o str,
    pub(crate) ty: GlobalType,
    pub(crate) source: GlobalSource<'o>,
}

impl<'o> GlobalDef<'o> {
    pub(crate) fn import(&self) -> Option<Import<'o>> {
        if let GlobalSource::Import(import) = self.source { Some(import) } else { None }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum GlobalSource<'o> {
    Object(ObjectId, &'o Global),
    Import(Import<'o>),
    Generated(Address),
    /// An `i32` of the linker's that starts as 0.
    Flag,
}

#[derive(Clone, Copy)]
pub(crate) struct Import<'o> {
    pub(crate) module: &'o str,
    pub(crate) name: &'o str,
}

pub(crate) struct TagDef<'o> {
    pub(crate) name: &'o str,
    pub(crate) ty: TypeId,
    pub(crate) import: Option<Import<'o>>,
}

pub(crate) struct TableDef<'o> {
    pub(crate) name: &'o str,
    /// The limits of the linker's own table are known only once it is laid out.
    pub(crate) ty: TableType,
    pub(crate) import: Option<Import<'o>>,
    /// None for an import, and for the linker's own.
    pub(crate) definition: Option<(ObjectId, &'o Table)>,
}

pub(crate) struct MemoryDef<'o> {
    pub(crate) name: &'o str,
    /// Those of the linker's own memory are known only once it is laid out.
    pub(crate) limits: Limits,
    pub(crate) import: Option<Import<'o>>,
}

pub(crate) struct SegmentDef<'o> {
    pub(crate) file: ObjectId,
    pub(crate) segment: &'o Segment<'o>,
    /// The segments of one named section lie side by side, between two symbols.
    pub(crate) named_section: Option<NamedSectionId>,
}

impl SegmentDef<'_> {
    pub(crate) fn is_thread_local(&self) -> bool {
        self.segment.flags().contains(SegmentFlags::TLS)
    }
}
