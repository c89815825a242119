//! Builds objects in few words, and judges what the linker makes of them.

use std::ops::{Deref, DerefMut};

use mirl_link::{Input, LinkError, Linked, Options, OutputKind, link};
use mirl_object::{
    CompositeType, ConstExpr, ConstOp, Contents, CustomSection, DataMode, DataSegment, ElementMode,
    ElementSegment, Elements, Export, Feature, FeaturePolicy, FieldType, FuncType, Function,
    Global, GlobalType, HeapType, InitFunction, Limits, Named, Object, RefType, Reloc, RelocKind,
    Segment, SegmentFlags, StorageType, SubType, Symbol, SymbolFlags, SymbolKind, Table, TableType,
    ValType,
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

pub(crate) fn ref_func(symbol: u32) -> Op {
    Op::Reloc(0xd2, RelocKind::FunctionIndexLeb, symbol, 0)
}

pub(crate) fn ref_null(ty: u32) -> Op {
    Op::Reloc(0xd0, RelocKind::TypeIndexSleb, ty, 0)
}

/// `i32.load` from address 1 of the memory `symbol`.
pub(crate) fn load(symbol: u32) -> [Op; 4] {
    [
        ONE,
        Op::Bytes(&[0x28]),
        Op::Reloc(0x42, RelocKind::MemargMemoryLeb, symbol, 0),
        Op::Bytes(&[0]),
    ]
}

/// A reference to the type at `index`.
pub(crate) fn concrete(index: u32, nullable: bool) -> RefType {
    RefType::new(HeapType::Concrete(index), nullable)
}

/// A struct of immutable fields.
pub(crate) fn structure(fields: &[ValType]) -> CompositeType {
    CompositeType::Struct(fields.iter().map(|&ty| FieldType::new(ty, false)).collect())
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

    /// Defines an immutable global.
    pub(crate) fn constant(
        &mut self,
        name: &str,
        flags: SymbolFlags,
        ty: impl Into<ValType>,
        init: impl Into<ConstExpr>,
    ) -> u32 {
        let global = self.add_global(Global::with_init(GlobalType::new(ty.into(), false), init));
        self.symbol(name, SymbolKind::Global(global), flags)
    }

    pub(crate) fn table(
        &mut self,
        name: &str,
        flags: SymbolFlags,
        element: RefType,
        init: Option<ConstOp>,
    ) -> u32 {
        let table = self.add_table(Table::new(
            TableType::new(element, Limits::new(4, None)),
            init.map(Into::into),
        ));
        self.symbol(name, SymbolKind::Table(table), flags)
    }

    pub(crate) fn memory(&mut self, name: &str, flags: SymbolFlags, limits: Limits) -> u32 {
        let memory = self.add_memory(limits);
        self.symbol(name, SymbolKind::Memory(memory), flags)
    }

    /// Imports `host.field`, even if nothing uses it.
    pub(crate) fn import(&mut self, name: &str, field: &'static str, kind: SymbolKind) -> u32 {
        let index = self.symbol(name, kind, SymbolFlags::NO_STRIP);
        self.symbols_mut()[index as usize].set_import_module(Some("host".into()));
        self.symbols_mut()[index as usize].set_import_name(Some(field.into()));
        index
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

/// An object with something of all that goes beyond the tool conventions, and some of it that nothing uses.
pub(crate) fn extended() -> TestObject {
    let mut a = object("extended.o");
    a.add_type(structure(&[ValType::F64]));
    let (node, text) = (4, 5);
    a.add_rec_group([
        SubType::new(
            structure(&[concrete(node, true).into(), concrete(text, false).into()]),
            None,
            false,
        ),
        CompositeType::Array(FieldType::new(StorageType::I8, true)).into(),
    ]);
    let [listed, taken, start] =
        ["listed", "taken", "start"].map(|name| a.function(name, LOCAL, VOID, &[]));
    let base =
        a.import("base", "base", SymbolKind::UndefinedGlobal(GlobalType::new(ValType::I32, false)));
    let letters = a.symbols().len() as u32 + 1;
    let init = [
        ConstOp::Null(HeapType::Concrete(node)),
        ConstOp::Global(letters),
        ConstOp::StructNew(node),
    ];
    let root = a.constant("root", LOCAL, concrete(node, false), init);
    let init =
        [ConstOp::I32(104), ConstOp::I32(105), ConstOp::ArrayNewFixed { ty: text, length: 2 }];
    a.constant("letters", LOCAL | SymbolFlags::NAMELESS, concrete(text, false), init);
    let table = a.table("procedures", LOCAL, concrete(VOID, false), Some(ConstOp::Function(start)));
    a.table("unused", LOCAL, RefType::EXTERNREF, None);
    let memory = a.memory("scratch", LOCAL, Limits::new(1, Some(2)));

    let offset = ConstExpr::from([ConstOp::Global(base), ConstOp::I32(1), ConstOp::I32Add]);
    let functions = Elements::Functions(vec![listed]);
    a.add_element_segment(ElementSegment::new(
        ElementMode::Passive,
        RefType::FUNCREF,
        functions.clone(),
    ));
    a.add_element_segment(ElementSegment::new(
        ElementMode::Active { table, offset: offset.clone() },
        concrete(VOID, false),
        functions,
    ));
    let nodes = Elements::Expressions(vec![ConstOp::Global(root).into()]);
    let nodes = a.add_element_segment(ElementSegment::new(
        ElementMode::Passive,
        concrete(node, true),
        nodes,
    ));
    a.add_data_segment(DataSegment::new(DataMode::Passive, b"unused"));
    let passive = a.add_data_segment(DataSegment::new(DataMode::Passive, b"passive"));
    a.add_data_segment(DataSegment::new(DataMode::Active { memory, offset }, b"active"));

    let drops = [
        Op::Bytes(&[0xfc]),
        Op::Reloc(13, RelocKind::ElementIndexLeb, nodes, 0),
        Op::Bytes(&[0xfc]),
        Op::Reloc(9, RelocKind::DataIndexLeb, passive, 0),
    ];
    let call = [
        ref_func(taken),
        Op::Reloc(0x14, RelocKind::TypeOperandLeb, VOID, 0),
        ref_func(listed),
        DROP,
    ];
    let run = a.function("run", LOCAL, GIVES_I32, &[&drops[..], &call, &load(memory)].concat());
    let function = a.functions_mut().last_mut().unwrap();
    let (mut body, mut relocs) = (vec![1, 1], Vec::new());
    ValType::from(concrete(node, true)).append_to(&mut body, &mut relocs);
    let shift = body.len() as u32 - 1;
    relocs.extend(
        function
            .relocs()
            .iter()
            .map(|it| Reloc::new(it.kind(), it.offset() + shift, it.index(), 0)),
    );
    body.extend(&function.body()[1..]);
    function.set_body(body, relocs);

    a.add_export(Export::new("run", run));
    a.add_start_function(start);
    for (item, name) in [
        (Named::Module, "whole"),
        (Named::Symbol(run), "main"),
        (Named::Local { symbol: run, local: 0 }, "cursor"),
        (Named::Type(3), "gone"),
        (Named::Type(node), "node"),
        (Named::Field { ty: node, field: 1 }, "label"),
        (Named::ElementSegment(nodes), "nodes"),
        (Named::DataSegment(passive), "bytes"),
    ] {
        a.set_name(item, name);
    }
    a
}

/// The text of a module of Wasm 3.0, which must be the same by way of files, and of one object made with `-r`.
pub(crate) fn wat_every_way(objects: &[TestObject], features: WasmFeatures) -> String {
    let (mut options, mut merging) = (Options::default(), Options::default());
    (options.import_undefined, merging.output) = (true, OutputKind::Object);
    let text = wat_with(objects, &options, features);
    let of_files = |files: Vec<Vec<u8>>| {
        let inputs =
            Vec::from_iter(files.into_iter().map(|file| Input::new("file", file).export_visible()));
        wasmprinter::print_bytes(link(&inputs, &options).unwrap().bytes).unwrap()
    };
    assert_eq!(of_files(objects.iter().map(|object| object.to_bytes().unwrap()).collect()), text);
    assert_eq!(of_files(vec![link_objects(objects, &merging).unwrap().bytes]), text);
    text
}

pub(crate) fn refusal(objects: &[TestObject], options: &Options) -> String {
    link_objects(objects, options).unwrap_err().to_string()
}

#[track_caller]
pub(crate) fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("`{part}` is not in its place:\n{text}")
        };
        rest = after;
    }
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
