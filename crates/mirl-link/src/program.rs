//! All objects as one program: every definition has one id, and every symbol has its target.
//!
//! Invariant: ids are dense and follow the order of the input. None of them is yet an index of the module.

use std::collections::BTreeSet;

use cranelift_entity::{PrimaryMap, entity_impl};
use mirl_object::internal::{
    CustomSection, FuncType, Function, Global, GlobalType, InitFunction, Object, Reloc, Segment,
    SegmentFlags, SymbolKind, ValType,
};
use rustc_hash::FxHashMap;

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub(crate) struct $name(u32);
        entity_impl!($name);
    )*};
}
ids!(InputId, TypeId, FunctionId, GlobalId, TagId, SegmentId);

pub(crate) const FIRST_INPUT: InputId = InputId(0);
/// The linker's own function that calls every constructor.
pub(crate) const CALL_CTORS: FunctionId = FunctionId(0);
pub(crate) const CALL_CTORS_NAME: &str = "__wasm_call_ctors";
pub(crate) const CALL_DTORS_NAME: &str = "__wasm_call_dtors";
/// The linker's own global `__tls_base`.
pub(crate) const TLS_BASE: GlobalId = GlobalId(0);

#[derive(Default)]
pub(crate) struct Program<'o> {
    pub(crate) memory64: bool,
    pub(crate) shared_memory: bool,
    /// The features that any object uses.
    pub(crate) features: BTreeSet<&'o str>,
    pub(crate) inputs: PrimaryMap<InputId, Input<'o>>,
    /// Distinct types, so that equal types have equal ids.
    pub(crate) types: PrimaryMap<TypeId, FuncType>,
    pub(crate) functions: PrimaryMap<FunctionId, FunctionDef<'o>>,
    pub(crate) globals: PrimaryMap<GlobalId, GlobalDef<'o>>,
    pub(crate) tags: PrimaryMap<TagId, TagDef<'o>>,
    pub(crate) segments: PrimaryMap<SegmentId, SegmentDef<'o>>,
    pub(crate) group_count: u32,
    /// In the order in which they run. It is filled once it is known which objects stay.
    pub(crate) constructors: Vec<FunctionId>,
    /// The symbols that are not local. It is only asked, never iterated.
    pub(crate) names: FxHashMap<&'o str, Target>,
}

impl Program<'_> {
    pub(crate) fn pointer_type(&self) -> ValType {
        if self.memory64 { ValType::I64 } else { ValType::I32 }
    }

    pub(crate) fn is_thread_local(&self, address: Address) -> bool {
        matches!(address, Address::InSegment(segment, _) if self.segments[segment].is_thread_local())
    }

    /// Whether `address` is the same on every thread.
    pub(crate) fn is_fixed(&self, address: Address) -> bool {
        !(self.shared_memory && self.is_thread_local(address))
    }
}

/// An object, with the meaning of its own indices.
pub(crate) struct Input<'o> {
    pub(crate) object: &'o Object<'o>,
    pub(crate) types: Vec<TypeId>,
    pub(crate) symbols: Vec<Binding>,
    /// None for a definition whose comdat lost.
    pub(crate) functions: Vec<Option<FunctionId>>,
    pub(crate) segments: Vec<Option<SegmentId>>,
    /// None for a custom section that is left out.
    pub(crate) sections: Vec<Option<&'o CustomSection<'o>>>,
}

impl Input<'_> {
    /// What to call it in a message.
    pub(crate) fn name(&self) -> String {
        object_name(self.object)
    }

    /// Its constructors, but for those that are null or went with their comdat.
    pub(crate) fn constructors(&self) -> impl Iterator<Item = &InitFunction> {
        self.object.init_functions.iter().filter(|init| {
            match self.object.symbol_kind(init.symbol) {
                SymbolKind::Function(index) => self.functions[index as usize].is_some(),
                _ => self.symbols[init.symbol as usize].target != Target::Null,
            }
        })
    }

    pub(crate) fn binding(&self, reloc: &Reloc) -> Binding {
        self.symbols[reloc.index as usize]
    }
}

pub(crate) fn object_name(object: &Object<'_>) -> String {
    if object.name.is_empty() { "the program" } else { &object.name }.to_owned()
}

/// What one symbol of one object means.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub(crate) target: Target,
    /// What a call reaches instead, if the target is null or has another type than the object declared.
    pub(crate) stub: Option<FunctionId>,
    /// Whether the target is this symbol's own definition.
    pub(crate) prevails: bool,
}

impl Binding {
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
    Table,
    /// A weak function or variable that nothing defines.
    Null,
    /// Nothing defines it, which is an error only if something that is kept refers to it.
    Missing,
}

impl Target {
    pub(crate) fn function(self) -> Option<FunctionId> {
        if let Self::Function(function) = self { Some(function) } else { None }
    }
}

/// A number of the width of a pointer that is known once memory is laid out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Address {
    InSegment(SegmentId, u64),
    Constant(u64),
    GroupStart(u32),
    GroupEnd(u32),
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
    Object(InputId, &'o Function<'o>),
    Import(Import<'o>),
    Generated(Generated),
}

/// A function that the linker writes.
#[derive(Clone, Copy)]
pub(crate) enum Generated {
    /// Traps in place of a null function.
    NullStub,
    /// Traps in place of a function that this input calls with the wrong type.
    MismatchStub(InputId),
    CallCtors,
    /// Runs the constructors, the entry point and the destructors.
    Entry {
        ctors: bool,
        entry: FunctionId,
        dtors: Option<FunctionId>,
    },
    InitTls,
    /// Fills a shared memory, in the first instance only.
    InitMemory {
        then_ctors: bool,
    },
}

pub(crate) struct GlobalDef<'o> {
    pub(crate) name: &'o str,
    pub(crate) ty: GlobalType,
    pub(crate) source: GlobalSource<'o>,
}

#[derive(Clone, Copy)]
pub(crate) enum GlobalSource<'o> {
    Object(&'o Global),
    Import(Import<'o>),
    Generated(Address),
}

#[derive(Clone, Copy)]
pub(crate) struct Import<'o> {
    pub(crate) module: &'o str,
    pub(crate) name: &'o str,
}

pub(crate) struct TagDef<'o> {
    pub(crate) ty: TypeId,
    pub(crate) import: Option<Import<'o>>,
}

pub(crate) struct SegmentDef<'o> {
    pub(crate) input: InputId,
    pub(crate) segment: &'o Segment<'o>,
    /// The segments of one group lie side by side, between two symbols.
    pub(crate) group: Option<u32>,
}

impl SegmentDef<'_> {
    pub(crate) fn is_thread_local(&self) -> bool {
        self.segment.flags.contains(SegmentFlags::TLS)
    }
}
