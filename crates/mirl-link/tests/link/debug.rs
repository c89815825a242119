//! Debug sections, whether an object brings them or they are written after the layout.

use mirl_link::{Input, Linker, Options};
use mirl_object::{CustomSection, Reloc, RelocKind, SymbolKind, ValType};
use wasm_encoder::SectionId;
use wasmparser::Parser;

use crate::support::*;

/// A section that consists of 32-bit relocation sites.
fn section(name: &'static str, sites: &[(RelocKind, u32, i64)]) -> CustomSection<'static> {
    let relocs = (0..).step_by(4).zip(sites);
    let relocs =
        relocs.map(|(offset, &(kind, index, addend))| Reloc::new(kind, offset, index, addend));
    CustomSection::new(name, vec![0; 4 * sites.len()], relocs.collect())
}

fn words(module: &[u8], name: &str) -> Vec<i32> {
    let bytes = custom_section(module, name).unwrap();
    bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect()
}

/// The contents of the code section.
fn code(module: &[u8]) -> &[u8] {
    let range = Parser::new(0).parse_all(module).find_map(|payload| {
        payload.unwrap().as_section().filter(|(id, _)| *id == SectionId::Code as u8)
    });
    let (_, range) = range.unwrap();
    &module[range.start as usize..range.end as usize]
}

#[test]
fn debug_sections_are_relocated_and_keep_nothing_alive() {
    use RelocKind::*;
    let objects = [("a", VISIBLE), ("b", HIDDEN)].map(|(name, flags)| {
        let mut object = object(name);
        let data = object.data(&format!("{name}_data"), 0, bytes(b"x"));
        let stack = object.declare_global("__stack_pointer", ValType::I32, true);
        let missing = object.symbol("missing", SymbolKind::UndefinedData, VISIBLE);
        let function = object.function(name, flags, GIVES_I32, &[address(data)]);
        let ranges = object.symbols().len() as u32;
        object.add_sections_with_symbols(vec![
            section(".debug_ranges", &[(FunctionOffsetI32, function, 1)]),
            section(
                ".debug_info",
                &[
                    (SectionOffsetI32, ranges, 2),
                    (FunctionOffsetI32, function, 0),
                    (MemoryAddrI32, data, 1),
                    (GlobalIndexI32, stack, 0),
                    (MemoryAddrI32, missing, 0),
                ],
            ),
        ]);
        object
    });
    let module = link_objects(&objects, &Options::default()).unwrap().bytes;
    assert_eq!(words(&module, ".debug_ranges"), [3, -2]);
    assert_eq!(words(&module, ".debug_info"), [2, 2, 65537, -1, -1, 6, -1, -1, -1, -1]);
    assert_eq!(code(&module), [1, 8, 0, 0x41, 0x80, 0x80, 0x84, 0x80, 0, 0x0b]);
}

#[test]
fn sections_written_after_the_layout_describe_shortened_code() {
    let mut a = object("a");
    a.function("dead", LOCAL, VOID, &[]);
    let callee = a.function("callee", LOCAL, VOID, &[]);
    let main = a.function("main", VISIBLE, GIVES_I32, &[call(callee), call(callee), ONE]);
    let mut first = object("first");
    first.function("before", VISIBLE, VOID, &[]);
    let (inputs, options) = ([empty_archive(), first.input(), a.input()], Options::default());
    let linker = Linker::new(&inputs, &options).unwrap();
    let mut placement = linker.place().unwrap();
    for (input, function) in [(0, 0), (2, 0), (2, 3), (3, 0)] {
        assert!(placement.function(input, function).is_none());
    }
    let placed = placement.function(2, 2).unwrap();
    assert_eq!([0, 1, 7, 13, 16].map(|offset| placed.offset(offset)), [0, 1, 3, 5, 8]);
    let in_file = placement.code_offset() + (placed.start() + placed.offset(13)) as usize;
    assert_eq!(
        Vec::from_iter(placement.function_sizes()),
        [("before", 2), ("callee", 2), ("main", 8)]
    );
    let second_section = main + 2;
    let sites = [
        (RelocKind::FunctionOffsetI32, main, placed.offset(13).into()),
        (RelocKind::SectionOffsetI32, second_section, 1),
    ];
    placement.add_sections(2, [section(".debug_line", &sites)]).unwrap();
    placement.add_sections(2, [section(".debug_line", &[])]).unwrap();

    let module = placement.finish().unwrap().bytes;
    let line = words(&module, ".debug_line");
    assert_eq!(code(&module)[line[0] as usize..][..2], [0x41, 1]);
    assert_eq!(module[in_file..][..2], [0x41, 1]);
    assert_eq!(line[1], 9);
    assert_eq!(code(&module), code(&link_objects(&[first, a], &options).unwrap().bytes));
}

#[test]
fn an_added_section_is_checked() {
    let (inputs, options) = ([object("a").input(), empty_archive()], Options::default());
    let linker = Linker::new(&inputs, &options).unwrap();
    let mut placement = linker.place().unwrap();
    for input in [1, 2] {
        let error = placement.add_sections(input, []).unwrap_err().to_string();
        assert_eq!(
            error,
            format!("input {input} is not an object, so no section can be added to it")
        );
    }
    let faulty = section(".debug_info", &[(RelocKind::SectionOffsetI32, 1, 0)]);
    placement.add_sections(0, [faulty]).unwrap();
    let error = placement.finish().unwrap_err();
    assert_eq!(error.to_string(), "a: custom section 0: there is no symbol 1");
}

fn empty_archive() -> Input<'static> {
    Input::new("empty.a", b"!<arch>\n")
}
