//! Seeded random files go through both forms, whole and damaged.

use std::borrow::Cow;

use super::*;
use crate::constant::ConstOp;
use crate::error::ReadError;
use crate::model::{Export, InitFunction, Object};
use crate::reloc::RelocKind;
use crate::types::*;
use fastrand::Rng;

const AWKWARD_NAMES: [&str; 14] = [
    "",
    "f",
    "null",
    "No",
    "0x10",
    "1e5",
    ".inf",
    "- a: b #c",
    "[[M=1]]",
    " é漢\u{85}\u{2028} ",
    "'\"\\",
    "\0\t\r\n",
    "a.b$c",
    "\u{feff}😀",
];

struct Maker(Rng);

impl Maker {
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.0.usize(..4)).map(|_| item(self)).collect()
    }

    fn maybe<T>(&mut self, item: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.0.bool().then(|| item(self))
    }

    fn wide(&mut self) -> u64 {
        self.0.u64(..) >> self.0.u32(..64)
    }

    fn number(&mut self) -> u32 {
        self.wide() as u32
    }

    fn coded<T: Coded>(&mut self) -> T {
        T::ROWS[self.0.usize(..T::ROWS.len())].0
    }

    fn name(&mut self) -> Cow<'static, str> {
        AWKWARD_NAMES[self.0.usize(..AWKWARD_NAMES.len())].into()
    }

    fn bytes(&mut self) -> Cow<'static, [u8]> {
        self.list(|maker| maker.0.u8(..)).into()
    }

    fn limits(&mut self) -> Limits {
        Limits {
            minimum: self.wide(),
            maximum: self.maybe(Self::wide),
            is_64: self.0.bool(),
            is_shared: self.0.bool(),
            page_size_log2: self.maybe(|maker| maker.0.u8(..32)),
        }
    }

    fn heap_type(&mut self) -> HeapType {
        if self.0.bool() {
            HeapType::Abstract(self.coded())
        } else {
            HeapType::Concrete(self.number())
        }
    }

    fn value_type(&mut self) -> ValType {
        let reference = RefType::new(self.heap_type(), self.0.bool()).into();
        ValType::from_byte(self.0.u8(0x76..=0x7f)).unwrap_or(reference)
    }

    fn field(&mut self) -> FieldType {
        let all = [StorageType::I8, StorageType::I16, self.value_type().into()];
        FieldType::new(all[self.0.usize(..all.len())], self.0.bool())
    }

    fn sub_type(&mut self) -> SubType {
        let composite = match self.0.u8(..3) {
            0 => CompositeType::Func(FuncType::new(
                self.list(Self::value_type),
                self.list(Self::value_type),
            )),
            1 => CompositeType::Struct(self.list(Self::field).into()),
            _ => CompositeType::Array(self.field()),
        };
        SubType::new(composite, self.maybe(Self::number), self.0.bool())
    }

    fn types(&mut self) -> Types {
        let mut types = Types::default();
        self.list(|maker| types.push_group(maker.list(Self::sub_type)));
        types
    }

    fn table(&mut self) -> TableType {
        TableType { element: self.value_type(), limits: self.limits() }
    }

    fn global_type(&mut self) -> GlobalType {
        GlobalType { value: self.value_type(), mutable: self.0.bool() }
    }

    fn expression(&mut self) -> Expression<'static> {
        Expression::from(match self.0.u8(..9) {
            0 => ConstOp::I32(self.number() as i32),
            1 => ConstOp::I64(-(self.wide() as i64 / 2)),
            2 => ConstOp::F32(self.number()),
            3 => ConstOp::F64(self.wide()),
            4 => ConstOp::V128(self.0.u128(..).to_le_bytes()),
            5 => ConstOp::Global(self.number()),
            6 => ConstOp::Null(self.heap_type()),
            7 => ConstOp::ArrayNewFixed { ty: self.number(), length: self.number() },
            _ => return Expression(vec![0x23, 1, 0x41, 0x0b, 0x6a, 0x0b].into()),
        })
    }

    fn import(&mut self) -> Import<'static> {
        let ty = match self.coded() {
            ExternalKind::Function => ImportType::Function(self.number()),
            ExternalKind::Table => ImportType::Table(self.table()),
            ExternalKind::Memory => ImportType::Memory(self.limits()),
            ExternalKind::Global => ImportType::Global(self.global_type()),
            ExternalKind::Tag => ImportType::Tag(Tag { ty: self.number() }),
        };
        Import { module: self.name(), field: self.name(), ty }
    }

    fn element_segment(&mut self) -> ElementEntry<'static> {
        let flags = ElementFlags(self.0.u32(..8));
        let (mut functions, mut expressions) = (self.list(Self::number), Vec::new());
        if flags.has_expressions() {
            expressions.extend(functions.drain(..).map(|index| ConstOp::Function(index).into()));
            expressions.extend(self.maybe(Self::expression));
        }
        let table = if flags.has_table() { self.number() } else { 0 };
        let offset = flags.has_offset().then(|| self.expression());
        ElementEntry { flags, table, offset, ty: ValType::FUNCREF, functions, expressions }
    }

    /// The name of the module, of a local, of a type, and some bytes that are most likely no names.
    fn other_names(&mut self) -> Vec<(u8, Cow<'static, [u8]>)> {
        let (local, ty): (&[u8], &[u8]) = (b"\x01\x03\x01\x02\x01x", b"\x01\x07\x01t");
        let all = [
            (0, b"\x01m".into()),
            (2, local.into()),
            (4, ty.into()),
            (5, self.bytes()),
            (99, self.bytes()),
        ];
        all.into_iter().filter(|_| self.0.bool()).collect()
    }

    fn data_segment(&mut self) -> DataEntry<'static> {
        let offset = self.maybe(Self::expression);
        let memory = self.maybe(Self::number).filter(|_| offset.is_some());
        DataEntry { memory, offset, contents: self.bytes().into() }
    }

    fn symbol(&mut self) -> SymbolEntry<'static> {
        let mut symbol = SymbolEntry::new(self.coded(), self.number());
        if symbol.has_name() {
            symbol.name = self.name();
        }
        if symbol.tag == SymbolTag::Data && symbol.is_defined() {
            (symbol.offset, symbol.size) = (self.wide(), self.wide());
        }
        if symbol.tag != SymbolTag::Data
            || symbol.flags & (SymbolEntry::UNDEFINED | SymbolEntry::ABSOLUTE) == 0
        {
            symbol.index = self.0.u32(..4);
        }
        symbol
    }

    fn reloc(&mut self) -> Reloc {
        let kind: RelocKind = self.coded();
        let addend = if kind.value().has_addend() {
            self.wide() as i64 ^ -i64::from(self.0.bool())
        } else {
            0
        };
        Reloc { kind, offset: self.number(), index: self.number(), addend }
    }

    fn dylink(&mut self) -> Dylink<'static> {
        let [memory_size, memory_align_log2, table_size, table_align_log2] =
            [(); 4].map(|()| self.number());
        Dylink {
            needs: Needs { memory_size, memory_align_log2, table_size, table_align_log2 },
            libraries: self.list(Self::name),
            exports: self.list(|m| ExportInfo { name: m.name(), flags: m.number() }),
            imports: self.list(|m| ImportInfo {
                module: m.name(),
                field: m.name(),
                flags: m.number(),
            }),
            runtime_path: self.list(Self::name),
        }
    }

    fn linking(&mut self) -> Linking<'static> {
        let member = |m: &mut Self| Member { kind: m.coded(), index: m.number() };
        Linking {
            version: if self.0.bool() { LINKING_VERSION } else { EXTENDED_VERSION },
            symbols: self.list(Self::symbol),
            segments: self.list(|m| SegmentInfo {
                name: m.name(),
                align_log2: m.number(),
                flags: m.number(),
            }),
            init_functions: self
                .list(|m| InitFunction { priority: m.number(), symbol: m.number() }),
            comdats: self.list(|m| Comdat { name: m.name(), members: m.list(member) }),
            extension: Extension {
                flags: self.number(),
                element_segments: self.number(),
                data_segments: self.number(),
                symbols: self.list(Self::number),
                exports: self.list(|m| Export::new(m.name(), m.number())),
                start_functions: self.list(Self::number),
            },
        }
    }

    fn payloads(&mut self) -> Vec<Payload<'static>> {
        let [functions, globals, segments] =
            [(); 3].map(|()| self.list(|m| Naming { index: m.number(), name: m.name() }));
        let [languages, tools, sdks] =
            [(); 3].map(|()| self.list(|m| Producer { name: m.name(), version: m.name() }));
        vec![
            Payload::Dylink(self.dylink()),
            Payload::Type(self.types()),
            Payload::Import(self.list(Self::import)),
            Payload::Function(self.list(Self::number)),
            Payload::Table(
                self.list(|m| TableEntry { ty: m.table(), init: m.maybe(Self::expression) }),
            ),
            Payload::Memory(self.list(Self::limits)),
            Payload::Tag(self.list(|m| Tag { ty: m.number() })),
            Payload::Global(
                self.list(|m| GlobalEntry { ty: m.global_type(), init: m.expression() }),
            ),
            Payload::Export(self.list(|m| ExportEntry {
                name: m.name(),
                kind: m.coded(),
                index: m.number(),
            })),
            Payload::Start(self.number()),
            Payload::Element(self.list(Self::element_segment)),
            Payload::DataCount(self.number()),
            Payload::Code(self.list(|m| Body([&[1, 3, 0x7e], &*m.bytes()].concat().into()))),
            Payload::Data(self.list(Self::data_segment)),
            Payload::Custom { name: self.name(), bytes: self.bytes() },
            Payload::Linking(self.linking()),
            Payload::Names(Names { functions, globals, segments, others: self.other_names() }),
            Payload::Producers(Producers { languages, tools, sdks }),
            Payload::Features(self.list(|m| Feature { policy: m.coded(), name: m.name() })),
        ]
    }
}

fn random_file(seed: u64) -> File<'static> {
    let mut maker = Maker(Rng::with_seed(seed));
    let sections = maker.payloads().into_iter().filter_map(|payload| {
        maker.maybe(|m| Section {
            size_width: m.0.u8(2..=5),
            relocs: m.list(Maker::reloc),
            payload,
        })
    });
    File { version: VERSION, sections: sections.collect() }
}

#[test]
fn a_file_survives_the_binary_form() {
    for seed in 0..1000 {
        let file = random_file(seed);
        assert_eq!(File::from_bytes(&file.to_bytes()), Ok(file), "seed {seed}");
    }
}

#[cfg(feature = "yaml")]
#[test]
fn a_file_survives_yaml() {
    for seed in 0..500 {
        let file = random_file(seed);
        let text = file.to_yaml().unwrap();
        assert_eq!(File::from_yaml(&text, &crate::YamlOptions::new()), Ok(file), "{text}");
    }
}

#[test]
fn a_truncated_file_is_refused_unless_it_ends_between_sections() {
    for seed in 0..50 {
        let bytes = random_file(seed).to_bytes();
        for length in 0..bytes.len() {
            if let Ok(file) = File::from_bytes(&bytes[..length]) {
                assert_eq!(file.to_bytes(), bytes[..length], "seed {seed}");
            }
        }
    }
}

#[test]
fn an_altered_file_is_refused_or_survives() {
    let mut refused = 0;
    for seed in 0..5000 {
        let (mut bytes, mut rng) = (random_file(seed / 10).to_bytes(), Rng::with_seed(seed));
        let at = rng.usize(..bytes.len());
        bytes[at] = rng.u8(..);
        let Ok(file) = File::from_bytes(&bytes) else {
            refused += 1;
            continue;
        };
        let written = file.to_bytes();
        assert_eq!(File::from_bytes(&written).unwrap().to_bytes(), written, "seed {seed}");
        _ = Object::from_bytes(&bytes).and_then(|object| object.check());
    }
    assert!((1000..4000).contains(&refused), "{refused}");
}

#[cfg(feature = "yaml")]
#[test]
fn altered_yaml_is_refused_with_a_place_in_the_text() {
    let mut refused = 0;
    for seed in 0..1000 {
        let (text, mut rng) = (random_file(seed / 10).to_yaml().unwrap(), Rng::with_seed(seed));
        let mut text: Vec<_> = text.chars().collect();
        let at = rng.usize(..text.len());
        text[at] = rng.choice("\n\t -:[]{},&*!|>'\"#%?0xZ\0é".chars().collect::<Vec<_>>()).unwrap();
        let text = String::from_iter(text);
        match File::from_yaml(&text, &crate::YamlOptions::new()) {
            Ok(file) => _ = file.to_bytes(),
            Err(error) => {
                assert!((1..=text.lines().count() + 2).contains(&error.line()), "{error}\n{text}");
                refused += 1;
            }
        }
    }
    assert!(refused > 500, "{refused}");
}

const HEADER: &[u8] = b"\0asm\x01\0\0\0";

#[test]
fn a_count_beyond_the_bytes_is_refused_at_once() {
    let bytes = [HEADER, b"\x01\x05\xff\xff\xff\xff\x0f"].concat();
    assert_eq!(File::from_bytes(&bytes), Err(ReadError::Truncated { offset: bytes.len() }));
}

#[test]
fn relocations_follow_their_function_when_padding_goes() {
    let code = b"\x0a\x0e\x81\x00\x88\x80\x80\x00\x00\x10\x80\x80\x80\x80\x00\x0b";
    let bytes = [HEADER, code, b"\x00\x10\x0areloc.CODE\x00\x01\x00\x08\x00"].concat();
    let file = File::from_bytes(&bytes).unwrap();
    assert_eq!(file.sections[0].relocs[0].offset, 4);
    assert_eq!(file.to_bytes()[HEADER.len() + 2..][..5], *b"\x01\x08\x00\x10\x80");
}

#[test]
fn the_binary_form_keeps_every_kind_of_name() {
    let bytes =
        [HEADER, b"\x00\x12\x04name\x00\x02\x01m\x01\x04\x01\x00\x01f\x04\x01\x00"].concat();
    assert_eq!(File::from_bytes(&bytes).unwrap().to_bytes(), bytes);
}
