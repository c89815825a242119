//! A relocatable object, as lists of definitions and symbols.
//!
//! Invariant: every index in the model points into one of [`Object`]'s own lists. Wasm's index
//! spaces, which put imports first, exist only in the reader, the writer and the linker.

#![deny(clippy::wildcard_enum_match_arm)]

mod definitions;
mod requirements;

use std::borrow::Cow;

pub use self::definitions::{CustomSection, Function, Global, Segment, SegmentFlags};
pub use self::requirements::{Feature, FeaturePolicy, InitFunction};
use crate::file::Producers;
use crate::symbol::{Symbol, SymbolFlags, SymbolKind};
use crate::types::FuncType;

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
    pub(crate) types: Vec<FuncType>,
    pub(crate) symbols: Vec<Symbol<'a>>,
    pub(crate) functions: Vec<Function<'a>>,
    pub(crate) globals: Vec<Global>,
    pub(crate) tags: Vec<u32>,
    pub(crate) segments: Vec<Segment<'a>>,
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

    /// Appends a type, and returns its index. Types need not be distinct.
    pub fn add_type(&mut self, ty: FuncType) -> u32 {
        append(&mut self.types, ty)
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

    /// The types of functions and tags.
    pub fn types(&self) -> &[FuncType] {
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
        match symbol.kind {
            SymbolKind::Function(index) => self.functions.get(index as usize).map(Function::ty),
            SymbolKind::UndefinedFunction { ty } => Some(ty),
            SymbolKind::Data { .. }
            | SymbolKind::UndefinedData
            | SymbolKind::Global(_)
            | SymbolKind::UndefinedGlobal(_)
            | SymbolKind::Tag(_)
            | SymbolKind::UndefinedTag { .. }
            | SymbolKind::FunctionTable
            | SymbolKind::Section(_) => None,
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

    /// The data segments.
    pub fn segments(&self) -> &[Segment<'a>] {
        &self.segments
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
