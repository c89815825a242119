//! Outputs that keep their relocations: one object of several, and a module for tools that rewrite it.

use mirl_link::{Input, Options, OutputKind, link};
use mirl_object::{RelocKind, SymbolKind};
use wasmparser::{BinaryReader, RelocSectionReader};

use crate::support::*;

/// Links `objects` at once and by way of one object. Returns both modules as text, with the warnings of the second.
fn both_ways(objects: &[TestObject]) -> (String, String, usize) {
    let (mut merging, mut options) = (Options::default(), Options::default());
    (merging.output, options.entry, options.allow_undefined) =
        (OutputKind::Object, Some("_start".into()), true);
    let mut objects = objects.to_vec();
    objects.iter_mut().for_each(|object| object.exports_visible = false);
    let merged = link_objects(&objects, &merging).unwrap().bytes;
    let (direct, indirect) = (
        link_objects(&objects, &options),
        link(&[Input::new("merged", merged)], &options).unwrap(),
    );
    let text = |bytes| wasmprinter::print_bytes(bytes).unwrap();
    (text(direct.unwrap().bytes), text(indirect.bytes), indirect.warnings.len())
}

#[test]
fn one_object_of_several_links_to_the_same_module() {
    // All of the second copy loses: its comdat, its weak tag, and a weak function that its DWARF describes.
    let mut copy = rich();
    for symbol in copy.symbols_mut().iter_mut().filter(|symbol| symbol.is_external_definition()) {
        symbol.set_flags(WEAK);
    }
    copy.function("other", VISIBLE, VOID, &[ONE, DROP]);
    let (direct, indirect, _) = both_ways(&[rich(), copy]);
    assert_eq!(direct, indirect);
}

#[test]
fn a_call_of_the_wrong_type_still_traps() {
    let (mut a, mut b) = (object("a"), object("b"));
    let callee = a.symbol("f", SymbolKind::UndefinedFunction { ty: TAKES_I32 }, VISIBLE);
    a.function("_start", VISIBLE, VOID, &[ONE, call(callee)]);
    b.function("f", VISIBLE, VOID, &[]);
    let (direct, indirect, warnings) = both_ways(&[a, b]);
    assert_eq!((direct, warnings), (indirect, 1));
}

#[test]
fn emitted_relocations_point_at_their_sites() {
    let mut options = Options::default();
    options.emit_relocs = true;
    let module = link_objects(&[rich()], &options).unwrap().bytes;
    let sections =
        wasmparser::Parser::new(0).parse_all(&module).filter_map(|it| it.unwrap().as_section());
    let sections = Vec::from_iter(
        sections.map(|(_, range)| &module[range.start as usize..range.end as usize]),
    );
    let sites = |name| {
        let reader =
            RelocSectionReader::new(BinaryReader::new(custom_section(&module, name).unwrap(), 0))
                .unwrap();
        let section = sections[reader.section_index() as usize];
        Vec::from_iter(
            reader
                .entries()
                .into_iter()
                .map(|it| it.unwrap())
                .map(|it| (it.ty as u8, section, it.offset as usize)),
        )
    };
    let opcodes = sites("reloc.CODE").into_iter().map(|(_, code, offset)| code[offset - 1]);
    assert_eq!(Vec::from_iter(opcodes), [0x10, 0x10, 0x41, 0x23, 0x41, 0x41, 0x08]);
    let [(kind, data, offset)] = sites("reloc.DATA")[..] else {
        panic!("the data has one address")
    };
    // It points to the second byte of the text, which follows four bytes of thread-locals.
    assert_eq!(
        (kind, &data[offset..offset + 4]),
        (RelocKind::MemoryAddrI32 as u8, &65541_u32.to_le_bytes()[..])
    );
    assert_eq!(sites("reloc..debug_info").len(), 2);
}
