//! Debug sections, whether an object brings them or they are written after the layout.

use mirl_link::Options;
use mirl_link::internal::{link_described, link_objects};
use mirl_object::internal::{CustomSection, Reloc, RelocKind, SymbolKind, ValType};
use wasm_encoder::SectionId;
use wasmparser::Parser;

use crate::support::*;

/// A section that consists of 32-bit holes.
fn section(name: &'static str, holes: &[(RelocKind, u32, i64)]) -> CustomSection<'static> {
    let relocs = (0..).step_by(4).zip(holes);
    let relocs =
        relocs.map(|(offset, &(kind, index, addend))| Reloc { kind, offset, index, addend });
    let bytes = vec![0; 4 * holes.len()].into();
    CustomSection { name: name.into(), bytes, relocs: relocs.collect(), comdat: None }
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
        let ranges = object.symbols.len() as u32;
        object.add_sections(vec![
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
    let (objects, second_section) = ([a], main + 2);
    let mut in_file = 0;
    let linked = link_described(&objects, &Options::default(), |placement| {
        assert!(placement.function(0).is_none());
        let placed = placement.function(2).unwrap();
        assert_eq!([0, 1, 7, 13, 16].map(|offset| placed.offset(offset)), [0, 1, 3, 5, 8]);
        in_file = placement.code_offset() + (placed.start() + placed.offset(13)) as usize;
        let holes = [
            (RelocKind::FunctionOffsetI32, main, placed.offset(13).into()),
            (RelocKind::SectionOffsetI32, second_section, 1),
        ];
        vec![section(".debug_line", &holes), section(".debug_line", &[])]
    });
    let module = linked.unwrap().bytes;
    let line = words(&module, ".debug_line");
    assert_eq!(code(&module)[line[0] as usize..][..2], [0x41, 1]);
    assert_eq!(module[in_file..][..2], [0x41, 1]);
    assert_eq!(line[1], 9);
    assert_eq!(code(&module), code(&link_objects(&objects, &Options::default()).unwrap().bytes));
}

#[test]
fn a_described_section_is_checked() {
    let describe = [(RelocKind::SectionOffsetI32, 1, 0)];
    let error = link_described(&[object("a")], &Options::default(), |_| {
        vec![section(".debug_info", &describe)]
    });
    assert_eq!(error.unwrap_err().to_string(), "a: custom section 0: there is no symbol 1");
}
