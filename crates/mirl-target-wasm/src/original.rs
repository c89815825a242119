//! A function whose code is the WebAssembly that it was read from, with a relocation for each index.

use mirl_ir::internal::{OriginalCode, OriginalIndex};
use mirl_ir::{HeapType, Item, Signature, Symbol};
use mirl_legal::{Context, FunctionId};
use mirl_object::RelocKind::{self, *};
use mirl_object::internal::NAMES_MEMORY;

use crate::encoded::{Code, EncodedFunction, Fixup, LocalName, Referent};
use crate::types::func_type;

#[doc(hidden)]
impl<'m> EncodedFunction<'m> {
    /// `function` with the code `original`. `renamed` gives the symbol of `cx` for each that the code names.
    pub fn from_original(
        cx: &'m Context<'m>,
        function: Symbol,
        original: &OriginalCode<'_>,
        renamed: impl Fn(Symbol) -> Symbol,
    ) -> Self {
        let signature = cx.module().signature(function).expect("it is a function");
        let mut code = Code {
            ty: func_type(&cx.abi().lower(signature)),
            heap_type: signature.heap_type,
            bytes: Vec::new(),
            fixups: Vec::new(),
            libcalls: Vec::new(),
            types: Vec::new(),
            assumes_one_thread: false,
            uses_exceptions: false,
        };
        let mut copied = 0;
        for &(position, index) in &original.indices {
            code.bytes.extend(&original.bytes[copied..position]);
            copied = position;
            match index {
                OriginalIndex::Symbol(symbol) if cx.is_sole(symbol) => code.bytes.push(0),
                OriginalIndex::Symbol(symbol) => code.add_symbol(cx, renamed(symbol)),
                OriginalIndex::AccessedMemory(memory) if cx.is_sole(memory) => {}
                OriginalIndex::AccessedMemory(memory) => {
                    *code.bytes.last_mut().expect("the alignment comes first") |= NAMES_MEMORY;
                    code.add_site(MemargMemoryLeb, Referent::Symbol(memory));
                }
                OriginalIndex::Referent(heap) => code.add_heap_type(TypeIndexSleb, heap),
                OriginalIndex::Operand(heap) => code.add_heap_type(TypeOperandLeb, heap),
                OriginalIndex::Block(signature) => code.add_signature(cx, TypeIndexSleb, signature),
                OriginalIndex::Call(signature) => code.add_signature(cx, TypeOperandLeb, signature),
            }
        }
        code.bytes.extend(&original.bytes[copied..]);
        let stated = |&(local, name): &(u32, &str)| (local, LocalName::Stated(name.to_owned()));
        let local_names = original.local_names.iter().map(stated).collect();
        let (id, name) = (FunctionId::Symbol(function), cx.module().name(function).into());
        Self { cx, id, name, code, local_names, debug_info: None }
    }

    /// The size in bytes, if each index takes one.
    pub fn shortened_size(&self) -> usize {
        let padding = self.code.fixups.iter().map(|fixup| fixup.kind.encoding().size() - 1);
        self.code.bytes.len() - padding.sum::<usize>()
    }
}

impl Code {
    fn add_site(&mut self, kind: RelocKind, referent: Referent) {
        self.fixups.push(Fixup { kind, offset: self.bytes.len() as u32, referent, addend: 0 });
        self.bytes.resize(self.bytes.len() + kind.encoding().size(), 0);
    }

    fn add_symbol(&mut self, cx: &Context<'_>, symbol: Symbol) {
        let kind = match &cx.module().declaration(symbol).item {
            Item::Function(_) => FunctionIndexLeb,
            Item::Global(_) => GlobalIndexLeb,
            Item::Tag(_) => TagIndexLeb,
            Item::Table(_) => TableNumberLeb,
            Item::Memory(_) => MemoryIndexLeb,
            Item::Segment(segment) => {
                let kind = segment.element_type().map_or(DataIndexLeb, |_| ElementIndexLeb);
                return self.add_site(kind, Referent::Segment(symbol));
            }
            Item::Data(_) | Item::Alias(_) => unreachable!("WebAssembly has no index for it"),
        };
        self.add_site(kind, Referent::Symbol(symbol));
    }

    fn add_heap_type(&mut self, kind: RelocKind, heap: HeapType) {
        self.add_site(kind, Referent::HeapType(heap.id().expect("the module defines the type")));
    }

    fn add_signature(&mut self, cx: &Context<'_>, kind: RelocKind, signature: &Signature) {
        if let Some(stated) = signature.heap_type {
            return self.add_heap_type(kind, stated);
        }
        self.add_site(kind, Referent::Type(self.types.len() as u32));
        self.types.push(func_type(&cx.abi().lower(signature)));
    }
}
