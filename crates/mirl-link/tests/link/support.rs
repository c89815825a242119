//! Builds objects in few words, and judges what the linker makes of them.

use std::ops::{Deref, DerefMut};

use mirl_link::{Input, LinkError, Linked, Options, link};
use mirl_object::{
    Contents, CustomSection, Feature, FeaturePolicy, FuncType, Function, GlobalType, InitFunction,
    Object, Reloc, RelocKind, Segment, SegmentFlags, Symbol, SymbolFlags, SymbolKind, ValType,
};
use wasmparser::{Parser, Payload, Validator, WasmFeatures};

pub(crate) const VISIBLE: SymbolFlags = SymbolFlags::empty();
pub(crate) const HIDDEN: SymbolFlags = SymbolFlags::HIDDEN;
pub(crate) const LOCAL: SymbolFlags = SymbolFlags::LOCAL;
pub(crate) const WEAK: SymbolFlags = SymbolFlags::WEAK;
pub(crate) const IMPORTABLE: SymbolFlags = SymbolFlags::IMPORT_IF_UNDEFINED;

/// The types that every object starts with.
pub(crate) const VOID: u32 = 0;
pub(crate) const GIVES_I32: u32 = 1;
pub(crate) const TAKES_I32: u32 = 2;

/// Some bytes of code, or an opcode followed by a relocation with its index and addend.
#[derive(Clone, Copy)]
pub(crate) enum Op {
    Bytes(&'static [u8]),
    Reloc(u8, RelocKind, u32, i64),
}

pub(crate) const DROP: Op = Op::Bytes(&[0x1a]);
pub(crate) const ONE: Op = Op::Bytes(&[0x41, 1]);

pub(crate) fn call(symbol: u32) -> Op {
    Op::Reloc(0x10, RelocKind::FunctionIndexLeb, symbol, 0)
}

pub(crate) fn slot(symbol: u32) -> Op {
    Op::Reloc(0x41, RelocKind::TableIndexSleb, symbol, 0)
}

pub(crate) fn address(symbol: u32) -> Op {
    Op::Reloc(0x41, RelocKind::MemoryAddrSleb, symbol, 0)
}

pub(crate) fn tls_offset(symbol: u32) -> Op {
    Op::Reloc(0x41, RelocKind::MemoryAddrTlsSleb, symbol, 0)
}

pub(crate) fn global_get(symbol: u32) -> Op {
    Op::Reloc(0x23, RelocKind::GlobalIndexLeb, symbol, 0)
}

pub(crate) fn bytes(bytes: &[u8]) -> Contents<'static> {
    bytes.to_vec().into()
}

/// An object, with what its input says of it.
#[derive(Clone)]
pub(crate) struct TestObject {
    pub(crate) name: &'static str,
    pub(crate) exports_visible: bool,
    object: Object<'static>,
}

impl Deref for TestObject {
    type Target = Object<'static>;

    fn deref(&self) -> &Self::Target {
        &self.object
    }
}

impl DerefMut for TestObject {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.object
    }
}

pub(crate) fn object(name: &'static str) -> TestObject {
    let mut object = Object::new();
    object.add_type(FuncType::new([], []));
    object.add_type(FuncType::new([], [ValType::I32]));
    object.add_type(FuncType::new([ValType::I32], []));
    TestObject { name, exports_visible: true, object }
}

/// Each method that returns a number adds a symbol, and that is its index.
impl TestObject {
    pub(crate) fn symbol(&mut self, name: &str, kind: SymbolKind, flags: SymbolFlags) -> u32 {
        self.add_symbol(Symbol::new(name.to_owned(), kind, flags))
    }

    pub(crate) fn function(&mut self, name: &str, flags: SymbolFlags, ty: u32, code: &[Op]) -> u32 {
        let (mut body, mut relocs) = (vec![0], Vec::new());
        for &op in code {
            match op {
                Op::Bytes(bytes) => body.extend(bytes),
                Op::Reloc(opcode, kind, index, addend) => {
                    body.push(opcode);
                    relocs.push(Reloc::new(kind, body.len() as u32, index, addend));
                    body.resize(body.len() + kind.encoding().size(), 0xff);
                }
            }
        }
        body.push(0x0b);
        let function = self.add_function(Function::new(ty, body, relocs));
        self.symbol(name, SymbolKind::Function(function), flags)
    }

    pub(crate) fn data(&mut self, name: &str, align_log2: u8, contents: Contents<'static>) -> u32 {
        let size = contents.size();
        let segment =
            self.segment(&format!(".data.{name}"), align_log2, SegmentFlags::empty(), contents);
        self.symbol(name, SymbolKind::Data { segment, offset: 0, size }, HIDDEN)
    }

    /// Adds a segment without a symbol, and returns the segment's index.
    pub(crate) fn segment(
        &mut self,
        name: &str,
        align_log2: u8,
        flags: SegmentFlags,
        contents: Contents<'static>,
    ) -> u32 {
        let mut segment = Segment::new(name.to_owned(), contents, Vec::new());
        segment.set_align_log2(align_log2);
        segment.set_flags(flags);
        self.add_segment(segment)
    }

    pub(crate) fn constructor(&mut self, name: &str, priority: u32, code: &[Op]) {
        let symbol = self.function(name, LOCAL, VOID, code);
        self.add_init_function(InitFunction::new(priority, symbol));
    }

    pub(crate) fn declare(&mut self, name: &str, flags: SymbolFlags, ty: u32) -> u32 {
        self.symbol(name, SymbolKind::UndefinedFunction { ty }, flags | IMPORTABLE)
    }

    pub(crate) fn declare_global(&mut self, name: &str, value: ValType, mutable: bool) -> u32 {
        self.symbol(name, SymbolKind::UndefinedGlobal(GlobalType::new(value, mutable)), IMPORTABLE)
    }

    pub(crate) fn uses(&mut self, feature: &'static str) {
        self.add_feature(Feature::new(FeaturePolicy::Used, feature));
    }

    pub(crate) fn input(&self) -> Input<'static> {
        let input = Input::from_object(self.name, self.object.clone());
        if self.exports_visible { input.export_visible() } else { input }
    }
}

/// An object with something of everything, all of it reached from `_start`.
pub(crate) fn rich() -> TestObject {
    let mut a = object("rich.o");
    let (other, weak) = (a.declare("other", VISIBLE, VOID), a.declare("weak", WEAK, VOID));
    let stack = a.declare_global("__stack_pointer", ValType::I32, true);
    let [text, own, pointer] =
        ["text", "own", "pointer"].map(|name| a.data(name, 0, bytes(b"abc\0")));
    a.segments_mut()[0].set_flags(SegmentFlags::STRINGS);
    a.segments_mut()[1].set_flags(SegmentFlags::TLS);
    a.segments_mut()[2].add_reloc(Reloc::new(RelocKind::MemoryAddrI32, 0, text, 1));
    a.add_tag(VOID);
    let throw =
        Op::Reloc(0x08, RelocKind::TagIndexLeb, a.symbol("tag", SymbolKind::Tag(0), WEAK), 0);
    let code = [
        call(other),
        call(weak),
        slot(other),
        global_get(stack),
        tls_offset(own),
        address(pointer),
        throw,
    ];
    let start = a.function("_start", VISIBLE, VOID, &code);
    a.constructor("before", 1, &[]);
    a.add_comdat("group");
    a.functions_mut()[1].set_comdat(Some(0));
    let relocs = vec![
        Reloc::new(RelocKind::FunctionOffsetI32, 0, start, 1),
        Reloc::new(RelocKind::SectionOffsetI32, 4, a.symbols().len() as u32, 1),
    ];
    a.add_sections_with_symbols([CustomSection::new(".debug_info", vec![0; 8], relocs)]);
    a
}

/// Makes the link one for threads, as wasi-threads expects it.
pub(crate) fn share_memory(object: &mut TestObject, options: &mut Options) {
    object.uses("atomics");
    object.uses("bulk-memory");
    options.shared_memory = true;
    options.import_memory = Some(("env".into(), "memory".into()));
}

pub(crate) fn link_objects(objects: &[TestObject], options: &Options) -> Result<Linked, LinkError> {
    link(&Vec::from_iter(objects.iter().map(TestObject::input)), options)
}

/// The text of the module, which must be valid as wasm 1.0.
pub(crate) fn wat(objects: &[TestObject]) -> String {
    wat_with(objects, &Options::default(), WasmFeatures::empty())
}

/// The text of the module, which must be valid as wasm 1.0 with `features`.
pub(crate) fn wat_with(
    objects: &[TestObject],
    options: &Options,
    features: WasmFeatures,
) -> String {
    let module = link_objects(objects, options).unwrap().bytes;
    Validator::new_with_features(WasmFeatures::WASM1 | features).validate_all(&module).unwrap();
    wasmprinter::print_bytes(&module).unwrap()
}

/// What follows the name of a custom section of `module`.
pub(crate) fn custom_section<'m>(module: &'m [u8], name: &str) -> Option<&'m [u8]> {
    Parser::new(0).parse_all(module).find_map(|payload| match payload.unwrap() {
        Payload::CustomSection(section) if section.name() == name => Some(section.data()),
        _ => None,
    })
}
