//! Writes an object that has something of everything, reads it back, and breaks it.

use std::fmt::Write;

use mirl_object::internal::*;
use wasmparser::{KnownCustom, Linking, Parser, Payload, Validator, WasmFeatures};

/// A function whose code is a list of bytes, each followed by a hole and by more bytes.
fn function(ty: u32, code: &[(u8, RelocKind, u32, &[u8])]) -> Function<'static> {
    let (mut body, mut relocs) = (vec![0], Vec::new());
    for &(opcode, kind, index, after) in code {
        body.push(opcode);
        relocs.push(Reloc { kind, offset: body.len() as u32, index, addend: 0 });
        body.resize(body.len() + kind.hole().size(), 0xff);
        body.extend(after);
    }
    body.push(0x0b);
    Function { ty, body: body.into(), relocs, comdat: None }
}

fn sample(memory64: bool) -> Object<'static> {
    use RelocKind::*;
    let (pointer, constant, address, slot, stored) = match memory64 {
        false => (ValType::I32, 0x41, MemoryAddrSleb, TableIndexSleb, MemoryAddrI32),
        true => (ValType::I64, 0x42, MemoryAddrSleb64, TableIndexSleb64, MemoryAddrI64),
    };
    let ty = GlobalType { value: pointer, mutable: true };
    let none = SymbolFlags::empty();
    let symbols = vec![
        Symbol {
            export_name: Some("run".into()),
            ..Symbol::new("main", SymbolKind::Function(0), none)
        },
        Symbol::new("inline", SymbolKind::Function(1), SymbolFlags::WEAK | SymbolFlags::HIDDEN),
        Symbol::new(
            "consume",
            SymbolKind::UndefinedFunction { ty: 1 },
            SymbolFlags::MUST_BE_DEFINED,
        ),
        Symbol {
            import_module: Some("host".into()),
            import_name: Some("tick".into()),
            ..Symbol::new("host_tick", SymbolKind::UndefinedFunction { ty: 0 }, none)
        },
        Symbol::new(
            "pointer",
            SymbolKind::Data { segment: 1, offset: 0, size: 8 },
            SymbolFlags::LOCAL,
        ),
        Symbol::new("numbers", SymbolKind::UndefinedData, none),
        Symbol::new("own", SymbolKind::Data { segment: 0, offset: 1, size: 2 }, none),
        Symbol::new("__stack_pointer", SymbolKind::UndefinedGlobal(ty), none),
        Symbol::new("counter", SymbolKind::Global(0), none),
        Symbol::new("", SymbolKind::Section(0), SymbolFlags::LOCAL),
    ];
    let main = [
        (constant, address, 4, &[][..]),
        (0x10, FunctionIndexLeb, 2, &[]),
        (constant, slot, 1, &[]),
        (0x11, TypeIndexLeb, 0, &[0]),
        (0x23, GlobalIndexLeb, 7, &[]),
        (0x24, GlobalIndexLeb, 8, &[]),
    ];
    let inline = Function { comdat: Some(0), ..function(0, &[(0x10, FunctionIndexLeb, 3, &[])]) };
    let own = Segment {
        name: ".tbss.own".into(),
        flags: SegmentFlags::TLS,
        contents: Contents::zeroed(3),
        ..Segment::default()
    };
    let data = Segment {
        name: ".data.pointer".into(),
        align_log2: 3,
        contents: vec![0; 8].into(),
        relocs: vec![Reloc { kind: stored, offset: 0, index: 5, addend: -4 }],
        ..Segment::default()
    };
    let notes = vec![
        Reloc { kind: FunctionOffsetI32, offset: 0, index: 0, addend: 1 },
        Reloc { kind: SectionOffsetI32, offset: 4, index: 9, addend: 2 },
    ];
    Object {
        memory64,
        types: vec![FuncType::new([], []), FuncType::new([pointer], [])],
        symbols,
        functions: vec![function(0, &main), inline],
        globals: vec![Global { ty, bits: 7 }],
        segments: vec![own, data],
        init_functions: vec![InitFunction { priority: 101, symbol: 1 }],
        comdats: vec!["inline".into(), "empty".into()],
        features: vec![Feature { policy: FeaturePolicy::Used, name: "mutable-globals".into() }],
        custom_sections: vec![CustomSection {
            name: "notes".into(),
            bytes: vec![0; 8].into(),
            relocs: notes,
            comdat: None,
        }],
        ..Object::default()
    }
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
    insta::assert_snapshot!(describe(&sample(false).write().unwrap()));
}

#[test]
fn an_object_is_a_valid_module() {
    for object in [Object::default(), sample(false), sample(true)] {
        let mut features = WasmFeatures::WASM1 | WasmFeatures::BULK_MEMORY;
        features.set(WasmFeatures::MEMORY64, object.memory64);
        Validator::new_with_features(features).validate_all(&object.write().unwrap()).unwrap();
    }
}

#[test]
fn padded_holes_hold_extreme_values() {
    for value in [0, 63, 64, 1 << 31, u32::MAX.into(), 1 << 63, u64::MAX] {
        let filled = [Hole::Leb32, Hole::Sleb32, Hole::Leb64, Hole::Sleb64].map(|hole| {
            let mut bytes = vec![0; hole.size()];
            hole.fill(&mut bytes, value);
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
    let faults: &[fn(&mut Object<'_>)] = &[
        |object| object.functions[0].ty = 9,
        |object| object.functions[1].comdat = Some(9),
        |object| object.functions[0].relocs.swap(0, 1),
        |object| object.functions[0].relocs[0].index = 0,
        |object| object.functions[0].relocs[1].addend = 1,
        |object| object.symbols[2].flags = SymbolFlags::LOCAL,
        |object| object.symbols[8].kind = SymbolKind::Global(1),
        |object| object.segments[0].contents = Contents::zeroed(0),
        |object| object.segments[1].contents = Contents::zeroed(8),
        |object| object.segments[0].contents = Contents::zeroed(u64::MAX),
        |object| object.segments[0].align_log2 = 64,
        |object| object.init_functions[0].symbol = 2,
        |object| object.custom_sections[0].name = "linking".into(),
    ];
    let messages = faults.iter().map(|fault| {
        let mut object = sample(false);
        fault(&mut object);
        format!("{}\n", object.write().unwrap_err())
    });
    insta::assert_snapshot!(messages.collect::<String>());
}

#[test]
fn the_table_symbol_is_never_stripped() {
    let mut object = sample(false);
    object.symbols.push(Symbol::new(
        "__indirect_function_table",
        SymbolKind::FunctionTable,
        SymbolFlags::empty(),
    ));
    let text = describe(&object.write().unwrap());
    assert!(
        text.contains("Table { flags: SymbolFlags(UNDEFINED | NO_STRIP), index: 0, name: None }"),
        "{text}"
    );
}

#[test]
fn an_object_survives_being_read() {
    for mut object in [sample(false), sample(true)] {
        object.symbols[0].flags = SymbolFlags::EXPORTED;
        object.tags.push(1);
        object.symbols.push(Symbol::new("thrown", SymbolKind::Tag(0), SymbolFlags::WEAK));
        object.symbols.push(Symbol::new(
            "caught",
            SymbolKind::UndefinedTag { ty: 1 },
            SymbolFlags::empty(),
        ));
        object.custom_sections[0].comdat = Some(0);
        let bytes = object.write().unwrap();
        let read = Object::read(&bytes).unwrap();
        assert_eq!(read.write().unwrap(), bytes);
        assert_eq!((read.memory64, &read.symbols[..4]), (object.memory64, &object.symbols[..4]));
    }
}
