//! Writes an object that has something of everything, reads it back, and breaks it.

use std::fmt::Write;

use mirl_object::*;
use wasmparser::{KnownCustom, Linking, Parser, Payload, Validator, WasmFeatures};

/// A function whose code is a list of bytes, each followed by a relocation site and by more bytes.
fn function(ty: u32, code: &[(u8, RelocKind, u32, &[u8])]) -> Function<'static> {
    let (mut body, mut relocs) = (vec![0], Vec::new());
    for &(opcode, kind, index, after) in code {
        body.push(opcode);
        relocs.push(Reloc::new(kind, body.len() as u32, index, 0));
        body.resize(body.len() + kind.encoding().size(), 0xff);
        body.extend(after);
    }
    body.push(0x0b);
    Function::new(ty, body, relocs)
}

fn sample(memory64: bool) -> Object<'static> {
    use RelocKind::*;
    let (pointer, constant, address, slot, stored) = match memory64 {
        false => (ValType::I32, 0x41, MemoryAddrSleb, TableIndexSleb, MemoryAddrI32),
        true => (ValType::I64, 0x42, MemoryAddrSleb64, TableIndexSleb64, MemoryAddrI64),
    };
    let mut object = Object::new();
    object.set_memory64(memory64);
    let ty = GlobalType::new(pointer, true);
    let none = SymbolFlags::empty();
    for (name, kind, flags) in [
        ("main", SymbolKind::Function(0), none),
        ("inline", SymbolKind::Function(1), SymbolFlags::WEAK | SymbolFlags::HIDDEN),
        ("consume", SymbolKind::UndefinedFunction { ty: 1 }, none),
        ("host_tick", SymbolKind::UndefinedFunction { ty: 0 }, none),
        ("pointer", SymbolKind::Data { segment: 1, offset: 0, size: 8 }, SymbolFlags::LOCAL),
        ("numbers", SymbolKind::UndefinedData, none),
        ("own", SymbolKind::Data { segment: 0, offset: 1, size: 2 }, none),
        ("__stack_pointer", SymbolKind::UndefinedGlobal(ty), none),
        ("counter", SymbolKind::Global(0), none),
    ] {
        object.add_symbol(Symbol::new(name, kind, flags));
    }
    object.symbols_mut()[0].set_export_name(Some("run".into()));
    object.symbols_mut()[3].set_import_module(Some("host".into()));
    object.symbols_mut()[3].set_import_name(Some("tick".into()));

    object.add_type(FuncType::new([], []));
    object.add_type(FuncType::new([pointer], []));
    let main = [
        (constant, address, 4, &[][..]),
        (0x10, FunctionIndexLeb, 2, &[]),
        (constant, slot, 1, &[]),
        (0x11, TypeIndexLeb, 0, &[0]),
        (0x23, GlobalIndexLeb, 7, &[]),
        (0x24, GlobalIndexLeb, 8, &[]),
    ];
    object.add_function(function(0, &main));
    let mut inline = function(0, &[(0x10, FunctionIndexLeb, 3, &[])]);
    inline.set_comdat(Some(object.add_comdat("inline")));
    object.add_function(inline);
    object.add_comdat("empty");
    object.add_global(Global::new(ty, 7));

    let mut own = Segment::new(".tbss.own", Contents::zeroed(3), Vec::new());
    own.set_flags(SegmentFlags::TLS);
    object.add_segment(own);
    let mut data = Segment::new(".data.pointer", vec![0; 8], vec![Reloc::new(stored, 0, 5, -4)]);
    data.set_align_log2(3);
    object.add_segment(data);

    object.add_init_function(InitFunction::new(101, 1));
    object.add_feature(Feature::new(FeaturePolicy::Used, "mutable-globals"));
    let notes = vec![Reloc::new(FunctionOffsetI32, 0, 0, 1), Reloc::new(SectionOffsetI32, 4, 9, 2)];
    object.add_sections_with_symbols([CustomSection::new("notes", vec![0; 8], notes)]);
    object
}

/// The module's text, then one line for each entry of the `linking` and `reloc.*` sections.
fn describe(bytes: &[u8]) -> String {
    let text = wasmprinter::print_bytes(bytes).unwrap();
    let is_raw =
        |line: &str| line.contains("@custom \"linking") || line.contains("@custom \"reloc.");
    let mut text: String = text.split_inclusive('\n').filter(|line| !is_raw(line)).collect();
    let mut line = |entry: &dyn std::fmt::Debug| writeln!(text, "{entry:?}").unwrap();
    for payload in Parser::new(0).parse_all(bytes) {
        let Payload::CustomSection(section) = payload.unwrap() else { continue };
        match section.as_known() {
            KnownCustom::Linking(linking) => {
                linking.into_iter().for_each(|part| describe_linking(part.unwrap(), &mut line))
            }
            KnownCustom::Reloc(relocs) => {
                line(&(section.name(), relocs.section_index()));
                relocs.entries().into_iter().for_each(|entry| line(&entry.unwrap()));
            }
            _ => {}
        }
    }
    text
}

fn describe_linking(part: Linking<'_>, line: &mut impl FnMut(&dyn std::fmt::Debug)) {
    match part {
        Linking::SymbolTable(symbols) => {
            symbols.into_iter().for_each(|symbol| line(&symbol.unwrap()))
        }
        Linking::SegmentInfo(segments) => {
            segments.into_iter().for_each(|segment| line(&segment.unwrap()))
        }
        Linking::InitFuncs(functions) => {
            functions.into_iter().for_each(|function| line(&function.unwrap()))
        }
        Linking::ComdatInfo(comdats) => {
            for comdat in comdats.into_iter().map(Result::unwrap) {
                line(&(
                    comdat.name,
                    comdat.symbols.into_iter().map(Result::unwrap).collect::<Vec<_>>(),
                ));
            }
        }
        other => panic!("unexpected subsection {other:?}"),
    }
}

#[test]
fn an_object_reads_back() {
    insta::assert_snapshot!(describe(&sample(false).to_bytes().unwrap()));
}

#[test]
fn an_object_is_a_valid_module() {
    for object in [Object::new(), sample(false), sample(true)] {
        let mut features = WasmFeatures::WASM1 | WasmFeatures::BULK_MEMORY;
        features.set(WasmFeatures::MEMORY64, object.is_memory64());
        Validator::new_with_features(features).validate_all(&object.to_bytes().unwrap()).unwrap();
    }
}

#[test]
fn padded_sites_hold_extreme_values() {
    for value in [0, 63, 64, 1 << 31, u32::MAX.into(), 1 << 63, u64::MAX] {
        let filled = [
            RelocEncoding::Leb32,
            RelocEncoding::Sleb32,
            RelocEncoding::Leb64,
            RelocEncoding::Sleb64,
        ]
        .map(|encoding| {
            let mut bytes = vec![0; encoding.size()];
            encoding.fill(&mut bytes, value);
            bytes
        });
        let filled = filled.concat();
        let mut reader = wasmparser::BinaryReader::new(&filled, 0);
        assert_eq!(reader.read_var_u32().unwrap(), value as u32);
        assert_eq!(reader.read_var_i32().unwrap(), value as i32);
        assert_eq!(reader.read_var_u64().unwrap(), value);
        assert_eq!(reader.read_var_i64().unwrap(), value as i64);
        assert!(reader.eof());
    }
}

#[test]
fn a_malformed_object_is_refused() {
    use RelocKind::*;
    let faults: &[fn(&mut Object<'_>)] = &[
        |object| object.functions_mut()[0] = function(9, &[]),
        |object| object.functions_mut()[1].set_comdat(Some(9)),
        |object| object.functions_mut()[0].relocs_mut().swap(0, 1),
        |object| object.functions_mut()[0].relocs_mut()[0] = Reloc::new(MemoryAddrSleb, 2, 0, 0),
        |object| object.functions_mut()[0].relocs_mut()[1] = Reloc::new(FunctionIndexLeb, 8, 2, 1),
        |object| object.functions_mut()[1].add_reloc(Reloc::new(FunctionIndexLeb, u32::MAX, 2, 0)),
        |object| object.symbols_mut()[2].set_flags(SymbolFlags::LOCAL),
        |object| object.symbols_mut()[8].set_kind(SymbolKind::Global(1)),
        |object| object.symbols_mut()[6].set_export_name(Some("other".into())),
        |object| {
            object.symbols_mut()[1].set_kind(SymbolKind::Function(0));
            object.symbols_mut()[1].set_export_name(Some("other".into()));
        },
        |object| *object.segments_mut()[0].contents_mut() = Contents::zeroed(0),
        |object| *object.segments_mut()[1].contents_mut() = Contents::zeroed(8),
        |object| {
            let contents = object.segments_mut()[0].contents_mut();
            contents.push_zeros(u64::MAX);
            contents.push(b"past the end");
        },
        |object| object.segments_mut()[0].set_align_log2(64),
        |object| object.init_functions_mut()[0] = InitFunction::new(0, 2),
        |object| object.custom_sections_mut()[0].set_name("linking"),
    ];
    let messages = faults.iter().map(|fault| {
        let mut object = sample(false);
        fault(&mut object);
        format!("{}\n", object.to_bytes().unwrap_err())
    });
    insta::assert_snapshot!(messages.collect::<String>());
}

#[test]
fn the_table_symbol_is_never_stripped() {
    let mut object = sample(false);
    object.add_symbol(Symbol::new(
        "__indirect_function_table",
        SymbolKind::FunctionTable,
        SymbolFlags::empty(),
    ));
    let text = describe(&object.to_bytes().unwrap());
    assert!(
        text.contains("Table { flags: SymbolFlags(UNDEFINED | NO_STRIP), index: 0, name: None }"),
        "{text}"
    );
}

#[test]
fn an_object_survives_being_read() {
    for mut object in [sample(false), sample(true)] {
        object.symbols_mut()[0].set_flags(SymbolFlags::EXPORTED);
        object.add_tag(1);
        let mut thrown = Symbol::new("thrown", SymbolKind::Tag(0), SymbolFlags::EXPORTED);
        thrown.set_export_name(Some("exception".into()));
        object.add_symbol(thrown);
        object.add_symbol(Symbol::new(
            "caught",
            SymbolKind::UndefinedTag { ty: 1 },
            SymbolFlags::empty(),
        ));
        object.custom_sections_mut()[0].set_comdat(Some(0));
        let bytes = object.to_bytes().unwrap();
        let read = Object::from_bytes(&bytes).unwrap();
        assert_eq!(read.to_bytes().unwrap(), bytes);
        assert_eq!(read.is_memory64(), object.is_memory64());
        assert_eq!(read.symbols()[..4], object.symbols()[..4]);
        assert_eq!(read.symbols()[10..], object.symbols()[10..]);
    }
}

#[test]
fn an_object_that_was_read_can_be_inspected_and_edited() {
    let bytes = sample(false).to_bytes().unwrap();
    let mut object = Object::from_bytes(&bytes).unwrap();
    let consume = object.find_symbol("consume").unwrap();
    let ty = object.function_type(&object.symbols()[consume as usize]).unwrap();
    assert_eq!(object.types().func(ty).unwrap().params(), [ValType::I32]);
    assert_eq!(Vec::from_iter(object.comdats()), ["inline"]);
    assert_eq!(object.globals()[0].init().ops(), [ConstOp::I32(7)]);

    let own = object.add_function(function(ty, &[]));
    object.symbols_mut()[consume as usize].set_kind(SymbolKind::Function(own));
    object.segments_mut()[0].contents_mut().stored_mut(1).unwrap()[0] = b'!';
    let text = wasmprinter::print_bytes(object.to_bytes().unwrap()).unwrap();
    assert!(!text.contains(r#"(import "env" "consume""#), "{text}");
    assert!(text.contains("call 3\n") && text.contains(r#""\00!\00""#), "{text}");
}

#[test]
fn long_runs_of_zeros_are_not_stored() {
    let mut contents = Contents::from(b"a");
    contents.push_zeros(2);
    contents.push(b"b");
    contents.push_zeros(1 << 40);
    contents.extend(b"c");
    contents.push_zeros(5);
    assert_eq!(contents.size(), (1 << 40) + 10);
    assert_eq!(Vec::from_iter(contents.runs()), [(0, &b"a\0\0b"[..]), (1 << 40, b"c"), (5, b"")]);
    assert_eq!(contents.stored_mut(3).unwrap(), b"b");
    assert_eq!(contents.stored_mut(4), None);
    assert_eq!(contents.stored_mut(u64::MAX), None);
}

#[test]
fn a_global_that_starts_as_an_address_is_checked_and_never_written() {
    let holding = |ty, kind, symbol| {
        let mut object = sample(false);
        let reloc = Reloc::new(kind, 0, symbol, 0);
        object.globals_mut()[0] = Global::at_address(GlobalType::new(ty, true), reloc);
        object
    };
    let (function, data) = (0, 6);
    let valid = holding(ValType::I32, RelocKind::MemoryAddrI32, data);
    assert_eq!(valid.check(), Ok(()));
    assert!(matches!(
        valid.to_bytes(),
        Err(ObjectError::GlobalAddress { at: Place::Global(0), .. })
    ));
    for invalid in [
        holding(ValType::F32, RelocKind::MemoryAddrI32, data),
        holding(ValType::I32, RelocKind::MemoryAddrSleb, data),
        holding(ValType::I32, RelocKind::MemoryAddrI32, function),
        holding(ValType::I32, RelocKind::TableIndexI32, 99),
    ] {
        assert!(invalid.check().unwrap_err().to_string().starts_with("global 0: "));
    }
}
