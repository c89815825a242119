//! Tables, memories and segments that objects state, beside the linker's own.

use fastrand::Rng;
use mirl_link::{Input, Options, OutputKind, Strip, link};
use mirl_object::*;
use wasmparser::WasmFeatures;

use crate::support::*;

const WASM3: WasmFeatures = WasmFeatures::WASM3;

/// An object with data, a constructor and a function in the table, for which the linker makes segments and code.
fn ordinary() -> TestObject {
    let mut b = object("ordinary.o");
    let data = b.data("data", 0, bytes(b"placed"));
    let callee = b.function("callee", LOCAL, VOID, &[]);
    let call = [Op::Reloc(0x11, RelocKind::TypeIndexLeb, VOID, 0), Op::Bytes(&[0])];
    b.constructor("constructor", 1, &[address(data), DROP, slot(callee), call[0], call[1]]);
    b
}

#[test]
fn what_is_stated_follows_what_the_linker_makes() {
    insta::assert_snapshot!(wat_every_way(&[ordinary(), extended()], WASM3));
}

#[test]
fn an_extended_object_is_a_valid_module_that_reads_back() {
    let mut a = extended();
    // A file keeps the order of its globals, and leaves it to the linker to mend.
    a.globals_mut().swap(0, 1);
    a.symbols_mut()[4].set_kind(SymbolKind::Global(1));
    a.symbols_mut()[5].set_kind(SymbolKind::Global(0));
    let bytes = a.to_bytes().unwrap();
    wasmparser::Validator::new_with_features(WASM3).validate_all(&bytes).unwrap();
    let read = Object::from_bytes(&bytes).unwrap();
    assert!(read.extends_conventions() && !rich().extends_conventions());
    assert_eq!(Vec::from_iter(read.names()), Vec::from_iter(a.names()));
    assert_eq!(read.to_bytes().unwrap(), bytes);
}

#[test]
fn the_default_memory_has_a_symbol_and_short_accesses() {
    let mut a = object("a");
    let memory = a.symbol(DEFAULT_MEMORY, SymbolKind::DefaultMemory, VISIBLE);
    a.add_data_segment(DataSegment::new(
        DataMode::Active { memory, offset: ConstOp::I32(8).into() },
        b"fixed",
    ));
    a.function("get", VISIBLE, GIVES_I32, &load(memory));
    a.add_export(Export::new("memory", memory));
    a.add_export(Export::new("heap", memory));
    let text = wat_every_way(&[a], WasmFeatures::empty());
    assert_in_order(
        &text,
        &[
            r#""memory" (memory 0)"#,
            r#""heap" (memory 0)"#,
            "i32.load\n",
            r#"(i32.const 8) "fixed""#,
        ],
    );
}

#[test]
fn an_import_cannot_take_the_index_that_code_counts_on() {
    let (mut memory, mut table, mut options) =
        (object("memory"), object("table"), Options::default());
    memory.import("m", "m", SymbolKind::UndefinedMemory(Limits::new(1, None)));
    table.import(
        "t",
        "t",
        SymbolKind::UndefinedTable(TableType::new(RefType::EXTERNREF, Limits::new(0, None))),
    );
    assert!(refusal(&[memory.clone()], &options).contains("--import-memory"));
    assert!(
        refusal(&[table.clone(), ordinary()], &options)
            .starts_with("ordinary.o: beside an imported table")
    );

    // With a relocation for its table, a call may go through a table of functions that is not the first.
    let mut caller = object("caller");
    let functions = caller.symbol(FUNCTION_TABLE, SymbolKind::FunctionTable, VISIBLE);
    let run = caller.function(
        "run",
        VISIBLE,
        VOID,
        &[slot(1), Op::Reloc(0x11, RelocKind::TypeIndexLeb, VOID, 0), Op::Bytes(&[0; 5])],
    );
    caller.functions_mut()[0].add_reloc(Reloc::new(RelocKind::TableNumberLeb, 13, functions, 0));
    assert_eq!(run, 1);
    assert_in_order(
        &wat_every_way(&[table.clone(), caller], WASM3),
        &["(elem (;0;) (table 1)", "call_indirect 1"],
    );

    (options.import_memory, options.import_table) = (Some(("env".into(), "memory".into())), true);
    let text = wat_with(&[memory, table, ordinary()], &options, WASM3);
    assert_in_order(
        &text,
        &[r#""env" "memory""#, r#""host" "m""#, "__indirect_function_table", r#""host" "t""#],
    );
}

#[test]
fn other_outputs_work_or_refuse_by_name() {
    let mut options = Options::default();
    options.strip = Strip::All;
    assert_eq!(
        custom_section(&link_objects(&[extended()], &options).unwrap().bytes, NAME_SECTION),
        None
    );
    options.emit_relocs = true;
    assert!(refusal(&[extended()], &options).contains("--emit-relocs"));
    (options.emit_relocs, options.output) = (false, OutputKind::Shared);
    assert!(refusal(&[extended()], &options).contains("a start function"));

    let mut a = object("a");
    let (memory, f) =
        (a.memory("m", VISIBLE, Limits::new(1, None)), a.function("f", LOCAL, VOID, &[]));
    a.function("get", VISIBLE, GIVES_I32, &[&[ref_func(f), DROP][..], &load(memory)].concat());
    assert_in_order(
        &wat_with(&[a], &options, WASM3),
        &["(memory (;0;)", "(memory (;1;)", "declare func", "i32.load 1"],
    );
}

#[test]
fn a_damaged_extended_object_never_panics() {
    let mut standalone = extended();
    standalone.set_standalone(true);
    let (mut options, mut refused) = (Options::default(), 0);
    let files = [extended().to_bytes().unwrap(), standalone.to_bytes().unwrap()];
    for seed in 0..6000 {
        let (mut bytes, mut rng) = (files[seed as usize % 2].clone(), Rng::with_seed(seed));
        for _ in 0..rng.u8(1..3) {
            let (at, bound) = (rng.usize(..bytes.len()), if rng.bool() { u8::MAX } else { 9 });
            bytes[at] = rng.u8(..=bound);
        }
        options.output = if rng.u8(..4) == 0 { OutputKind::Object } else { OutputKind::Static };
        refused += usize::from(link(&[Input::new("damaged", bytes)], &options).is_err());
    }
    assert!((2000..5500).contains(&refused), "{refused}");
}
