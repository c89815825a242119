//! Symbols: the names by which holes and other objects refer to definitions.
//!
//! Invariant: whether a symbol is defined follows from its kind alone, so no flag can contradict it.

use std::borrow::Cow;

use bitflags::bitflags;

use crate::model::GlobalType;

/// The module that an object imports from, unless a symbol names another.
pub const DEFAULT_MODULE: &str = "env";
/// The name of the table of functions.
pub const FUNCTION_TABLE: &str = "__indirect_function_table";

/// A name for a definition in this object or in another.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbol<'a> {
    /// The name. Unless the symbol is local, no other of this object has it.
    pub name: Cow<'a, str>,
    /// What it names.
    pub kind: SymbolKind,
    /// Its binding and visibility. Without flags it is strong and visible.
    pub flags: SymbolFlags,
    /// The module to import an undefined function or global from, in place of the default one.
    pub import_module: Option<Cow<'a, str>>,
    /// The name to import an undefined function or global by, in place of `name`.
    pub import_name: Option<Cow<'a, str>>,
    /// The name to export a definition by, in place of `name`. It implies [`SymbolFlags::EXPORTED`].
    pub export_name: Option<Cow<'a, str>>,
}

impl<'a> Symbol<'a> {
    /// A symbol with no import or export name of its own.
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

    /// Whether it is a definition that other objects can refer to.
    pub fn is_offered(&self) -> bool {
        self.kind.is_defined() && !self.flags.contains(SymbolFlags::LOCAL)
    }

    /// Whether it says where the host has it.
    pub fn is_stated_import(&self) -> bool {
        self.import_module.is_some() || self.import_name.is_some()
    }

    /// Whether the final module must export it, whatever its visibility.
    pub fn is_exported(&self) -> bool {
        self.flags.contains(SymbolFlags::EXPORTED) || self.export_name.is_some()
    }
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// The function at this index of [`Object::functions`](crate::internal::Object::functions).
    Function(u32),
    /// A function defined elsewhere.
    UndefinedFunction {
        /// The type that this object calls it with.
        ty: u32,
    },
    /// A range of a segment.
    Data {
        /// The index of the segment.
        segment: u32,
        /// Where the range starts in it.
        offset: u64,
        /// The length of the range.
        size: u64,
    },
    /// Data defined elsewhere, or by the linker, as `__heap_base` is.
    UndefinedData,
    /// The global at this index of [`Object::globals`](crate::internal::Object::globals).
    Global(u32),
    /// A global defined elsewhere, or by the linker, as `__stack_pointer` is.
    UndefinedGlobal(GlobalType),
    /// The tag at this index of [`Object::tags`](crate::internal::Object::tags).
    Tag(u32),
    /// A tag defined elsewhere.
    UndefinedTag {
        /// Its type.
        ty: u32,
    },
    /// The table of functions, which the linker defines. Its name is `__indirect_function_table`.
    ///
    /// Only a [`TableNumberLeb`](crate::internal::RelocKind::TableNumberLeb) hole needs this symbol.
    FunctionTable,
    /// The start of the custom section at this index. Such a symbol is always local.
    Section(u32),
}

impl SymbolKind {
    /// Whether this object holds the definition.
    pub fn is_defined(self) -> bool {
        matches!(
            self,
            Self::Function(_)
                | Self::Data { .. }
                | Self::Global(_)
                | Self::Tag(_)
                | Self::Section(_)
        )
    }

    /// Whether it is a function, defined or not.
    pub fn is_function(self) -> bool {
        matches!(self, Self::Function(_) | Self::UndefinedFunction { .. })
    }

    /// Whether it is data, defined or not.
    pub fn is_data(self) -> bool {
        matches!(self, Self::Data { .. } | Self::UndefinedData)
    }

    /// Whether it is a tag, defined or not.
    pub fn is_tag(self) -> bool {
        matches!(self, Self::Tag(_) | Self::UndefinedTag { .. })
    }

    /// Whether it is a wasm global, defined or not.
    pub fn is_global(self) -> bool {
        matches!(self, Self::Global(_) | Self::UndefinedGlobal(_))
    }
}

bitflags! {
    /// The binding and visibility of a symbol. The bits are those of the binary form.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SymbolFlags: u32 {
        /// A definition gives way to a strong one; a reference may stay undefined, and is then null.
        const WEAK = 0x1;
        /// Other objects do not see it. Only for definitions that are not weak.
        const LOCAL = 0x2;
        /// Other objects see it, but the final module does not export it unasked.
        const HIDDEN = 0x4;
        /// The final module exports it.
        const EXPORTED = 0x20;
        /// It stays even if nothing refers to it.
        const NO_STRIP = 0x80;
        /// It is thread-local data. A definition takes this from its segment.
        const TLS = 0x100;
        /// If no object defines it, that is an error and not an import. In the binary form that
        /// holds for each symbol that does not say where the host has it.
        const MUST_BE_DEFINED = 1 << 31;
        /// An input of the link lists it as the host's, which outweighs `MUST_BE_DEFINED`.
        const MAY_BE_UNDEFINED = 1 << 30;
    }
}

impl SymbolFlags {
    /// The flags that the binary form does not have.
    pub(crate) const UNWRITTEN: Self = Self::MUST_BE_DEFINED.union(Self::MAY_BE_UNDEFINED);
}
