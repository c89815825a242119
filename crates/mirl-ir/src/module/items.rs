//! What a symbol can stand for, and how it links.

use super::{ConstExpr, Initializer, Memory, Piece, Secrets, Segment, Table};
use crate::body::Origin;
use crate::{Comdat, HeapType, RelocationModel, Signature, Symbol, Type};

/// A symbol's meaning and its attributes for the linker.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declaration {
    /// What the symbol stands for.
    pub item: Item,
    /// How the symbol binds across objects.
    pub linkage: Linkage,
    /// Whether the symbol shows outside the final module.
    pub visibility: Visibility,
    /// The group that the definition belongs to.
    pub comdat: Option<Comdat>,
    /// Where a function, global, tag, table or memory without a definition comes from, if not from the target's host under its own name.
    pub import: Option<Import>,
    /// A name under which the final module exports the symbol, whatever its linkage.
    pub export_name: Option<String>,
    /// What the name section calls the item, if not by its symbol. With an empty one it has no name there.
    pub display_name: Option<String>,
    /// Whether the symbol is kept even if nothing refers to it.
    pub retained: bool,
    /// Whether the symbol's address is never compared, so that it may share one with an equal definition.
    pub unnamed_address: bool,
    #[doc(hidden)]
    pub origin: Origin,
}

impl Declaration {
    /// A declaration with default visibility and no further attributes.
    pub fn new(item: impl Into<Item>, linkage: Linkage) -> Self {
        Self {
            item: item.into(),
            linkage,
            visibility: Visibility::Default,
            comdat: None,
            import: None,
            export_name: None,
            display_name: None,
            retained: false,
            unnamed_address: false,
            origin: Origin::default(),
        }
    }

    /// Whether something may use the symbol that no body and no other declaration shows: another object, the host, the
    /// engine as it instantiates the module, or the legaliser.
    #[doc(hidden)]
    pub fn has_unseen_uses(&self) -> bool {
        let by_kind = match &self.item {
            Item::Function(function) => function.start,
            Item::Global(global) => global.root_frames,
            Item::Segment(segment) => segment.placement.is_some(),
            Item::Data(_) | Item::Alias(_) | Item::Tag(_) | Item::Table(_) | Item::Memory(_) => {
                false
            }
        };
        by_kind
            || self.retained
            || self.export_name.is_some()
            || self.linkage.is_external_definition()
    }

    /// Whether the symbol is a function that must be given a body.
    pub fn needs_body(&self) -> bool {
        matches!(&self.item, Item::Function(function) if self.linkage.is_definition() || function.inline_only)
    }

    /// Which definition the symbol stands for once it is linked.
    #[inline]
    pub fn resolution(&self) -> Resolution {
        match self.linkage {
            Linkage::Local => Resolution::Own,
            Linkage::Export if self.comdat.is_none() => Resolution::Own,
            Linkage::Export | Linkage::LinkOnce => Resolution::Equivalent,
            Linkage::Weak => Resolution::Replaceable,
            Linkage::Import | Linkage::WeakImport => Resolution::External,
        }
    }

    /// Whether a loader may give the symbol the address of another module's definition.
    #[inline]
    pub fn is_preemptible(&self, model: RelocationModel) -> bool {
        model == RelocationModel::Pic
            && self.linkage != Linkage::Local
            && self.visibility == Visibility::Default
    }

    /// Which definition the symbol's address leads to. A call still goes where the linker has bound it.
    #[inline]
    pub fn address_resolution(&self, model: RelocationModel) -> Resolution {
        match self.resolution() {
            Resolution::Own if self.is_preemptible(model) => Resolution::Replaceable,
            linked => linked,
        }
    }
}

/// Whether another definition may take the place of a module's own. Every layer asks [`Declaration::resolution`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// The symbol stands for this module's definition.
    Own,
    /// The symbol stands for this module's definition or for another object's copy, which means the same but may
    /// have been compiled otherwise.
    Equivalent,
    /// The symbol stands for this module's definition or for any other.
    Replaceable,
    /// The module has no definition.
    External,
}

impl Resolution {
    /// Whether the module's definition tells what the symbol means.
    #[inline]
    pub fn is_known(self) -> bool {
        match self {
            Self::Own | Self::Equivalent => true,
            Self::Replaceable | Self::External => false,
        }
    }
}

/// Whether a symbol is defined here, and how it binds across objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// Defined elsewhere: in another object, or by the host.
    Import,
    /// Defined elsewhere or nowhere; then its address is null.
    WeakImport,
    /// Defined here, and seen only here.
    Local,
    /// Defined here, for all objects.
    Export,
    /// Defined here, unless another object's definition, which may differ, takes its place.
    Weak,
    /// As `Weak`, but all definitions mean the same, and an unused one may be dropped.
    LinkOnce,
}

impl Linkage {
    /// Whether this module holds a definition.
    #[inline]
    pub fn is_definition(self) -> bool {
        match self {
            Self::Import | Self::WeakImport => false,
            Self::Local | Self::Export | Self::Weak | Self::LinkOnce => true,
        }
    }

    /// Whether this module holds a definition that other objects can name.
    #[inline]
    pub fn is_external_definition(self) -> bool {
        self.is_definition() && self != Self::Local
    }
}

/// Whether a symbol that objects share also shows outside the final module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Visibility {
    /// A final module exports the symbol.
    Default,
    /// The symbol stays inside the final module.
    Hidden,
}

/// The two-level name of an import.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Import {
    /// The module; by default the target's.
    pub module: Option<String>,
    /// The name within that module; by default the symbol's.
    pub name: Option<String>,
}

impl Import {
    /// The import `name` of `module`.
    pub fn new(module: &str, name: &str) -> Self {
        Self { module: Some(module.to_owned()), name: Some(name.to_owned()) }
    }
}

/// What a symbol stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// Code.
    Function(Function),
    /// Bytes in memory.
    Data(Data),
    /// A wasm global: a value outside memory.
    Global(Global),
    /// Another name for a function or a place in data.
    Alias(Alias),
    /// A kind of exception.
    Tag(Tag),
    /// An array of references.
    Table(Table),
    /// A memory apart from that of pointers.
    Memory(Memory),
    /// Contents for a table, a declared memory or an array.
    Segment(Segment),
}

impl Item {
    /// The symbols that the item's contents name, or that it is an alias of.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        let (pieces, only) = match self {
            Self::Data(data) => (data.initializer.pieces(), None),
            Self::Alias(alias) => (&[][..], Some(alias.of)),
            Self::Global(global) => (&[][..], global.address.map(|(symbol, _)| symbol)),
            Self::Segment(segment) => {
                (&[][..], segment.placement.as_ref().map(|(target, _)| *target))
            }
            Self::Function(_) | Self::Tag(_) | Self::Table(_) | Self::Memory(_) => (&[][..], None),
        };
        pieces
            .iter()
            .flat_map(Piece::symbols)
            .chain(only)
            .chain(self.expressions().flat_map(ConstExpr::symbols))
    }

    /// The constant expressions in the item. Those of a segment's elements come before that of its offset.
    pub fn expressions(&self) -> impl Iterator<Item = &ConstExpr> {
        let (elements, only) = match self {
            Self::Global(global) => (&[][..], global.expression.as_ref()),
            Self::Table(table) => (&[][..], table.initial.as_ref()),
            Self::Segment(segment) => {
                (segment.expressions(), segment.placement.as_ref().map(|(_, offset)| offset))
            }
            Self::Function(_) | Self::Data(_) | Self::Alias(_) | Self::Tag(_) | Self::Memory(_) => {
                (&[][..], None)
            }
        };
        elements.iter().chain(only)
    }
}

/// A function, without its body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// The function's parameters and results.
    pub signature: Signature,
    /// Whether calls of the function may be replaced with its body.
    pub inlining: Inlining,
    /// Whether the function is seldom called, so that the paths to its calls are better small than fast.
    pub cold: bool,
    /// Whether the function promises to throw nothing, unless with a [forced](Tag::forced) tag.
    pub nothrow: bool,
    /// Whether the function promises never to collect, so that roots need no saving around its calls. That is found out unasked
    /// for a function whose body is known.
    pub nocollect: bool,
    /// Whether the engine calls the function when it instantiates the module. The function then takes and gives nothing.
    pub start: bool,
    /// The positions of the parameters that are like C's `restrict` pointers: while the function runs, bytes that are
    /// written, and accessed through such a pointer, are accessed through no pointer that does not come from it.
    pub noalias: Vec<u32>,
    /// If the function is constant-time, its secrets. It then compiles only if none of them can show in its timing.
    pub constant_time: Option<Secrets>,
    /// Whether the function is an import that has a body here too, which does the same and serves only to be inlined.
    pub inline_only: bool,
    /// A message that makes each direct call of the function an error, if the call outlives optimisation.
    pub call_error: Option<String>,
    /// The message of a warning for each direct call of the function that outlives optimisation.
    pub call_warning: Option<String>,
}

impl Function {
    /// A function with no hints.
    pub fn new(signature: Signature) -> Self {
        Self {
            signature,
            inlining: Inlining::Auto,
            cold: false,
            nothrow: false,
            nocollect: false,
            start: false,
            noalias: Vec::new(),
            constant_time: None,
            inline_only: false,
            call_error: None,
            call_warning: None,
        }
    }

    /// Whether a call of it gets an error or a warning.
    #[doc(hidden)]
    pub fn diagnoses_calls(&self) -> bool {
        self.call_error.is_some() || self.call_warning.is_some()
    }
}

/// A front end's wish about inlining a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Inlining {
    /// The compiler decides.
    Auto,
    /// The function is inlined wherever that is possible.
    Always,
    /// The function is never inlined.
    Never,
    /// The compiler decides, and takes a larger body than it otherwise would.
    Hint,
}

/// Bytes in memory, as a global variable of C is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Data {
    /// The data's first contents, and so its size. Empty for an import.
    pub initializer: Initializer,
    /// The alignment in bytes, a power of two.
    pub align: u32,
    /// Whether the data is never written.
    pub constant: bool,
    /// Whether each thread has its own copy.
    pub thread_local: bool,
    /// The name of the data's segment, if not one made from the symbol's.
    pub section: Option<String>,
    /// Whether constant-time functions must treat the bytes as secret.
    pub secret: bool,
}

impl Data {
    /// Data that may be written.
    pub fn new(initializer: impl Into<Initializer>, align: u32) -> Self {
        let initializer = initializer.into();
        Self {
            initializer,
            align,
            constant: false,
            thread_local: false,
            section: None,
            secret: false,
        }
    }

    /// Data that is never written, such as a string.
    pub fn constant(initializer: impl Into<Initializer>, align: u32) -> Self {
        Self { constant: true, ..Self::new(initializer, align) }
    }
}

/// A value that has no address: a WebAssembly global.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Global {
    /// `i32`, `i64`, `f32`, `f64`, `ptr`, `root`, a vector of 128 bits or a reference.
    pub ty: Type,
    /// Whether the global may be written.
    pub mutable: bool,
    /// The bits that the global starts with, if it is defined here.
    pub initial: u64,
    /// For a `ptr`: the symbol whose address it starts as, and an offset from that, in place of `initial`.
    pub address: Option<(Symbol, i64)>,
    /// What the global starts as, in place of `initial` and `address`. A reference without null needs one.
    pub expression: Option<ConstExpr>,
    /// Whether the global is the mutable `ptr` in which mirl keeps the innermost frame of roots. A function that reads it is a
    /// collector: it is never inlined, and may move objects until it returns.
    pub root_frames: bool,
    /// Whether constant-time functions must treat the global as secret.
    pub secret: bool,
}

impl Global {
    /// A mutable global that starts as zero, or null.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            mutable: true,
            initial: 0,
            address: None,
            expression: None,
            root_frames: false,
            secret: false,
        }
    }

    /// A global that is not mutable, and has the value of `expression`.
    pub fn constant(ty: Type, expression: ConstExpr) -> Self {
        Self { mutable: false, expression: Some(expression), ..Self::new(ty) }
    }

    /// The global for the [frames of roots](Self::root_frames).
    pub fn for_root_frames() -> Self {
        Self { root_frames: true, ..Self::new(Type::PTR) }
    }

    /// A mutable `ptr` that starts as the address of a function, or that `offset` bytes after the start of data.
    pub fn address_of(symbol: Symbol, offset: i64) -> Self {
        Self { address: Some((symbol, offset)), ..Self::new(Type::PTR) }
    }
}

/// Another name for a definition of this module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alias {
    /// A function or data that is defined here; not itself an alias.
    pub of: Symbol,
    /// The distance from the start of `of`. Zero for a function.
    pub offset: u64,
}

impl Alias {
    /// An alias of the start of `of`.
    pub fn new(of: Symbol) -> Self {
        Self { of, offset: 0 }
    }
}

/// A kind of exception, and what each one of that kind carries.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tag {
    /// The type of each value that is thrown. An aggregate must be small.
    pub payload: Vec<Type>,
    /// Whether such an exception may also leave a `nothrow` function or call, as C's `longjmp` does. A handler with
    /// this tag then still gets it, while a catch-all may be passed by.
    pub forced: bool,
    /// The function type that takes the payload, unless it is the [plain](crate::Types::function_type) one.
    pub heap_type: Option<HeapType>,
}

impl Tag {
    /// A tag that is not forced.
    pub fn new(payload: impl IntoIterator<Item = Type>) -> Self {
        Self { payload: payload.into_iter().collect(), forced: false, heap_type: None }
    }

    /// The signature whose arguments travel as the payload does.
    pub fn signature(&self) -> Signature {
        let plain = Signature::new(self.payload.iter().copied(), [Type::VOID; 0]).fast();
        Signature { heap_type: self.heap_type, ..plain }
    }
}

macro_rules! items {
    ($($kind:ident)*) => {$(
        impl From<$kind> for Item {
            fn from(item: $kind) -> Self {
                Self::$kind(item)
            }
        }
    )*};
}

items!(Function Data Global Alias Tag Table Memory Segment);
