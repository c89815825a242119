//! One encoded function: its bytes, and the relocations that say what belongs in them.

use std::borrow::Cow;
use std::fmt;

use mirl_ir::debug::Variable;
use mirl_ir::{HeapId, HeapType, Symbol};
use mirl_legal::{AddressForm, Context, FunctionId, Libcall};
use mirl_object::{FUNCTION_TABLE, FuncType, RelocKind};

/// A function's code. It depends on nothing but the function's own body and the module's declarations.
#[derive(Clone)]
pub struct EncodedFunction<'m> {
    pub(crate) cx: &'m Context<'m>,
    pub(crate) id: FunctionId,
    pub(crate) name: Cow<'m, str>,
    pub(crate) code: Code,
    pub(crate) local_names: Box<[(u32, LocalName)]>,
    pub(crate) debug_info: Option<Box<mirl_dwarf::Function>>,
}

/// What the name section calls a local.
#[derive(Clone, Debug)]
pub(crate) enum LocalName {
    Stated(String),
    /// The name of a variable, which is looked up last, as it is for DWARF.
    Variable(Variable),
}

impl EncodedFunction<'_> {
    /// Which function this is.
    pub fn id(&self) -> FunctionId {
        self.id
    }

    /// The name of the function's symbol.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The function's WebAssembly type. In it, the index of a heap type is that of the module's [`HeapId`].
    pub fn ty(&self) -> &FuncType {
        &self.code.ty
    }

    /// The locals and the code with its last `end`. Each relocation site is padded, and filled with zeros.
    pub fn bytes(&self) -> &[u8] {
        &self.code.bytes
    }

    /// What belongs in the [bytes](Self::bytes), by rising offset.
    pub fn relocations(&self) -> impl ExactSizeIterator<Item = Relocation<'_>> {
        self.code.relocations()
    }

    /// Whether an atomic access became a plain one, so that the code is wrong in a shared memory.
    pub fn assumes_one_thread(&self) -> bool {
        self.code.assumes_one_thread
    }

    /// The line table and the locations of variables, if they were [asked for](crate::Generator::debug)
    /// and the body has a source location.
    pub fn debug_info(&self) -> Option<&mirl_dwarf::Function> {
        self.debug_info.as_deref()
    }
}

/// An [`EncodedFunction`] that outlives its context.
#[derive(Clone, Debug)]
pub struct DetachedFunction {
    symbol: Symbol,
    code: Code,
    local_names: Box<[(u32, LocalName)]>,
    debug_info: Option<Box<mirl_dwarf::Function>>,
}

impl DetachedFunction {
    /// A copy of `function`, unless that is a helper.
    pub fn new(function: &EncodedFunction<'_>) -> Option<Self> {
        let FunctionId::Symbol(symbol) = function.id else { return None };
        let EncodedFunction { code, local_names, debug_info, .. } = function.clone();
        Some(Self { symbol, code, local_names, debug_info })
    }

    /// A copy for `cx`, which must agree with the first context on all that the code depends on.
    pub fn attach<'m>(&self, cx: &'m Context<'m>) -> EncodedFunction<'m> {
        let Self { symbol, code, local_names, debug_info } = self.clone();
        let (id, name) = (FunctionId::Symbol(symbol), cx.module().name(symbol).into());
        EncodedFunction { cx, id, name, code, local_names, debug_info }
    }
}

impl fmt::Debug for EncodedFunction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("EncodedFunction");
        fields.field("name", &self.name).field("code", &self.code).finish_non_exhaustive()
    }
}

/// An index or an address in a function's bytes that is not known yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation<'a> {
    fixup: Fixup,
    target: RelocationTarget<'a>,
}

impl<'a> Relocation<'a> {
    /// What belongs in the site, and in which encoding.
    pub fn kind(&self) -> RelocKind {
        self.fixup.kind
    }

    /// Where the site starts in the function's bytes.
    pub fn offset(&self) -> u32 {
        self.fixup.offset
    }

    /// Whose index or address belongs there.
    pub fn target(&self) -> RelocationTarget<'a> {
        self.target
    }

    /// What is added to an address.
    pub fn addend(&self) -> i64 {
        self.fixup.addend
    }
}

/// What a relocation refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationTarget<'a> {
    /// A function, data, global, tag, table or memory of the module.
    Symbol(Symbol),
    /// A segment of the module.
    Segment(Symbol),
    /// A heap type of the module.
    HeapType(HeapId),
    /// A function of a library, or a helper that the legaliser builds.
    Libcall(&'a Libcall),
    /// The type of an indirect call, or of a scope with several results.
    Type(&'a FuncType),
    /// Something that the linker defines.
    Linker(LinkerSymbol),
}

/// A symbol that generated code needs and the linker defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LinkerSymbol {
    /// The global that holds the top of the stack in memory.
    StackPointer,
    /// The global that holds the address of this thread's thread-locals.
    TlsBase,
    /// The global that holds the address of the data of a module that is position-independent.
    MemoryBase,
    /// The global that holds the first table slot of such a module.
    TableBase,
    /// The table of functions.
    FunctionTable,
}

impl LinkerSymbol {
    pub(crate) const COUNT: usize = Self::FunctionTable as usize + 1;

    /// The symbol's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::StackPointer => "__stack_pointer",
            Self::TlsBase => "__tls_base",
            Self::MemoryBase => "__memory_base",
            Self::TableBase => "__table_base",
            Self::FunctionTable => FUNCTION_TABLE,
        }
    }
}

/// The relocation of the constant in an address of this `form`. An entry of the global offset table has none.
pub(crate) fn constant_kind(form: AddressForm, is_wide: bool) -> Option<RelocKind> {
    let (narrow, wide) = match form {
        AddressForm::TableSlot => (RelocKind::TableIndexSleb, RelocKind::TableIndexSleb64),
        AddressForm::Absolute => (RelocKind::MemoryAddrSleb, RelocKind::MemoryAddrSleb64),
        AddressForm::ThreadRelative => {
            (RelocKind::MemoryAddrTlsSleb, RelocKind::MemoryAddrTlsSleb64)
        }
        AddressForm::MemoryRelative => {
            (RelocKind::MemoryAddrRelSleb, RelocKind::MemoryAddrRelSleb64)
        }
        AddressForm::TableRelative => {
            (RelocKind::TableIndexRelSleb, RelocKind::TableIndexRelSleb64)
        }
        AddressForm::Got => return None,
    };
    Some(if is_wide { wide } else { narrow })
}

/// All of a function that the object gets. Functions with equal code can share it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    pub(crate) ty: FuncType,
    /// The function's type, if it states one.
    pub(crate) heap_type: Option<HeapType>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) fixups: Vec<Fixup>,
    pub(crate) libcalls: Vec<Libcall>,
    /// Those of indirect calls, and then those of scopes with several results.
    pub(crate) types: Vec<FuncType>,
    pub(crate) assumes_one_thread: bool,
    pub(crate) uses_exceptions: bool,
}

impl Code {
    pub(crate) fn relocations(&self) -> impl ExactSizeIterator<Item = Relocation<'_>> {
        self.fixups.iter().map(|&fixup| Relocation { fixup, target: self.target(fixup.referent) })
    }

    #[inline]
    pub(crate) fn target(&self, referent: Referent) -> RelocationTarget<'_> {
        match referent {
            Referent::Symbol(symbol) => RelocationTarget::Symbol(symbol),
            Referent::Segment(segment) => RelocationTarget::Segment(segment),
            Referent::HeapType(id) => RelocationTarget::HeapType(id),
            Referent::Libcall(index) => RelocationTarget::Libcall(&self.libcalls[index as usize]),
            Referent::Type(index) => RelocationTarget::Type(&self.types[index as usize]),
            Referent::Linker(symbol) => RelocationTarget::Linker(symbol),
        }
    }
}

/// A [`Relocation`] as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fixup {
    pub(crate) kind: RelocKind,
    pub(crate) offset: u32,
    pub(crate) referent: Referent,
    pub(crate) addend: i64,
}

/// A [`RelocationTarget`] as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Referent {
    Symbol(Symbol),
    Segment(Symbol),
    HeapType(HeapId),
    /// An index into [`Code::libcalls`].
    Libcall(u32),
    /// An index into [`Code::types`].
    Type(u32),
    Linker(LinkerSymbol),
}
