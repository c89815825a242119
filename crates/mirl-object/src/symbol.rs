//! Symbols: the names by which relocations and other objects refer to definitions.
//!
//! Invariant: whether a symbol is defined follows from its kind alone, so no flag can contradict it.

#![deny(clippy::wildcard_enum_match_arm)]

use std::borrow::Cow;

use crate::flags::flags;
use crate::types::{GlobalType, Limits, TableType};

/// The module that an object imports from, unless a symbol names another.
pub const DEFAULT_IMPORT_MODULE: &str = "env";
/// The module from which the address of data is imported, as an entry of the global offset table.
pub const GOT_DATA: &str = "GOT.mem";
/// The module from which the address of a function is imported, as an entry of the global offset table.
pub const GOT_FUNCTION: &str = "GOT.func";
/// The name of the table of functions.
pub const FUNCTION_TABLE: &str = "__indirect_function_table";
/// The name of the default memory.
pub const DEFAULT_MEMORY: &str = "__linear_memory";

/// A name for a definition in this object or in another.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbol<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) kind: SymbolKind,
    pub(crate) flags: SymbolFlags,
    pub(crate) import_module: Option<Cow<'a, str>>,
    pub(crate) import_name: Option<Cow<'a, str>>,
    pub(crate) export_name: Option<Cow<'a, str>>,
}

impl<'a> Symbol<'a> {
    /// A symbol with no import or export name of its own. Without flags it is strong and visible.
    pub fn new(name: impl Into<Cow<'a, str>>, kind: SymbolKind, flags: SymbolFlags) -> Self {
        Self {
            name: name.into(),
            kind,
            flags,
            import_module: None,
            import_name: None,
            export_name: None,
        }
    }

    /// The symbol's name. Two symbols of an object may share one only if one of them is local.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name, in a form that outlives the object. It is copied only if the object owns it.
    #[doc(hidden)]
    pub fn to_name(&self) -> Cow<'a, str> {
        self.name.clone()
    }

    /// Renames the symbol.
    pub fn set_name(&mut self, name: impl Into<Cow<'a, str>>) {
        self.name = name.into();
    }

    /// What the symbol names.
    pub fn kind(&self) -> SymbolKind {
        self.kind
    }

    /// Makes the symbol name something else. Every relocation that refers to the symbol follows.
    pub fn set_kind(&mut self, kind: SymbolKind) {
        self.kind = kind;
    }

    /// The symbol's binding and visibility.
    pub fn flags(&self) -> SymbolFlags {
        self.flags
    }

    /// Replaces the flags.
    pub fn set_flags(&mut self, flags: SymbolFlags) {
        self.flags = flags;
    }

    /// The module to import anything undefined but data from, in place of the default one.
    pub fn import_module(&self) -> Option<&str> {
        self.import_module.as_deref()
    }

    /// Sets or clears the [import module](Self::import_module).
    pub fn set_import_module(&mut self, module: Option<Cow<'a, str>>) {
        self.import_module = module;
    }

    /// The name to import anything undefined but data by, in place of the symbol's.
    pub fn import_name(&self) -> Option<&str> {
        self.import_name.as_deref()
    }

    /// Sets or clears the [import name](Self::import_name).
    pub fn set_import_name(&mut self, name: Option<Cow<'a, str>>) {
        self.import_name = name;
    }

    /// The name to export a definition by, in place of the symbol's. It implies [`SymbolFlags::EXPORTED`].
    ///
    /// The binary form holds one such name for each function, global, tag, table and memory, and none for data.
    pub fn export_name(&self) -> Option<&str> {
        self.export_name.as_deref()
    }

    /// Sets or clears the [export name](Self::export_name).
    pub fn set_export_name(&mut self, name: Option<Cow<'a, str>>) {
        self.export_name = name;
    }

    /// Whether the symbol is a definition that other objects can refer to.
    pub fn is_external_definition(&self) -> bool {
        self.kind.is_defined() && !self.flags.contains(SymbolFlags::LOCAL)
    }

    /// Whether the symbol has an import module or an import name.
    pub fn is_explicit_import(&self) -> bool {
        self.import_module.is_some() || self.import_name.is_some()
    }

    /// Whether the final module must export the symbol, whatever its visibility.
    pub fn is_exported(&self) -> bool {
        self.flags.contains(SymbolFlags::EXPORTED) || self.export_name.is_some()
    }
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// The function at this index of [`Object::functions`](crate::Object::functions).
    Function(u32),
    /// A function defined elsewhere.
    UndefinedFunction {
        /// The index of the type that this object calls the function with.
        ty: u32,
    },
    /// A range of a segment.
    Data {
        /// The index of the segment.
        segment: u32,
        /// Where the range starts in the segment.
        offset: u64,
        /// The length of the range.
        size: u64,
    },
    /// Data defined elsewhere, or by the linker, as `__heap_base` is.
    UndefinedData,
    /// The global at this index of [`Object::globals`](crate::Object::globals).
    Global(u32),
    /// A global defined elsewhere, or by the linker, as `__stack_pointer` is.
    UndefinedGlobal(GlobalType),
    /// The tag at this index of [`Object::tags`](crate::Object::tags).
    Tag(u32),
    /// A tag defined elsewhere.
    UndefinedTag {
        /// The index of the tag's type.
        ty: u32,
    },
    /// The table of functions, which the linker defines. Its name is `__indirect_function_table`.
    ///
    /// The address of a function and a `call_indirect` without a relocation for its table need no such symbol.
    FunctionTable,
    /// The table at this index of [`Object::tables`](crate::Object::tables).
    Table(u32),
    /// A table defined elsewhere.
    UndefinedTable(TableType),
    /// The memory that the linker defines and puts data in. Its name is `__linear_memory`.
    ///
    /// Its index is always 0, so code needs no such symbol.
    DefaultMemory,
    /// The memory at this index of [`Object::memories`](crate::Object::memories).
    Memory(u32),
    /// A memory defined elsewhere.
    UndefinedMemory(Limits),
    /// The start of the custom section at this index. Such a symbol is always local.
    Section(u32),
}

impl SymbolKind {
    /// Whether this object holds the definition.
    pub fn is_defined(self) -> bool {
        match self {
            Self::Function(_)
            | Self::Data { .. }
            | Self::Global(_)
            | Self::Tag(_)
            | Self::Table(_)
            | Self::Memory(_)
            | Self::Section(_) => true,
            Self::UndefinedFunction { .. }
            | Self::UndefinedData
            | Self::UndefinedGlobal(_)
            | Self::UndefinedTag { .. }
            | Self::FunctionTable
            | Self::UndefinedTable(_)
            | Self::DefaultMemory
            | Self::UndefinedMemory(_) => false,
        }
    }

    /// Whether the symbol is a function, defined or not.
    pub fn is_function(self) -> bool {
        matches!(self, Self::Function(_) | Self::UndefinedFunction { .. })
    }

    /// Whether the symbol is data, defined or not.
    pub fn is_data(self) -> bool {
        matches!(self, Self::Data { .. } | Self::UndefinedData)
    }

    /// Whether the symbol is a tag, defined or not.
    pub fn is_tag(self) -> bool {
        matches!(self, Self::Tag(_) | Self::UndefinedTag { .. })
    }

    /// Whether the symbol is a table, defined or not.
    pub fn is_table(self) -> bool {
        matches!(self, Self::FunctionTable | Self::Table(_) | Self::UndefinedTable(_))
    }

    /// Whether the symbol is a memory, defined or not.
    pub fn is_memory(self) -> bool {
        matches!(self, Self::DefaultMemory | Self::Memory(_) | Self::UndefinedMemory(_))
    }

    /// Whether the symbol is a wasm global, defined or not.
    pub fn is_global(self) -> bool {
        matches!(self, Self::Global(_) | Self::UndefinedGlobal(_))
    }
}

flags! {
    /// The binding and visibility of a symbol.
    pub struct SymbolFlags {
        /// A definition gives way to a strong one; a reference may stay undefined, and is then null.
        const WEAK = 0x1;
        /// Other objects do not see the symbol. Only for definitions that are not weak.
        const LOCAL = 0x2;
        /// Other objects see the symbol, but the final module does not export it unasked.
        const HIDDEN = 0x4;
        /// The final module exports the symbol.
        const EXPORTED = 0x20;
        /// The definition or the import stays even if nothing refers to it.
        const NO_STRIP = 0x80;
        /// The symbol is thread-local data. A definition takes this from its segment.
        const TLS = 0x100;
        /// The `name` section does not show the symbol's name. It shows one that [is set](crate::Named::Symbol).
        const NAMELESS = 1 << 30;
        /// If no object defines this symbol, and it is not data, it is imported, as an
        /// [explicit import](Symbol::is_explicit_import) is. The binary form does not have this flag.
        const IMPORT_IF_UNDEFINED = 1 << 31;
    }
}
