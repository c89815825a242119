//! A relocatable object, as lists of definitions and symbols.
//!
//! Invariant: every index in the model points into one of [`Object`]'s own lists. Wasm's index
//! spaces, which put imports first, exist only in the reader, the writer and the linker.

#![deny(clippy::wildcard_enum_match_arm)]

mod definitions;
mod names;
mod requirements;
mod tables;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use self::definitions::{CustomSection, Function, Global, Segment, SegmentFlags};
pub use self::names::Named;
pub use self::requirements::{Export, Feature, FeaturePolicy, InitFunction};
pub use self::tables::{DataMode, DataSegment, ElementMode, ElementSegment, Elements, Table};
use crate::file::Producers;
use crate::symbol::{Symbol, SymbolFlags, SymbolKind};
use crate::types::{GlobalType, Limits, RefType, SubType, TableType, Types};

/// The bytes in a page of linear memory.
pub const PAGE_SIZE: u64 = 1 << 16;
/// The table slot of the first function. Slot 0 stays empty, so that a call of null traps.
pub const FIRST_TABLE_SLOT: u32 = 1;

/// A relocatable object, which may borrow its names and bytes.
///
/// Each kind of item has a list, and items refer to one another by their index in it. Imports take no
/// index in the lists of definitions: they are undefined [symbols](Symbol).
///
/// Building and editing check nothing, so an item may name one that is added later. [`check`](Self::check)
/// finds what does not fit, and writing and linking call it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object<'a> {
    pub(crate) memory64: bool,
    pub(crate) standalone: bool,
    pub(crate) types: Types,
    pub(crate) symbols: Vec<Symbol<'a>>,
    pub(crate) functions: Vec<Function<'a>>,
    pub(crate) globals: Vec<Global>,
    pub(crate) tags: Vec<u32>,
    pub(crate) segments: Vec<Segment<'a>>,
    pub(crate) tables: Vec<Table>,
    pub(crate) memories: Vec<Limits>,
    pub(crate) element_segments: Vec<ElementSegment>,
    pub(crate) data_segments: Vec<DataSegment<'a>>,
    pub(crate) exports: Vec<Export<'a>>,
    pub(crate) start_functions: Vec<u32>,
    pub(crate) names: BTreeMap<Named, Cow<'a, str>>,
    pub(crate) init_functions: Vec<InitFunction>,
    pub(crate) comdats: Vec<Cow<'a, str>>,
    pub(crate) features: Vec<Feature<'a>>,
    pub(crate) producers: Producers<'a>,
    pub(crate) custom_sections: Vec<CustomSection<'a>>,
}

/// Building.
impl<'a> Object<'a> {
    /// An empty object for wasm32.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether addresses and table slots have 64 bits.
    pub fn set_memory64(&mut self, memory64: bool) {
        self.memory64 = memory64;
    }

    /// Sets whether the object is a whole module, to which a linker adds nothing: no default memory, no table of
    /// functions, no symbols and no code. Its tables and memories keep their order, imports first, so its code
    /// may name them without relocations.
    pub fn set_standalone(&mut self, standalone: bool) {
        self.standalone = standalone;
    }

    /// Appends a type that is a recursion group of its own, and returns its index. Types need not be distinct.
    pub fn add_type(&mut self, ty: impl Into<SubType>) -> u32 {
        self.types.push_group([ty.into()])
    }

    /// Appends a recursion group, and returns the index of its first type, which is `types().len()` beforehand.
    pub fn add_rec_group(&mut self, group: impl IntoIterator<Item = SubType>) -> u32 {
        self.types.push_group(group)
    }

    /// Appends a symbol, and returns its index. Several symbols may name one definition.
    pub fn add_symbol(&mut self, symbol: Symbol<'a>) -> u32 {
        append(&mut self.symbols, symbol)
    }

    /// Appends a function, and returns its index, for a [`SymbolKind::Function`].
    pub fn add_function(&mut self, function: Function<'a>) -> u32 {
        append(&mut self.functions, function)
    }

    /// Appends a global, and returns its index, for a [`SymbolKind::Global`].
    pub fn add_global(&mut self, global: Global) -> u32 {
        append(&mut self.globals, global)
    }

    /// Appends an exception tag with the type of index `ty`, and returns its index, for a [`SymbolKind::Tag`].
    pub fn add_tag(&mut self, ty: u32) -> u32 {
        append(&mut self.tags, ty)
    }

    /// Appends a data segment, and returns its index, for a [`SymbolKind::Data`].
    pub fn add_segment(&mut self, segment: Segment<'a>) -> u32 {
        append(&mut self.segments, segment)
    }

    /// Appends a table, and returns its index, for a [`SymbolKind::Table`].
    pub fn add_table(&mut self, table: Table) -> u32 {
        append(&mut self.tables, table)
    }

    /// Appends a memory other than the default one, and returns its index, for a [`SymbolKind::Memory`].
    pub fn add_memory(&mut self, limits: Limits) -> u32 {
        append(&mut self.memories, limits)
    }

    /// Appends an element segment, and returns its index, for a [relocation](crate::RelocKind::ElementIndexLeb).
    pub fn add_element_segment(&mut self, segment: ElementSegment) -> u32 {
        append(&mut self.element_segments, segment)
    }

    /// Appends a data segment that a linker does not place, and returns its index, for a
    /// [relocation](crate::RelocKind::DataIndexLeb).
    pub fn add_data_segment(&mut self, segment: DataSegment<'a>) -> u32 {
        append(&mut self.data_segments, segment)
    }

    /// Appends an export. The final module has these in their order, before those that symbols ask for.
    pub fn add_export(&mut self, export: Export<'a>) {
        self.exports.push(export);
    }

    /// Has the start section call the function of this `symbol`, which has neither parameters nor results.
    pub fn add_start_function(&mut self, symbol: u32) {
        self.start_functions.push(symbol);
    }

    /// Gives `item` a name for the `name` section, in place of any that it had.
    pub fn set_name(&mut self, item: Named, name: impl Into<Cow<'a, str>>) {
        self.names.insert(item, name.into());
    }

    /// Appends a constructor.
    pub fn add_init_function(&mut self, init: InitFunction) {
        self.init_functions.push(init);
    }

    /// Appends a comdat, and returns its index. A link keeps the members of only the first comdat of a name.
    pub fn add_comdat(&mut self, name: impl Into<Cow<'a, str>>) -> u32 {
        append(&mut self.comdats, name.into())
    }

    /// Appends an entry to the `target_features` section.
    pub fn add_feature(&mut self, feature: Feature<'a>) {
        self.features.push(feature);
    }

    /// Replaces the contents of the `producers` section.
    pub fn set_producers(&mut self, producers: Producers<'a>) {
        self.producers = producers;
    }

    /// Appends a custom section, and returns its index, for a [`SymbolKind::Section`].
    pub fn add_custom_section(&mut self, section: CustomSection<'a>) -> u32 {
        append(&mut self.custom_sections, section)
    }

    /// Appends custom sections that refer to one another, as DWARF's do, and a symbol for each.
    ///
    /// Their relocations name the `n`th of them by the symbol index `symbols().len() + n`.
    pub fn add_sections_with_symbols(
        &mut self,
        sections: impl IntoIterator<Item = CustomSection<'a>>,
    ) {
        for section in sections {
            let kind = SymbolKind::Section(self.add_custom_section(section));
            self.add_symbol(Symbol::new("", kind, SymbolFlags::LOCAL));
        }
    }
}

/// Inspecting.
impl<'a> Object<'a> {
    /// Whether addresses and table slots have 64 bits.
    pub fn is_memory64(&self) -> bool {
        self.memory64
    }

    /// Whether the object is [a whole module](Self::set_standalone).
    pub fn is_standalone(&self) -> bool {
        self.standalone
    }

    /// The types of functions, tags, structs and arrays.
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// The symbols.
    pub fn symbols(&self) -> &[Symbol<'a>] {
        &self.symbols
    }

    /// The index of the first symbol called `name`. It searches the whole list.
    pub fn find_symbol(&self, name: &str) -> Option<u32> {
        self.symbols.iter().position(|symbol| symbol.name == name).map(|index| index as u32)
    }

    /// The index of the type that `symbol` is defined or declared with, if it names a function.
    pub fn function_type(&self, symbol: &Symbol<'_>) -> Option<u32> {
        if let SymbolKind::Function(index) = symbol.kind {
            self.functions.get(index as usize).map(Function::ty)
        } else if let SymbolKind::UndefinedFunction { ty } = symbol.kind {
            Some(ty)
        } else {
            None
        }
    }

    /// The index of the type that `symbol` is defined or declared with, if it names a tag.
    pub fn tag_type(&self, symbol: &Symbol<'_>) -> Option<u32> {
        if let SymbolKind::Tag(index) = symbol.kind {
            self.tags.get(index as usize).copied()
        } else if let SymbolKind::UndefinedTag { ty } = symbol.kind {
            Some(ty)
        } else {
            None
        }
    }

    /// The type that `symbol` is defined or declared with, if it names a wasm global.
    pub fn global_type(&self, symbol: &Symbol<'_>) -> Option<GlobalType> {
        if let SymbolKind::Global(index) = symbol.kind {
            self.globals.get(index as usize).map(Global::ty)
        } else if let SymbolKind::UndefinedGlobal(ty) = symbol.kind {
            Some(ty)
        } else {
            None
        }
    }

    /// The type that `symbol` is defined or declared with, if it names a table. The table of functions has the
    /// widest limits, since a linker chooses them.
    pub fn table_type(&self, symbol: &Symbol<'_>) -> Option<TableType> {
        if let SymbolKind::Table(index) = symbol.kind {
            self.tables.get(index as usize).map(Table::ty)
        } else if let SymbolKind::UndefinedTable(ty) = symbol.kind {
            Some(ty)
        } else {
            let limits = Limits::new(0, None).with_64(self.memory64);
            (symbol.kind == SymbolKind::FunctionTable)
                .then_some(TableType::new(RefType::FUNCREF, limits))
        }
    }

    /// The limits that `symbol` is defined or declared with, if it names a memory. The default memory has the
    /// widest, since a linker chooses them.
    pub fn memory_type(&self, symbol: &Symbol<'_>) -> Option<Limits> {
        if let SymbolKind::Memory(index) = symbol.kind {
            self.memories.get(index as usize).copied()
        } else if let SymbolKind::UndefinedMemory(limits) = symbol.kind {
            Some(limits)
        } else {
            (symbol.kind == SymbolKind::DefaultMemory)
                .then_some(Limits::new(0, None).with_64(self.memory64))
        }
    }

    /// The defined functions.
    pub fn functions(&self) -> &[Function<'a>] {
        &self.functions
    }

    /// The defined wasm globals.
    pub fn globals(&self) -> &[Global] {
        &self.globals
    }

    /// The defined exception tags, each as the index of its type.
    pub fn tags(&self) -> &[u32] {
        &self.tags
    }

    /// The data segments that a linker places in the default memory.
    pub fn segments(&self) -> &[Segment<'a>] {
        &self.segments
    }

    /// The defined tables.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// The defined memories.
    pub fn memories(&self) -> &[Limits] {
        &self.memories
    }

    /// The element segments.
    pub fn element_segments(&self) -> &[ElementSegment] {
        &self.element_segments
    }

    /// The data segments that a linker does not place.
    pub fn data_segments(&self) -> &[DataSegment<'a>] {
        &self.data_segments
    }

    /// The exports that are stated as a list, and not by symbols.
    pub fn exports(&self) -> &[Export<'a>] {
        &self.exports
    }

    /// The symbols of the functions that the start section calls, in that order.
    pub fn start_functions(&self) -> &[u32] {
        &self.start_functions
    }

    /// The name that `item` has for the `name` section.
    pub fn name(&self, item: Named) -> Option<&str> {
        self.names.get(&item).map(|name| &**name)
    }

    /// Each item that has a name for the `name` section, with that name.
    pub fn names(&self) -> impl Iterator<Item = (Named, &str)> {
        self.names.iter().map(|(&item, name)| (item, &**name))
    }

    /// The constructors.
    pub fn init_functions(&self) -> &[InitFunction] {
        &self.init_functions
    }

    /// The names of the comdats.
    pub fn comdats(&self) -> impl ExactSizeIterator<Item = &str> {
        self.comdats.iter().map(|name| &**name)
    }

    /// The entries of the `target_features` section.
    pub fn features(&self) -> &[Feature<'a>] {
        &self.features
    }

    /// The contents of the `producers` section.
    pub fn producers(&self) -> &Producers<'a> {
        &self.producers
    }

    /// The custom sections, other than those of the object format itself.
    pub fn custom_sections(&self) -> &[CustomSection<'a>] {
        &self.custom_sections
    }
}

/// Editing. An item can be changed or replaced but not removed, so indices keep their meaning.
impl<'a> Object<'a> {
    /// The symbols, to edit them.
    pub fn symbols_mut(&mut self) -> &mut [Symbol<'a>] {
        &mut self.symbols
    }

    /// The defined functions, to edit them.
    pub fn functions_mut(&mut self) -> &mut [Function<'a>] {
        &mut self.functions
    }

    /// The defined wasm globals, to replace some of them.
    pub fn globals_mut(&mut self) -> &mut [Global] {
        &mut self.globals
    }

    /// The data segments, to edit them.
    pub fn segments_mut(&mut self) -> &mut [Segment<'a>] {
        &mut self.segments
    }

    /// The defined tables, to replace some of them.
    pub fn tables_mut(&mut self) -> &mut [Table] {
        &mut self.tables
    }

    /// The element segments, to replace some of them.
    pub fn element_segments_mut(&mut self) -> &mut [ElementSegment] {
        &mut self.element_segments
    }

    /// The data segments that a linker does not place, to replace some of them.
    pub fn data_segments_mut(&mut self) -> &mut [DataSegment<'a>] {
        &mut self.data_segments
    }

    /// The constructors, to replace some of them.
    pub fn init_functions_mut(&mut self) -> &mut [InitFunction] {
        &mut self.init_functions
    }

    /// The entries of the `target_features` section, to replace some of them.
    pub fn features_mut(&mut self) -> &mut [Feature<'a>] {
        &mut self.features
    }

    /// The custom sections, to edit them.
    pub fn custom_sections_mut(&mut self) -> &mut [CustomSection<'a>] {
        &mut self.custom_sections
    }
}

/// Appends `item` to `list`, and returns its index.
fn append<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    list.len() as u32 - 1
}
