//! Addresses, indices, table slots and the values of relocations.

use insta::assert_snapshot;
use mirl_link::Options;
use mirl_object::{
    Contents, CustomSection, FuncType, Reloc, RelocKind, SegmentFlags, SymbolKind, ValType,
};
use wasmparser::{Parser, Payload, WasmFeatures};

use crate::support::*;

#[test]
fn data_starts_at_the_image_base_and_zeroes_take_no_bytes() {
    let mut a = object("a");
    let huge = a.data("huge", 4, Contents::zeroed(3 << 30));
    let text = a.data("text", 0, bytes(b"hi\0"));
    let target = a.function("target", LOCAL, VOID, &[]);
    let pointers = a.data("pointers", 2, bytes(&[0xff; 8]));
    a.segments_mut()[2].add_reloc(Reloc::new(RelocKind::MemoryAddrI32, 0, text, 1));
    a.segments_mut()[2].add_reloc(Reloc::new(RelocKind::TableIndexI32, 4, target, 0));
    let sparse = a.data("sparse", 0, bytes(&[&[1], &[0; 100][..], &[2], &[0; 100]].concat()));
    let [data_end, heap_base] = ["__data_end", "__heap_base"]
        .map(|name| a.symbol(name, SymbolKind::UndefinedData, VISIBLE));
    a.function(
        "main",
        VISIBLE,
        VOID,
        &[huge, pointers, sparse, data_end, heap_base].map(|at| [address(at), DROP]).concat(),
    );

    let mut options = Options::default();
    (options.image_base, options.stack_size) = (1024, 512);
    assert_snapshot!(wat_with(&[a], &options, WasmFeatures::empty()));
}

#[test]
fn past_the_limit_of_segments_the_shortest_gaps_are_written_out() {
    const MOST: usize = 100_000;
    let link = |segments: Vec<(u8, Vec<u8>)>| {
        let mut a = object("a");
        a.set_memory64(true);
        for (align_log2, contents) in segments {
            a.segment("", align_log2, SegmentFlags::RETAIN, contents.into());
        }
        link_objects(&[a], &Options::default()).map(|linked| linked.bytes)
    };
    let mut segments = vec![(20, vec![1]); MOST - 5];
    segments.push((20, [&[1], &[0; 39][..]].concat().repeat(20)));
    let module = link(segments).unwrap();
    let count = Parser::new(0).parse_all(&module).find_map(|payload| match payload.unwrap() {
        Payload::DataSection(section) => Some(section.count() as usize),
        _ => None,
    });
    assert!(count == Some(MOST) && module.len() < 2 << 20);

    let error = link(vec![(30, vec![1]); MOST + 2]).unwrap_err().to_string();
    assert!(error.ends_with("bytes, but engines accept at most 1073741824"), "{error}");
}

#[test]
fn the_stack_leaves_the_gap_below_the_image_base_alone() {
    let mut options = Options::default();
    (options.stack_size, options.image_base) = (8192, 65536);
    options.exports.extend(["__stack_pointer", "__global_base"].map(Into::into));
    let text = wat_with(&[], &options, WasmFeatures::empty());
    assert!(
        text.contains("(mut i32) i32.const 8192)") && text.contains(" i32 i32.const 65536)"),
        "{text}"
    );
}

#[test]
fn a_named_section_is_one_aligned_data_segment_of_that_name() {
    let objects = [("a", 0), ("b", 2)].map(|(name, align_log2)| {
        let mut object = object(name);
        object.data(name, 0, bytes(b"x"));
        object.data(&format!("{name}_entry"), align_log2, bytes(&[0, name.as_bytes()[0], 0]));
        object.segments_mut()[1].set_name("table");
        object
            .segments_mut()
            .iter_mut()
            .for_each(|segment| segment.set_flags(SegmentFlags::RETAIN));
        object
    });
    let text = wat(&objects);
    assert!(
        text.contains(r#"(data $table (;1;) (i32.const 65540) "\00a\00\00\00b\00")"#),
        "{text}"
    );
}

#[test]
fn records_of_coverage_are_aligned() {
    let objects = ["a", "b"].map(|name| {
        let mut object = object(name);
        object.add_custom_section(CustomSection::new("__llvm_covfun", name.as_bytes(), Vec::new()));
        object
    });
    let module = link_objects(&objects, &Options::default()).unwrap().bytes;
    assert_eq!(custom_section(&module, "__llvm_covfun").unwrap(), b"a\0\0\0\0\0\0\0b");
}

#[test]
fn a_large_stack_raises_the_image_base() {
    let mut options = Options::default();
    options.stack_size = 100_001;
    options.exports.push("__stack_pointer".into());
    assert!(wat_with(&[], &options, WasmFeatures::empty()).contains("(mut i32) i32.const 100016)"));
}

#[test]
fn wasm64_has_a_wide_memory_and_table() {
    let mut a = object("a");
    a.set_memory64(true);
    let huge = a.data("huge", 0, Contents::zeroed(5 << 30));
    let target = a.function("target", LOCAL, VOID, &[]);
    let pointer = a.data("pointer", 3, bytes(&[0; 8]));
    a.segments_mut()[1].add_reloc(Reloc::new(RelocKind::MemoryAddrI64, 0, huge, 1 << 32));
    let stack_pointer = a.declare_global("__stack_pointer", ValType::I64, true);
    let load = [
        global_get(stack_pointer),
        Op::Bytes(&[0x29]),
        Op::Reloc(3, RelocKind::MemoryAddrLeb64, pointer, 0),
        DROP,
    ];
    let callee = Op::Reloc(0x42, RelocKind::TableIndexSleb64, target, 0);
    let call_indirect =
        [callee, Op::Reloc(0x11, RelocKind::TypeIndexLeb, VOID, 0), Op::Bytes(&[0])];
    a.function("main", VISIBLE, VOID, &[&load[..], &call_indirect].concat());
    assert_snapshot!(wat_with(&[a], &Options::default(), WasmFeatures::MEMORY64));
}

#[test]
fn the_most_called_function_gets_a_one_byte_index() {
    let mut a = object("a");
    for index in 0..200 {
        a.function(&format!("f{index}"), VISIBLE, VOID, &[]);
    }
    let popular = a.function("popular", LOCAL, VOID, &[]);
    a.function("main", VISIBLE, VOID, &[call(popular), call(popular)]);
    let module = link_objects(&[a], &Options::default()).unwrap().bytes;
    let main = [6, 0, 0x10, 0, 0x10, 0, 0x0b];
    assert!(module.windows(main.len()).any(|window| window == main));
}

#[test]
fn a_block_type_stays_a_signed_leb() {
    let mut a = object("a");
    let mut code = Vec::new();
    for results in 2..80 {
        let ty = a.add_type(FuncType::new([], vec![ValType::I32; results]));
        let block = Op::Reloc(0x02, RelocKind::TypeIndexLeb, ty, 0);
        code.extend([block, Op::Bytes(&[0x00, 0x0b])].into_iter().chain(vec![DROP; results]));
    }
    a.function("main", VISIBLE, VOID, &code);
    assert!(
        wat_with(&[a], &Options::default(), WasmFeatures::MULTI_VALUE).contains("block (type 64)")
    );
}

#[test]
fn custom_sections_of_one_name_are_joined_and_relocated() {
    let objects = ["a", "b"].map(|name| {
        let mut object = object(name);
        let index = object.function(name, LOCAL, VOID, &[]);
        let relocs = vec![Reloc::new(RelocKind::FunctionIndexI32, 1, index, 0)];
        object.add_custom_section(CustomSection::new(
            "notes",
            format!("{name}....").into_bytes(),
            relocs,
        ));
        object
    });
    assert_snapshot!(wat(&objects));
}

#[test]
fn strings_share_their_ends() {
    let mut a = object("a");
    let texts: [&[u8]; 5] = [b"lo\0", b"hello\0", b"low\0", b"hello\0", b"o\0"];
    let symbols =
        (0..).zip(texts).map(|(index, text)| a.data(&format!("s{index}"), 0, bytes(text)));
    let code: Vec<_> = symbols.flat_map(|symbol| [address(symbol), DROP]).collect();
    a.segments_mut()[..4].iter_mut().for_each(|segment| segment.set_flags(SegmentFlags::STRINGS));
    a.function("main", VISIBLE, VOID, &code);
    assert_snapshot!(wat(&[a]));
}

#[test]
fn segments_of_one_name_lie_between_start_and_stop() {
    let mut a = object("a");
    for (name, contents) in [
        ("list", bytes(b"a")),
        (".data", bytes(b"x")),
        ("list", Contents::zeroed(1)),
        ("list", bytes(b"b")),
    ] {
        a.segment(name, 0, SegmentFlags::RETAIN, contents);
    }
    let bounds = ["__start_list", "__stop_list", "__start_none"]
        .map(|name| a.symbol(name, SymbolKind::UndefinedData, WEAK));
    a.function("main", VISIBLE, VOID, &bounds.map(|bound| [address(bound), DROP]).concat());
    assert_snapshot!(wat(&[a]));
}

#[test]
fn position_independent_code_gets_fixed_addresses() {
    let mut a = object("a");
    let data = a.data("data", 2, bytes(&[0; 8]));
    a.segments_mut()[0].add_reloc(Reloc::new(RelocKind::MemoryAddrLocrelI32, 4, data, 0));
    let function = a.function("function", LOCAL, VOID, &[]);
    let [memory, table] =
        ["__memory_base", "__table_base"].map(|name| a.declare_global(name, ValType::I32, false));
    let code = [
        global_get(memory),
        Op::Reloc(0x41, RelocKind::MemoryAddrRelSleb, data, 1),
        global_get(table),
        Op::Reloc(0x41, RelocKind::TableIndexRelSleb, function, 0),
        global_get(data),
        global_get(function),
    ];
    a.function("main", VISIBLE, VOID, &code.map(|op| [op, DROP]).concat());
    a.symbols_mut()[data as usize].set_export_name(Some("data".into()));
    assert_snapshot!(wat(&[a]));
}
