//! Builds objects in few words, and judges what the linker makes of them.

use mirl_link::Options;
use mirl_link::internal::link_objects;
use mirl_object::internal::{
    Contents, FuncType, Function, GlobalType, InitFunction, Object, Reloc, RelocKind, Segment,
    Symbol, SymbolFlags, SymbolKind, ValType,
};
use wasmparser::{Parser, Payload, Validator, WasmFeatures};

pub(crate) const VISIBLE: SymbolFlags = SymbolFlags::empty();
pub(crate) const HIDDEN: SymbolFlags = SymbolFlags::HIDDEN;
pub(crate) const LOCAL: SymbolFlags = SymbolFlags::LOCAL;
pub(crate) const WEAK: SymbolFlags = SymbolFlags::WEAK;

/// The types that every object starts with.
pub(crate) const VOID: u32 = 0;
pub(crate) const GIVES_I32: u32 = 1;
pub(crate) const TAKES_I32: u32 = 2;

/// Some bytes of code, or an opcode followed by a hole with its index and addend.
#[derive(Clone, Copy)]
pub(crate) enum Op {
    Bytes(&'static [u8]),
    Hole(u8, RelocKind, u32, i64),
}

pub(crate) const DROP: Op = Op::Bytes(&[0x1a]);
pub(crate) const ONE: Op = Op::Bytes(&[0x41, 1]);

pub(crate) fn call(symbol: u32) -> Op {
    Op::Hole(0x10, RelocKind::FunctionIndexLeb, symbol, 0)
}

pub(crate) fn slot(symbol: u32) -> Op {
    Op::Hole(0x41, RelocKind::TableIndexSleb, symbol, 0)
}

pub(crate) fn address(symbol: u32) -> Op {
    Op::Hole(0x41, RelocKind::MemoryAddrSleb, symbol, 0)
}

pub(crate) fn tls_offset(symbol: u32) -> Op {
    Op::Hole(0x41, RelocKind::MemoryAddrTlsSleb, symbol, 0)
}

pub(crate) fn global_get(symbol: u32) -> Op {
    Op::Hole(0x23, RelocKind::GlobalIndexLeb, symbol, 0)
}

pub(crate) fn bytes(bytes: &[u8]) -> Contents<'static> {
    bytes.to_vec().into()
}

pub(crate) fn object(name: &'static str) -> Object<'static> {
    let types = vec![
        FuncType::new([], []),
        FuncType::new([], [ValType::I32]),
        FuncType::new([ValType::I32], []),
    ];
    Object { name: name.into(), types, exports_visible: true, ..Object::default() }
}

/// Each method that returns a number adds a symbol, and that is its index.
pub(crate) trait Build {
    fn symbol(&mut self, name: &str, kind: SymbolKind, flags: SymbolFlags) -> u32;
    fn function(&mut self, name: &str, flags: SymbolFlags, ty: u32, code: &[Op]) -> u32;
    fn data(&mut self, name: &str, align_log2: u8, contents: Contents<'static>) -> u32;
    fn constructor(&mut self, name: &str, priority: u32, code: &[Op]);

    fn declare(&mut self, name: &str, flags: SymbolFlags, ty: u32) -> u32 {
        self.symbol(name, SymbolKind::UndefinedFunction { ty }, flags)
    }

    fn declare_global(&mut self, name: &str, value: ValType, mutable: bool) -> u32 {
        self.symbol(name, SymbolKind::UndefinedGlobal(GlobalType { value, mutable }), VISIBLE)
    }
}

impl Build for Object<'static> {
    fn symbol(&mut self, name: &str, kind: SymbolKind, flags: SymbolFlags) -> u32 {
        self.symbols.push(Symbol::new(name.to_owned(), kind, flags));
        self.symbols.len() as u32 - 1
    }

    fn function(&mut self, name: &str, flags: SymbolFlags, ty: u32, code: &[Op]) -> u32 {
        let (mut body, mut relocs) = (vec![0], Vec::new());
        for &op in code {
            match op {
                Op::Bytes(bytes) => body.extend(bytes),
                Op::Hole(opcode, kind, index, addend) => {
                    body.push(opcode);
                    relocs.push(Reloc { kind, offset: body.len() as u32, index, addend });
                    body.resize(body.len() + kind.hole().size(), 0xff);
                }
            }
        }
        body.push(0x0b);
        self.functions.push(Function { ty, body: body.into(), relocs, comdat: None });
        self.symbol(name, SymbolKind::Function(self.functions.len() as u32 - 1), flags)
    }

    fn data(&mut self, name: &str, align_log2: u8, contents: Contents<'static>) -> u32 {
        let kind = SymbolKind::Data {
            segment: self.segments.len() as u32,
            offset: 0,
            size: contents.size(),
        };
        self.segments.push(Segment {
            name: format!(".data.{name}").into(),
            align_log2,
            contents,
            ..Segment::default()
        });
        self.symbol(name, kind, HIDDEN)
    }

    fn constructor(&mut self, name: &str, priority: u32, code: &[Op]) {
        let symbol = self.function(name, LOCAL, VOID, code);
        self.init_functions.push(InitFunction { priority, symbol });
    }
}

/// The text of the module, which must be valid as wasm 1.0.
pub(crate) fn wat(objects: &[Object<'_>]) -> String {
    wat_with(objects, &Options::default(), WasmFeatures::empty())
}

/// The text of the module, which must be valid as wasm 1.0 with `features`.
pub(crate) fn wat_with(
    objects: &[Object<'_>],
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
