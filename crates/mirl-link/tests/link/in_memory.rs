//! Objects that are linked without being written: they mean what their files do, and faults in them are errors.

use fastrand::Rng;
use mirl_link::{ExportScope, Input, Options, link};
use mirl_object::{
    ConstOp, Contents, Export, Global, GlobalType, InitFunction, Limits, Named, RefType, Reloc,
    RelocKind, SegmentFlags, SymbolFlags, SymbolKind, TableType, ValType,
};
use wasmparser::WasmFeatures;

use crate::support::*;

#[test]
fn an_object_links_as_its_file_does() {
    let mut options = Options::default();
    options.export_scope = ExportScope::All;
    let mut a = rich();
    a.exports_visible = false;
    a.symbols_mut()[0].set_flags(VISIBLE);
    let both = |a: &TestObject| {
        let inputs = [a.input(), Input::new(a.name, a.to_bytes().unwrap())];
        inputs.map(|input| link(&[input], &options).map(|linked| linked.bytes))
    };
    let [in_memory, from_file] = both(&a);
    assert!(in_memory.is_err() && in_memory == from_file);
    a.symbols_mut()[0].set_import_module(Some("host".into()));
    let [in_memory, from_file] = both(&a);
    assert_eq!(in_memory.unwrap(), from_file.unwrap());
}

#[test]
fn a_global_of_each_type_keeps_its_first_value() {
    use ValType::*;
    let mut a = object("a");
    for ty in [I32, I64, F32, F64, V128, ValType::FUNCREF, ValType::EXTERNREF, ValType::EXNREF] {
        let global = a.add_global(Global::new(GlobalType::new(ty, false), u128::MAX - 1));
        a.symbol(&ty.to_string(), SymbolKind::Global(global), VISIBLE);
    }
    let text = wat_with(&[a], &Options::default(), WasmFeatures::WASM3);
    for first_value in [
        "i32.const -2",
        "i64.const -2",
        "f32.const -nan:0x7ffffe",
        "f64.const -nan:0xffffffffffffe",
        "v128.const i32x4 0xfffffffe 0xffffffff",
        "ref.null func",
        "ref.null extern",
        "ref.null exn",
    ] {
        assert!(text.contains(first_value), "{first_value}: {text}");
    }
}

/// Mostly an index that exists, and sometimes the largest.
fn index(rng: &mut Rng) -> u32 {
    if rng.u8(..20) == 0 { u32::MAX } else { rng.u32(..12) >> rng.u8(..4) }
}

fn pick<'l, T>(rng: &mut Rng, list: &'l mut [T]) -> &'l mut T {
    &mut list[rng.usize(..list.len())]
}

fn symbol_kind(rng: &mut Rng) -> SymbolKind {
    let (at, wide) = (index(rng), *pick(rng, &mut [0, 4, 5, u64::MAX]));
    *pick(
        rng,
        &mut [
            SymbolKind::Function(at),
            SymbolKind::UndefinedFunction { ty: at },
            SymbolKind::Data { segment: at, offset: wide, size: wide },
            SymbolKind::UndefinedData,
            SymbolKind::Global(at),
            SymbolKind::UndefinedGlobal(GlobalType::new(ValType::I32, true)),
            SymbolKind::Tag(at),
            SymbolKind::UndefinedTag { ty: at },
            SymbolKind::FunctionTable,
            SymbolKind::Section(at),
            SymbolKind::Table(at),
            SymbolKind::UndefinedTable(TableType::new(concrete(at, true), Limits::new(wide, None))),
            SymbolKind::DefaultMemory,
            SymbolKind::UndefinedMemory(Limits::new(wide, None)),
        ],
    )
}

fn alter_reloc(rng: &mut Rng, relocs: &mut [Reloc]) {
    use RelocKind::*;
    let mut kinds = [
        FunctionIndexLeb,
        FunctionIndexI32,
        TableIndexI32,
        TableIndexRelSleb,
        MemoryAddrI32,
        MemoryAddrLeb64,
        MemoryAddrTlsSleb,
        MemoryAddrLocrelI32,
        TypeIndexLeb,
        GlobalIndexI32,
        TagIndexLeb,
        TableNumberLeb,
        FunctionOffsetI32,
        SectionOffsetI32,
        TypeIndexSleb,
        MemargMemoryLeb,
        ElementIndexLeb,
        DataIndexLeb,
    ];
    let reloc = pick(rng, relocs);
    let offset = if rng.u8(..8) == 0 { index(rng) } else { reloc.offset() };
    let addend = *pick(rng, &mut [0, 0, 0, i64::MIN]);
    *reloc = Reloc::new(*pick(rng, &mut kinds), offset, index(rng), addend);
}

fn alter(rng: &mut Rng, a: &mut TestObject) {
    let mut flags =
        [VISIBLE, WEAK, LOCAL, SymbolFlags::EXPORTED, SymbolFlags::NO_STRIP, IMPORTABLE];
    let mut names = ["own", "_start", "__tls_base", "__heap_base", "__indirect_function_table"];
    match rng.u8(..17) {
        0 | 1 => pick(rng, a.symbols_mut()).set_kind(symbol_kind(rng)),
        2 => pick(rng, a.symbols_mut()).set_flags(*pick(rng, &mut flags) | *pick(rng, &mut flags)),
        3 => pick(rng, a.symbols_mut()).set_name(*pick(rng, &mut names)),
        4 => alter_reloc(rng, a.functions_mut()[0].relocs_mut()),
        5 => alter_reloc(rng, a.segments_mut()[2].relocs_mut()),
        6 => alter_reloc(rng, a.custom_sections_mut()[0].relocs_mut()),
        7 => a.custom_sections_mut()[0].set_name("keeps its targets"),
        8 => pick(rng, a.functions_mut()).set_comdat(Some(index(rng))),
        9 => pick(rng, a.segments_mut()).set_flags(SegmentFlags::TLS | SegmentFlags::STRINGS),
        10 => *pick(rng, a.segments_mut()).contents_mut() = Contents::zeroed(u64::MAX),
        11 => a.set_memory64(true),
        12 => a.add_export(Export::new("listed", index(rng))),
        13 => a.add_start_function(index(rng)),
        14 => a.set_name(Named::Symbol(index(rng)), "shown"),
        15 => _ = a.constant("constant", VISIBLE, RefType::FUNC, ConstOp::Function(index(rng))),
        _ => a.add_init_function(InitFunction::new(0, index(rng))),
    }
}

#[test]
fn an_object_that_is_edited_at_random_never_panics() {
    let (mut linked, mut refused) = (0, 0);
    for seed in 0..6000 {
        let (mut a, mut options, mut rng) = (rich(), Options::default(), Rng::with_seed(seed));
        for _ in 0..rng.u8(1..4) {
            alter(&mut rng, &mut a);
        }
        if rng.u8(..4) == 0 {
            share_memory(&mut a, &mut options);
        }
        // An earlier copy of the comdat takes away the object's own.
        let mut earlier = object("earlier");
        earlier.function("kept", LOCAL, VOID, &[]);
        let comdat = earlier.add_comdat("group");
        earlier.functions_mut()[0].set_comdat(rng.bool().then_some(comdat));
        earlier.set_memory64(a.is_memory64());

        let is_sound = a.check().is_ok();
        assert!(a.to_bytes().is_err() || is_sound, "{seed}");
        match link_objects(&[earlier, a], &options) {
            Ok(_) if is_sound => linked += 1,
            Ok(_) => panic!("{seed}: a faulty object is linked"),
            Err(_) => refused += 1,
        }
    }
    assert!(linked > 1000 && refused > 1000, "{linked} linked, {refused} refused");
}
