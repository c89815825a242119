//! Modules that have only what their objects state.

use mirl_link::{Options, OutputKind};
use mirl_object::*;
use wasmparser::{Parser, Payload, WasmFeatures};

use crate::support::*;

fn standalone() -> TestObject {
    let mut a = object("a");
    a.set_standalone(true);
    a
}

#[test]
fn nothing_is_added() {
    let mut options = Options::default();
    (options.standalone, options.entry, options.export_table) = (true, Some("_start".into()), true);
    let mut a = object("a");
    a.function("visible", VISIBLE, VOID, &[]);
    assert_eq!(link_objects(&[a], &options).unwrap().bytes, b"\0asm\x01\0\0\0");
}

#[test]
fn a_module_of_wasm_1_stays_one_with_its_imports_and_exports() {
    let mut a = standalone();
    let global = a.import(
        "__stack_pointer",
        "same",
        SymbolKind::UndefinedGlobal(GlobalType::new(ValType::I32, false)),
    );
    let start = a.import("first", "same", SymbolKind::UndefinedFunction { ty: VOID });
    let table = a.import(
        FUNCTION_TABLE,
        "",
        SymbolKind::UndefinedTable(TableType::new(RefType::FUNCREF, Limits::new(1, None))),
    );
    let unused = a.import("second", "same", SymbolKind::UndefinedFunction { ty: TAKES_I32 });
    a.symbols_mut()[unused as usize].set_flags(SymbolFlags::NO_STRIP | SymbolFlags::NAMELESS);
    let memory = a.memory("memory", LOCAL | SymbolFlags::NAMELESS, Limits::new(1, None));
    let call = [ONE, Op::Reloc(0x11, RelocKind::TypeOperandLeb, VOID, 0), Op::Bytes(&[0])];
    let run = a.function("run", LOCAL, GIVES_I32, &[&call[..], &load(memory)].concat());
    let elements = Elements::Expressions(vec![ConstOp::Function(run).into()]);
    a.add_element_segment(ElementSegment::new(
        ElementMode::Active { table, offset: ConstOp::Global(global).into() },
        RefType::FUNCREF,
        elements,
    ));
    for (address, bytes) in [(9, &b"late"[..]), (8, b"\0over"), (70_000, b"")] {
        a.add_data_segment(DataSegment::new(
            DataMode::Active { memory, offset: ConstOp::I32(address).into() },
            bytes,
        ));
    }
    for (name, symbol) in
        [("é", run), ("", start), ("table", table), ("again", run), ("memory", memory)]
    {
        a.add_export(Export::new(name, symbol));
    }
    a.add_start_function(start);
    for (name, bytes) in [("note", b"1"), (".llvmbc", b"2"), ("note", b"3")] {
        a.add_custom_section(CustomSection::new(name, bytes, Vec::new()));
    }
    let module = link_objects(&[a.clone()], &Options::default()).unwrap().bytes;
    assert!(
        Parser::new(0)
            .parse_all(&module)
            .all(|it| !matches!(it.unwrap(), Payload::DataCountSection { .. }))
    );
    insta::assert_snapshot!(wat_every_way(&[a], WasmFeatures::empty()));
}

#[test]
fn all_of_wasm_3_can_stand_alone() {
    let mut a = extended();
    a.set_standalone(true);
    let text = wat_every_way(&[a], WasmFeatures::WASM3);
    assert_in_order(
        &text,
        &[
            "(table $procedures (;0;)",
            "(table $unused (;1;)",
            "(memory $scratch (;0;)",
            "(start $start)",
            "i32.load\n",
        ],
    );
}

#[test]
fn sections_of_reserved_names_go_where_their_readers_look() {
    let mut a = standalone();
    a.set_name(Named::Module, "m");
    a.add_memory(Limits::new(0, None));
    for name in ["linking", PRODUCERS_SECTION, DYLINK_SECTION] {
        a.add_custom_section(CustomSection::new(name, b"", Vec::new()));
    }
    assert!(matches!(a.to_bytes(), Err(ObjectError::ReservedSection { .. })));
    let module = link_objects(&[a], &Options::default()).unwrap().bytes;
    assert_in_order(
        &String::from_utf8(module).unwrap(),
        &["dylink.0", "\x05\x03\x01", "linking", "name", "producers"],
    );
}

#[test]
fn the_most_used_functions_and_globals_have_the_first_indices() {
    let (mut a, mut code) = (standalone(), Vec::new());
    for (position, name) in (0..200).map(|position| (position, format!("n{position}"))) {
        let (function, global) = (
            a.function(&name, LOCAL, VOID, &[]),
            a.constant(&name, LOCAL, ValType::I32, ConstOp::I32(0)),
        );
        code.extend([call(function), global_get(global), DROP].repeat(1 + position / 199));
    }
    let run = a.function("run", LOCAL, VOID, &code);
    a.add_export(Export::new("run", run));
    assert_in_order(&wat(&[a]), &["(global $n199 (;0;)", "(func $n199 (;0;)"]);
}

#[test]
fn what_needs_the_linkers_own_is_refused() {
    let faults: &[fn(&mut TestObject, &mut Options)] = &[
        |b, _| b.constructor("c", 1, &[]),
        |b, _| _ = b.memory("m", LOCAL, Limits::new(0, None)),
        |b, _| _ = b.function("f", SymbolFlags::NO_STRIP, GIVES_I32, &[slot(0)]),
        |b, _| {
            let data = b.data("d", 0, bytes(b"d"));
            b.function("f", SymbolFlags::NO_STRIP, GIVES_I32, &[address(data)]);
        },
        |b, _| {
            let stack = b.symbol(
                "__stack_pointer",
                SymbolKind::UndefinedGlobal(GlobalType::new(ValType::I32, true)),
                VISIBLE,
            );
            b.function("f", SymbolFlags::NO_STRIP, GIVES_I32, &[global_get(stack)]);
        },
        |_, options| options.output = OutputKind::Shared,
    ];
    let messages = faults.iter().map(|fault| {
        let (mut b, mut options) = (object("b"), Options::default());
        fault(&mut b, &mut options);
        refusal(&[standalone(), b], &options) + "\n"
    });
    insta::assert_snapshot!(messages.collect::<String>());
}
